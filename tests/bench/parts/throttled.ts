// The networks under AWS's rate limits, with lists in pages.
import { percent, seconds, table, times, whole } from "../format.ts";
import { type Life, live, STEP_NAMES, STEPS } from "../life.ts";
import type { Part } from "../part.ts";
import { atMost, ratio } from "../targets.ts";
import { davit } from "../tools.ts";
import { networks } from "../workloads.ts";

export const throttled: Part<{ size: number; life: Life }> = {
  async measure({ size }, builds) {
    const workload = networks(size);
    return { size, life: await live(davit(await builds.current(), workload), workload, STEPS, { throttled: true }) };
  },

  describe({ size, life }) {
    const rows = STEPS.map((step) => {
      const it = life[step]!;
      const least = it.leastSeconds > 0 ? seconds(it.leastSeconds) : "no wait";
      return [STEP_NAMES[step], seconds(it.seconds), least, whole(it.calls), whole(it.throttled)];
    });
    const head = ["Step", "Time", "What the limits allow", "API calls", "Throttled"];
    return `${table(head, rows)}\n\nThe figures are for one run of ${whole(size)} resources.`;
  },

  targets: ({ life }) =>
    (["create", "destroy"] as const).flatMap((step) => {
      const [it, name] = [life[step]!, STEP_NAMES[step]];
      return [
        atMost(`${name}: time against the limits`, 1.3, times, ratio(it.seconds, it.leastSeconds)),
        atMost(`${name}: calls throttled`, 0.1, percent, ratio(it.throttled, it.calls)),
      ];
    }),
};
