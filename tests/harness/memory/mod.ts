import type { Clock, OpenOptions } from "davit";
import { fakeClock } from "davit/testing";
import { assert } from "../assert.ts";
import { startProject } from "../project.ts";
import { Cloud } from "./cloud.ts";
import { clouds, types } from "./types.ts";

export * as mem from "./types.ts";
export type { Cloud };

/** A new cloud, and the options that lead a deployment to it. */
export function startCloud(clock: Clock = fakeClock()) {
  const name = crypto.randomUUID().slice(0, 8);
  const cloud = new Cloud(clock);
  clouds.set(name, cloud);
  return {
    name,
    cloud,
    options: { env: { MEMORY_CLOUD: name }, clock, types },
    [Symbol.dispose]: () => void clouds.delete(name),
  };
}

/** A project on a cloud of its own. The test fails if the cloud had to refuse anything for its order. */
export async function startMemoryProject(options: OpenOptions = {}) {
  const clock = fakeClock();
  const started = startCloud(clock);
  const project = await startProject({
    ...started.options,
    ...options,
    env: { ...started.options.env, ...options.env },
  });
  return {
    ...project,
    clock,
    cloud: started.cloud,
    async [Symbol.asyncDispose]() {
      started[Symbol.dispose]();
      await project[Symbol.asyncDispose]();
      assert.deepEqual(started.cloud.violations, []);
    },
  };
}
