/** Measures and aligns lines. Separate from text.ts, so that `--help` and errors need not load the width package. */
import { eastAsianWidth } from "get-east-asian-width";
import { type Line, paint, type Span, spansOf } from "./text.ts";

function cellsOf(char: string): number {
  return /[\p{M}\p{Cf}]/u.test(char) ? 0 : eastAsianWidth(char.codePointAt(0)!);
}

/** The width in terminal cells. */
export function widthOf(line: Line): number {
  let width = 0;
  for (const char of paint(line)) width += cellsOf(char);
  return width;
}

/** Cuts a line down to a width, and marks the cut. */
export function fit(line: Line, width: number): Line {
  if (widthOf(line) <= width) return line;
  let room = width - 1;
  const kept = spansOf(line).map((span): Span => {
    let text = "";
    for (const char of paint(span)) {
      room -= cellsOf(char);
      if (room < 0) break;
      text += char;
    }
    return typeof span === "string" ? text : { ...span, text };
  });
  return [...kept, "…"];
}

/** Adds spaces up to a width, and at least `gap` of them. */
export function pad(line: Line, width: number, gap = 0): Span[] {
  return [...spansOf(line), " ".repeat(Math.max(gap, width - widthOf(line)))];
}

/** Aligns cells in columns. */
export function table(rows: readonly (readonly Span[])[], indent = ""): Line[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => widths[i] = Math.max(widths[i] ?? 0, widthOf(cell) + 2));
  return rows.map((row) => {
    const last = row.findLastIndex((cell) => widthOf(cell) > 0);
    return [indent, ...row.slice(0, last + 1).flatMap((cell, i) => i < last ? pad(cell, widths[i]) : cell)];
  });
}
