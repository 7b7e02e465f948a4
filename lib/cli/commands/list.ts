import { titleOf } from "../../util/title.ts";
import { table } from "../columns.ts";
import type { CliContext } from "../command.ts";
import { describeLocation } from "../render/plan.ts";
import { styled } from "../text.ts";
import { openForReading } from "./reading.ts";

export async function list(context: CliContext): Promise<void> {
  const { flags, out } = context;
  const site = await openForReading(context);
  const resources = await site.list();
  if (flags.has("json")) return out.json({ resources });
  if (resources.length === 0) return out.note([`${titleOf(site)} has no resources.`]);
  out.print(table(resources.map(({ address, id = "", location, status }) => [
    address,
    id,
    styled("dim", describeLocation(location)),
    styled("yellow", status === "ready" ? "" : status),
  ])));
}
