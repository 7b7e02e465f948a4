// The engine alone on large graphs, beside that of an earlier commit.
import { join } from "node:path";
import { type Cli, startCli } from "../../harness/cli.ts";
import { type Build, DENO_ON_LOOPBACK } from "../builds.ts";
import { megabytes, seconds, table, times, whole } from "../format.ts";
import { STEP_NAMES } from "../life.ts";
import { type Cost, inTurns, measure, type Sampled } from "../measure.ts";
import type { Part } from "../part.ts";
import { atMost } from "../targets.ts";

const STEPS = ["plan", "create"] as const;
type Step = typeof STEPS[number];

interface Graph {
  shape: "wide" | "chain";
  resources: number;
}

/** `seconds` leaves out the start of the process, so that it cannot flatter the ratio of two sizes. */
type Costs = Record<Step, Record<"current" | "earlier", Sampled<Cost>>>;

interface Figures {
  against: string;
  graphs: Record<"small" | "large" | "chain", Graph & Costs>;
}

export const engine: Part<Figures> = {
  async measure({ graphSize, runs }, builds) {
    const [earlier, current] = [await builds.earlier(), await builds.current()];

    async function measureGraph(graph: Graph): Promise<Graph & Costs> {
      await using currentCli = await startCli();
      await using earlierCli = await startCli();
      const turns = (step: Step, runs: number): Promise<Costs[Step]> => {
        console.error(`${nameOf(graph)}: ${step}`);
        return inTurns({
          current: { runs, sample: () => runStep(currentCli, current, graph, step) },
          earlier: { runs, sample: () => runStep(earlierCli, earlier, graph, step) },
        });
      };
      return { ...graph, create: await turns("create", 1), plan: await turns("plan", runs) };
    }

    const graphs = {
      small: await measureGraph({ shape: "wide", resources: graphSize / 10 }),
      large: await measureGraph({ shape: "wide", resources: graphSize }),
      chain: await measureGraph({ shape: "chain", resources: graphSize / 10 }),
    };
    return { against: earlier.commit, graphs };
  },

  describe({ against, graphs }) {
    const cells = ({ median }: Sampled<Cost>): string[] => [seconds(median.seconds), megabytes(median.megabytes)];
    const rows = Object.values(graphs).flatMap((graph) =>
      STEPS.map((step) => {
        const { current, earlier } = graph[step];
        return [nameOf(graph), STEP_NAMES[step], ...cells(current), ...cells(earlier), String(current.runs)];
      })
    );
    const head = ["Graph", "Step", "Time", "Peak memory", `Time at ${against}`, `Peak memory at ${against}`, "Runs"];
    return table(head, rows);
  },

  targets({ against, graphs: { small, large, chain } }) {
    const change = ({ current, earlier }: Costs[Step], figure: keyof Cost): number =>
      current.median[figure] / earlier.median[figure];
    const growth = (figure: keyof Cost): number =>
      large.plan.current.median[figure] / small.plan.current.median[figure];
    return [
      atMost(`${nameOf(large)}, plan: time against ${against}`, 0.5, times, change(large.plan, "seconds")),
      atMost(`${nameOf(large)}, plan: memory against ${against}`, 0.5, times, change(large.plan, "megabytes")),
      atMost(`${nameOf(chain)}, create: time against ${against}`, 0.5, times, change(chain.create, "seconds")),
      atMost(`${nameOf(small)}, plan`, 2, seconds, small.plan.current.median.seconds),
      atMost("Ten times the resources, plan: time", 12, times, growth("seconds")),
      atMost("Ten times the resources, plan: memory", 12, times, growth("megabytes")),
    ];
  },
};

function nameOf({ shape, resources }: Graph): string {
  return shape === "chain" ? `A chain ${whole(resources)} deep` : `${whole(resources)} resources`;
}

/** Each commit runs its own copy of the script, since the cloud in memory is written against that commit's API. */
async function runStep(cli: Cli, { root }: Build, { shape, resources }: Graph, step: Step): Promise<Cost> {
  const script = ["--frozen", "--config", join(root, "deno.json"), join(root, "tests/bench/workload/engine.ts")];
  const { cost, output } = await measure(cli, [...DENO_ON_LOOPBACK, ...script, shape, String(resources), step]);
  console.error(`    ${seconds(Number(output))}, ${megabytes(cost.megabytes)}`);
  return { ...cost, seconds: Number(output) };
}
