/** Reads JSON as people write it: comments and trailing commas are allowed. */
import { messageOf } from "../../model/errors.ts";
import { excessOfJson } from "../../model/limits.ts";
import { LIMITS, lineAt, refuseExcess, unreadable, Written } from "./written.ts";

const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"?`;
const COMMENT = new RegExp(String.raw`(${STRING})|//.*|/\*[^]*?(?:\*/|$)`, "g");
const TRAILING_COMMA = new RegExp(String.raw`(${STRING})|,(?=\s*[}\]])`, "g");
const TOKEN = new RegExp(String.raw`${STRING}|-?\d[\d.eE+-]*|true|false|null|[{}[\]:, \t\n]`, "g");

export function parseJson(text: string, path: string): unknown {
  // Blanks take their place, so that positions stay true.
  const blank = (match: string, string?: string): string =>
    string ?? match.replace(/[^\n]+/g, (line) => " ".repeat(line.length));
  const bare = text.replace(COMMENT, blank);
  refuseExcess(path, excessOfJson(bare, LIMITS));
  const strict = bare.replace(TRAILING_COMMA, blank);
  if (strict.trim() === "") return {};
  try {
    return JSON.parse(strict, (_key: string, value: unknown, context?: { source?: string }) => {
      if (value === null) return new Written("", null);
      return typeof value === "number" || typeof value === "boolean" ? new Written(context!.source!, value) : value;
    });
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const [, what, position] = messageOf(error).match(/^([^"]*?(?:'"'[^"]*?)?)(?: in JSON)? at position (\d+)/) ?? [];
    const message = `This is not valid JSON${what ? `: ${what}` : ""}. Check its quotes, commas and brackets.`;
    // The engine gives no position for a stray word.
    const offset = position
      ? Number(position)
      : strict.replace(TOKEN, (token) => " ".repeat(token.length)).search(/[^ ]/);
    throw unreadable(path, offset < 0 ? undefined : lineAt(text, offset), message);
  }
}
