/** Policy documents as IAM takes and returns them. */
import { z } from "davit/provider";
import type { Patience } from "../core/errors.ts";
import { type Policy, policy, policyOf, readPolicy } from "../core/policy.ts";

const SERVICE = /^[a-z0-9.-]+\.amazonaws\.com(\.cn)?$/;
const IDENTITY = /^(\d{12}|arn:[\w-]+:(iam|sts)::\d{12}:.+)$/;

/** Takes a trust policy, or the principals that may assume the role. */
export const trust = z.union([z.string(), z.array(z.string()).min(1), z.record(z.string(), z.unknown())])
  .transform((given, context): string | Record<string, unknown> => {
    if (typeof given === "string" ? given.includes("{") : !Array.isArray(given)) return given as string;
    const all = [given].flat() as string[];
    const [Service, AWS] = [SERVICE, IDENTITY].map((pattern) => all.filter((each) => pattern.test(each)));
    if (Service.length + AWS.length < all.length) {
      const message = 'Takes a service such as "ec2.amazonaws.com", an account id, an ARN, a list of them, or a policy';
      context.addIssue({ code: "custom", message });
    }
    const Principal = { ...Service.length > 0 && { Service }, ...AWS.length > 0 && { AWS } };
    return policyOf([{ Effect: "Allow", Action: "sts:AssumeRole", Principal }]);
  }).pipe(policy);

export function decodePolicy(encoded: string | undefined): Policy {
  return readPolicy(decodeURIComponent(encoded!));
}

/** A role or user that was made a moment ago is no valid principal yet. A misspelt service never will be. */
export function newPrincipals(document: Policy): Patience[] {
  const patience = { on: /Invalid principal in policy/, minutes: 2, why: "IAM to know the principals of the policy" };
  return /:iam::\d{12}:(role|user)\//.test(JSON.stringify(document)) ? [patience] : [];
}
