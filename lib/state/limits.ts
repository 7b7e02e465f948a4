/** Deno KV takes 65,536 bytes a value. A commit takes 1,000 mutations, 800 KiB, and 80 KiB of keys. */
import { Buffer } from "node:buffer";
import type { Write } from "./database.ts";

export const LARGEST_VALUE = 60_000;
const MOST_WRITES = 990;
const LARGEST_COMMIT = 700_000;
const MOST_KEY_BYTES = 75_000;

/** Splits writes, in order, into groups that each fit one commit. */
export function* inCommits<W extends Write>(writes: readonly W[]): Generator<W[]> {
  let group: W[] = [];
  let bytes = 0;
  let keyBytes = 0;
  for (const write of writes) {
    const keySize = Buffer.byteLength(write.key.join("..")) + 16;
    const size = keySize + (write.value instanceof Uint8Array ? write.value.length : 100);
    if (group.length === MOST_WRITES || bytes + size > LARGEST_COMMIT || keyBytes + keySize > MOST_KEY_BYTES) {
      yield group;
      group = [];
      bytes = 0;
      keyBytes = 0;
    }
    group.push(write);
    bytes += size;
    keyBytes += keySize;
  }
  if (group.length > 0) yield group;
}
