/** Lines of styled text. Styles stay apart from the text until it is painted, so all text can be made harmless. */
import { styleText } from "node:util";
import { eastAsianWidth } from "get-east-asian-width";

export { stripVTControlCharacters as withoutColour } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "magenta" | "cyan";
export type Span = string | { readonly text: string; readonly style: Style };
export type Line = Span | readonly Span[];

export function styled(style: Style, text: string): Span {
  return { style, text };
}

/** Controls, line separators, and the invisible marks that reorder or hide text. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029\u200b\ufeff]/gu;
const NAMED: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Spells out each character that a terminal or a page would act on, the way JSON does. */
export function harmless(text: string): string {
  return text.replace(UNSAFE, (char) => NAMED[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function spansOf(line: Line): readonly Span[] {
  return Array.isArray(line) ? line : [line as Span];
}

export function paint(line: Line, colour = false): string {
  return spansOf(line).map((span) => {
    if (typeof span === "string") return harmless(span);
    const text = harmless(span.text);
    return colour && text ? styleText(span.style, text, { validateStream: false }) : text;
  }).join("");
}

function cellsOf(char: string): number {
  return /[\p{M}\p{Cf}]/u.test(char) ? 0 : eastAsianWidth(char.codePointAt(0)!);
}

/** In a terminal's cells. */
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
      if ((room -= cellsOf(char)) < 0) break;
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

/** Text of several lines under one label, so that none of them can pass for a line of Davit's own. */
export function hanging(label: Line, text: string): Line[] {
  const indent = " ".repeat(Math.min(widthOf(label), 9));
  return text.split(/\r?\n/).map((line, i) => [...i === 0 ? spansOf(label) : [indent], line.replaceAll("\t", "  ")]);
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}
