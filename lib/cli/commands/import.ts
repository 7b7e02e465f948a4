/** `davit import`: writes the code for what exists, and changes nothing. */
import { dirname, resolve } from "node:path";
import { systemClock } from "../../calls/clock.ts";
import { type Catalog, catalogOf, identify } from "../../import/catalog.ts";
import { generate, type Imported } from "../../import/generate.ts";
import type { Skipped } from "../../import/importer.ts";
import type { Secret } from "../../import/secrets.ts";
import { readTerraform, type TerraformState } from "../../import/terraform.ts";
import { DavitError } from "../../util/errors.ts";
import { widthOf } from "../columns.ts";
import type { CliContext } from "../command.ts";
import { promptOf } from "../confirm.ts";
import { readDocumentOrInput } from "../documents.ts";
import { checkReplaceable, lineWidthIn, withHeader, writeModuleFile } from "../module_file.ts";
import { nameFor } from "../new_name.ts";
import type { CommandBody, ImporterEntry } from "../plugin.ts";
import { count, type Line } from "../text.ts";

/** How many objects are listed for one reason, without `--verbose`. */
const MOST_LISTED = 20;

export function fromIds(entry: ImporterEntry): CommandBody<CliContext> {
  return async (context) => {
    const catalog = catalogOf([await entry.load()]);
    const candidates = context.operands.map((id) => identify(catalog, id.trim()));
    await write(context, catalog, { candidates, skipped: [], notes: [] }, true);
  };
}

export async function fromTerraform(context: CliContext): Promise<void> {
  const [path] = context.operands;
  const text = await readDocumentOrInput(context, path, "Name the state file, or pipe it in.");
  const catalog = catalogOf(await Promise.all(context.program.importers.map(({ load }) => load())));
  await write(context, catalog, readTerraform(catalog, text, path === "-" ? "The input" : path), false);
}

async function write(context: CliContext, catalog: Catalog, input: TerraformState, areNamed: boolean): Promise<void> {
  const { flags, cwd, out, signal, system: { env } } = context;
  const path = flags.value("out");
  if (path) await checkReplaceable(path, cwd);
  const folder = path ? dirname(resolve(cwd, path)) : cwd;
  const imported = await generate(catalog, input.candidates, {
    name: nameFor(folder),
    env: (name) => env[name],
    root: cwd,
    clock: systemClock,
    prompt: promptOf(context),
    signal,
    areNamed,
    keepText: flags.has("keep-text"),
    layout: { lineWidth: await lineWidthIn(folder), widthOf },
  });
  const most = flags.has("verbose") ? Infinity : MOST_LISTED;
  out.note(byReason("Skipped", [...input.skipped, ...imported.skipped], most));
  if (!imported.module) throw new DavitError("There is nothing to import.");

  const text = withHeader(`${imported.module.imports}\n\n${imported.module.body}\n`);
  if (path) await writeModuleFile(path, cwd, text);
  else out.raw(text);
  out.note([...byReason("Check", [...input.notes, ...imported.notes], most), ...nextSteps(imported, path)]);
}

function byReason(heading: string, all: readonly Skipped[], most: number): Line[] {
  const groups = Array.from(Map.groupBy(all, ({ reason }) => reason), ([reason, each]) => [
    `  ${reason}`,
    ...each.slice(0, most).map(({ source }) => `    ${source}`),
    ...each.length > most ? [`    and ${each.length - most} more, which --verbose lists`] : [],
  ]);
  return groups.length > 0 ? [`${heading}:`, ...groups.flat(), ""] : [];
}

function nextSteps({ count: resources, secrets }: Imported, path: string | undefined): Line[] {
  const file = path && path !== "deploy.ts" ? ` ${path}` : "";
  return [
    ...secrets.length > 0 ? ["Set these variables to the present values:"] : [],
    ...secrets.map((secret) => `  ${secret.variable}: ${secret.of}${formOf(secret)}`),
    `Wrote ${count(resources, "resource")}${path ? ` to ${path}` : ""}. Nothing was changed: ` +
    `\`davit plan${file}\` shows the adoptions, and \`davit apply${file}\` makes them.`,
  ];
}

/** A shell's `$(…)` drops a final line break, and the plan would then show a change. */
function formOf({ isBytes, value }: Secret): string {
  return isBytes ? ", in base64" : value.endsWith("\n") ? ", with its final line break" : "";
}
