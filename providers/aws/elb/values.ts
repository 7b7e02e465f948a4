/** Small values that several of the types take. */
import { chosen, duration, identifying, type Intent, z } from "davit/provider";

export const port: z.ZodInt = z.int().min(1).max(65535);

export const protocol = z.enum(["HTTP", "HTTPS", "TCP", "TLS", "UDP", "TCP_UDP"]);

export const name: z.ZodOptional<z.ZodString> = identifying(chosen(
  z.string().regex(/^(?!-|internal-)[A-Za-z0-9-]{1,32}(?<!-)$/, {
    error: 'Takes up to 32 letters, digits and inner hyphens, and does not start with "internal-"',
  }),
)).optional().describe("Default: a generated name, so that a replacement can be created first.");

/** The name of an object that the user did not name. */
export function generatedName({ uniqueName }: Intent<unknown>): string {
  return uniqueName.replace(/^internal-/, "int-");
}

export const SECOND = 1000;

/** A duration that AWS counts in seconds. The bounds are in seconds, and the value in milliseconds as everywhere. */
export function seconds(least: number, most: number): typeof duration {
  return duration.refine(
    (value) => value % SECOND === 0 && value >= least * SECOND && value <= most * SECOND,
    `Takes whole seconds from "${least}s" to "${most}s". A plain number is milliseconds`,
  );
}

export const WEEK_IN_SECONDS = 7 * 24 * 3600;

/** Whether a protocol is one of an application load balancer. */
export function isHttp(protocol: unknown): boolean {
  return protocol === "HTTP" || protocol === "HTTPS";
}

/** For a `superRefine`: reports each prop whose rule is broken. */
export function report(ctx: z.RefinementCtx, rules: readonly (readonly [boolean, string, string])[]): void {
  for (const [broken, prop, message] of rules) {
    if (broken) ctx.addIssue({ code: "custom", path: prop ? prop.split(".") : [], message });
  }
}
