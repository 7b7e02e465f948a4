/** Limits on input. They are checked before it is built in memory or walked by recursion. */
import { DavitError } from "../util/errors.ts";
import { isBranch } from "./values.ts";

/** How deep lists and objects may nest in a prop, an output or a variable. */
export const DEEPEST = 100;

export interface Limits {
  readonly megabytes: number;
  readonly values: number;
  readonly depth: number;
}

/** For exports and saved plans. One of 100,000 resources fits. */
export const DOCUMENT_LIMITS: Limits = { megabytes: 256, values: 10_000_000, depth: 10 * DEEPEST };

export const TOO_DEEP = `It is nested more than ${DEEPEST} deep, or it contains itself. Give it flatter, plain data.`;

/** A list that is used twice counts twice, so a few lines of code can make more than any memory holds. */
export const MOST_VALUES = 1_000_000;
export const TOO_MANY = "It holds more than a million values. Give it less data.";

export function checkDepth(value: unknown): void {
  countValues(value, 0);
}

function countValues(value: unknown, depth: number): number {
  if (!isBranch(value)) return 1;
  if (depth === DEEPEST) throw new DavitError(TOO_DEEP);
  let count = 1;
  for (const item of Object.values(value)) count += countValues(item, depth + 1);
  if (count > MOST_VALUES) throw new DavitError(TOO_MANY);
  return count;
}

/** Names the first limit that is exceeded, if any, in words that follow "it". */
export function excess(found: Partial<Limits>, { megabytes, values, depth }: Limits): string | undefined {
  if ((found.megabytes ?? 0) > megabytes) return `is larger than ${megabytes} MB`;
  if ((found.values ?? 0) > values) return `holds more than ${values.toLocaleString("en")} values`;
  if ((found.depth ?? 0) > depth) return `is nested too deeply (more than ${depth} levels)`;
}

/** Measures JSON without parsing it, and stops at the first limit that is exceeded. */
export function excessOfJson(text: string, limits: Limits): string | undefined {
  let values = 0;
  let depth = 0;
  for (let at = 0; at < text.length && values <= limits.values && depth <= limits.depth; at++) {
    const char = text[at];
    if (char === '"') at = endOfString(text, at);
    else if (char === ",") values++;
    else if (char === "]" || char === "}") depth--;
    else if (char === "[" || char === "{") {
      values++;
      depth++;
    }
  }
  return excess({ megabytes: text.length / 2 ** 20, values, depth }, limits);
}

/** The index of the quote that closes the string which opens at `start`. */
function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at;
}

/** Parses an export or a saved plan. Calls `refuse` with the reason if the text is not one. */
export function parseDocument(text: string, refuse: (why: string) => never): Record<string, unknown> {
  if (!/^\s*\{/.test(text)) refuse("it is not a JSON object");
  const tooMuch = excessOfJson(text, DOCUMENT_LIMITS);
  if (tooMuch) refuse(`it ${tooMuch}`);
  try {
    return JSON.parse(text.trimStart());
  } catch {
    return refuse("it is not JSON, or it is cut short");
  }
}
