/** A policy document, in a form that AWS's rewriting does not change. */
import { type Json, sorted, z } from "davit/provider";

export type Policy = Record<string, Json>;

/** What a policy without a version has. */
const DEFAULT_VERSION = "2008-10-17";
const ACCOUNT_ROOT = /^arn:[\w-]+:iam::(\d{12}):root$/;

/** Takes the document or its JSON text. */
export const policy = z.union([z.string(), z.record(z.string(), z.unknown())]).transform((given, context) => {
  try {
    return readPolicy(typeof given === "string" ? given : JSON.stringify(given));
  } catch {
    context.addIssue({ code: "custom", message: "Takes a policy with a Statement, as an object or as JSON text" });
    return z.NEVER;
  }
});

export function readPolicy(text: string): Policy {
  const { Statement, Version = DEFAULT_VERSION, ...rest } = JSON.parse(text.trim());
  if (typeof Statement !== "object" || Statement === null) throw new TypeError("The policy has no Statement.");
  return {
    ...Version !== DEFAULT_VERSION && { Version },
    ...rest,
    Statement: sorted([Statement].flat(2).map(readStatement)),
  };
}

/** A document of these statements, in the current policy language. */
export function policyOf(statements: readonly object[]): Policy {
  return readPolicy(JSON.stringify({ Version: "2012-10-17", Statement: statements }));
}

export function readStatement({ Sid, ...statement }: Policy): Policy {
  for (const key of ["Principal", "NotPrincipal"]) {
    const principal = statement[key] as { AWS?: string | string[] } | undefined;
    if (!principal?.AWS) continue;
    // AWS turns an account's id into the ARN of its root.
    statement[key] = { ...principal, AWS: [principal.AWS].flat().map((each) => `${each}`.replace(ACCOUNT_ROOT, "$1")) };
  }
  return simplify({ ...Sid ? { Sid } : {}, ...statement }) as Policy;
}

/** Every list in a statement is a set, and a list of one item equals that item. */
function simplify(value: Json): Json {
  if (typeof value !== "object" || value === null) return String(value);
  if (!Array.isArray(value)) {
    const entries = Object.entries(value).filter(([, each]) => each !== undefined);
    return Object.fromEntries(entries.map(([key, each]) => [key, simplify(each!)]));
  }
  const items = sorted(value.map(simplify));
  return items.length === 1 ? items[0] : items;
}
