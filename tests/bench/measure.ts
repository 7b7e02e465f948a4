// The cost of a whole process, and medians of several.
import { join } from "node:path";
import { ensureMoto } from "../harness/aws/install.ts";
import { type Cli, succeeded } from "../harness/cli.ts";

export interface Cost {
  seconds: number;
  /** Seconds, of all its threads and children. */
  cpu: number;
  /** The peak resident size of its largest process. */
  megabytes: number;
}

/** Fails unless the command exits with 0. */
export async function measure(cli: Cli, command: readonly string[]): Promise<{ cost: Cost; output: string }> {
  const program = [(await ensureMoto()).python, "-I", "-S", join(import.meta.dirname!, "measure.py")];
  const lines = succeeded(await cli.spawn(command, { program }).result).stdout.trimEnd().split("\n");
  return { cost: JSON.parse(lines.pop()!), output: lines.join("\n") };
}

/** Runs a command for its effect, untimed. */
export async function prepare(cli: Cli, program: readonly string[]): Promise<void> {
  succeeded(await cli.spawn([], { program }).result);
}

export interface Sampled<T> {
  runs: number;
  median: T;
}

export interface Contender<T> {
  runs: number;
  sample(): Promise<T>;
}

/** The contenders take turns, so that a slow spell of the machine does not fall on one of them. */
export async function inTurns<Name extends string, T>(
  contenders: Record<Name, Contender<T>>,
): Promise<Record<Name, Sampled<T>>> {
  const all = Object.entries<Contender<T>>(contenders).map(([name, each]) => ({ name, ...each, samples: [] as T[] }));
  for (let round = 1; all.some(({ runs }) => round <= runs); round++) {
    for (const { name, runs, sample, samples } of all.filter(({ runs }) => round <= runs)) {
      console.error(`  ${name}, ${round} of ${runs}`);
      samples.push(await sample());
    }
  }
  const sampled = all.map(({ name, runs, samples }) => [name, { runs, median: medians(samples) }]);
  return Object.fromEntries(sampled);
}

/** The median of each number, in samples of one shape. */
function medians<T>(samples: readonly T[]): T {
  if (typeof samples[0] === "number") {
    const order = (samples as readonly number[]).toSorted((a, b) => a - b);
    const middle = (order.length - 1) / 2;
    return Number(((order[Math.floor(middle)] + order[Math.ceil(middle)]) / 2).toPrecision(5)) as T;
  }
  const keys = Object.keys(samples[0] as object) as (keyof T)[];
  return Object.fromEntries(keys.map((key) => [key, medians(samples.map((sample) => sample[key]))])) as T;
}
