import { parseSavedPlan } from "../../site/saved.ts";
import { DavitError } from "../../util/errors.ts";
import { titleOf } from "../../util/title.ts";
import type { CliContext } from "../command.ts";
import { fileOf } from "../deployment_file.ts";
import { readDocument } from "../documents.ts";
import { SELECTION_FLAGS } from "../flags.ts";
import { digestOfCode } from "../load.ts";
import { requestFlagsOf, selectionOf } from "../options.ts";
import { rollOut } from "../rollout.ts";

export async function apply(context: CliContext): Promise<void> {
  const { flags, system, signal } = context;
  const path = flags.value("plan");
  const requests = requestFlagsOf(context);
  if (!path) return await rollOut(context, { allow: requests.flatMap(({ allow = [] }) => allow) });

  const selecting = [...SELECTION_FLAGS, ...requests].find(({ name }) => flags.has(name));
  if (selecting) {
    throw new DavitError(`A saved plan runs as it was made. Give --${selecting.name} to \`davit plan\` instead.`);
  }
  const text = await readDocument(path, system.cwd);
  await context.open("code", { stage: parseSavedPlan(text).stage });
  const code = await digestOfCode(fileOf(context));
  await rollOut(context, {}, (site) => site.restorePlan(text, { code, signal }));
}

export async function destroy(context: CliContext): Promise<void> {
  const site = await context.open("state");
  await rollOut(context, {
    selection: { ...selectionOf(context), destroy: true },
    allow: ["replace", "delete", "reboot"],
    question: `Delete all of this from ${titleOf(site)}?`,
  });
}
