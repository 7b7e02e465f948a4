/** Copies files from a host, which is not trusted to say where they go. */
import { dirname, join, posix } from "node:path";
import { umask } from "node:process";
import { chunks, DavitError, writeWhole } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { connect } from "../remote/connect.ts";
import { inspect } from "../remote/inspect.ts";
import { probe } from "../remote/probe.ts";
import { failure, type Place } from "../remote/run.ts";
import { asInput, LAUNCHER, pathWord } from "../remote/shell.ts";

const FILES_AT_A_TIME = 16;

/** The local file is replaced only once all of the remote one has arrived. */
export async function downloadFile(
  ctx: SshContext,
  place: Place,
  from: string,
  to: string,
  mode: number,
): Promise<void> {
  const existing = await Deno.stat(to).catch(() => undefined);
  if (existing && !existing.isFile) throw new DavitError(`${to} is not a regular file. Name another destination.`);
  const link = await connect(ctx, place.route);
  await Deno.mkdir(dirname(to), { recursive: true });
  await writeWhole(to, async (stdout) => {
    const stdin = asInput(`cat ${pathWord(from)}`);
    const result = await link.run(LAUNCHER, { stdin, stdout, sudo: place.sudo, signal: ctx.signal });
    if (result.code !== 0) throw failure({ name: `Reading ${from}` }, result);
  }, (existing?.mode ?? mode & ~umask()) & 0o777);
}

/** Copies files, folders and links, and resolves to the number of files and links. */
export async function downloadFolder(ctx: SshContext, place: Place, from: string, to: string): Promise<number> {
  const { code, output } = await probe(ctx, place, `cd ${pathWord(from)} && find . -print0`);
  if (code !== 0) throw new DavitError(`Cannot list ${from}: ${/[^\0\n]*: [^\0\n]*/.exec(output)?.[0] ?? code}`);
  const names = [...new Set(output.split("\0").slice(1, -1).map((name) => posix.normalize(name)))];
  const found = await inspect(ctx, place, names.map((name) => `${from}/${name}`));
  const entries = names.map((name, index) => ({ name, remote: found[index] }));

  const folders = new Set([".", ...entries.filter(({ remote }) => remote?.kind === "folder").map(({ name }) => name)]);
  for (const { name, remote } of entries) {
    if (/^(\/|\.\.(\/|$))/.test(name) || !folders.has(posix.dirname(name))) {
      throw new DavitError(`The host listed ${name}, which is not inside ${from}. Nothing was copied.`);
    }
    if (!remote) throw new DavitError(`${from}/${name} has gone, or its name is not UTF-8. Nothing was copied.`);
  }
  await Deno.mkdir(to, { recursive: true });
  for (const { name, remote } of entries) {
    if (remote?.kind !== "folder") continue;
    await Deno.mkdir(join(to, name), { recursive: true, mode: remote.mode & 0o777 | 0o700 });
  }
  const files = entries.flatMap(({ name, remote }) => remote?.kind === "file" ? { name, ...remote } : []);
  for (const some of chunks(files, FILES_AT_A_TIME)) {
    const copies = some.map(({ name, mode }) => downloadFile(ctx, place, `${from}/${name}`, join(to, name), mode));
    await Promise.allSettled(copies);
    await Promise.all(copies);
  }
  // Links come last, so that nothing is written through one.
  const links = entries.flatMap(({ name, remote }) => remote?.kind === "link" ? { name, ...remote } : []);
  for (const { name, target } of links) {
    const draft = join(to, dirname(name), `.davit-${crypto.randomUUID()}`);
    await Deno.symlink(target, draft);
    await Deno.rename(draft, join(to, name));
  }
  return files.length + links.length;
}
