/** What the services' tables for `davit import` share. */
import type { Candidate, Found, ImportRules } from "davit/provider";
import type { Aws } from "./service.ts";

export type Rules = ImportRules<Aws>;

/** Matches an id such as "vpc-0a1b2c3d", or the ARN that ends in it. */
export function ec2Id(prefix: string): RegExp {
  return new RegExp(`^(?:arn:[\\w-]+:ec2:[^/]+/)?(?<id>${prefix}-[0-9a-f]{8,17})$`);
}

/** @param resource The source of a pattern for what follows the account. */
export function arn(service: string, resource: string): RegExp {
  return new RegExp(`^arn:[\\w-]+:${service}:[\\w-]*:\\d*:${resource}$`);
}

export function candidates(type: string, ids: readonly (string | undefined)[]): Candidate[] {
  return ids.flatMap((id) => id ? { type: `aws.${type}`, id } : []);
}

/** For `tidy`: leaves out the props that have the values which AWS gives them anyway. */
export function unlessUsual({ props }: Found, usual: Readonly<Record<string, unknown>>): Record<string, undefined> {
  return Object.fromEntries(
    Object.keys(usual).filter((key) => props[key] === usual[key]).map((key) => [key, undefined]),
  );
}
