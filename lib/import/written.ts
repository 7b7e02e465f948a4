/** Turns an object's live props into those that a person would write. */
import type { ResourceType } from "../model/resource_type.ts";
import { keysAt } from "../model/traits.ts";
import { equal, formatPath, isPlainObject, mapValues, type Path, pick, type Props } from "../model/values.ts";
import type { Session } from "../runtime/sessions.ts";
import { formatDuration } from "../util/duration.ts";
import type { Entry } from "./catalog.ts";

/** The live props that users can set. A resolved value is written in place of the prop that it was resolved from. */
export function settable(type: ResourceType, live: Props): Props {
  const props = { ...live };
  for (const [key, resolver] of Object.entries(type.behaviour.resolve ?? {})) {
    const selector = resolver!.from.find((each) => !(each in live) && !type.props.get(each)!.derived);
    if (selector && type.props.get(selector)!.schema.safeParse(live[key]).success) props[selector] = live[key];
  }
  return Object.fromEntries(type.props.entries().flatMap(([key, { derived }]) => derived ? [] : [[key, props[key]]]));
}

export type Written =
  | { readonly props: Props; readonly unmanaged: readonly string[] }
  | { readonly reason: string };

/** An optional prop whose value the schema refuses is left unmanaged. Any other refusal leaves the object out. */
export function written({ type, rules }: Entry, session: Session, all: Props): Written {
  const given = pick(all, (key) => type.props.has(key));
  const unmanaged: string[] = [];
  let first: string | undefined;
  for (let result = type.schema.safeParse(given); result.error; result = type.schema.safeParse(given)) {
    const [{ path, message }] = result.error.issues;
    const key = String(path[0]);
    const problem = [formatPath(path), message].filter(Boolean).join(": ");
    first ??= problem;
    if (!Object.hasOwn(given, key)) return { reason: `${type.name} cannot describe it. ${first}.` };
    delete given[key];
    unmanaged.push(`${key} is left as it is. ${problem}.`);
  }
  const props = mapValues(given, (value, key) => {
    const meaning = meaningOf(type, session, given, key, typeof value === "object");
    const isDefault = !rules.keep?.includes(key) && equal(meaning(value), meaning(undefined));
    const short = isDefault ? undefined : shortest(type, value, [key], meaning);
    return equal(short, {}) && meaning(undefined) === undefined ? undefined : short;
  });
  return { props: pick(props, () => true), unmanaged };
}

/** Maps a value to a form that is equal for values that declare the same thing, and never for an invalid one. */
type Meaning = (value: unknown) => unknown;

/** @param normalizes A single value is not completed from the connection, which may lead elsewhere tomorrow. */
function meaningOf(type: ResourceType, session: Session, given: Props, key: string, normalizes: boolean): Meaning {
  const normalize = normalizes ? type.behaviour.normalize?.[key] : undefined;
  const others = normalize && type.schema.parse(given);
  return (value) => {
    const { success, data } = type.props.get(key)!.schema.safeParse(value);
    if (!success) return NaN;
    const props = { ...others, [key]: data };
    try {
      return normalize ? normalize(data, { ...session, props, isSecret: () => false }) : data;
    } catch {
      return NaN;
    }
  };
}

/** Leaves out nested defaults and writes durations as text, wherever the schema parses the result to the same value. */
function shortest(type: ResourceType, value: unknown, path: Path, meaning: Meaning): unknown {
  const isSame = (other: unknown): boolean => equal(meaning(other), meaning(value));
  if (typeof value === "number" && value >= 1000) return [durationText(value)].find(isSame) ?? value;
  if (Array.isArray(value)) {
    // Each item is judged alone, or a long list would be parsed once for each of its keys.
    return value.map((item) => shortest(type, item, [...path, 0], (other) => meaning([other])));
  }
  if (!isPlainObject(value)) return value;
  const keys = keysAt(type.schema, path).filter((key) => value[key] !== undefined);
  // In the order of the schema.
  let short = pick({ ...Object.fromEntries(keys.map((key) => [key, undefined])), ...value }, () => true);
  for (const key of keys) {
    const replaced = (item: unknown): Props => pick({ ...short, [key]: item }, () => true);
    const inner: Meaning = (item) => meaning(replaced(item));
    short = replaced(isSame(replaced(undefined)) ? undefined : shortest(type, short[key], [...path, key], inner));
  }
  // A plain value may be short for an object that holds nothing else.
  const [only, another] = Object.values(short);
  return another === undefined && typeof only === "string" && isSame(only) ? only : short;
}

function durationText(milliseconds: number): string {
  const [unit, size] = Object.entries({ d: 86_400_000, h: 3_600_000 }).find(([, size]) => milliseconds % size === 0) ??
    [];
  return size ? `${milliseconds / size}${unit}` : formatDuration(milliseconds);
}
