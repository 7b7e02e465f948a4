/** A generated module as a file. Its first line holds a digest of the rest, so that no edit is ever overwritten. */
import { dirname, join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { sha256Of } from "../util/digest.ts";
import { DavitError } from "../util/errors.ts";
import { some } from "../util/suggest.ts";
import { readDocument, replaceFile } from "./documents.ts";

const DEFAULT_WIDTH = 80;
const HEADER = /^\/\/ Written by `davit import` \(\w+\)\.\r?\n/;

export function withHeader(code: string): string {
  const digest = sha256Of(code.replaceAll("\r\n", "\n")).slice(0, 12);
  return `// Written by \`davit import\` (${digest}).\n${code}`;
}

/** Returns the text that would be replaced. */
export async function checkReplaceable(path: string, cwd: string): Promise<string> {
  const held = await Deno.stat(resolve(cwd, path)).catch(() => undefined);
  if (!held?.isFile || held.size === 0) return "";
  const old = await readDocument(path, cwd).catch(() => "");
  if (withHeader(old.replace(HEADER, "")).split("\n", 1)[0] === old.split(/\r?\n/, 1)[0]) return old;
  const objection = HEADER.test(old) ? "has been edited since Davit wrote it" : "exists, and Davit did not write it";
  throw new DavitError(`${path} ${objection}. Remove it, or give --out another name.`);
}

export async function writeModuleFile(path: string, cwd: string, text: string): Promise<void> {
  const dropped = adoptedBy(await checkReplaceable(path, cwd)).difference(adoptedBy(text));
  if (dropped.size > 0) {
    throw new DavitError(
      `${path} adopts ${some([...dropped])}, which this import leaves out. Once adopted, an object is deleted when ` +
        "its code is gone. Give --out another name, or remove the file if it was never applied.",
    );
  }
  await replaceFile(path, cwd, text, 0o644);
}

function adoptedBy(code: string): Set<string> {
  return new Set(code.matchAll(/\badopt:\s+(["'])((?:\\.|[^\\])*?)\1/g).map(([, , id]) => id));
}

/** The width at which `deno fmt` breaks lines in a folder. */
export async function lineWidthIn(folder: string): Promise<number> {
  for (let at = folder;; at = dirname(at)) {
    for (const name of ["deno.json", "deno.jsonc"]) {
      const text = await Deno.readTextFile(join(at, name)).catch(() => undefined);
      if (text !== undefined) return Number(parse(text)?.fmt?.lineWidth) || DEFAULT_WIDTH;
    }
    if (at === dirname(at)) return DEFAULT_WIDTH;
  }
}
