/** Places a diagram's boxes and arrows. */
import { Graph, layout } from "@dagrejs/dagre";
import { groupByScope } from "../../model/address.ts";
import { widthOf } from "../columns.ts";
import { type Diagram, labelOf } from "./diagram.ts";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Layout extends Size {
  /** The boxes' centres and sizes, in the order of the diagram's nodes. */
  readonly boxes: readonly (Point & Size)[];
  /** One around the boxes of each scope, by its top left corner. */
  readonly frames: readonly (Point & Size & { readonly scope: string })[];
  /** `from` and `to` are indexes of boxes. */
  readonly arrows: readonly { readonly from: number; readonly to: number; readonly points: readonly Point[] }[];
}

/** The width of one character of a label, in pixels. */
export const CELL = 7.8;

/** Beyond this many boxes, the search for short arrows and few crossings takes too long. */
const LARGE = 300;

export function layOut({ nodes, edges }: Diagram): Layout {
  if (nodes.length === 0) return { width: 0, height: 0, boxes: [], frames: [], arrows: [] };
  const indexes = new Map(nodes.map(({ address }, i) => [address, i]));
  const pairs = edges.map(({ from, to }) => ({ from: indexes.get(from)!, to: indexes.get(to)! }));
  const scopes = groupByScope(nodes).filter(([scope]) => scope)
    .map(([scope, members]) => ({ scope, members: members.map(({ address }) => indexes.get(address)!) }));
  const graph = new Graph({ compound: scopes.length > 0 });
  const isLarge = nodes.length > LARGE;
  const ranker = isLarge ? "longest-path" : "network-simplex";
  graph.setGraph({ ranker, rankdir: "RL", nodesep: 14, edgesep: 8, ranksep: 80, marginx: 24, marginy: 24 });
  nodes.forEach((node, i) => graph.setNode(`${i}`, { width: widthOf(labelOf(node)) * CELL + 24, height: 30 }));
  for (const { scope, members } of scopes) {
    graph.setNode(`/${scope}`, {});
    for (const i of members) graph.setParent(`${i}`, `/${scope}`);
  }
  for (const { from, to } of pairs) graph.setEdge(`${from}`, `${to}`, {});
  layout(graph, { disableOptimalOrderHeuristic: isLarge });
  const { width, height } = graph.graph();

  // The boxes of a column get one width, and arrows bend only between columns, so that none passes behind a box.
  const placed: (Point & Size)[] = nodes.map((_, i) => graph.node(`${i}`));
  const columns = new Map<number, number>();
  for (const { x, width } of placed) columns.set(Math.round(x), Math.max(width, columns.get(Math.round(x)) ?? 0));
  const widthAt = ({ x }: Point): number => columns.get(Math.round(x)) ?? 0;
  const route = (from: number, to: number): Point[] => {
    const crossings: Point[] = graph.edge(`${from}`, `${to}`).points.slice(1, -1).filter(widthAt);
    const ahead = Math.sign(placed[to].x - placed[from].x);
    return [placed[from], ...crossings, placed[to]]
      .flatMap((point) => [-ahead, ahead].map((side) => ({ x: point.x + side * widthAt(point) / 2, y: point.y })))
      .slice(1, -1);
  };
  const boxes = placed.map((box) => ({ ...box, width: widthAt(box) }));
  return {
    width,
    height,
    boxes,
    frames: scopes.map(({ scope, members }) => ({ scope, ...frameAround(members.map((i) => boxes[i])) })),
    arrows: pairs.map(({ from, to }) => ({ from, to, points: route(from, to) })),
  };
}

/** It leaves room at the top for a caption. */
function frameAround(boxes: Layout["boxes"]): Point & Size {
  const xs = boxes.flatMap(({ x, width }) => [x - width / 2 - 8, x + width / 2 + 8]);
  const ys = boxes.flatMap(({ y, height }) => [y - height / 2 - 16, y + height / 2 + 5]);
  const x = Math.min(...xs);
  const y = Math.min(...ys);
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}
