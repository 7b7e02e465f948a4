/** The resources and what depends on what, as data and in the languages that draw it. */
import { groupByScope } from "../../model/address.ts";
import type { Action, Change } from "../../plan/plan.ts";
import { harmless } from "../text.ts";
import { ACTIONS } from "./plan.ts";

export interface Diagram {
  readonly name: string;
  readonly stage: string;
  readonly nodes: readonly DiagramNode[];
  /** `from` depends on `to`. Both are addresses of nodes. */
  readonly edges: readonly { readonly from: string; readonly to: string }[];
}

export interface DiagramNode {
  readonly address: string;
  readonly type: string;
  /** What the plan does to it. The first is the main one; others delete what an earlier run left. */
  readonly changes: readonly Change[];
}

export const COLOURS: Readonly<Record<Action | "keep", { readonly fill: string; readonly stroke: string }>> = {
  keep: { fill: "#f6f8fa", stroke: "#8c959f" },
  create: { fill: "#dafbe1", stroke: "#1a7f37" },
  adopt: { fill: "#ddf4ff", stroke: "#0969da" },
  move: { fill: "#ddf4ff", stroke: "#0969da" },
  update: { fill: "#fff8c5", stroke: "#9a6700" },
  replace: { fill: "#fbefff", stroke: "#8250df" },
  delete: { fill: "#ffebe9", stroke: "#cf222e" },
  forget: { fill: "#eaeef2", stroke: "#57606a" },
};

export function actionOf({ changes }: DiagramNode): Action | "keep" {
  return changes[0]?.action ?? "keep";
}

/** The symbol says what the colour says, for those who cannot tell the colours apart. */
export function labelOf({ address, changes: [change] }: DiagramNode): string {
  return harmless(change ? `${ACTIONS[change.action].symbol} ${address}` : address);
}

export function toMermaid({ nodes, edges }: Diagram): string {
  const ids = new Map(nodes.map(({ address }, i) => [address, `n${i}`]));
  // Labels are read as HTML and as Markdown, so all but the plainest characters are written as entities.
  const quote = (text: string): string => text.replace(/[^\p{L}\p{N} ./]/gu, (char) => `#${char.codePointAt(0)};`);
  return [
    "flowchart RL",
    ...groupByScope(nodes).flatMap(([path, members], i) => {
      const lines = members.map((node) => `  ${ids.get(node.address)}["${quote(labelOf(node))}"]:::${actionOf(node)}`);
      return path ? [`  subgraph s${i}["${quote(path)}"]`, ...lines.map(indent), "  end"] : lines;
    }),
    ...edges.map(({ from, to }) => `  ${ids.get(from)} --> ${ids.get(to)}`),
    ...[...new Set(nodes.map(actionOf))].map((action) =>
      `  classDef ${action} fill:${COLOURS[action].fill},stroke:${COLOURS[action].stroke},color:#1f2328`
    ),
    "",
  ].join("\n");
}

export function toDot({ name, nodes, edges }: Diagram): string {
  const quote = (text: string): string => `"${harmless(text).replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;")}"`;
  return [
    `digraph ${quote(name)} {`,
    "  rankdir=RL;",
    '  node [shape=box, style="rounded,filled", fontname="Helvetica"];',
    ...groupByScope(nodes).flatMap(([path, members], i) => {
      const lines = members.map((node) => {
        const { fill, stroke } = COLOURS[actionOf(node)];
        return `  ${quote(node.address)} [label=${quote(labelOf(node))}, fillcolor="${fill}", color="${stroke}"];`;
      });
      return path ? [`  subgraph cluster_${i} {`, `    label=${quote(path)};`, ...lines.map(indent), "  }"] : lines;
    }),
    ...edges.map(({ from, to }) => `  ${quote(from)} -> ${quote(to)};`),
    "}",
    "",
  ].join("\n");
}

function indent(line: string): string {
  return `  ${line}`;
}
