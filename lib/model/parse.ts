/** Validates props of which some parts may be unknown, and brings them into normal form. */
import type { z } from "zod";
import { messageOf, type Problem } from "../util/errors.ts";
import { didYouMean } from "../util/suggest.ts";
import { evaluate, masksOf, type Outputs } from "./evaluate.ts";
import { isInlinePart } from "./inline_part.ts";
import type { ResourceType } from "./resource_type.ts";
import { holdsSensitive, sensitiveParts } from "./sensitive.ts";
import { keysAt, linksAt } from "./traits.ts";
import {
  canonical,
  findUnstorable,
  formatPath,
  hasUnknown,
  isUnknown,
  mapLeaves,
  type Path,
  type Props,
  Unknown,
} from "./values.ts";

export interface Parsed {
  /** In normal form, with defaults. A prop that cannot be parsed yet is unknown as a whole. */
  readonly props: Props;
  /** The props that the user set. */
  readonly given: Set<string>;
  readonly secret: Set<string>;
  readonly masks: Set<string>;
  readonly problems: PropProblem[];
}

/** `key` is the prop at fault; a rule that spans several has none. */
export type PropProblem = Problem & { readonly key?: string };

export function parseProps(type: ResourceType, written: Props, outputs: Outputs): Parsed {
  const parsed: Parsed = { props: {}, given: new Set(), secret: new Set(), masks: new Set(), problems: [] };
  const raw: Props = {};
  // The paths of unknowns that a schema will reject. Links accept them, so that claims and rules see the other values.
  const holes: Path[] = [];
  for (const [key, tree] of Object.entries(written)) {
    raw[key] = evaluateProp(type, key, tree, outputs, parsed);
    if (raw[key] === undefined) continue;
    parsed.given.add(key);
    if (!hasUnknown(raw[key])) continue;
    mapLeaves(raw[key], (leaf, path) => {
      if (isUnknown(leaf) && linksAt(type.schema, path).length === 0) holes.push(path);
    }, [key]);
  }

  const result = type.schema.safeParse(raw);
  if (result.success && holes.length === 0) {
    for (const key of parsed.given) {
      const value = result.data[key];
      const odd = value !== undefined && findUnstorable(mapLeaves(value, (leaf) => isInlinePart(leaf) ? null : leaf));
      if (odd) parsed.problems.push({ key, prop: key, message: odd });
    }
    for (const [key, { schema }] of type.props) {
      // A schema may fill in a sensitive default, or normalise a secret into a new string.
      const made = sensitiveParts(schema, result.data[key]);
      if (made.length > 0) parsed.secret.add(key);
      if (parsed.secret.has(key) && typeof raw[key] === "string" && result.data[key] !== raw[key]) {
        made.push(result.data[key]);
      }
      for (const mask of masksOf(made)) parsed.masks.add(mask);
    }
    return { ...parsed, props: result.data };
  }
  for (const issue of result.error?.issues ?? []) {
    if (!holes.some((hole) => excuses(hole, issue))) parsed.problems.push(...explain(type.schema, raw, issue, parsed));
  }
  for (const [key, { schema }] of type.props) {
    const part = holes.some(([first]) => first === key) ? undefined : schema.safeParse(raw[key]);
    const value = raw[key];
    parsed.props[key] = part?.success ? part.data : isUnknown(value) ? value : new Unknown(canonical(value), value);
  }
  return parsed;
}

export const CANNOT_BE_SECRET = "Cannot be secret, because names and ids are shown and stored in the clear.";

/** Whether a prop ends up in a name or an id. */
export function isPublic(type: ResourceType, key: string): boolean {
  const info = type.props.get(key);
  return key === "name" || Boolean(info?.identifies || info?.link);
}

function evaluateProp(type: ResourceType, key: string, tree: unknown, outputs: Outputs, parsed: Parsed): unknown {
  const info = type.props.get(key);
  try {
    const { value, secret } = evaluate(tree, outputs, parsed.masks);
    if (value === undefined || !info || !(secret || holdsSensitive(info.schema))) return value;
    parsed.secret.add(key);
    for (const mask of masksOf(sensitiveParts(info.schema, value))) parsed.masks.add(mask);
    if (isPublic(type, key)) parsed.problems.push({ key, prop: key, message: CANNOT_BE_SECRET });
    return value;
  } catch (error) {
    parsed.problems.push({ key, prop: key, message: messageOf(error) });
    return new Unknown(key);
  }
}

/** Whether the unknown at `hole` may be the only cause of an issue. If so, it is checked again once known. */
function excuses(hole: Path, { path, code }: z.core.$ZodIssue): boolean {
  if (!path.every((key, i) => i >= hole.length || hole[i] === key)) return false;
  return path.length >= hole.length || code === "invalid_union" || code === "custom";
}

/** Says what is wrong in the user's terms. The value is quoted unless it is secret. */
export function explain(
  schema: z.ZodType,
  input: unknown,
  issue: z.core.$ZodIssue,
  { secret }: { readonly secret: ReadonlySet<string> },
): PropProblem[] {
  const at = (path: Path, message: string): PropProblem => ({
    key: path[0]?.toString(),
    prop: formatPath(path) || undefined,
    message,
  });
  if (issue.code === "unrecognized_keys") {
    const known = keysAt(schema, issue.path);
    const hint = (key: string): string => didYouMean(key, known) || ` It takes: ${known.join(", ") || "nothing"}.`;
    return issue.keys.map((key) => at([...issue.path, key], `Unknown name.${hint(key)}`));
  }
  const value = issue.path.reduce<unknown>((inner, key) => (inner as Props | undefined)?.[key as string], input);
  const rule = issue.message.replace(/^Invalid (input|option): expected/, "Takes").replace(/, received \w+$|\.$/, "");
  if (value === undefined) return [at(issue.path, `${rule.replace(/^Takes/, "Missing. It takes")}.`)];
  const quotable = (typeof value !== "object" || value === null) && !secret.has(String(issue.path[0]));
  return [at(issue.path, `${rule}${quotable ? ` (got ${canonical(value).slice(0, 80)})` : ""}.`)];
}
