/** Compares two lists of lines. */
import { diffArrays } from "diff/lib/diff/array.js";

export interface Edit {
  readonly mark: " " | "-" | "+";
  readonly text: string;
}

/** The cost is quadratic in the edits. Past this many, all old lines show as removed and all new ones as added. */
const MOST_EDITS = 2000;

export function diffLines(before: readonly string[], after: readonly string[]): Edit[] {
  const marked = (mark: Edit["mark"], lines: readonly string[]): Edit[] => lines.map((text) => ({ mark, text }));
  const changes = diffArrays([...before], [...after], { maxEditLength: MOST_EDITS });
  return changes?.flatMap(({ added, removed, value }) => marked(added ? "+" : removed ? "-" : " ", value)) ??
    [...marked("-", before), ...marked("+", after)];
}
