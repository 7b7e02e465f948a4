/** The details of a run, too large for its history entry. They are compressed, since history is never pruned. */
import { Buffer } from "node:buffer";
import { z } from "zod";
import type { Key, Write } from "./database.ts";
import { LARGEST_VALUE } from "./limits.ts";
import type { Store } from "./store.ts";

/** Where the chunks are. A rewrite goes to a new generation, and the entry switches to it. */
export const detailsPointer = z.strictObject({ generation: z.string(), count: z.int().min(1) });

type Pointer = z.infer<typeof detailsPointer>;

export async function pack(details: unknown): Promise<Uint8Array> {
  const compressed = new Blob([JSON.stringify(details)]).stream().pipeThrough(new CompressionStream("gzip"));
  return await new Response(compressed).bytes();
}

export function unpack(bytes: Uint8Array): Promise<unknown> {
  return new Response(new Blob([new Uint8Array(bytes)]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export function detailsWrites(store: Store, bytes: Uint8Array): { pointer: Pointer; writes: Write[] } {
  const pointer = { generation: crypto.randomUUID(), count: Math.ceil(bytes.length / LARGEST_VALUE) };
  const writes = detailsKeys(store, pointer)
    .map((key, i) => ({ key, value: bytes.slice(i * LARGEST_VALUE, (i + 1) * LARGEST_VALUE) }));
  return { pointer, writes };
}

export function detailsKeys(store: Store, { generation, count }: Pointer): Key[] {
  return Array.from({ length: count }, (_, i) => store.key("runs", generation, i));
}

/** Undefined if a rewrite has replaced them since the pointer was read. */
export async function readDetails(store: Store, { generation, count }: Pointer): Promise<Uint8Array | undefined> {
  const chunks = await store.database.list<Uint8Array>(store.key("runs", generation));
  return chunks.length === count ? new Uint8Array(Buffer.concat(chunks.map(({ value }) => value))) : undefined;
}
