/** One object of a log: its name, and its content as gzipped JSON. */
import { Buffer } from "node:buffer";
import { z } from "zod";
import { builtinModule } from "../../util/builtin.ts";
import type { Write } from "../database.ts";
import { checkFormat, FORMAT } from "../record.ts";

/** `version` is the number of the entry that first held the write. */
export type LoggedWrite = Write & { readonly version: number };

export interface LogEntry {
  /** Random, so that a writer can recognise its own entry after a lost reply. */
  readonly id: string;
  /** The number of the latest snapshot. If it is the entry's own, `writes` holds every key. */
  readonly snapshot: number;
  /** The entries below this number are known to be empty. */
  readonly erased: number;
  readonly writes: readonly LoggedWrite[];
}

const entrySchema = z.lazy(() =>
  z.object({
    id: z.string(),
    snapshot: z.int().positive(),
    erased: z.int().positive(),
    writes: z.array(z.object({
      key: z.array(z.union([z.string(), z.number()])),
      version: z.int(),
      value: z.unknown().optional(),
      bytes: z.string().optional(),
    })),
  })
);

/** Names count down from here, so that a listing starts with the newest entry. */
const TOP = 10 ** 12;

/** The first character of every entry's name. */
export const NAME_START = "9";

export function nameOf(number: number): string {
  return String(TOP - number);
}

/** Undefined if the name is not that of an entry. */
export function numberOf(name: string): number | undefined {
  return /^9\d{11}$/.test(name) ? TOP - Number(name) : undefined;
}

export function encodeEntry({ writes, ...header }: LogEntry): Uint8Array {
  // Most byte values hold JSON. As Latin-1 it stays legible and compresses well, unlike base64.
  const encoded = writes.map(({ value, ...rest }) =>
    value instanceof Uint8Array ? { ...rest, bytes: Buffer.from(value).toString("latin1") } : { ...rest, value }
  );
  return builtinModule("node:zlib").gzipSync(JSON.stringify({ format: FORMAT, ...header, writes: encoded }));
}

/** Undefined if the bytes are not a whole entry. */
export function decodeEntry(body: Uint8Array): LogEntry | undefined {
  let json: { format?: unknown } | null;
  try {
    json = JSON.parse(builtinModule("node:zlib").gunzipSync(body).toString());
  } catch {
    return undefined;
  }
  if (typeof json?.format === "number") checkFormat(json.format, "Its log");
  const { data } = entrySchema.safeParse(json);
  return data && {
    ...data,
    writes: data.writes.map(({ bytes, ...write }) =>
      bytes === undefined ? write : { ...write, value: new Uint8Array(Buffer.from(bytes, "latin1")) }
    ),
  };
}
