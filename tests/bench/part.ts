// A part of the benchmark can be run and published on its own, so each of its ratios comes from one run.
import type { Builds } from "./builds.ts";
import type { Options } from "./options.ts";
import type { Target } from "./targets.ts";

export interface Part<Figures> {
  /** The figures are plain JSON, and hold the sizes and the numbers of runs behind them. */
  measure(options: Options, builds: Builds): Promise<Figures>;
  /** As Markdown. */
  describe(figures: Figures): string;
  targets(figures: Figures): Target[];
  /** As SVG, for the part that has the page's chart. */
  chart?(figures: Figures): string;
}
