/** The one place where the bytes of a user's file become text. */
import { isUtf8 } from "node:buffer";
import { DavitError } from "./errors.ts";

/**
 * Reads UTF-8, and UTF-16 by its byte order mark. Anything else is refused with its line.
 *
 * @param comment Matches the comment in a line, where invalid bytes are allowed.
 */
export async function decodeText(bytes: Uint8Array, source: string, comment?: RegExp): Promise<string> {
  const reader = new FileReader();
  reader.readAsText(new Blob([bytes as Uint8Array<ArrayBuffer>]));
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  const text = reader.result as string;

  // U+FFFD marks bytes that did not decode, unless the file is valid UTF-8 and really contains it.
  const marks = isUtf8(bytes) ? ["\0"] : ["\0", "\ufffd"];
  const isBad = (part: string): boolean => marks.some((mark) => part.includes(mark));
  const index = isBad(text) ? text.split(/\r\n?|\n/).findIndex((line) => isBad(line.replace(comment ?? "", ""))) : -1;
  if (index < 0) return text;
  throw new DavitError(`${source} is not text in UTF-8 or UTF-16 (line ${index + 1}). Save it as UTF-8.`);
}
