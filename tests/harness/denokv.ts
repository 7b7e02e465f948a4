// A real denokv server on loopback. It is built once, with cargo, into .cache.
import { join } from "node:path";
import { tempFolder } from "./folder.ts";
import { ensureInstalled, runFromPath } from "./install.ts";
import { startServer } from "./server.ts";

const VERSION = "0.14.0";

export async function ensureDenokv(): Promise<string> {
  const folder = await ensureInstalled(`denokv-${VERSION}`, {
    cargo: (root) => runFromPath("cargo", ["install", "denokv", "--version", VERSION, "--locked", "--root", root]),
  }, "It is built from source, which needs Rust's cargo on the PATH.");
  return join(folder, "bin", "denokv");
}

/** Deno's client takes the token from the process's environment, so the task sets it. */
export async function startDenokv(token = Deno.env.get("DENO_KV_ACCESS_TOKEN")!) {
  const program = await ensureDenokv();
  const folder = await tempFolder();
  const server = await startServer(program, (address) => ({
    args: ["--sqlite-path", folder.at("kv.sqlite"), "serve", "--addr", address],
    env: { DENO_KV_ACCESS_TOKEN: token },
  }));
  return { ...server, [Symbol.asyncDispose]: () => server.stop().then(folder[Symbol.asyncDispose]) };
}
