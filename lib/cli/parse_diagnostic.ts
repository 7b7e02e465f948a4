/** A compiled binary reports a syntax error as a Rust debug dump, source and all. This reads the error out of it. */
import { Buffer } from "node:buffer";
import { fileURLToPath } from "node:url";
import type { Problem } from "../util/errors.ts";

const QUOTED = /"(?:[^"\\]|\\.)*"/g;

const DUMP = new RegExp(
  String.raw`\bParseDiagnostic\(.*?\bpath: "(?<path>[^"]+)".*?\bSourcePos\((?<offset>\d+)\).*?\bkind: ` +
    // A label wraps the error that it is about.
    String.raw`(?:WithLabel \{.*?\berror: \([^,]*, )*(?<kind>\w+)(?<fields> \{.*?" \}|\(".*?"\))?`,
  "s",
);

/** Messages for the kinds whose name is not enough. `$1` and `$2` stand for their fields. */
const WORDS: Readonly<Record<string, string>> = {
  Eof: "Unexpected eof",
  Expected: "Expected '$1', got '$2'",
  ExpectedSemiForExprStmt: "Expected ';', '}' or <eof>",
  TS1003: "Expected an identifier",
  TS1005: "Expected a semicolon",
  TS1109: "Expression expected",
  Unexpected: "Unexpected token `$1`. Expected $2",
  UnterminatedStrLit: "Unterminated string constant",
  UnterminatedTpl: "Unterminated template",
};

/** Undefined if the message is no such dump. */
export async function syntaxErrorIn(message: string): Promise<Problem | undefined> {
  // What follows the kind is the file's text, which may hold secrets.
  const found = DUMP.exec(message.split(", source: SourceTextInfo")[0])?.groups;
  if (!found) return undefined;
  const { path, offset, kind, fields = "" } = found;
  const file = fileURLToPath(`file://${path}`);
  const values = Array.from(fields.match(QUOTED) ?? [], (quoted) => quoted.slice(1, -1).replace(/\\(["\\])/g, "$1"));
  const words = WORDS[kind]?.replace(/\$(\d)/g, (_, n) => values[n - 1] ?? "") ??
    kind.replace(/(?<=[a-z])[A-Z]/g, (initial) => ` ${initial.toLowerCase()}`);
  return { message: `Syntax error: ${words}.`, site: `${file}:${await lineAt(file, Number(offset))}` };
}

/** The parser counts bytes, from after a byte order mark. */
async function lineAt(file: string, offset: number): Promise<number> {
  const source = Buffer.from(new TextDecoder().decode(await Deno.readFile(file)));
  return source.toString("utf8", 0, offset).split("\n").length;
}
