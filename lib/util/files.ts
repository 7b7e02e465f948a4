/** Writes a file so that a reader, a crash or a full disk never finds half of it. */
import { basename, dirname, join } from "node:path";
import { sha256Of } from "./digest.ts";

/** Adds bytes to the file that is being written. */
export type Append = (chunk: Uint8Array) => Promise<void>;

/** How long to wait before looking again at a draft that another writer holds. */
const PAUSE = 10;

/**
 * The temporary file for a write. Its name is fixed, so that the next write finds what a killed one left. Its writer
 * holds a lock on it, which the system drops with the process, and only the holder may rename or remove it.
 */
function draftOf(path: string): string {
  return join(dirname(path), `.davit-${sha256Of(basename(path)).slice(0, 16)}`);
}

/**
 * Replaces the file at an absolute path. If that fails, the old file stays and no draft does. Writers of one path take
 * turns.
 *
 * @param content A function is for content that arrives in pieces.
 * @param mode Default: that of any new file.
 */
export async function writeWhole(
  path: string,
  content: string | Uint8Array | ((append: Append) => Promise<void>),
  mode?: number,
): Promise<void> {
  const draft = draftOf(path);
  using file = await startDraft(path, mode === undefined ? undefined : 0o600);
  const append: Append = async (chunk) => {
    for (let at = 0; at < chunk.length;) at += await file.write(chunk.subarray(at));
  };
  try {
    if (typeof content === "function") await content(append);
    else await append(typeof content === "string" ? new TextEncoder().encode(content) : content);
    // Some disks report that they are full only now.
    await file.syncData();
    if (mode !== undefined && Deno.build.os !== "windows") await Deno.chmod(draft, mode);
    await Deno.rename(draft, path);
  } catch (error) {
    await Deno.remove(draft).catch(() => {});
    throw error;
  }
}

/** Removes what a killed write of this path has left. Returns false if a live one is at work there. */
export async function clearDraft(path: string): Promise<boolean> {
  const draft = draftOf(path);
  try {
    // One that cannot be opened, such as another user's, has no lock to test.
    const isFile = (await Deno.lstat(draft)).isFile;
    using file = isFile ? await Deno.open(draft, { write: true }).catch(() => Deno.open(draft)).catch(ifDenied) : null;
    if (file && !await holds(file, draft)) return false;
    await Deno.remove(draft);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory)) throw error;
  }
  return true;
}

async function startDraft(path: string, mode: number | undefined): Promise<Deno.FsFile> {
  const draft = draftOf(path);
  while (true) {
    const file = await Deno.open(draft, { write: true, createNew: true, mode }).catch((error) =>
      error instanceof Deno.errors.AlreadyExists ? undefined : Promise.reject(error)
    );
    if (file && await holds(file, draft)) return file;
    file?.close();
    if (!await clearDraft(path)) await new Promise((resolve) => setTimeout(resolve, PAUSE));
  }
}

/** Locks a file, and checks that nobody renamed or removed it first. */
async function holds(file: Deno.FsFile, path: string): Promise<boolean> {
  // A file system without locks must still be writable.
  if (!await file.tryLock(true).catch(() => true)) return false;
  const [held, named] = await Promise.all([file.stat(), Deno.lstat(path).catch(() => undefined)]);
  return held.ino === named?.ino;
}

function ifDenied(error: unknown): null {
  if (error instanceof Deno.errors.PermissionDenied) return null;
  throw error;
}
