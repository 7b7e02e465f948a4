import type { Change } from "../../plan/plan.ts";
import type { Site } from "../../site/site.ts";
import { DavitError } from "../../util/errors.ts";
import type { CliContext } from "../command.ts";
import { selectionOf } from "../options.ts";
import { type Diagram, toDot, toMermaid } from "../render/diagram.ts";
import type { NumberFormats } from "../render/values.ts";
import { whileReading } from "../rollout.ts";

type Renderer = (diagram: Diagram, isPlanned: boolean, formats: NumberFormats) => string | Promise<string>;

/** One for each of the choices of `--format` in the table of commands. */
const FORMATS: Readonly<Record<string, Renderer>> = {
  mermaid: toMermaid,
  dot: toDot,
  html: async (...args) => (await import("../render/html.ts")).toHtml(...args),
};

export async function graph(context: CliContext): Promise<void> {
  const { flags, out, signal } = context;
  if (flags.has("json") && flags.has("format")) throw new DavitError("Give --json or --format, not both.");
  const site = await context.open("code");
  const plan = flags.has("no-plan")
    ? undefined
    : await whileReading(context, site.plan({ ...selectionOf(context), signal }));
  for (const warning of plan?.warnings ?? []) out.warn(warning);
  const diagram = await diagramOf(site, plan?.changes ?? []);
  if (flags.has("json")) out.json(diagram);
  else out.raw(await FORMATS[flags.value("format") ?? "mermaid"](diagram, plan !== undefined, context.program.formats));
}

async function diagramOf(site: Site, changes: readonly Change[]): Promise<Diagram> {
  const { nodes, edges } = await site.dependencies(changes);
  const byAddress = Map.groupBy(changes, ({ address }) => address);
  return {
    name: site.name,
    stage: site.stage,
    nodes: nodes.map((node) => ({ ...node, changes: byAddress.get(node.address) ?? [] })),
    edges,
  };
}
