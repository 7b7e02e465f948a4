/** The files that a command line names. */
import { Buffer } from "node:buffer";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { DavitError, isDavitError, messageOf } from "../util/errors.ts";
import { decodeText } from "../util/text.ts";

/** A path as short as it can be shown: relative if it is below the working directory. */
export function shorten(path: string, cwd: string): string {
  const short = isAbsolute(path) ? relative(cwd, path) : path;
  return short.split(sep)[0] === ".." ? path : short || ".";
}

export async function readText(path: string, cwd: string, megabytes: number): Promise<string> {
  try {
    const target = resolve(cwd, path);
    checkSize((await Deno.stat(target)).size, path, megabytes);
    return await readStream((await Deno.open(target)).readable, path, megabytes);
  } catch (cause) {
    throw isDavitError(cause) ? cause : new DavitError(`Cannot read ${path}: ${reasonOf(cause)}`, { cause });
  }
}

/** The size is counted while reading, since a pipe has none. */
export async function readStream(
  stream: AsyncIterable<Uint8Array>,
  source: string,
  megabytes: number,
): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    checkSize(size += chunk.length, source, megabytes);
    chunks.push(chunk);
  }
  return await decodeText(Buffer.concat(chunks), source);
}

function checkSize(bytes: number, source: string, megabytes: number): void {
  if (bytes <= megabytes * 2 ** 20) return;
  throw new DavitError(`${source} is larger than ${megabytes} MB. Check that it is the file you meant.`);
}

export function reasonOf(error: unknown): string {
  if (error instanceof Deno.errors.NotFound) return "there is no such file or folder. Check the path.";
  if (error instanceof Deno.errors.IsADirectory) return "it is a folder. Name a file.";
  return `${messageOf(error).replace(/ \(os error.*/s, "")}.`;
}
