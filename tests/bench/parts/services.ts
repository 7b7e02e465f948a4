// Copies of a whole web service, beside the same in OpenTofu.
import { against, compare, type Comparison, describeComparison } from "../comparison.ts";
import { percent, times } from "../format.ts";
import type { Part } from "../part.ts";
import { atLeast, atMost } from "../targets.ts";
import { davit, openTofu } from "../tools.ts";
import * as workloads from "../workloads.ts";

export const services: Part<Comparison> = {
  async measure({ copies, runs, openTofuRuns }, builds) {
    const [workload, build] = [workloads.services(copies), await builds.current()];
    const steps = ["create", "plan"] as const;
    const tools = await compare(workload, {
      davit: { runs, steps, tool: () => davit(build, workload) },
      opentofu: { runs: openTofuRuns, steps, tool: () => openTofu(workload) },
    });
    return { size: copies, tools };
  },

  describe: (figures) => describeComparison(figures, "copies"),

  targets: (figures) => [
    atLeast("Create: speed against OpenTofu", 5, times, against(figures, "create", ["opentofu", "davit"])),
    atLeast("Plan: speed against OpenTofu", 12, times, against(figures, "plan", ["opentofu", "davit"])),
    atMost("Plan: calls against OpenTofu", 1 / 3, percent, against(figures, "plan", ["davit", "opentofu"], "calls")),
  ],
};
