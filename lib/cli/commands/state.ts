/** The commands that repair and carry state. */
import { describeHolder } from "../../state/lease.ts";
import { titleOf } from "../../util/title.ts";
import type { CliContext } from "../command.ts";
import { readDocumentOrInput, writeDocument } from "../documents.ts";
import { lockOptionsOf } from "../options.ts";
import { count, harmlessLines } from "../text.ts";
import { openForReading } from "./reading.ts";

export async function exportState(context: CliContext): Promise<void> {
  const { flags, system, out } = context;
  const site = await openForReading(context);
  const path = flags.value("out");
  const text = await site.exportState();
  if (!path) return out.raw(harmlessLines(text));
  await writeDocument(path, system.cwd, text);
  report(context, { file: path }, `Exported ${titleOf(site)} to ${path}.`);
}

export async function importState(context: CliContext): Promise<void> {
  const { flags, operands: [path = "-"] } = context;
  const advice = "Name the export, or pipe it in: davit state import backup.json";
  const text = await readDocumentOrInput(context, path, advice);
  const site = await context.open("database");
  const addresses = await site.importState(text, { ...lockOptionsOf(context), force: flags.has("force") });
  report(
    context,
    { addresses },
    `Imported ${count(addresses.length, "resource")} into ${titleOf(site)}.`,
  );
}

export async function move(context: CliContext): Promise<void> {
  const [from, to] = context.operands;
  const site = await openForReading(context);
  const addresses = await site.move(from, to, lockOptionsOf(context));
  report(context, { addresses }, `Moved ${from} to ${addresses.toSorted()[0]}. Give it that name in the code too.`);
}

export async function forget(context: CliContext): Promise<void> {
  const site = await openForReading(context);
  const addresses = await site.forget(context.operands, lockOptionsOf(context));
  report(context, { addresses }, `Forgot ${addresses.join(", ")}. No object was deleted.`);
}

export async function rekey(context: CliContext): Promise<void> {
  const site = await openForReading(context);
  const result = await site.rekey(lockOptionsOf(context));
  const { key, keyFile, exposed } = result;
  const lines = [
    `The secrets of ${titleOf(site)} are now encrypted with key ${key}.`,
    keyFile
      ? `It is the last line of ${keyFile}. Back that file up again.`
      : "Set DAVIT_SECRET_KEY to the new key wherever this stage is planned or applied.",
    "Other stages and deployments keep the old key until their own rekey.",
    "",
    ...exposed.length === 0
      ? ["The state holds no secret."]
      : ["Whoever had the old key and a copy of the state can still read these, so change them too:"],
    ...exposed.map((name) => `  ${name}`),
  ];
  report(context, result, ...lines);
}

export async function unlock(context: CliContext): Promise<void> {
  const site = await context.open("database");
  const holder = await site.unlock();
  const text = holder ? `Took the lock from ${describeHolder(holder)}.` : `${titleOf(site)} is not locked.`;
  report(context, { holder: holder ?? null }, text);
}

function report({ flags, out }: CliContext, data: object, ...lines: string[]): void {
  if (flags.has("json")) out.json(data);
  else out.print(lines);
}
