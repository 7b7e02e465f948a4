import { DavitError } from "../../util/errors.ts";
import { type CliContext, EXIT } from "../command.ts";
import { fileOf } from "../deployment_file.ts";
import { writeDocument } from "../documents.ts";
import { digestOfCode } from "../load.ts";
import { selectionOf } from "../options.ts";
import { renderMarkdown } from "../render/markdown.ts";
import { renderPlan, viewOf } from "../render/plan.ts";
import { whileReading } from "../rollout.ts";

export async function plan(context: CliContext): Promise<number> {
  const { flags, system, out, signal } = context;
  if (flags.has("json") && flags.has("format")) throw new DavitError("Give --json or --format, not both.");
  const path = flags.value("out");
  const destroy = flags.has("destroy") || undefined;
  const site = await context.open(destroy && !path ? "state" : "code");
  // Digest the code before planning, so that an edit made meanwhile does not count as reviewed.
  const code = path && await digestOfCode(fileOf(context));
  const plan = await whileReading(context, site.plan({ ...selectionOf(context), destroy, signal }));
  if (path) await writeDocument(path, system.cwd, await site.savePlan(plan, { code }));

  if (flags.has("json")) out.json(plan);
  else if (flags.value("format") === "markdown") out.raw(renderMarkdown(plan, viewOf(context)));
  else out.print(renderPlan(plan, viewOf(context)));
  if (path) out.note([`Saved to ${path}. \`davit apply --plan ${path}\` runs it.`]);
  const pending = plan.changes.length + plan.outputs.length > 0;
  return pending && flags.has("detailed-exitcode") ? EXIT.pending : EXIT.done;
}
