/** Reads a `.env` file. Nothing in it is expanded, and a line that makes no sense is an error, never skipped. */
import { excess } from "../../model/limits.ts";
import { LIMITS, lineAt, refuseExcess, unreadable } from "./written.ts";

const BLANK = /\s+|#.*/y;
const KEY = /(?:export[^\S\n]+)?([\p{L}\p{M}\p{N}_.-]+)[^\S\n]*=/uy;
const OPENING = /[^\S\n]*["'`]/y;
const BARE = /[^\n]*/y;
const LINE_END = /[^\S\n]*(?:#[^\n]*)?(?:\n|$)/y;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\", $: "$" };

export function parseEnv(text: string, path: string): Record<string, string> {
  const entries: [string, string][] = [];
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  };
  const fail = (message: string): never => {
    throw unreadable(path, lineAt(text, at), message);
  };

  function quoted(key: string, quote: string): string {
    let end = at;
    while (end < text.length && text[end] !== quote) end += quote === '"' && text[end] === "\\" ? 2 : 1;
    if (end >= text.length) fail(`The value of ${key} has no closing ${quote}. Add one.`);
    const inside = text.slice(at, end);
    at = end + 1;
    if (!take(LINE_END)) {
      fail(`Text follows the closing ${quote} of ${key}. Put all of the value in one pair of quotes.`);
    }
    return quote === '"' ? inside.replace(/\\(.)/g, (whole, char) => ESCAPES[char] ?? whole) : inside;
  }

  while (at < text.length) {
    if (take(BLANK)) continue;
    const key = take(KEY)?.[1] ?? fail("This line is not KEY=VALUE. Mend it, or start it with # to leave it out.");
    const quote = take(OPENING)?.[0].at(-1);
    entries.push([key, quote ? quoted(key, quote) : take(BARE)![0].split(/\s#/, 1)[0].trim()]);
    refuseExcess(path, excess({ values: entries.length }, LIMITS));
  }
  return Object.fromEntries(entries);
}
