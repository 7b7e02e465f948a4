import type { Site } from "../../site/site.ts";
import type { CliContext } from "../command.ts";

/** An empty answer may come from a mistyped stage or a renamed file, so the other states are pointed out. */
export async function openForReading(context: CliContext): Promise<Site> {
  const site = await context.open("state");
  for (const warning of await site.emptyStateWarnings()) context.out.warn(warning);
  return site;
}
