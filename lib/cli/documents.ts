/** Exports and saved plans as files. `--out` overwrites only a file that Davit wrote and that is safe to lose. */
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { unlessAborted } from "../calls/abort.ts";
import { DOCUMENT_LIMITS, parseDocument } from "../model/limits.ts";
import { DavitError } from "../util/errors.ts";
import { writeWhole } from "../util/files.ts";
import { titleOf } from "../util/title.ts";
import type { CliContext } from "./command.ts";
import { readStream, readText, reasonOf } from "./files.ts";

const named = { name: z.string(), stage: z.string() };

/** What marks each kind of document, in any version of Davit. */
const documentSchema = z.lazy(() =>
  z.union([
    z.object({ ...named, saved: z.object({ format: z.int(), digests: z.object({}) }) }),
    z.object({
      ...named,
      format: z.int(),
      records: z.array(z.unknown()),
      history: z.array(z.object({ id: z.string() })),
    }),
  ])
);

type Document = z.infer<typeof documentSchema>;

export function readDocument(path: string, cwd: string): Promise<string> {
  return readText(path, cwd, DOCUMENT_LIMITS.megabytes);
}

export function isSavedPlan(path: string, cwd: string): Promise<boolean> {
  return readDocument(path, cwd).then((text) => "saved" in identify(text)).catch(() => false);
}

/** "-" is stdin. `advice` is for a user who has piped nothing in. */
export async function readDocumentOrInput(context: CliContext, path: string, advice: string): Promise<string> {
  if (path !== "-") return await readDocument(path, context.cwd);
  if (context.system.stdin.isTerminal) throw new DavitError(advice);
  return await readStream(stdinOf(context), "The input", DOCUMENT_LIMITS.megabytes);
}

async function* stdinOf({ system: { stdin }, signal }: CliContext): AsyncGenerator<Uint8Array> {
  while (true) {
    const chunk = await unlessAborted(stdin.read(), signal);
    if (!chunk) return;
    yield chunk;
  }
}

/** Only the user can read the file. */
export async function writeDocument(path: string, cwd: string, text: string): Promise<void> {
  const held = await Deno.stat(resolve(cwd, path)).catch(() => undefined);
  if (held?.isFile && held.size > 0) {
    const old = await readDocument(path, cwd).then(identify).catch(() => undefined);
    const objection = old ? objectionTo(old, identify(text)) : "exists, and Davit did not write it";
    if (objection) throw new DavitError(`${path} ${objection}. Remove it, or give --out another name.`);
  }
  await replaceFile(path, cwd, text, 0o600);
}

/** Replaces a file atomically. */
export async function replaceFile(path: string, cwd: string, text: string, mode: number): Promise<void> {
  const target = resolve(cwd, path);
  const held = await Deno.stat(target).catch(() => undefined);
  try {
    // A pipe or a device cannot be replaced. A symbolic link is kept, and its target is replaced.
    if (held && !held.isFile) await Deno.writeTextFile(target, text);
    else await writeWhole(await followLinks(target), text, mode);
  } catch (cause) {
    throw new DavitError(`Cannot write ${path}: ${reasonOf(cause)}`, { cause });
  }
}

/** Unlike `realPath`, it also follows a link whose target does not exist yet. */
async function followLinks(path: string): Promise<string> {
  try {
    return await Deno.realPath(path);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    const next = await Deno.readLink(path).catch(() => undefined);
    return next === undefined ? path : await followLinks(resolve(await Deno.realPath(dirname(path)), next));
  }
}

function identify(text: string): Document {
  return documentSchema.parse(parseDocument(text, (why) => {
    throw new DavitError(`Davit could not read this file back, as ${why}. Nothing was written.`);
  }));
}

/** A backup may be overwritten only by another export of the same state, recognised by a run that both have. */
function objectionTo(old: Document, next: Document): string | undefined {
  if (!("records" in old) || old.records.length === 0) return undefined;
  const backup = `is a backup of ${titleOf(old)}`;
  if (!("records" in next) || next.name !== old.name || next.stage !== old.stage) return backup;
  const runs = new Set(next.history.map(({ id }) => id));
  const isRelated = old.history.length === 0 || old.history.some(({ id }) => runs.has(id));
  return isRelated ? undefined : `${backup}, from a state that this one does not descend from`;
}
