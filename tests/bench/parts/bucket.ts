// The networks with their state in a bucket, beside local state.
import { setTimeout as sleep } from "node:timers/promises";
import { assert } from "../../harness/assert.ts";
import { startRelay } from "../../harness/minio/relay.ts";
import { newState, startMinio } from "../../harness/minio/server.ts";
import { against, compare, type Comparison, describeComparison } from "../comparison.ts";
import { times } from "../format.ts";
import { LATENCY, type Tool } from "../life.ts";
import type { Part } from "../part.ts";
import { atMost } from "../targets.ts";
import { davit } from "../tools.ts";
import { networks } from "../workloads.ts";

export const bucket: Part<Comparison> = {
  async measure({ size, runs }, builds) {
    const [workload, build] = [networks(size), await builds.current()];
    await using minio = await startMinio();
    await using relay = await startRelay(minio.endpoint);
    relay.before = () => sleep(LATENCY);
    const withNewState = (): Tool =>
      davit(build, workload, { ...minio.env, DAVIT_STATE: newState(relay.endpoint).state });

    const steps = ["create", "plan"] as const;
    const tools = await compare(workload, {
      davit: { runs, steps, tool: () => davit(build, workload) },
      bucket: { runs, steps, tool: withNewState },
    });
    assert.ok(relay.requests.some(({ method }) => method === "PUT"), "No state was written to the bucket.");
    return { size, tools };
  },

  describe: (figures) => describeComparison(figures, "resources"),

  targets: (figures) => [
    atMost("Create: time against local state", 1.5, times, against(figures, "create", ["bucket", "davit"])),
    atMost("Plan: time against local state", 1.3, times, against(figures, "plan", ["bucket", "davit"])),
  ],
};
