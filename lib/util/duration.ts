import { z } from "zod";

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/g;
const RULE = 'Takes milliseconds, or a duration such as "30s", "5m" or "1h30m"';

/** Milliseconds, or a string such as `"30s"`. Parses to milliseconds. */
export const duration: z.ZodType<number, number | string> = z
  .custom<number | string>(
    (value) =>
      typeof value === "string"
        ? value !== "" && value.replace(PART, "") === ""
        : typeof value === "number" && value >= 0 && value < Infinity,
    RULE,
  )
  .transform((value) =>
    typeof value === "number" ? value : [...value.matchAll(PART)].reduce((ms, [, n, unit]) => ms + +n * UNITS[unit], 0)
  );

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)}m${seconds % 60 ? `${seconds % 60}s` : ""}`;
}

/** As it could be written in the code: "1h30m". */
export function exactDuration(ms: number): string {
  let left = ms;
  const parts = Object.entries(UNITS).toReversed().flatMap(([unit, size]) => {
    const count = size === 1 ? left : Math.floor(left / size);
    left -= count * size;
    return count > 0 ? `${count}${unit}` : [];
  });
  return parts.join("") || "0s";
}
