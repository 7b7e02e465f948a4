/** Small values that several of the types take. */
import { chosen, identifying, type Intent, z } from "davit/provider";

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

/** Whether a protocol is one of an application load balancer. */
export function isHttp(protocol: unknown): boolean {
  return protocol === "HTTP" || protocol === "HTTPS";
}
