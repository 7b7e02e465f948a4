/** The props and outputs that several types share. */
import { chosen, coOwned, duration, echo, set, z } from "davit/provider";
import { NAME, PROJECT } from "../api/paths.ts";

export const label = z.string()
  .regex(new RegExp(`^${NAME}$`), "Takes up to 63 lower-case letters, digits and inner hyphens, with a letter first");
export const projectId = z.string().regex(new RegExp(`^${PROJECT}$`), "Takes a project's id, not its name or number");
export const regionName = z.string().regex(/^[a-z]+(-[a-z]+)+\d+$/, 'Takes a region such as "europe-west1"');
export const zoneName = z.string().regex(/^[a-z]+(-[a-z]+)+\d+-[a-z0-9]+$/, 'Takes a zone such as "europe-west1-b"');

export const networkTags = set(label).default([]);
export const priority = z.int().min(0).max(65535).default(1000).describe("The lowest number wins.");
export const loadBalancingScheme = z.enum(["INTERNAL", "EXTERNAL"]).default("INTERNAL")
  .describe("EXTERNAL faces the internet. A forwarding rule and its backend service must agree.");
export const port = z.int().min(1).max(65535);
export const seconds = duration.refine((ms) => ms % 1000 === 0, 'Takes whole seconds, such as "5s"');

/** A port or a range of them, as the text that Google keeps. */
export const ports = z.custom<number | string>((value) => {
  const [, from, to = from] = /^(0|[1-9]\d*)(?:-([1-9]\d*))?$/.exec(Array.isArray(value) ? "" : String(value)) ?? [];
  return Number(from) <= Number(to) && Number(to) <= 65535;
}, 'Takes a port, or a range such as "8000-8100"').transform((value) => shortPorts(String(value)));

export function shortPorts(range: string): string {
  return range.replace(/^(\d+)-\1$/, "$1");
}

export const labels = coOwned(z.record(
  z.string(),
  z.string().regex(/^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u, "Takes up to 63 lower-case letters, digits, _ and -"),
)).check(({ value, issues }) => {
  for (const key of Object.keys(value)) {
    const message = isReservedLabel(key)
      ? "Keys that start with davit- or goog- are reserved"
      : !/^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u.test(key) &&
        "A key has up to 63 lower-case letters, digits, _ and -, with a letter first";
    if (message) issues.push({ code: "custom", message, input: value, path: [key] });
  }
}).default({});

export function isReservedLabel(key: string): boolean {
  return /^(davit|goog)-/.test(key);
}

export const global = {
  name: chosen(label).optional()
    .describe("Default: the resource's name and a suffix, so that a replacement can be created first."),
  description: z.string().max(1800).default(""),
};
export const regional = { ...global, region: regionName.optional().describe("Default: the provider's, at creation.") };
export const zonal = { ...global, zone: zoneName.optional().describe("Default: the provider's, at creation.") };

export const globalOutputs = {
  name: echo(z.string()),
  selfLink: z.string(),
  uid: z.string().describe("Google's number for the object. It differs between objects of the same name."),
};
export const regionalOutputs = { ...globalOutputs, region: echo(z.string()) };
export const zonalOutputs = { ...globalOutputs, zone: echo(z.string()) };

/** How many of these are given. */
export function count(...values: unknown[]): number {
  return values.filter((value) => Array.isArray(value) ? value.length > 0 : value !== undefined).length;
}
