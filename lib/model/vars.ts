/** Checks a deployment's variables, converting text to what each schema asks for. */
import { z } from "zod";
import { failOn } from "../util/errors.ts";
import type { VarSchemas } from "./deployment.ts";
import { explain } from "./parse.ts";
import { kindsAt } from "./traits.ts";
import { mapLeaves, type Path, type Props } from "./values.ts";

export function parseVars(schemas: VarSchemas, given: Props): Props {
  const schema = z.strictObject(schemas);
  const values = convert(schema, given, []) as Props;
  const result = schema.safeParse(values);
  // Any variable may be passed to secret() later, so errors quote no value.
  const problems = result.error?.issues.flatMap((i) =>
    explain(schema, values, i, { secret: new Set(Object.keys(given)) })
  );
  failOn((problems ?? []).map(({ key = "", prop, message }) => ({
    address: `variable ${prop}`,
    message: Object.hasOwn(given, key) ? message : `${message} Pass --var ${key}=VALUE.`,
  })));
  return result.data!;
}

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const BOOLEANS = new Map([
  ...["true", "yes", "on", "1"].map((word) => [word, true] as const),
  ...["false", "no", "off", "0"].map((word) => [word, false] as const),
]);

/** Text stays as typed wherever the schema takes text. What cannot be converted is left for the schema to refuse. */
function convert(schema: z.ZodType, tree: unknown, start: Path): unknown {
  return mapLeaves(tree, (leaf, path) => {
    const kinds = kindsAt(schema, path);
    if (typeof leaf !== "string" || kinds.includes("string")) return leaf;
    const word = leaf.trim().toLowerCase();
    if (kinds.includes("number") && NUMBER.test(word)) return Number(word);
    if (kinds.includes("boolean") && BOOLEANS.has(word)) return BOOLEANS.get(word);
    if (kinds.includes("nullable") && word === "null") return null;
    if (/^[[{]/.test(word) && ["array", "object", "record", "tuple"].some((kind) => kinds.includes(kind))) {
      try {
        return convert(schema, JSON.parse(leaf), path);
      } catch {
        return leaf;
      }
    }
    if (!kinds.includes("array")) return leaf;
    return convert(schema, word === "" ? [] : leaf.split(",").map((item) => item.trim()), path);
  }, start);
}
