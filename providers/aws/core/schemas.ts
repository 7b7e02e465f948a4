/** Pieces of the schemas of several services. */
import { duration, type z } from "davit/provider";

export const SECOND = 1000;

/** A duration that AWS counts in seconds. The bounds are in seconds, and the value in milliseconds as everywhere. */
export function seconds(least: number, most: number): typeof duration {
  return duration.refine(
    (value) => value % SECOND === 0 && value >= least * SECOND && value <= most * SECOND,
    `Takes whole seconds from "${least}s" to "${most}s". A plain number is milliseconds`,
  );
}

export const WEEK_IN_SECONDS = 7 * 24 * 3600;

/** A prop, a field within one, or "" for the props as a whole. */
type Path<P> = "" | keyof P & string | `${keyof P & string}.${string}`;

/** For a `superRefine`: reports each prop whose rule is broken. */
export function report<P>(
  ctx: z.RefinementCtx<P>,
  rules: readonly (readonly [isBroken: boolean, path: NoInfer<Path<P>>, message: string])[],
): void {
  for (const [isBroken, path, message] of rules) {
    if (isBroken) ctx.addIssue({ code: "custom", path: path ? path.split(".") : [], message });
  }
}

/** An IPv6 address as AWS spells it. Any other text is returned as it is. */
export function shortestIpv6(address: string): string {
  return URL.parse(`http://[${address}]`)?.hostname.slice(1, -1) ?? address;
}
