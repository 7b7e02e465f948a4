/** The two sides of a small text file, for a plan to show line by line. */
import { decodeText, type Sides } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { probe } from "./probe.ts";
import type { Place } from "./run.ts";
import { pathWord } from "./shell.ts";

const LARGEST = 32 * 1024;

/** A file that not everyone may read may hold a secret, whether or not the code says so. */
export function isPublic(mode: number | null | undefined): boolean {
  return ((mode ?? 0) & 0o004) !== 0;
}

export async function publicSource(path: string): Promise<Uint8Array | undefined> {
  const { mode, size } = await Deno.stat(path);
  return isPublic(mode) && size <= LARGEST ? await Deno.readFile(path) : undefined;
}

/** Undefined unless both are small, and text. */
export async function textSides(
  ctx: SshContext,
  place: Place,
  path: string,
  wanted: Uint8Array,
): Promise<Sides | undefined> {
  const { code, output } = await probe(ctx, place, `head -c ${LARGEST + 1} ${pathWord(path)} | od -An -v -tx1`);
  const hex = output.replace(/\s/g, "");
  if (code !== 0 || !/^([\da-f]{2})*$/.test(hex)) return undefined;
  const [before, after] = await Promise.all([Uint8Array.fromHex(hex), wanted].map(smallText));
  return before === undefined || after === undefined ? undefined : { before, after };
}

async function smallText(bytes: Uint8Array): Promise<string | undefined> {
  return bytes.length > LARGEST || bytes.includes(0) ? undefined : await decodeText(bytes, "").catch(() => undefined);
}
