/** Keeps what is in a private folder private. A folder's mode is managed only if it is less than 0755. */
import { posix } from "node:path";
import { FOLDER, formatEntry, isFolder, type Manifest, parseEntry } from "davit/provider";

/** The bits of the group, and those of others. */
const CLASSES = [0o070, 0o007];

export function modeOf(entry: string): number {
  const parsed = parseEntry(entry);
  return parsed.kind === "link" ? 0o777 : parsed.mode;
}

export function isPrivateFolder(entry: string | undefined): boolean {
  return entry !== undefined && entry !== FOLDER && isFolder(entry);
}

/** All the bits of those who may not enter a folder. */
function barredBy(entry: string): number {
  return CLASSES.reduce((bits, each) => modeOf(entry) & each & 0o111 ? bits : bits | each, 0);
}

/** The folders whose mode keeps somebody from a file that its own mode lets them read. */
export function guardingFolders(files: Manifest): Set<string> {
  const guarding = new Set<string>();
  for (const [name, text] of Object.entries(files)) {
    const entry = parseEntry(text);
    if (entry.kind !== "file") continue;
    for (let above = posix.dirname(name); above !== "."; above = posix.dirname(above)) {
      if (barredBy(files[above]) & entry.mode & 0o044) guarding.add(above);
    }
  }
  return guarding;
}

/** The manifest with these folders, or all, at 0755, which is how 0.1.0 sent every folder. */
export function withOpenFolders(files: Manifest, isOpen: (name: string) => boolean = () => true): Manifest {
  return Object.fromEntries(
    Object.entries(files).map(([name, entry]) => [name, isFolder(entry) && isOpen(name) ? FOLDER : entry]),
  );
}

/** What to put on the host. A folder that Davit did not make keeps its mode, so what goes into it is closed instead. */
export function withinKept(files: Manifest, kept: ReadonlySet<string>): Manifest {
  return Object.fromEntries(
    Object.entries(files).map(([name, text]) => {
      if (kept.has(name) && isFolder(text)) return [name, FOLDER];
      let barred = 0;
      for (let above = posix.dirname(name); above !== "." && kept.has(above); above = posix.dirname(above)) {
        if (isPrivateFolder(files[above])) barred |= barredBy(files[above]);
      }
      const entry = parseEntry(text);
      return [name, !barred || entry.kind === "link" ? text : formatEntry({ ...entry, mode: entry.mode & ~barred })];
    }),
  );
}
