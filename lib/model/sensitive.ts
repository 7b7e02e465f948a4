/** Finds what `sensitive()` marks, at any depth of a schema. */
import type { z } from "zod";
import { closure } from "../util/dag.ts";
import { traitsOf } from "./traits.ts";
import { isBranch } from "./values.ts";

/** The parts of zod's schema definitions that hold other schemas. */
interface Definition
  extends
    Partial<Record<"innerType" | "in" | "out" | "left" | "right" | "keyType", z.ZodType>>,
    Partial<Record<"element" | "valueType" | "catchall" | "rest", z.ZodType | null>> {
  readonly options?: readonly z.ZodType[];
  readonly items?: readonly z.ZodType[];
  readonly shape?: Readonly<Record<string, z.ZodType>>;
  readonly getter?: () => z.ZodType;
}

/** The schemas that describe the same value as this one. */
function wrapped(schema: z.ZodType): z.ZodType[] {
  const def = schema.def as Definition;
  return [def.innerType, def.in, def.out, def.left, def.right, def.getter?.(), ...def.options ?? []]
    .flatMap((each) => each ?? []);
}

/** The schemas of named members, and the one for all others. */
function members(schema: z.ZodType): { named: Map<string, z.ZodType>; others: z.ZodType[]; keys: z.ZodType[] } {
  const { shape, items, element, valueType, catchall, rest, keyType } = schema.def as Definition;
  const others = element ?? valueType ?? catchall ?? rest;
  return {
    named: new Map(Object.entries(shape ?? items ?? {})),
    others: others ? [others] : [],
    keys: keyType ? [keyType] : [],
  };
}

const verdicts = new WeakMap<z.ZodType, boolean>();

export function holdsSensitive(schema: z.ZodType): boolean {
  return verdicts.getOrInsertComputed(schema, () => {
    const all = closure([schema], (each) => {
      const { named, others, keys } = members(each);
      return [...wrapped(each), ...named.values(), ...others, ...keys];
    });
    return [...all].some((each) => traitsOf(each).sensitive);
  });
}

/** The parts of a value whose schema is sensitive. The rest is not masked, since it may be ordinary words. */
export function sensitiveParts(schema: z.ZodType, value: unknown): unknown[] {
  if (value === undefined || !holdsSensitive(schema)) return [];
  if (traitsOf(schema).sensitive) return [value];
  const { named, others, keys } = members(schema);
  const entries = isBranch(value) ? Object.entries(value) : [];
  return [
    ...wrapped(schema).flatMap((each) => sensitiveParts(each, value)),
    ...entries.flatMap(([key, item]) => [
      ...keys.flatMap((each) => sensitiveParts(each, key)),
      ...(named.has(key) ? [named.get(key)!] : others).flatMap((each) => sensitiveParts(each, item)),
    ]),
  ];
}
