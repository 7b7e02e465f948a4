// One tool through the steps of a workload, on an AWS of its own. A step counts only if it did its job.
import { assert } from "../harness/assert.ts";
import { type Aws, startAws } from "../harness/aws/mod.ts";
import { leastSeconds } from "../harness/aws/throttle.ts";
import { type Cli, type Env, startCli } from "../harness/cli.ts";
import { type Cost, measure } from "./measure.ts";

/** Milliseconds that each request to the cloud, or to a bucket of state, is held back. */
export const LATENCY = 50;
const PAGE_SIZE = 100;

export const STEPS = ["create", "plan", "tag", "destroy"] as const;
export type Step = typeof STEPS[number];
export const STEP_NAMES: Record<Step, string> = {
  create: "Create",
  plan: "Plan, no change",
  tag: "Apply one changed tag",
  destroy: "Destroy",
};

export type Files = Record<string, string>;

export interface Workload {
  readonly files: { davit: Files; opentofu: Files };
  /** Each as NAME=VALUE. */
  vars(step: Step): string[];
  /** Fails unless all of its objects exist. */
  verify(aws: Aws): Promise<void>;
}

/** A tool that is set up for one workload. */
export interface Tool {
  readonly files?: Files;
  env?(aws: Aws): Env;
  /** Untimed. It leaves the tool as warm as it is in daily use. */
  prepare(cli: Cli): Promise<void>;
  /** That of a plan fails unless the plan is empty. */
  command(step: Step): string[];
}

export interface StepCost extends Cost {
  calls: number;
  throttled: number;
  /** The time in which AWS's buckets would let the calls that were not throttled through. */
  leastSeconds: number;
}

export type Life = Partial<Record<Step, StepCost>>;

export async function live(
  tool: Tool,
  workload: Workload,
  steps: readonly Step[],
  { throttled = false }: { throttled?: boolean } = {},
): Promise<Life> {
  // OpenTofu lists network interfaces without pages.
  await using aws = await startAws({ large: false });
  await using cli = await startCli({ files: tool.files, env: { ...aws.env, ...tool.env?.(aws), NO_COLOR: "1" } });
  await tool.prepare(cli);
  aws.faults.latency(LATENCY);
  if (throttled) aws.faults.paging(PAGE_SIZE);

  const life: Life = {};
  for (const step of steps) {
    aws.calls.length = 0;
    // Each step starts with full buckets.
    const throttle = throttled ? aws.faults.throttle() : undefined;
    const { cost } = await measure(cli, tool.command(step));
    throttle?.remove();
    const calls = aws.calls.length;
    const admitted = aws.calls.filter(({ error }) => error !== "RequestLimitExceeded");
    life[step] = { ...cost, calls, throttled: throttle?.hits ?? 0, leastSeconds: leastSeconds(admitted) };
    await verify(step, aws, workload);
    console.error(`    ${step}: ${cost.seconds.toFixed(2)} s, ${cost.cpu.toFixed(2)} s of CPU, ${calls} calls`);
  }
  return life;
}

async function verify(step: Step, aws: Aws, workload: Workload): Promise<void> {
  const changes = aws.calls.filter(({ mutating }) => mutating).map(({ action }) => action);
  // A tool that retries what the stand-in cannot answer would be timed for the stand-in's fault.
  assert.deepEqual(aws.calls.filter(({ error }) => error === "StandInFailure").map(({ action }) => action), []);
  if (step === "create") await workload.verify(aws);
  if (step === "plan") assert.deepEqual(changes, []);
  if (step === "tag") assert.deepEqual(changes, ["CreateTags"]);
  if (step === "destroy") assert.deepEqual(await aws.inventory(), []);
}
