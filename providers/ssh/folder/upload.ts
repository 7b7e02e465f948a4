/** Sends local files to a host as one archive. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { join, posix } from "node:path";
import { chunks, chunksOf, DavitError, type Entry, isFolder, type Manifest, parseEntry } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { type Place, runScript } from "../remote/run.ts";
import { chown, pathWord, withDraft } from "../remote/shell.ts";
import { isPrivateFolder, modeOf } from "./modes.ts";

export interface Upload {
  /** The local folder, as an absolute path. */
  readonly source: string;
  /** What to send of it. A file that no longer has this checksum fails the upload. */
  readonly files: Manifest;
  /** The remote folder. It is made if need be. */
  readonly path: string;
  readonly owner?: string;
  readonly group?: string;
}

/** As many paths as any system takes on one command line. */
export const PATHS_A_LINE = 50;

/**
 * Unpacks the files in a private folder inside `path`. Only if all of them arrived does it run `finish`, under `set -e`
 * and with the folder in `$files`. What `finish` does not move away is removed. It must be safe to run twice.
 */
export async function uploadFolder(ctx: SshContext, place: Place, upload: Upload, finish: string): Promise<void> {
  const script = [
    withDraft(upload.path),
    `files="$draft/files"`,
    `mkdir "$files"`,
    `(cd "$draft" && tar -xmopf -)`,
    // tar accepts an archive that is cut off between two members, so a last member marks its end.
    `[ -e "$draft/complete" ] || { echo 'The upload broke off.' >&2; exit 1; }`,
    chown(upload, `"$files"`, "-hR"),
    finish,
  ].join("\n");
  const input = (): AsyncIterable<Uint8Array> => gathered(archive(upload));
  await runScript(ctx, place, { name: `Uploading to ${upload.path}`, kind: "idempotent", script, input });
}

/** A `finish` that renames each file into its place in `path`, among whatever else is there. */
export function mergeInto({ path, files }: Upload): string {
  const folders = Object.keys(files).filter((name) => isFolder(files[name])).map((name) => `${path}/${name}`);
  const others = Object.keys(files).filter((name) => !isFolder(files[name]));
  return [
    ...chunks(folders, PATHS_A_LINE).map((some) => `mkdir -p ${some.map(pathWord).join(" ")}`),
    settingModes({ path, files }, Object.keys(files).filter((name) => isPrivateFolder(files[name]))),
    ...[...Map.groupBy(others, (name) => posix.dirname(name))].flatMap(([folder, names]) =>
      chunks(names, PATHS_A_LINE).map((some) =>
        `mv -f ${some.map((name) => `"$files"/${pathWord(name)}`).join(" ")} ${pathWord(`${path}/${folder}/`)}`
      )
    ),
  ].join("\n");
}

/** Script text that gives these folders the modes that they have in the manifest. */
export function settingModes({ path, files }: Pick<Upload, "path" | "files">, names: readonly string[]): string {
  return [...Map.groupBy(names, (name) => modeOf(files[name]))].flatMap(([mode, all]) =>
    chunks(all, PATHS_A_LINE).map((some) =>
      `chmod ${mode.toString(8)} ${some.map((name) => pathWord(`${path}/${name}`)).join(" ")}`
    )
  ).join("\n");
}

async function* archive({ source, files }: Upload): AsyncGenerator<Uint8Array> {
  const { END_OF_ARCHIVE, header } = await import("./tar.ts");
  for (const [path, text] of Object.entries(files)) {
    const name = `files/${path}`;
    const entry = parseEntry(text);
    if (entry.kind === "file") yield* member(name, join(source, path), entry);
    else yield header({ name, ...entry });
  }
  yield header({ kind: "file", name: "complete" });
  yield END_OF_ARCHIVE;
}

async function* member(name: string, path: string, entry: Entry & { kind: "file" }): AsyncGenerator<Uint8Array> {
  const { header, padding } = await import("./tar.ts");
  const { size } = await Deno.stat(path);
  const hash = createHash("sha256");
  let sent = 0;
  yield header({ name, size, ...entry });
  for await (const chunk of chunksOf(path)) {
    if ((sent += chunk.length) > size) break;
    hash.update(chunk);
    yield chunk;
  }
  if (sent !== size || hash.digest("hex") !== entry.sha256) {
    throw new DavitError(`${path} has changed since it was planned, so nothing was put in place. Plan again.`);
  }
  yield padding(size);
}

/** Joins small pieces, since every write is a packet and a small file is three pieces. */
async function* gathered(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let held: Uint8Array[] = [];
  let size = 0;
  for await (const piece of pieces) {
    held.push(piece);
    if ((size += piece.length) < 64 * 1024) continue;
    yield Buffer.concat(held);
    [held, size] = [[], 0];
  }
  if (size > 0) yield Buffer.concat(held);
}
