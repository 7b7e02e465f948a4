/** A policy document, in a form that AWS's rewriting does not change. */
import { type Json, sorted, z } from "davit/provider";

export type Policy = Record<string, Json>;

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
  const { Statement, ...rest } = JSON.parse(text);
  if (typeof Statement !== "object" || Statement === null) throw new TypeError("The policy has no Statement.");
  return { ...rest, Statement: sorted([Statement].flat().map(simplify)) };
}

/** Every list in a statement is a set, and one of a single item means the same as that item. */
function simplify(value: Json): Json {
  if (typeof value !== "object" || value === null) return String(value);
  if (!Array.isArray(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, simplify(each!)]));
  }
  const items = sorted(value.map(simplify));
  return items.length === 1 ? items[0] : items;
}
