/** Writes values as TypeScript, laid out as `deno fmt` would. No text in a value can become code. */
import { isBranch, isPlainObject } from "../model/values.ts";

export interface Layout {
  readonly lineWidth: number;
  widthOf(text: string): number;
}

/** Source text. Where it does not fit on its line, `broken` takes its place. */
export class Code {
  constructor(readonly text: string, readonly broken?: (indent: string) => string) {}
}

/** A call with one argument, which moves to a line of its own if need be. */
export function callOf(callee: string, argument: string, tail = ""): Code {
  return new Code(
    `${callee}(${argument})${tail}`,
    (indent) => `${callee}(\n${indent}  ${argument},\n${indent})${tail}`,
  );
}

/** Controls, invisible characters, line separators and halves of surrogate pairs. */
const UNSAFE = /[\p{C}\p{Zl}\p{Zp}]/gu;
const SHORT: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function escaped(char: string): string {
  return SHORT[char] ?? char.split("").map((half) => `\\u${half.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");
}

/** In double quotes, unless single ones need fewer escapes. */
export function quoted(text: string): string {
  const quote = text.split('"').length > text.split("'").length ? "'" : '"';
  return quote + text.replaceAll("\\", "\\\\").replaceAll(quote, `\\${quote}`).replace(UNSAFE, escaped) + quote;
}

function template(text: string): string {
  return `\`${
    text.replace(/[\\`]|\$(?=\{)/g, "\\$&").replace(UNSAFE, (char) => char === "\n" ? char : escaped(char))
  }\``;
}

function keyOf(key: string): string {
  // Written in any other way, it would set the prototype.
  if (key === "__proto__") return `[${quoted(key)}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : quoted(key);
}

/** What comes before the value of an entry: nothing, where a constant has the name of its key. */
function labelOf(key: string, value: unknown): string {
  return value instanceof Code && value.text === key ? "" : `${keyOf(key)}: `;
}

export function inline(value: unknown): string {
  if (value instanceof Code) return value.text;
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isPlainObject(value)) return typeof value === "string" ? quoted(value) : String(value);
  const entries = Object.entries(value).map(([key, item]) => labelOf(key, item) + inline(item));
  return entries.length > 0 ? `{ ${entries.join(", ")} }` : "{}";
}

export class Printer {
  constructor(private readonly layout: Layout) {}

  fits(line: string): boolean {
    const { lineWidth, widthOf } = this.layout;
    return line.length <= 4 * lineWidth && widthOf(line) <= lineWidth;
  }

  /** `head`, the value and `tail`: on one line if they fit. `head` holds the indent of its line. */
  value(indent: string, head: string, value: unknown, tail: string): string {
    const isScript = typeof value === "string" && value.trimEnd().includes("\n");
    if (isScript && this.fits(head + template(value).split("\n", 1)[0])) return head + template(value) + tail;
    const text = inline(value);
    if (text.length <= 2 || this.fits(head + text + tail)) return head + text + tail;
    if (isBranch(value)) return head + this.block(indent, value) + tail;
    if (value instanceof Code && value.broken) return head + value.broken(indent) + tail;
    return head.endsWith(": ") ? `${head.trimEnd()}\n${indent}  ${text}${tail}` : head + text + tail;
  }

  /** A list or an object with each item on a line of its own. The formatter leaves such a one open. */
  block(indent: string, value: object): string {
    const inner = `${indent}  `;
    const isList = Array.isArray(value);
    const items = Object.entries(value)
      .map(([key, item]) => `${this.value(inner, inner + (isList ? "" : labelOf(key, item)), item, ",")}\n`);
    const [open, close] = isList ? "[]" : "{}";
    return items.length > 0 ? `${open}\n${items.join("")}${indent}${close}` : open + close;
  }

  /** A declaration: `callee("name", props, options);`. */
  call(indent: string, callee: string, name: string, props: object, options: object): string {
    const head = `${callee}(${quoted(name)}, `;
    if (Object.keys(props).length > 0 && this.fits(`${head}{`)) {
      const body = this.block(indent, props).slice(0, -`${indent}}`.length);
      return head + body + this.value(indent, `${indent}}, `, options, ");");
    }
    const inner = `${indent}  `;
    const items = [name, props, options].map((item) => `${this.value(inner, inner, item, ",")}\n`);
    return `${callee}(\n${items.join("")}${indent});`;
  }
}
