/** `--vars` and `--var`. */
import { basename } from "node:path";
import type { z } from "zod";
import type { VarSchemas } from "../../model/deployment.ts";
import { kindsAt } from "../../model/traits.ts";
import { isPlainObject, mapLeaves, type Path, type Props } from "../../model/values.ts";
import { DavitError } from "../../util/errors.ts";
import { readText } from "../files.ts";
import type { Flags } from "../plugin.ts";
import { parseEnv } from "./env.ts";
import { LIMITS, unreadable, Written } from "./written.ts";

/** Reads the given values. They are converted later, once the deployment's schemas are loaded. */
export async function readVars(flags: Flags, cwd: string): Promise<(schemas: VarSchemas) => Props> {
  const entries: [string, unknown][][] = [];
  for (const path of flags.values("vars")) entries.push(Object.entries(await readFile(path, cwd)));
  const given = new Map([...entries.flat(), ...flags.values("var").map(splitAssignment)]);
  return (schemas) =>
    Object.fromEntries([...given].flatMap(([name, tree]) => {
      const schema = Object.hasOwn(schemas, name) ? schemas[name] : undefined;
      const value = mapLeaves(tree, (leaf, path) => leaf instanceof Written ? settle(leaf, schema, path) : leaf);
      return value === undefined ? [] : [[name, value]];
    }));
}

function splitAssignment(text: string): [string, string] {
  const at = text.indexOf("=");
  if (at < 1) throw new DavitError("--var takes NAME=VALUE, as in --var replicas=3. For a file, use --vars.");
  return [text.slice(0, at).trim(), text.slice(at + 1)];
}

/** Text stays as typed wherever the schema takes text. An empty value that cannot be null counts as not given. */
function settle({ text, value }: Written, schema: z.ZodType | undefined, path: Path): unknown {
  if (!schema) return text;
  const kinds = kindsAt(schema, path);
  const takes = (...some: string[]): boolean => some.some((kind) => kinds.includes(kind));
  const takesAnything = kinds.length === 0 || takes("any", "unknown", "custom");
  if (value === null) {
    if (takesAnything || takes("nullable", "null")) return null;
    return text !== "" && takes("string") ? text : undefined;
  }
  // Nothing is lost if the value reads back as it was typed.
  const exact = String(value) === text;
  if (takesAnything || takes(typeof value)) {
    return exact || typeof value === "boolean" || !takes("string") ? value : text;
  }
  return takes("literal") && path.length === 0 && schema.safeParse(value).success ? value : text;
}

async function readFile(path: string, cwd: string): Promise<Props> {
  const text = (await readText(path, cwd, LIMITS.megabytes)).replace(/\r{1,2}\n|\r/g, "\n");
  const format = formatOf(basename(path), text);
  const parse = format === "env"
    ? parseEnv
    : format === "json"
    ? (await import("./json.ts")).parseJson
    : (await import("./yaml.ts")).parseYaml;
  const tree = parse(text, path);
  if (isPlainObject(tree)) return tree;
  throw unreadable(path, undefined, "It must give each variable a value, as in `replicas: 3` or `replicas=3` in .env.");
}

/** Goes by the file's name, or else by its first line, as for `--vars <(sops -d secrets.yaml)`. */
function formatOf(name: string, text: string): "env" | "json" | "yaml" {
  if (/\.jsonc?$/i.test(name)) return "json";
  if (/\.ya?ml$/i.test(name)) return "yaml";
  if (/(^|\.)env(\.|$)/i.test(name)) return "env";
  const first = text.match(/^[^\S\n]*([^\s#].*)/m)?.[1] ?? "";
  return /^(\{|\/[/*])/.test(first) ? "json" : /^(export\s+)?[^\s:=]+\s*=/.test(first) ? "env" : "yaml";
}
