/** Secret keys, and the user's file of them. */
import { dirname, join } from "node:path";
import type { Env } from "../model/provider.ts";
import { builtinModule } from "../util/builtin.ts";
import { sha256Of } from "../util/digest.ts";
import { DavitError, messageOf } from "../util/errors.ts";

export interface SecretKey {
  readonly id: string;
  readonly cipher: CryptoKey;
  readonly digests: Uint8Array;
}

export const MAKE_ONE = "Make one with `openssl rand -base64 32`.";

/** One key a line, the newest last. */
export function parseKeys(text: string, source: string): Promise<SecretKey[]> {
  return Promise.all(text.trim().split(/\s+/).map((line) => parseKey(line, source)));
}

export async function parseKey(text: string, source: string): Promise<SecretKey> {
  if (!/^[A-Za-z0-9+/]{43}=?$/.test(text.trim())) {
    throw new DavitError(`The key in ${source} is not 32 bytes in base64. ${MAKE_ONE}`);
  }
  const bytes = Uint8Array.fromBase64(text.trim());
  return {
    id: sha256Of(bytes).slice(0, 12),
    cipher: await crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]),
    digests: new Uint8Array(builtinModule("node:crypto").hkdfSync("sha256", bytes, "", "davit digests", 32)),
  };
}

export function keyFilePath(env: Env): string | undefined {
  const home = env("HOME");
  const folder = env("XDG_CONFIG_HOME") || env("APPDATA") || (home && join(home, ".config"));
  return folder ? join(folder, "davit", "secret.key") : undefined;
}

export async function readKeyFile(path: string): Promise<string | undefined> {
  try {
    return await Deno.readTextFile(path);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound) return undefined;
    throw new DavitError(`Cannot read the key: ${messageOf(cause)}. Or set DAVIT_SECRET_KEY.`, { cause });
  }
}

/** Atomic: the file is never half written, and two runs that create it at once get the same key. */
export async function createKeyFile(path: string): Promise<void> {
  const draft = `${path}.${crypto.randomUUID()}`;
  try {
    await Deno.mkdir(dirname(path), { recursive: true, mode: 0o700 });
    {
      using file = await Deno.open(draft, { createNew: true, write: true, mode: 0o600 });
      await writeKey(file, "");
    }
    await Deno.link(draft, path);
  } catch (cause) {
    if (!(cause instanceof Deno.errors.AlreadyExists)) throw cannotMake(cause, "DAVIT_SECRET_KEY");
  } finally {
    await Deno.remove(draft).catch(() => {});
  }
}

/** Returns the new key. The older ones stay, because other deployments may be sealed with them. */
export async function addToKeyFile(path: string): Promise<string> {
  try {
    using file = await Deno.open(path, { append: true });
    await file.lock(true);
    const before = await Deno.readFile(path);
    return await writeKey(file, before.at(-1) === 0x0a ? "" : "\n").catch(async (error) => {
      // Half a key would make the whole file unreadable.
      await file.truncate(before.length);
      throw error;
    });
  } catch (cause) {
    throw cannotMake(cause, "DAVIT_NEW_SECRET_KEY");
  }
}

async function writeKey(file: Deno.FsFile, lead: string): Promise<string> {
  const key = crypto.getRandomValues(new Uint8Array(32)).toBase64();
  const line = new TextEncoder().encode(`${lead}${key}\n`);
  if (await file.write(line) < line.length) throw new Error("the disk is full");
  await file.sync();
  return key;
}

function cannotMake(cause: unknown, variable: string): DavitError {
  return new DavitError(`Cannot make a key: ${messageOf(cause)}. Set ${variable} instead. ${MAKE_ONE}`, { cause });
}
