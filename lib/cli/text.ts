/** Lines of styled text. Styles are kept apart from the text until it is painted, so that all text can be escaped. */
import { styleText } from "node:util";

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

/** Like `harmless`, but it keeps the line breaks, as between the lines of JSON. */
export function harmlessLines(text: string): string {
  return text.split("\n").map(harmless).join("\n");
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

/** Indents several lines under one label, so that none of them looks like a line of Davit's own. */
export function hanging(label: Line, text: string): Line[] {
  const indent = " ".repeat(Math.min(paint(label).length, 9));
  return text.split(/\r?\n/).map((line, i) => [...i === 0 ? spansOf(label) : [indent], line.replaceAll("\t", "  ")]);
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}
