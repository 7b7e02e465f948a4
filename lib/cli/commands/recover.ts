import type { Recovery } from "../../plan/recovery.ts";
import { titleOf } from "../../util/title.ts";
import type { CliContext } from "../command.ts";
import { lockOptionsOf } from "../options.ts";
import { annotate } from "../render/values.ts";
import { count, type Line, styled } from "../text.ts";

export async function recover(context: CliContext): Promise<void> {
  const { flags, out } = context;
  const site = await context.open("code");
  const confirm = async (found: Recovery): Promise<void> => {
    if (flags.has("json")) out.note(render(found));
    else out.print(render(found));
    if (found.recovered.length > 0) await context.confirm(`Record ${count(found.recovered.length, "object")}?`);
  };
  const recovery = await site.recoverState({ ...lockOptionsOf(context), confirm });
  if (flags.has("json")) return out.json(recovery);
  const { recovered, unrecovered } = recovery;
  const verdict = recovered.length > 0
    ? `Recovered ${count(recovered.length, "object")} into ${titleOf(site)}. No object was changed.`
    : "Nothing was recovered.";
  const rest = unrecovered.length > 0
    ? [`Could not recover ${unrecovered.length}: see \`davit plan\` before applying.`]
    : [];
  out.print([...recovered.length + unrecovered.length > 0 ? [""] : [], styled("bold", verdict), ...rest]);
}

function render({ recovered, unrecovered }: Recovery): Line[] {
  return [
    ...recovered.map(({ address, id, leftover }) =>
      annotate(styled("green", `+ ${address}`), leftover ? `${id}, left over from a replacement` : id)
    ),
    ...unrecovered.map(({ address, id, reason }) =>
      annotate(styled("yellow", `? ${address}`), `${id ? `${id} is ` : ""}not recovered: ${reason}`)
    ),
  ];
}
