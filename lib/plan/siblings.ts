/** Siblings are the parts of one resource that are of one type. */
import { wholeOf } from "../model/address.ts";
import type { EdgeKind } from "../model/edges.ts";
import type { Node } from "../model/node.ts";

export type Addressed = Pick<Node, "address" | "type">;

export function siblingKey({ address, type }: Addressed): string {
  return `${wholeOf(address)} ${type.name}`;
}

/** Whether a reference only makes one part wait for a sibling, so that they take turns. */
export function isTurn(kind: EdgeKind, from: Addressed, to: Addressed): boolean {
  return kind === "order" && siblingKey(from) === siblingKey(to);
}
