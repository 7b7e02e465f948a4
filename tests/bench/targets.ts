// What the figures should reach. Targets are shown on the terminal, and never published.
import { type Format, table } from "./format.ts";

export interface Target {
  what: string;
  bound: "at least" | "at most";
  limit: number;
  format: Format;
  /** Undefined if the run left out what it needs. */
  value: number | undefined;
}

export function atLeast(what: string, limit: number, format: Format, value: number | undefined): Target {
  return { what, bound: "at least", limit, format, value };
}

export function atMost(what: string, limit: number, format: Format, value: number | undefined): Target {
  return { what, bound: "at most", limit, format, value };
}

export function ratio(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || !b ? undefined : a / b;
}

export function targetTable(targets: readonly Target[]): string {
  const rows = targets.map(({ what, bound, limit, format, value }) => {
    const target = [what, `${bound} ${format(limit)}`];
    if (value === undefined) return [...target, "", "not measured"];
    const isMet = bound === "at least" ? value >= limit : value <= limit;
    return [...target, format(value), isMet ? "met" : "MISSED"];
  });
  return table(["Measure", "Target", "Measured", "Result"], rows);
}
