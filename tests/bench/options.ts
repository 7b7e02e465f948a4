// The command line. docs/performance.md explains it.
import { parseArgs } from "node:util";
import { RESOURCES_PER_NETWORK } from "./workload/networks.ts";

export const PART_NAMES = ["networks", "bucket", "throttled", "services", "waits", "startup", "engine"] as const;
export type PartName = typeof PART_NAMES[number];

export interface Options {
  only: PartName[];
  runs: number;
  openTofuRuns: number;
  against: string;
  size: number;
  copies: number;
  graphSize: number;
  clockSpeed: number;
  publish: boolean;
}

const DEFAULTS = {
  "only": PART_NAMES.join(),
  "runs": "5",
  "opentofu-runs": "3",
  "against": "02632f3",
  "size": "1000",
  "copies": "20",
  "graph-size": "100000",
  "clock-speed": "10",
};
type Flag = keyof typeof DEFAULTS;

/** Each network takes the second byte of its range. */
const LARGEST_SIZE = 256 * RESOURCES_PER_NETWORK;

export function readOptions(args: string[]): Options {
  const flags = Object.fromEntries(Object.keys(DEFAULTS).map((flag) => [flag, { type: "string" } as const]));
  const { values } = parseArgs({ args, options: { ...flags, publish: { type: "boolean" } } });
  const given: Record<Flag, string> = { ...DEFAULTS, ...values };

  function count(flag: Flag, { step = 1, least = step, most = Infinity }: Record<string, number> = {}): number {
    const value = /^\d+$/.test(given[flag]) ? Number(given[flag]) : NaN;
    if (value >= least && value <= most && value % step === 0) return value;
    const kind = step > 1 ? `a multiple of ${step}` : "a whole number";
    throw new Error(`--${flag} takes ${kind} from ${least}${most < Infinity ? ` to ${most}` : ""}.`);
  }

  return {
    only: [...new Set(given.only.split(","))].map(partNamed),
    runs: count("runs"),
    openTofuRuns: count("opentofu-runs", { least: 0 }),
    against: given.against,
    size: count("size", { step: RESOURCES_PER_NETWORK, most: LARGEST_SIZE }),
    copies: count("copies"),
    // The small graph is a tenth of it, in whole networks.
    graphSize: count("graph-size", { step: 10 * RESOURCES_PER_NETWORK }),
    clockSpeed: count("clock-speed"),
    publish: values.publish ?? args.length === 0,
  };
}

function partNamed(name: string): PartName {
  const part = PART_NAMES.find((known) => known === name);
  if (!part) throw new Error(`There is no part "${name}". The parts are ${PART_NAMES.join(", ")}.`);
  return part;
}

/** The targets are set for the default sizes and commit. These are the flags that depart from them. */
export function departures(options: Options): string[] {
  const { against, size, copies, graphSize, clockSpeed } = options;
  return Object.entries({ against, size, copies, "graph-size": graphSize, "clock-speed": clockSpeed })
    .filter(([flag, value]) => String(value) !== DEFAULTS[flag as Flag])
    .map(([flag]) => `--${flag}`);
}
