import type { Hash } from "node:crypto";
import { builtinModule } from "./builtin.ts";

export function newSha256(): Hash {
  return builtinModule("node:crypto").createHash("sha256");
}

/** In hex. */
export function sha256Of(content: string | Uint8Array): string {
  return newSha256().update(content).digest("hex");
}
