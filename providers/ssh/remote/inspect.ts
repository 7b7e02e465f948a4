/** Finds out what is at some paths on a host, with a fixed number of processes however many files there are. */
import { DavitError } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { probe } from "./probe.ts";
import type { Place } from "./run.ts";
import { FIND_SHA256, pathWord } from "./shell.ts";

export interface Account {
  readonly name: string;
  readonly number: string;
}

export interface RemoteFile {
  readonly kind: "file";
  readonly sha256: string;
  readonly mode: number;
  readonly owner: Account;
  readonly group: Account;
}

export type Remote =
  | RemoteFile
  | { readonly kind: "link"; readonly target: string; readonly toFolder: boolean }
  | { readonly kind: "folder"; readonly mode: number }
  | { readonly kind: "other" };

/** One field for each path. A path behind a folder that may not be entered is not known to be absent. */
const KINDS = `for path; do
  if [ -L "$path" ]; then
    if [ -d "$path" ]; then printf L; else printf l; fi
    readlink "$path"
  elif [ -f "$path" ]; then printf f
  elif [ -d "$path" ]; then printf d
  elif [ -e "$path" ]; then printf o
  else
    above=\${path%/*}
    while [ -n "$above" ] && [ "$above" != . ] && [ ! -e "$above" ]; do above=\${above%/*}; done
    [ ! -d "$above" ] || [ -x "$above" ] || { printf '\\0%s: Permission denied' "$above"; exit 1; }
  fi
  printf '\\0'
done`;

/** One field of checksums and one of attributes, with folders last. Each includes /dev/null, so that `xargs` always has input. */
const DETAILS = `files() {
  printf '/dev/null\\0'
  for path; do [ -L "$path" ] || [ ! -f "$path" ] || printf '%s\\0' "$path"; done
}
folders() {
  for path; do [ -L "$path" ] || [ ! -d "$path" ] || printf '%s\\0' "$path"; done
}
${FIND_SHA256}
files "$@" | xargs -0 $sha256
printf '\\0'
if stat -c %a / >/dev/null 2>&1
then { files "$@"; folders "$@"; } | xargs -0 stat -c '%a/%U/%u/%G/%g'
else { files "$@"; folders "$@"; } | xargs -0 stat -f '%Mp%Lp/%Su/%u/%Sg/%g'
fi`;

/** Whether anything is at each path. It reads no content. */
export async function exist(ctx: SshContext, place: Place, paths: readonly string[]): Promise<boolean[]> {
  if (paths.length === 0) return [];
  return (await askAbout(ctx, place, paths, KINDS)).slice(0, paths.length).map((field) => field !== "");
}

/** What is at each path, or undefined where nothing is. */
export async function inspect(
  ctx: SshContext,
  place: Place,
  paths: readonly string[],
): Promise<(Remote | undefined)[]> {
  const fields = await askAbout(ctx, place, paths, `${KINDS}\n${DETAILS}`);
  const kinds = fields.slice(0, paths.length);
  const sums = Array.from(fields[paths.length].matchAll(/^\\?([0-9a-f]{64}) /gm), ([, sum]) => sum);
  const stats = [...fields[paths.length + 1].matchAll(/^([0-7]+)\/(.*)\/(\d+)\/(.*)\/(\d+)$/gm)];
  const expected = kinds.filter((kind) => kind === "f").length + 1;
  const folders = stats.slice(expected);
  if (sums.length !== expected || stats.length !== expected + kinds.filter((kind) => kind === "d").length) {
    throw new DavitError("Cannot read: files came or went on the host meanwhile. Try again.");
  }
  let [line, folder] = [0, 0];
  return kinds.map((field): Remote | undefined => {
    if (field === "") return undefined;
    if (field === "o") return { kind: "other" };
    if (field === "d") return { kind: "folder", mode: parseInt(folders[folder++][1], 8) };
    if (field !== "f") return { kind: "link", target: field.slice(1, -1), toFolder: field[0] === "L" };
    const [, mode, user, uid, team, gid] = stats[++line];
    const owner = { name: user, number: uid };
    const group = { name: team, number: gid };
    return { kind: "file", sha256: sums[line], mode: parseInt(mode, 8), owner, group };
  });
}

export function servesAsFolder(remote: Remote): boolean {
  return remote.kind === "folder" || (remote.kind === "link" && remote.toFolder);
}

/** An account as the user wrote theirs, by name or by number. One that has no name goes by its number. */
export function spelledLike({ name, number }: Account, written: string | undefined): string {
  return /^\d+$/.test(written ?? "") || name === "UNKNOWN" ? number : name;
}

/** Runs a script that takes the paths as arguments and ends each field of its answer with a NUL. */
export async function askAbout(
  ctx: SshContext,
  place: Place,
  paths: readonly string[],
  script: string,
): Promise<string[]> {
  const { code, output } = await probe(ctx, place, `set -e\nset -- ${paths.map(pathWord).join(" ")}\n${script}`);
  const fields = output.split("\0");
  if (code === 0) return fields;
  const complaint = fields.at(-1)!.split("\n").find((line) => line.includes(": ")) ?? `exit code ${code}`;
  throw new DavitError(`Cannot read: ${complaint}.${place.sudo ? "" : " If it needs root, set `sudo: true`."}`);
}
