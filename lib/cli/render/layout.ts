/** Places a diagram's boxes and arrows. */
import { Graph, layout } from "@dagrejs/dagre";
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
  /** Their centres and sizes, in the order of the diagram's nodes. */
  readonly boxes: readonly (Point & Size)[];
  /** `from` and `to` are indexes of boxes. */
  readonly arrows: readonly { readonly from: number; readonly to: number; readonly points: readonly Point[] }[];
}

/** Of one character of a label, in pixels. */
export const CELL = 7.8;

/** Beyond this many boxes, the search for short arrows and few crossings takes too long. */
const LARGE = 300;

export function layOut({ nodes, edges }: Diagram): Layout {
  if (nodes.length === 0) return { width: 0, height: 0, boxes: [], arrows: [] };
  const indexes = new Map(nodes.map(({ address }, i) => [address, i]));
  const pairs = edges.map(({ from, to }) => ({ from: indexes.get(from)!, to: indexes.get(to)! }));
  const graph = new Graph();
  const isLarge = nodes.length > LARGE;
  const ranker = isLarge ? "longest-path" : "network-simplex";
  graph.setGraph({ ranker, rankdir: "RL", nodesep: 14, edgesep: 8, ranksep: 80, marginx: 24, marginy: 24 });
  nodes.forEach((node, i) => graph.setNode(`${i}`, { width: widthOf(labelOf(node)) * CELL + 24, height: 30 }));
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
  return {
    width,
    height,
    boxes: placed.map((box) => ({ ...box, width: widthAt(box) })),
    arrows: pairs.map(({ from, to }) => ({ from, to, points: route(from, to) })),
  };
}
