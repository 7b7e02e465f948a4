/** Describes local files by their content. */
import { join, resolve } from "node:path";
import { newSha256 } from "./digest.ts";
import { DavitError, messageOf } from "./errors.ts";

/**
 * A folder's content as plain data. Keys are relative paths with `/`. Values are `"644 <sha256>"` for a file,
 * `"-> target"` for a symbolic link, and `"folder"`, or `"folder 700"` if its mode is not 0755.
 */
export type Manifest = Readonly<Record<string, string>>;

export type Entry =
  | { readonly kind: "file"; readonly mode: number; readonly sha256: string }
  | { readonly kind: "link"; readonly target: string }
  | { readonly kind: "folder"; readonly mode: number };

export const FOLDER = "folder";

export function isFolder(entry: string | undefined): boolean {
  return entry?.startsWith(FOLDER) ?? false;
}

export function formatEntry(entry: Entry): string {
  if (entry.kind === "folder") return entry.mode === 0o755 ? FOLDER : `${FOLDER} ${entry.mode.toString(8)}`;
  return entry.kind === "link" ? `-> ${entry.target}` : `${entry.mode.toString(8)} ${entry.sha256}`;
}

export function parseEntry(text: string): Entry {
  if (isFolder(text)) return { kind: "folder", mode: parseInt(text.split(" ")[1] ?? "755", 8) };
  if (text.startsWith("-> ")) return { kind: "link", target: text.slice(3) };
  const [mode, sha256] = text.split(" ");
  return { kind: "file", mode: parseInt(mode, 8), sha256 };
}

/** Whether the manifest holds anything but folders. */
export function hasFiles(manifest: Manifest): boolean {
  return Object.values(manifest).some((entry) => !isFolder(entry));
}

/** A path from a deployment, which is relative to its `root` or starts with `~/`. */
export function localPath(
  { root, env }: { root: string; env(name: string): string | undefined },
  path: string,
): string {
  const home = env("HOME");
  return home && path.startsWith("~/") ? join(home, path.slice(2)) : resolve(root, path);
}

/** A file's bytes. It is closed however the reading ends. */
export async function* chunksOf(path: string): AsyncGenerator<Uint8Array> {
  using file = await Deno.open(path);
  const size = Math.min((await file.stat()).size + 1, 256 * 1024);
  for (;;) {
    const buffer = new Uint8Array(size);
    const count = await file.read(buffer);
    if (count === null) return;
    yield buffer.subarray(0, count);
  }
}

export async function sha256OfFile(path: string): Promise<string> {
  const hash = newSha256();
  try {
    for await (const chunk of chunksOf(path)) hash.update(chunk);
  } catch (cause) {
    throw unreadable(path, cause);
  }
  return hash.digest("hex");
}

/**
 * Everything below a folder, in a fixed order. Links are not followed. Group and world write bits are dropped, so that
 * the umask of a checkout changes nothing.
 *
 * @param exclude Globs for relative paths; `*` matches anything. One with no `/` matches a name at any depth.
 * @param skipState Leaves out Davit's state databases, whatever their names.
 */
export async function scanFolder(
  root: string,
  exclude: readonly string[] = [],
  { skipState = false } = {},
): Promise<Manifest> {
  const patterns = exclude.map((glob) => {
    const body = glob.replace(/^\.?\/|\/$/g, "").split("*").map(RegExp.escape).join(".*");
    return new RegExp(`${/\/./.test(glob) ? "^" : "(^|/)"}${body}$`, "s");
  });
  const entries: [string, string][] = [];
  const walk = async (prefix: string): Promise<void> => {
    const folder = join(root, prefix);
    const found = await Array.fromAsync(Deno.readDir(folder)).catch((cause) =>
      Promise.reject(unreadable(folder, cause))
    );
    const names = found.map(({ name }) => name);
    for (const path of (skipState ? withoutState(names) : names).map((name) => prefix + name).sort()) {
      if (patterns.some((pattern) => pattern.test(path))) continue;
      const entry = await describe(join(root, path));
      entries.push([path, formatEntry(entry)]);
      if (entry.kind === "folder") await walk(`${path}/`);
    }
  };
  await walk("");
  return Object.fromEntries(entries);
}

/** Every database that Davit has written to has a lock file beside it, which is how it is known. */
function withoutState(names: readonly string[]): string[] {
  const databases = new Set(names.flatMap((name) => /^(.+)-[\da-f]{12}\.lock$/.exec(name)?.[1] ?? []));
  return names.filter((name) => !databases.has(name.replace(/-(wal|shm|[\da-f]{12}\.lock)$/, "")));
}

async function describe(path: string): Promise<Entry> {
  const info = await Deno.lstat(path).catch((cause) => Promise.reject(unreadable(path, cause)));
  // The owner has to be able to fill a folder, and to empty it.
  if (info.isDirectory) return { kind: "folder", mode: (info.mode ?? 0o755) & 0o755 | 0o700 };
  if (info.isSymlink) return { kind: "link", target: await Deno.readLink(path) };
  if (!info.isFile) throw new DavitError(`${path} is not a file, a folder or a link. Remove it, or exclude it.`);
  return { kind: "file", mode: (info.mode ?? 0o644) & 0o755, sha256: await sha256OfFile(path) };
}

function unreadable(path: string, cause: unknown): DavitError {
  const why = cause instanceof Deno.errors.NotFound
    ? "it does not exist. Check the path, or build it first"
    : messageOf(cause).replace(/ \(os error.*/s, "");
  return new DavitError(`Cannot read ${path}: ${why}.`, { cause });
}
