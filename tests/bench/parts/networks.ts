// The networks through their whole life, beside OpenTofu and the bare SDK.
import { chart } from "../chart.ts";
import { against, compare, type Comparison, describeComparison } from "../comparison.ts";
import { megabytes, times, whole } from "../format.ts";
import { type Step, STEP_NAMES, STEPS } from "../life.ts";
import type { Part } from "../part.ts";
import { atLeast, atMost } from "../targets.ts";
import { davit, floor, openTofu } from "../tools.ts";
import * as workloads from "../workloads.ts";

const LIMITS: Record<Step, { speedUp: number; calls: number; overFloor?: number }> = {
  create: { speedUp: 6, calls: 1600, overFloor: 1.5 },
  plan: { speedUp: 12, calls: 10, overFloor: 1.8 },
  tag: { speedUp: 12, calls: 15 },
  destroy: { speedUp: 5, calls: 1500 },
};

export const networks: Part<Comparison> = {
  async measure({ size, runs, openTofuRuns }, builds) {
    const workload = workloads.networks(size);
    const [build, bareSdk] = [await builds.current(), await floor(size)];
    const tools = await compare(workload, {
      davit: { runs, steps: STEPS, tool: () => davit(build, workload) },
      floor: { runs, steps: ["create", "plan"], tool: () => bareSdk },
      opentofu: { runs: openTofuRuns, steps: STEPS, tool: () => openTofu(workload) },
    });
    return { size, tools };
  },

  describe: (figures) => describeComparison(figures, "resources"),
  chart,

  targets(figures) {
    const own = figures.tools.davit!.median;
    const perStep = STEPS.flatMap((step) => {
      const [name, { speedUp, calls, overFloor }] = [STEP_NAMES[step], LIMITS[step]];
      const floorTargets = overFloor
        ? [atMost(`${name}: time against the bare SDK`, overFloor, times, against(figures, step, ["davit", "floor"]))]
        : [];
      return [
        ...floorTargets,
        atLeast(`${name}: speed against OpenTofu`, speedUp, times, against(figures, step, ["opentofu", "davit"])),
        atMost(`${name}: API calls`, calls, whole, own[step]?.calls),
      ];
    });
    const peak = Math.max(...Object.values(own).map((cost) => cost.megabytes));
    return [...perStep, atMost("Peak memory, any step", 300, megabytes, peak)];
  },
};
