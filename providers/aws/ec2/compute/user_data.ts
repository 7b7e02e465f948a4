/** User data: text, or bytes such as a gzipped script. */
import { isUtf8 } from "node:buffer";
import { z } from "davit/provider";

/** State holds JSON, so bytes that are not text are kept in base64. */
export type UserData = string | { base64: string } | undefined;

const MOST_BYTES = 16 * 1024;

export const userData: z.ZodOptional<z.ZodType<UserData, string | Uint8Array>> = z
  .union([z.string(), z.instanceof(Uint8Array)], "Takes text, or bytes in a Uint8Array")
  .transform((given) => typeof given === "string" ? new TextEncoder().encode(given) : given)
  .refine(({ length }) => length <= MOST_BYTES, "Takes at most 16 KiB. Most images also take gzipped bytes")
  .transform(fromBytes).optional().describe("Text or bytes, not base64. It may be secret.");

function fromBytes(bytes: Uint8Array): UserData {
  if (!isUtf8(bytes)) return { base64: bytes.toBase64() };
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes) || undefined;
}

export function userDataBytes(data: UserData = ""): Uint8Array {
  return typeof data === "string" ? new TextEncoder().encode(data) : Uint8Array.fromBase64(data.base64);
}

export function encodeUserData(data: UserData): string | undefined {
  return data && userDataBytes(data).toBase64();
}

export function decodeUserData(base64 = ""): UserData {
  return fromBytes(Uint8Array.fromBase64(base64));
}
