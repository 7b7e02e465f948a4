/**
 * A file that Davit replaces is kept beside it, as `.NAME.davit-original/file`, and restored on delete. There it is
 * found under any spelling and login, and is restored by a rename. Programs that load every file of a folder skip a
 * hidden folder, and only the user who made it may enter it.
 */
import { posix } from "node:path";
import type { SshContext } from "../provider.ts";
import type { RemoteFile } from "./inspect.ts";
import { type Place, runScript } from "./run.ts";
import { pathWord } from "./shell.ts";

const SUFFIX = ".davit-original";

/** Sets `$aside` for `$path`, which has a `/` in it. */
const ASIDE = `aside="\${path%/*}/.\${path##*/}${SUFFIX}"`;
const IS_KEPT = `{ [ -e "$aside/file" ] || [ -L "$aside/file" ]; }`;

/** The folder that exists while the path's original is kept. */
export function asideOf(path: string): string {
  return posix.join(posix.dirname(path), `.${posix.basename(path)}${SUFFIX}`);
}

export function originalOf(path: string): string {
  return `${asideOf(path)}/file`;
}

/**
 * Script text that keeps the files and links at these paths. An original that is kept already stays the original.
 * A hard link keeps every attribute, but suits only a file that is about to be replaced.
 */
export function keeping(paths: readonly string[], how: "link" | "copy"): string {
  return `set -- ${paths.map(pathWord).join(" ")}\n${keepingEach(how)}`;
}

/** `keeping`, for the paths that are the script's arguments. */
export function keepingEach(how: "link" | "copy"): string {
  return `for path; do
  ${ASIDE}
  [ -L "$path" ] || [ -f "$path" ] || continue
  [ ! -e "$aside/none" ] && ! ${IS_KEPT} || continue
  [ -d "$aside" ] || mkdir -m 700 "$aside"
  ${how === "link" ? `if [ ! -L "$path" ] && ln "$path" "$aside/file" 2>/dev/null; then continue; fi` : ""}
  rm -f "$aside/part"
  cp -pP "$path" "$aside/part" || { rm -rf "$aside"; exit 1; }
  mv "$aside/part" "$aside/file"
done`;
}

/**
 * Script text for a path that is about to be replaced. If nothing is there, that is noted, so that Davit's own file is
 * never mistaken for the original.
 */
export function displacing(path: string): string {
  return `${keeping([path], "link")}
[ -d "$aside" ] || mkdir -m 700 "$aside"
${IS_KEPT} || : >"$aside/none"`;
}

export async function keepOriginals(ctx: SshContext, place: Place, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  const script = `set -e\n${keeping(paths, "copy")}`;
  await runScript(ctx, place, { name: "Keeping the original", kind: "idempotent", script });
}

/**
 * Script text that puts back the originals of these paths. A path that has none is left alone, so running it twice
 * loses nothing.
 */
export function restoring(paths: readonly string[]): string {
  return paths.length === 0 ? "" : `set -- ${paths.map(pathWord).join(" ")}\n${RESTORING_EACH}`;
}

/** `restoring`, for the paths that are the script's arguments. */
export const RESTORING_EACH = `for path; do
  ${ASIDE}
  [ -d "$aside" ] || continue
  [ -x "$aside" ] || { echo "$aside: Permission denied. Set sudo as it was." >&2; exit 1; }
  if ${IS_KEPT}; then
    [ ! -L "$path" ] || rm -f "$path"
    [ ! -d "$path" ] || rmdir "$path" || { echo "Move $path away, so that its original can come back." >&2; exit 1; }
    [ "$aside/file" -ef "$path" ] || mv -f "$aside/file" "$path"
  elif [ -e "$aside/none" ]; then
    rm -f "$path"
  fi
  rm -rf "$aside"
done`;

/** A replacement inherits the existing file's owner and mode, unless that would let everyone read a private source. */
export function inherited(existing: RemoteFile, sourceMode: number): { mode: number; owner: string; group: string } {
  return { mode: closed(existing.mode, sourceMode), owner: existing.owner.number, group: existing.group.number };
}

export function closed(mode: number, sourceMode: number): number {
  const wouldOpen = (mode & ~sourceMode & 0o004) !== 0;
  return wouldOpen ? mode & (0o7700 | sourceMode) : mode;
}
