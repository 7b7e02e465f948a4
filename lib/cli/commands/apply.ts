import { DavitError } from "../../model/errors.ts";
import { parseSavedPlan } from "../../site/saved.ts";
import type { Context } from "../command.ts";
import { readDocument } from "../documents.ts";
import { SELECTION_FLAGS } from "../flags.ts";
import { digestOfCode } from "../load.ts";
import { selectionOf } from "../options.ts";
import { rollOut } from "../rollout.ts";

export async function apply(context: Context): Promise<void> {
  const { flags, host, signal } = context;
  const path = flags.value("plan");
  if (!path) return await rollOut(context, { allow: flags.has("force-reboot") ? ["reboot"] : [] });

  for (const { name } of SELECTION_FLAGS.filter(({ name }) => flags.has(name))) {
    throw new DavitError(`A saved plan runs as it was made. Give --${name} to \`davit plan\` instead.`);
  }
  const text = await readDocument(path, host.cwd);
  const { file } = await context.open("code", { stage: parseSavedPlan(text).stage });
  const code = await digestOfCode(file);
  await rollOut(context, {}, (site) => site.restorePlan(text, { code, signal }));
}

export async function destroy(context: Context): Promise<void> {
  const { site } = await context.open("state");
  await rollOut(context, {
    selection: { ...selectionOf(context.flags), destroy: true },
    allow: ["replace", "delete", "reboot"],
    question: `Delete all of this from ${site.name} (stage ${site.stage})?`,
  });
}
