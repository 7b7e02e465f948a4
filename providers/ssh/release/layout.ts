/**
 * A release's folder on a host, and the scripts that change it. Each is safe to run again.
 *
 * ```text
 * releases/NAME/        whole, or not there at all
 * shared/NAME/          linked into each of them, and never removed
 * current               a link to one of them
 * .davit-releases/NAME  an empty file for each release that Davit made; no other is ever removed
 * .davit-switch         there from just before a switch until the host is healthy; it holds what `current` was
 * ```
 */
import { DavitError } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { keeping, restoring } from "../remote/original.ts";
import { probe } from "../remote/probe.ts";
import { type Place, runScript } from "../remote/run.ts";
import { pathWord, quote } from "../remote/shell.ts";

export type Folder = Place & { readonly path: string };

export interface Position {
  /** What `current` points at: a release's name, or the target of a link that Davit did not make. */
  readonly running?: string;
  /** A switch was begun, and the host has not been healthy since. */
  readonly switching: boolean;
  /** The target of `current` before that switch. */
  readonly before?: string;
}

const MARK = ".davit-switch";
export const OURS = ".davit-releases";

export function targetOf(release: string): string {
  return `releases/${release}`;
}

export function releaseAt(target: string): string {
  return target.replace(/^releases\//, "");
}

export async function positionOf(ctx: SshContext, folder: Folder): Promise<Position> {
  const [running, switching, before] = (await look(
    ctx,
    folder,
    `[ ! -L current ] || readlink current; printf '\\0'; [ ! -e ${MARK} ] || { printf 'yes\\0'; cat ${MARK}; }`,
  )).split("\0").map((field) => field.replace(/\n$/, "") || undefined);
  return { running: running && releaseAt(running), switching: switching !== undefined, before };
}

export async function hasRelease(ctx: SshContext, folder: Folder, release: string): Promise<boolean> {
  return await look(ctx, folder, `[ ! -d ${quote(targetOf(release))} ] || printf yes`) === "yes";
}

/** The user or group of a release's folder, spelt as `expected` if it is that one. Without one, it is not looked up. */
export async function accountOf(
  ctx: SshContext,
  folder: Folder,
  release: string,
  kind: "user" | "group",
  expected: string | undefined,
): Promise<string | undefined> {
  if (expected === undefined) return undefined;
  const script = `find ${quote(targetOf(release))} -prune ! -${kind} ${
    quote(expected)
  } -exec ls -ld {} + 2>/dev/null || :`;
  const [, , user, group] = (await look(ctx, folder, script)).split(/\s+/);
  return { user, group }[kind] ?? expected;
}

/** An earlier marker is kept, since it names the last healthy release. */
export function beginSwitch(ctx: SshContext, folder: Folder): Promise<void> {
  const note = `{ readlink current || :; } > ${MARK}.new && mv -f ${MARK}.new ${MARK}`;
  return change(ctx, folder, "Noting the switch", `[ -e ${MARK} ] || { ${note}; }`);
}

export function endSwitch(ctx: SshContext, folder: Folder): Promise<void> {
  return change(ctx, folder, "Noting the switch", `rm -f ${MARK}`);
}

/** One rename, so `current` is never missing. GNU and BusyBox spell "do not follow the old link" -T, and BSD -h. */
export async function pointAt(ctx: SshContext, folder: Folder, target: string): Promise<void> {
  const script = `set -e
cd ${pathWord(folder.path)}
[ -d ${pathWord(target)} ] || { echo ${quote(`${target} is missing.`)} >&2; exit 1; }
rm -f .davit-link
ln -s -- ${quote(target)} .davit-link
mv -fT .davit-link current 2>/dev/null || mv -fh .davit-link current`;
  await runScript(ctx, folder, { name: "Switching", kind: "idempotent", script });
}

/** Fails if something that is no link has the name `current`. */
export async function checkRoom(ctx: SshContext, folder: Folder): Promise<void> {
  if (await look(ctx, folder, "[ -L current ] || [ ! -e current ] || printf taken") === "") return;
  throw new DavitError(`${folder.path}/current exists and is not a link. Move it away, or choose another path.`);
}

/**
 * Script text that notes a release as Davit's before it is moved into place. The first saves another tool's `current`.
 */
export function claiming({ path }: Folder, release: string, unmarked: readonly string[]): string {
  const notes = pathWord(`${path}/${OURS}`);
  return `if [ ! -d ${notes} ]; then
${unmarked.length === 0 ? keeping([`${path}/current`], "copy") : ""}
mkdir -p ${notes}
fi
: >${notes}/${quote(release)}`;
}

/** @param unmarked Releases that Davit made before it noted them on the host. */
export function prune(
  ctx: SshContext,
  folder: Folder,
  keep: readonly string[],
  unmarked: readonly string[],
): Promise<void> {
  return change(ctx, folder, "Removing old releases", removal(keep, unmarked));
}

/** Whatever else is in the folder stays. */
export function removeFolder(ctx: SshContext, folder: Folder, unmarked: readonly string[]): Promise<void> {
  const script = `${removal([], unmarked)}
${restoring(["current"])}
rm -f ${MARK} ${MARK}.new .davit-link
rmdir ${OURS} releases 2>/dev/null || :`;
  return change(ctx, folder, `Deleting from ${folder.path}`, script);
}

/** A release is renamed first, so that a half-deleted one never looks complete. Its note is removed last. */
function removal(keep: readonly string[], unmarked: readonly string[]): string {
  return `for note in ${OURS}/* ${unmarked.map(quote).join(" ")}; do
  name=\${note##*/}
  case ${quote(` * ${keep.join(" ")} `)} in *" $name "*) continue ;; esac
  [ "$(readlink current)" != "releases/$name" ] || rm -f current
  rm -rf "releases/.davit-old-$name"
  [ ! -d "releases/$name" ] || mv "releases/$name" "releases/.davit-old-$name"
  rm -rf "releases/.davit-old-$name" "${OURS}/$name"
done`;
}

/** A folder that is not there is passed over. */
async function change(ctx: SshContext, folder: Folder, name: string, body: string): Promise<void> {
  await runScript(ctx, folder, { name, kind: "idempotent", script: `set -e\n${enter(folder)}\n${body}` });
}

export async function look(ctx: SshContext, folder: Folder, body: string): Promise<string> {
  const { code, output } = await probe(ctx, folder, `set -e\n${enter(folder)}\n${body}`);
  if (code === 0) return output;
  const fix = folder.sudo ? "" : " If it needs root, set `sudo: true`.";
  throw new DavitError(`Cannot read ${folder.path}: ${output.split("\0").at(-1)!.trim()}.${fix}`);
}

function enter({ path }: Folder): string {
  return `[ -e ${pathWord(path)} ] || exit 0\ncd ${pathWord(path)}`;
}
