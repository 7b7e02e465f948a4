import { basename, join, posix, resolve } from "node:path";
import { chunksOf, type CommandContext, count, DavitError, isFolder, scanFolder, sha256OfFile } from "davit/provider";
import { downloadFile, downloadFolder } from "../folder/download.ts";
import { withinKept } from "../folder/modes.ts";
import { present } from "../folder/sync.ts";
import { mergeInto, uploadFolder } from "../folder/upload.ts";
import { remotePath } from "../props.ts";
import type { SshContext } from "../provider.ts";
import { inspect, servesAsFolder } from "../remote/inspect.ts";
import type { Place } from "../remote/run.ts";
import { writeFile } from "../remote/write.ts";
import { findHost } from "./hosts.ts";

interface Copy {
  readonly ctx: SshContext;
  readonly place: Place;
  readonly local: string;
  readonly remote: string;
  readonly recursive: boolean;
  /** The destination was written with a `/` at its end. */
  readonly intoFolder: boolean;
}

export async function scp(context: CommandContext): Promise<void> {
  const { operands, flags, out, cwd } = context;
  const [from, to] = operands.map((word) => /^(?![./])([\w./*-]+):(.*)$/s.exec(word));
  if (!from === !to) throw new DavitError("Write one of the two paths as HOST:PATH, and the other as a local path.");
  const [, glob, path] = (from ?? to)!;
  const { ctx, route } = await findHost(context, glob);
  const files = await (from ? receive : send)({
    ctx,
    place: { route, sudo: flags.has("sudo") },
    local: resolve(cwd, operands[from ? 1 : 0]),
    remote: remotePath.parse(path || "."),
    recursive: flags.has("recursive"),
    intoFolder: operands[1].endsWith("/"),
  });
  out.note([`Copied ${count(files, "file")}.`]);
}

async function send({ ctx, place, local, remote, recursive, intoFolder }: Copy): Promise<number> {
  const info = await statIfAny(local);
  if (!info) throw new DavitError(`${local} does not exist. Check the path.`);
  const inside = posix.join(remote, basename(local));
  const [named, within] = await inspect(ctx, place, [remote, inside]);
  const [path, existing] = intoFolder || (named && servesAsFolder(named)) ? [inside, within] : [remote, named];

  if (info.isDirectory) {
    if (!recursive) throw needsRecursion(local);
    const files = await scanFolder(local);
    const kept = await present(ctx, { ...place, path }, Object.keys(files).filter((name) => isFolder(files[name])));
    const upload = { source: local, files: withinKept(files, new Set(kept)), path };
    await uploadFolder(ctx, place, upload, mergeInto(upload));
    return Object.values(upload.files).filter((entry) => !isFolder(entry)).length;
  }
  if (!info.isFile) throw new DavitError(`${local} is not a regular file. Pipe it to \`davit ssh\` instead.`);
  if (existing && existing.kind !== "file") {
    throw new DavitError(`${path} on the host is not a regular file. Name another destination.`);
  }
  // A file that is there already keeps its owner and its mode.
  const attributes = existing
    ? { mode: existing.mode, owner: existing.owner.number, group: existing.group.number }
    : { mode: (info.mode ?? 0o644) & 0o755 };
  await writeFile(ctx, place, {
    path,
    content: () => chunksOf(local),
    sha256: await sha256OfFile(local),
    ...attributes,
  });
  return 1;
}

async function receive({ ctx, place, local, remote, recursive, intoFolder }: Copy): Promise<number> {
  const [found] = await inspect(ctx, place, [remote]);
  if (!found) throw new DavitError(`${remote} does not exist on the host. Check the path.`);
  const name = posix.basename(remote).replace(/^\.\.$/, ".");
  const path = intoFolder || (await statIfAny(local))?.isDirectory ? join(local, name) : local;
  if (servesAsFolder(found)) {
    if (!recursive) throw needsRecursion(remote);
    return await downloadFolder(ctx, place, remote, path);
  }
  await downloadFile(ctx, place, remote, path, found.kind === "file" ? found.mode : 0o600);
  return 1;
}

function needsRecursion(path: string): DavitError {
  return new DavitError(`${path} is a folder. Pass --recursive to copy it.`);
}

function statIfAny(path: string): Promise<Deno.FileInfo | undefined> {
  return Deno.stat(path).catch((error) => error instanceof Deno.errors.NotFound ? undefined : Promise.reject(error));
}
