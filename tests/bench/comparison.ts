// Several tools on one workload.
import { megabytes, seconds, table, whole } from "./format.ts";
import { type Life, live, type Step, STEP_NAMES, STEPS, type Tool, type Workload } from "./life.ts";
import { type Contender, inTurns, type Sampled } from "./measure.ts";
import { ratio } from "./targets.ts";
import { OPENTOFU } from "./tools.ts";

export const TOOL_NAMES = {
  davit: "Davit",
  bucket: "Davit, state in a bucket",
  opentofu: "OpenTofu",
  floor: "Bare SDK",
};
export type ToolName = keyof typeof TOOL_NAMES;
export const TOOLS = Object.keys(TOOL_NAMES) as ToolName[];

export interface Comparison {
  /** In the workload's own unit: resources, or copies. */
  size: number;
  tools: Partial<Record<ToolName, Sampled<Life>>>;
}

export interface Entrant {
  runs: number;
  steps: readonly Step[];
  /** Called before each run, so that a tool with no runs is not even installed. */
  tool(): Tool | Promise<Tool>;
}

export function compare(
  workload: Workload,
  entrants: Partial<Record<ToolName, Entrant>>,
): Promise<Comparison["tools"]> {
  const contenders: Record<string, Contender<Life>> = {};
  for (const [name, { runs, steps, tool }] of Object.entries(entrants)) {
    if (runs > 0) contenders[name] = { runs, sample: async () => await live(await tool(), workload, steps) };
  }
  return inTurns(contenders);
}

/** One tool's figure for a step, over another's. */
export function against(
  { tools }: Comparison,
  step: Step,
  [one, other]: [ToolName, ToolName],
  figure: "seconds" | "calls" = "seconds",
): number | undefined {
  return ratio(tools[one]?.median[step]?.[figure], tools[other]?.median[step]?.[figure]);
}

export function describeComparison({ size, tools }: Comparison, unit: string): string {
  const rows = STEPS.flatMap((step) =>
    TOOLS.flatMap((tool) => {
      const { runs, median } = tools[tool] ?? {};
      const it = median?.[step];
      if (!it) return [];
      const cost = [seconds(it.seconds), seconds(it.cpu), megabytes(it.megabytes), whole(it.calls)];
      return [[STEP_NAMES[step], TOOL_NAMES[tool], ...cost, String(runs)]];
    })
  );
  const versions = tools.opentofu ? ` OpenTofu is ${OPENTOFU.version}, with AWS provider ${OPENTOFU.aws}.` : "";
  const head = ["Step", "Tool", "Time", "CPU time", "Peak memory", "API calls", "Runs"];
  return `${table(head, rows)}\n\nThe figures are for ${whole(size)} ${unit}.${versions}`;
}
