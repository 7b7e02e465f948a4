/** Brings a remote folder from one manifest to another, and leaves alone whatever is in neither. */
import { chunks, FOLDER, isFolder, type Manifest, parseEntry } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { exist, inspect } from "../remote/inspect.ts";
import { asideOf, inherited, restoring } from "../remote/original.ts";
import { type Place, runScript } from "../remote/run.ts";
import { chown, pathWord } from "../remote/shell.ts";
import { giving } from "../remote/write.ts";
import { isPrivateFolder, withinKept } from "./modes.ts";
import { mergeInto, PATHS_A_LINE, settingModes, type Upload, uploadFolder } from "./upload.ts";

type RemoteFolder = Place & { readonly path: string };

export interface FolderState {
  /** What Davit put there, as it is now. */
  readonly before: Manifest;
  /** The folders that Davit did not make, with `.` for the top one. */
  readonly kept: readonly string[];
  /** The names at which there was a file before Davit. */
  readonly originals: readonly string[];
  /** Names made by a resource that this plan deletes. This one takes them over. */
  readonly handedOver: ReadonlySet<string>;
  /** Names that another resource has taken over. They are not removed. */
  readonly claimed: ReadonlySet<string>;
  /** Send what has not changed too. */
  readonly everything: boolean;
}

/** The given names that exist in the folder. */
export async function present(ctx: SshContext, folder: RemoteFolder, names: readonly string[]): Promise<string[]> {
  const found = await exist(ctx, folder, names.map((name) => `${folder.path}/${name}`));
  return names.filter((_, index) => found[index]);
}

/** Whether a name lies below a link or a file in the manifest, and so really is somewhere else. */
export function isBehindLink(name: string, manifest: Manifest): boolean {
  return name.matchAll(/\//g).map(({ index }) => name.slice(0, index))
    .some((above) => Object.hasOwn(manifest, above) && !isFolder(manifest[above]));
}

/** The given names whose originals are kept aside. */
export async function withOriginals(
  ctx: SshContext,
  folder: RemoteFolder,
  names: readonly string[],
): Promise<string[]> {
  const found = await exist(ctx, folder, names.map((name) => asideOf(`${folder.path}/${name}`)));
  return names.filter((_, index) => found[index]);
}

/** Resolves to the names that Davit does not own from now on, and to those that it removed. */
export async function synchronize(
  ctx: SshContext,
  folder: RemoteFolder & Upload,
  state: FolderState,
): Promise<{ kept: string[]; originals: string[]; dropped: Manifest }> {
  const before = new Map(Object.entries(state.before));
  const after = new Map(Object.entries(folder.files));
  const folders = [...after.keys()].filter((name) => isFolder(after.get(name)));
  const [was, will] = [state.before, folder.files].map((files) => withinKept(files, new Set(state.kept)));
  const sent = [...after].filter(([name, entry]) =>
    state.everything || before.get(name) !== entry || was[name] !== will[name]
  );
  const isReal = (name: string): boolean => !isBehindLink(name, state.before);
  const [found, aside] = await Promise.all([
    present(ctx, folder, folders.filter((name) => !before.has(name) && isReal(name))),
    withOriginals(ctx, folder, sent.map(([name]) => name).filter(isReal)),
  ]);
  const kept = new Set([...state.kept, ...found].filter((name) => !state.handedOver.has(name)));
  const originals = new Set([...state.originals, ...aside]);

  // A file that was deleted on the host is not in `before`, and its original still has to come back.
  const dropped = [...originals.union(before)].filter((name) =>
    !after.has(name) && !kept.has(name) && !state.claimed.has(name)
  );
  const turned = [...before.keys()].filter((name) =>
    after.has(name) && isFolder(before.get(name)) !== isFolder(after.get(name))
  );
  const inTheWay = new Set([...turned, ...dropped.filter((name) => turned.some((top) => name.startsWith(`${top}/`)))]);
  const made = [".", ...sent.filter(([, entry]) => isFolder(entry)).map(([name]) => name)]
    .filter((name) => !kept.has(name)).map((name) => pathWord(`${folder.path}/${name}`));

  const files = withinKept(folder.files, kept);
  const upload = { ...folder, files: Object.fromEntries(sent.map(([name]) => [name, files[name]])) };
  const opened = folders.filter((name) =>
    files[name] === FOLDER && !kept.has(name) && before.has(name) && isPrivateFolder(was[name])
  );
  // Old files go last, so that nothing which is in use names a file that is missing.
  const finish = [
    await inheritance(ctx, upload, aside),
    // An original stays aside while a folder is in its place.
    removal(folder.path, [...inTheWay]),
    mergeInto(upload),
    ...chunks(made, PATHS_A_LINE).map((some) => chown(folder, some.join(" "))),
    removingOrRestoring(folder.path, dropped.filter((name) => !inTheWay.has(name)), originals),
    settingModes(upload, opened),
  ];
  await uploadFolder(ctx, folder, upload, finish.join("\n"));
  return {
    kept: [...kept].filter((name) => name === "." || isFolder(after.get(name))).sort(),
    originals: [...originals].filter((name) => after.has(name)).sort(),
    dropped: Object.fromEntries(dropped.flatMap((name) => before.has(name) ? [[name, before.get(name)!]] : [])),
  };
}

/** Script text that gives the uploaded files the modes and owners of those that they replace. */
async function inheritance(ctx: SshContext, folder: RemoteFolder & Upload, names: readonly string[]): Promise<string> {
  if (names.length === 0) return "";
  const found = await inspect(ctx, folder, names.map((name) => `${folder.path}/${name}`));
  return names.flatMap((name, index) => {
    const existing = found[index];
    const entry = parseEntry(folder.files[name]);
    const word = `"$files"/${pathWord(name)}`;
    if (existing?.kind !== "file" || entry.kind !== "file") return [];
    const { mode, owner, group } = inherited(existing, entry.mode);
    const account = { owner: folder.owner ?? owner, group: folder.group ?? group };
    return [giving(account, word), `chmod ${mode.toString(8)} ${word}`];
  }).join("\n");
}

/**
 * Removes files and links, and folders that are then empty. `.` is the folder itself. Names in `originals` are restored
 * instead.
 */
export async function removeAll(
  ctx: SshContext,
  folder: RemoteFolder,
  names: readonly string[],
  originals: readonly string[],
): Promise<void> {
  if (names.length === 0) return;
  const script = `set -e\n${removingOrRestoring(folder.path, names, new Set(originals))}`;
  await runScript(ctx, folder, { name: `Deleting from ${folder.path}`, kind: "idempotent", script });
}

/** A name with an original is never removed: after an interruption, what is there may be the original again. */
function removingOrRestoring(path: string, names: readonly string[], originals: ReadonlySet<string>): string {
  const restored = names.filter((name) => originals.has(name)).map((name) => `${path}/${name}`);
  return `${removal(path, names.filter((name) => !originals.has(name)))}\n${restoring(restored)}`;
}

function removal(path: string, names: readonly string[]): string {
  if (names.length === 0) return "";
  // In reverse order, a folder comes after all that is in it.
  const words = names.map((name) => name === "." ? path : `${path}/${name}`).sort().reverse().map(pathWord);
  return `set -- ${words.join(" ")}
for path; do
  if [ -L "$path" ] || { [ -e "$path" ] && [ ! -d "$path" ]; }; then printf '%s\\0' "$path"; fi
done | xargs -0 rm -f
for path; do [ ! -d "$path" ] || rmdir "$path" 2>/dev/null || :; done`;
}
