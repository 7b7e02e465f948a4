/** A diagram as one page that loads nothing and runs no script, with each resource's diff a click away. */
import { widthOf } from "../columns.ts";
import { harmless, type Line, spansOf } from "../text.ts";
import { actionOf, COLOURS, type Diagram, type DiagramNode, labelOf } from "./diagram.ts";
import { highlight, STYLE } from "./html_style.ts";
import { CELL, type Layout, layOut, type Point } from "./layout.ts";
import { renderChange } from "./plan.ts";
import type { NumberFormats } from "./values.ts";

/** @param isPlanned Without a plan, the page must not say that nothing changes. */
export function toHtml(diagram: Diagram, isPlanned: boolean, formats?: NumberFormats): string {
  const { name, stage, nodes } = diagram;
  const layout = layOut(diagram);
  const changed = nodes.flatMap(({ changes }, i) => changes.length > 0 ? i : []);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(`${name} · stage ${stage}`)}</title>
<style>${STYLE}${nodes.map((_, i) => highlight(idOf(i))).join("\n")}</style>
<header>
<h1>${escape(name)} <small>stage ${escape(stage)}</small></h1>
${isPlanned ? legend(nodes) : '<span class="dim">The code alone, with no plan</span>'}
<label><input type="checkbox" id="fit" checked> Fit to width</label>
</header>
<main>${drawing(nodes, layout)}</main>
<aside>
<nav>
<p class="dim">Select a resource to see more. An arrow points at what it depends on.</p>
${list("Changes", changed, nodes)}
</nav>
${details(nodes, layout, isPlanned, formats)}
</aside>
</html>
`;
}

function escape(text: string): string {
  return harmless(text).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

function idOf(index: number): string {
  return `r${index}`;
}

function legend(nodes: readonly DiagramNode[]): string {
  const groups = Map.groupBy<string, DiagramNode>(nodes, actionOf);
  return Object.keys(COLOURS).filter((action) => groups.has(action))
    .map((action) => `<span class="chip ${action}">${groups.get(action)!.length} to ${action}</span>`).join("\n");
}

function drawing(nodes: readonly DiagramNode[], { width, height, boxes, frames, arrows }: Layout): string {
  const box = (node: DiagramNode, i: number): string => {
    const { x, y, width, height } = boxes[i];
    const label = labelOf(node);
    const corner = `x="${px(-width / 2)}" y="${px(-height / 2)}"`;
    // With `textLength`, a label fits its box in any font.
    return `<a href="#${idOf(i)}" class="${actionOf(node)}" transform="translate(${at({ x, y })})">` +
      `<rect class="${idOf(i)}" ${corner} width="${px(width)}" height="${px(height)}" rx="6"/>` +
      `<text textLength="${px(widthOf(label) * CELL)}">${escape(label)}</text></a>`;
  };
  return [
    `<svg width="${px(width)}" height="${px(height)}" viewBox="0 0 ${px(width)} ${px(height)}">`,
    '<marker id="head" markerUnits="userSpaceOnUse" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto">',
    '<path d="M0 0L8 4L0 8z"/></marker>',
    ...frames.map(({ scope, x, y, width, height }) =>
      `<g class="scope" transform="translate(${at({ x, y })})">` +
      `<rect width="${px(width)}" height="${px(height)}" rx="8"/><text x="8" y="8">${escape(scope)}</text></g>`
    ),
    ...arrows.map(({ from, to, points }) => `<path class="${idOf(from)} ${idOf(to)}" d="${curve(points)}"/>`),
    ...nodes.map(box),
    "</svg>",
  ].join("\n");
}

function px(length: number): number {
  return Math.round(length * 10) / 10;
}

function at({ x, y }: Point): string {
  return `${px(x)} ${px(y)}`;
}

/** A curve that is horizontal at each point. */
function curve(points: readonly Point[]): string {
  return points.map((to, i) => {
    if (i === 0) return `M${at(to)}`;
    const x = (points[i - 1].x + to.x) / 2;
    return `C${at({ x, y: points[i - 1].y })} ${at({ x, y: to.y })} ${at(to)}`;
  }).join("");
}

function details(
  nodes: readonly DiagramNode[],
  { arrows }: Layout,
  isPlanned: boolean,
  formats?: NumberFormats,
): string {
  const leaving = Map.groupBy(arrows, ({ from }) => from);
  const arriving = Map.groupBy(arrows, ({ to }) => to);
  return nodes.map(({ address, changes }, index) => {
    const diff = changes.flatMap((change) => renderChange(change, { whole: true, formats })).map(markUp).join("\n");
    return [
      `<section id="${idOf(index)}"><a href="#">All changes</a><h2>${escape(address)}</h2>`,
      diff ? `<pre>${diff}</pre>` : isPlanned ? '<p class="dim">No change is planned.</p>' : "",
      list("Depends on", leaving.get(index)?.map(({ to }) => to) ?? [], nodes),
      list("Needed by", arriving.get(index)?.map(({ from }) => from) ?? [], nodes),
      "</section>",
    ].join("");
  }).join("\n");
}

function markUp(line: Line): string {
  return spansOf(line).map((span, i, spans) => {
    if (typeof span !== "string") return `<span class="${span.style}">${escape(span.text)}</span>`;
    // The panel is too narrow for a terminal's columns.
    return i > 0 && /^ {2,}$/.test(span) && i < spans.length - 1 ? "  " : escape(span);
  }).join("");
}

function list(title: string, indexes: readonly number[], nodes: readonly DiagramNode[]): string {
  const items = indexes.map((i) =>
    `<li><a class="chip ${actionOf(nodes[i])}" href="#${idOf(i)}">${escape(labelOf(nodes[i]))}</a></li>`
  );
  return items.length > 0 ? `<h3>${title}</h3><ul>${items.join("")}</ul>` : "";
}
