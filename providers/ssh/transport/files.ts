import { delimiter, join, resolve } from "node:path";
import { DavitError, decodeText, messageOf } from "davit/provider";
import { SshError } from "./errors.ts";
import type { Env } from "./route.ts";

/** A comment, or the one that follows a public key. OpenSSH takes any bytes there. */
const COMMENT = /(^|\s)#.*| AAAA\S+\s.*/s;

/** Reads a text file however an editor saved it: with a byte order mark, as UTF-16, with any line ending. */
export async function readText(path: string): Promise<string> {
  return (await decodeText(await Deno.readFile(path), path, COMMENT)).replace(/\r\n?/g, "\n");
}

/** Reads the file that a route names in `field`. */
export async function readNamed(hop: string, field: string, path: string, kind: "config" | "badKey"): Promise<string> {
  try {
    return await readText(path);
  } catch (cause) {
    if (cause instanceof DavitError) throw new SshError(kind, hop, cause.message);
    const why = cause instanceof Deno.errors.NotFound ? "no such file" : messageOf(cause);
    throw new SshError(kind, hop, `cannot read ${field} ${path} (${why}). Check the path.`, { cause });
  }
}

/** Reads a file that need not exist. One that exists and cannot be read is an error, never an empty file. */
export async function readOptional(hop: string, path: string): Promise<string | undefined> {
  try {
    return await readText(path);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound || cause instanceof Deno.errors.NotADirectory) return undefined;
    if (cause instanceof DavitError) throw new SshError("config", hop, cause.message);
    throw new SshError("config", hop, `cannot read ${path} (${messageOf(cause)}). Check its permissions.`, { cause });
  }
}

/** Writes a file that only this user can use, and returns its path. */
export async function writePrivate(folder: string, name: string, text: string, mode = 0o600): Promise<string> {
  const path = join(folder, name);
  await Deno.writeTextFile(path, text, { mode });
  return path;
}

/** Finds the system's `ssh`. `need` says why this hop cannot do without it. */
export async function findSsh(hop: string, need: string, env: Env): Promise<string> {
  for (const folder of (env("PATH") ?? "").split(delimiter).filter(Boolean)) {
    const path = resolve(folder, "ssh");
    if (await Deno.stat(path).then((info) => info.isFile, () => false)) return path;
  }
  throw new SshError("config", hop, `${need} needs the ssh program, which is not on PATH. Install the OpenSSH client.`);
}

/** What `ssh` takes from `env`. It inherits the rest, which a ProxyCommand may need. */
export function sshEnv(env: Env): Record<string, string> {
  return Object.fromEntries(["HOME", "PATH", "SSH_AUTH_SOCK"].map((name) => [name, env(name) ?? ""]));
}
