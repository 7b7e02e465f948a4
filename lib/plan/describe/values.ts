/** Makes values fit to be shown: secrets left out, unknowns named, objects compared key by key. */
import { isRevision } from "../../model/evaluate.ts";
import { holdsMaskText, type Redactor } from "../../model/redactor.ts";
import { equal, isPlainObject, isUnknown, type Json, mapLeaves, type Props } from "../../model/values.ts";
import type { ValueChange } from "../plan.ts";

export type Marks = Omit<ValueChange, "path" | "before" | "after">;

export function toJson(value: unknown, redactor: Redactor): Json | undefined {
  return mapLeaves(escapeKeys(value), (leaf) => {
    if (typeof leaf === "string") return redactor.clean(leaf);
    if (!isUnknown(leaf)) return isRevision(leaf) ? leaf.toString() : leaf;
    if (leaf.outline !== undefined) return toJson(leaf.outline, redactor);
    // The source of a derived value contains code, so show the outputs that it is derived from.
    return { $unknown: leaf.roots.join(", ") };
  }) as Json | undefined;
}

/** Adds a `$` to user keys such as `$unknown` and `$$unknown`, so that they cannot be read as an unknown. */
export function escapeKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(escapeKeys);
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [/^\$+unknown$/.test(key) ? `$${key}` : key, escapeKeys(item)]),
  );
}

/** One entry for the value, or one for each key that differs where it is an object. */
export function valueChanges(
  path: string,
  before: unknown,
  after: unknown,
  marks: Marks,
  redactor: Redactor,
): ValueChange[] {
  if (marks.secret) return [{ path, ...marks, ...marks.masked && literalMark(after) }];
  const objects = [before, after].every((side) => side === undefined || isPlainObject(side));
  const [was, is] = [before, after].map((side): Props => Object.assign(Object.create(null), objects && side));
  const keys = Object.keys({ ...was, ...is }).filter((key) => !equal(was[key], is[key]));
  if (keys.length > 0) return keys.flatMap((key) => valueChanges(`${path}.${key}`, was[key], is[key], marks, redactor));
  return [{
    path,
    ...before !== undefined && { before: toJson(before, redactor) },
    ...after !== undefined && { after: toJson(after, redactor) },
    ...marks,
    ...literalMark([before, after]),
  }];
}

/** Takes the values as they are before masking. */
export function literalMark(values: unknown): Pick<ValueChange, "literal"> {
  return holdsMaskText(values) ? { literal: true } : {};
}
