/**
 * The files and directories that trigger a host, as they were while it was healthy. Before one changes, all the paths
 * that the change touches are noted in a private, hidden folder beside it:
 *
 * ```text
 * KEY.path    the path; it is written last, and sorts after the paths above it
 * KEY.copy    what was there, or
 * KEY.folder  the owner of the folder that was there, or
 * KEY.none    nothing was there
 * KEY.mode    the mode, with KEY.folder
 * ```
 */
import { posix } from "node:path";
import { type Manifest, sha256Of, type Subject, z } from "davit/provider";
import { remotePath, sudo } from "../props.ts";
import type { SshContext } from "../provider.ts";
import { asideOf } from "../remote/original.ts";
import { runScript } from "../remote/run.ts";
import { pathWord } from "../remote/shell.ts";
import type { Folder } from "./layout.ts";

export const savedTrigger = z.object({ path: remotePath, sudo });

type Saved = z.output<typeof savedTrigger>;

export interface Checkpoint {
  readonly saved?: readonly Saved[];
}

/** The props of a file, or with `files` of a directory. */
type Trigger = Saved & { readonly files?: Manifest; readonly owner?: string; readonly group?: string };

export interface TriggerChange {
  readonly before?: Subject<Trigger, { readonly originals: readonly string[] }>;
  readonly after?: Trigger;
}

type Host = Folder & Checkpoint;

/**
 * Resolves to all that has been saved. Copies from an interrupted run are kept, since the files may have changed since.
 */
export async function saveFiles(ctx: SshContext, host: Host, changes: readonly TriggerChange[]): Promise<Saved[]> {
  const saved = new Map(host.saved?.map((each) => [each.path, each]));
  // One at a time, since the two halves of a replacement may share their notes.
  for (const change of changes) {
    const { path, sudo } = change.after ?? change.before!.props;
    const { paths, asides } = touchedBy(change, path);
    const script = [
      SAVE,
      ...paths.map((each) => `save ${keyOf(each)} ${pathWord(each)}`),
      ...asides.map((each) => `[ ! -d ${pathWord(each)} ] || save ${keyOf(each)} ${pathWord(each)} whole`),
    ].join("\n");
    await runOn(ctx, host, { path, sudo }, "Keeping a copy of", script);
    saved.set(path, { path, sudo });
  }
  return [...saved.values()];
}

/** `asides` hold the originals that the change gives back. */
function touchedBy({ before, after }: TriggerChange, path: string): { paths: string[]; asides: string[] } {
  const old = before?.props.path === path ? before : undefined;
  if (!(after ?? old!.props).files) return { paths: [path], asides: after ? [] : [asideOf(path)] };
  const [was, will] = [old?.props.files, after?.files].map((files) => new Map(Object.entries(files ?? {})));
  const isSentWhole = (["owner", "group"] as const).some((key) => old?.props[key] !== after?.[key]);
  const names = [...new Set(was.keys()).union(will)].filter((name) => isSentWhole || was.get(name) !== will.get(name));
  return {
    paths: [path, ...names.map((name) => `${path}/${name}`)],
    asides: (old?.outputs.originals ?? []).filter((name) => !will.has(name)).map((name) => asideOf(`${path}/${name}`)),
  };
}

function keyOf(path: string): string {
  return `${String(path.split("/").length).padStart(4, "0")}-${sha256Of(path).slice(0, 20)}`;
}

const MODE_OF = `mode_of() { stat -c %a "$1" 2>/dev/null || stat -f %Mp%Lp "$1"; }`;

const SAVE = `${MODE_OF}
[ -d "\${notes%/*}" ] || exit 0
[ -d "$notes" ] || mkdir -m 700 "$notes"
save() {
  note=$notes/$1
  [ ! -e "$note.path" ] || return 0
  if [ -d "$2" ] && [ ! -L "$2" ] && [ -z "$3" ]; then
    ls -ldn "$2" | awk 'NR == 1 { print $3 ":" $4 }' >"$note.folder"
    mode_of "$2" >"$note.mode"
  elif [ -L "$2" ] || [ -e "$2" ]; then [ -z "$3" ] || rm -rf "$note.copy"; cp -pPR "$2" "$note.copy"
  else : >"$note.none"
  fi
  printf '%s.' "$2" >"$note.path"
}`;

const DISCARD = `rm -rf "$notes.old"
[ ! -d "$notes" ] || { mv "$notes" "$notes.old" && rm -rf "$notes.old"; }`;

/** New paths are removed first, deepest first. A copy that is restored already is skipped if this runs again. */
const RESTORE = `${MODE_OF}
[ -d "$notes" ] || exit 0
open() { note=$notes/\${1%.path}; path=$(cat "$note.path"); path=\${path%.}; }
is_folder() { [ -d "$path" ] && [ ! -L "$path" ]; }
for each in $(ls -r "$notes" | grep '[.]path$'); do
  [ -e "$notes/\${each%.path}.none" ] || continue
  open "$each"
  if is_folder; then rmdir "$path" 2>/dev/null || :; elif [ -L "$path" ] || [ -e "$path" ]; then rm -f "$path"; fi
  rm "$note.path"
done
for each in $(ls "$notes" | grep '[.]path$'); do
  open "$each"
  if [ -e "$note.folder" ]; then
    is_folder || { rm -f "$path"; mkdir -m 755 "$path"; chown "$(cat "$note.folder")" "$path" 2>/dev/null || :; }
    [ ! -s "$note.mode" ] || [ "$(mode_of "$path")" = "$(cat "$note.mode")" ] || chmod "$(cat "$note.mode")" "$path"
  elif [ -d "$note.copy" ] && [ ! -L "$note.copy" ]; then
    [ -d "$path" ] || mv "$note.copy" "$path"
  elif [ -L "$note.copy" ] || [ -e "$note.copy" ]; then
    if is_folder; then rmdir "$path"; elif [ -d "$path" ]; then rm -f "$path"; fi
    mv -f "$note.copy" "$path"
  fi
done
${DISCARD}
echo restored`;

/** Resolves to the paths of the triggers that are now as they were. */
export async function restoreFiles(ctx: SshContext, host: Host): Promise<string[]> {
  const restored: string[] = [];
  // One may lie inside another.
  for (const saved of (host.saved ?? []).toSorted((a, b) => a.path < b.path ? -1 : 1)) {
    if (await runOn(ctx, host, saved, "Putting back", RESTORE)) restored.push(saved.path);
  }
  return restored;
}

export async function discardCopies(ctx: SshContext, host: Host): Promise<void> {
  await Promise.all((host.saved ?? []).map((saved) => runOn(ctx, host, saved, "Removing the copy of", DISCARD)));
}

/** Runs a script as the trigger's own user. Where that may not write beside a directory, `$notes` is inside it. */
function runOn(ctx: SshContext, host: Host, { path, sudo }: Saved, doing: string, body: string): Promise<string> {
  // One file may trigger several releases.
  const name = `.${posix.basename(path)}.davit-previous-${sha256Of(host.path).slice(0, 8)}`;
  const script = `set -e
notes=${pathWord(posix.join(posix.dirname(path), name))}
[ -w "\${notes%/*}" ] || [ ! -d ${pathWord(path)} ] || notes=${pathWord(`${path}/${name}`)}
[ ! -L "$notes" ] && { [ ! -e "$notes" ] || [ -O "$notes" ]; } ||
  { echo "$notes belongs to another user. Set sudo as it was, or remove it." >&2; exit 1; }
${body}`;
  return runScript(ctx, { route: host.route, sudo }, { name: `${doing} ${path}`, kind: "idempotent", script });
}
