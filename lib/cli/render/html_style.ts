/** The HTML graph's style sheet. The page has no script: a link shows its `:target`, and a checkbox zooms. */
import { COLOURS } from "./diagram.ts";

const colours = Object.entries(COLOURS)
  .map(([action, { fill, stroke }]) => `.${action} { --fill: ${fill}; --stroke: ${stroke} }`);

export const STYLE = `
* { box-sizing: border-box }
body {
  margin: 0; height: 100vh; display: grid; grid-template: auto minmax(0, 1fr) / minmax(0, 1fr) min(38rem, 42vw);
  font: 14px/1.5 system-ui, sans-serif; color: #1f2328; background: #fff;
}
header {
  grid-column: 1 / -1; display: flex; flex-wrap: wrap; gap: .5rem; align-items: center;
  padding: .75rem 1.25rem; border-bottom: 1px solid #d0d7de;
}
h1 { margin: 0 1rem 0 0; font-size: 1.1rem }
h1 small, h3, .dim { color: #59636e; font-weight: normal }
h2 { margin: .5rem 0; font-size: 1rem; overflow-wrap: anywhere }
h3 { margin: 1rem 0 .25rem; font-size: inherit }
label { margin-left: auto }
main, aside { overflow: auto }
main { display: flex }
aside { padding: .75rem 1.25rem; border-left: 1px solid #d0d7de }
svg { flex: none; margin: auto }
body:has(#fit:checked) svg { max-width: 100%; height: auto }
text, pre, li { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace }
text { text-anchor: middle; dominant-baseline: central; fill: #1f2328 }
rect { fill: var(--fill); stroke: var(--stroke) }
.scope rect { fill: none; stroke: #8c959f; stroke-dasharray: 4 3 }
.scope text { text-anchor: start; font-size: 11px; fill: #59636e }
a:hover rect, a:focus rect { stroke-width: 2 }
svg > path { fill: none; stroke: #afb8c1; marker-end: url(#head) }
marker { fill: #8c959f }
pre { padding: .75rem; border-radius: 6px; background: #f6f8fa; white-space: pre-wrap; overflow-wrap: anywhere }
ul { margin: 0; padding: 0; list-style: none }
li { margin: .25rem 0 }
a { color: #0969da }
.chip {
  display: inline-block; padding: 0 .5rem; border: 1px solid var(--stroke); border-radius: 6px;
  background: var(--fill); color: inherit; text-decoration: none; overflow-wrap: anywhere;
}
section:not(:target), aside:has(section:target) nav { display: none }
section { scroll-margin: 1rem }
.bold { font-weight: bold }
.red { color: #cf222e } .green { color: #1a7f37 } .yellow { color: #9a6700 }
.magenta { color: #8250df } .cyan { color: #0969da }
@media (max-width: 50rem) {
  body { grid-template: auto minmax(0, 1fr) minmax(0, 1fr) / minmax(0, 1fr) }
  aside { border: 0; border-top: 1px solid #d0d7de }
}
${colours.join("\n")}
`;

/** Marks the box and the arrows of the resource that is open. */
export function highlight(id: string): string {
  return `body:has(#${id}:target) .${id} { stroke: #1f2328; stroke-width: 2 }`;
}
