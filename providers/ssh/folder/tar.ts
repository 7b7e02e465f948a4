/** Frames files as a tar archive, which is streamed while they are read and checked. */
import { Buffer } from "node:buffer";
import { Header, Pax } from "tar/core";

const BLOCK = 512;
const TYPES = { file: "File", link: "SymbolicLink", folder: "Directory" } as const;

export interface Member {
  readonly kind: keyof typeof TYPES;
  readonly name: string;
  readonly mode?: number;
  readonly size?: number;
  readonly target?: string;
}

export const END_OF_ARCHIVE = new Uint8Array(2 * BLOCK);

/** What comes before a member's content. */
export function header({ kind, name, mode = 0o755, size = 0, target }: Member): Uint8Array {
  const fields = { path: name, linkpath: target, size };
  const block = new Uint8Array(BLOCK);
  const overflows = new Header({ ...fields, type: TYPES[kind], mode, uid: 0, gid: 0, mtime: new Date(0) }).encode(
    block,
  );
  return overflows ? Buffer.concat([new Pax(fields).encode(), block]) : block;
}

/** What comes after `size` bytes of content. */
export function padding(size: number): Uint8Array {
  return new Uint8Array((BLOCK - size % BLOCK) % BLOCK);
}
