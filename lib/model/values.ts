/** Plain data, and the one value that is not: "unknown until apply". */

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };
export type Props = Record<string, unknown>;
export type Path = readonly PropertyKey[];

const UNKNOWN = Symbol.for("davit.unknown");

/** A value that only apply can tell. Two are equal if they come from the same source. */
export class Unknown {
  readonly [UNKNOWN] = true;

  /**
   * @param outline The known parts around the unknown ones, for display.
   * @param origins For a derived value: the outputs that it starts from.
   */
  constructor(readonly source: string, readonly outline?: unknown, private readonly origins?: ReadonlySet<string>) {}

  get roots(): string[] {
    return [...this.origins ?? [this.source]];
  }

  toString(): string {
    return `‹${this.source}›`;
  }
}

/** An unknown that counts as already applied: what a cloud would have chosen for a deployment in a preview. */
export class Imagined extends Unknown {}

export function isUnknown(value: unknown): value is Unknown {
  return typeof value === "object" && value !== null && UNKNOWN in value;
}

export function isPlainObject(value: unknown): value is Props {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Whether it is a list or a plain object. Anything else is a leaf. */
export function isBranch(value: unknown): value is unknown[] | Props {
  return Array.isArray(value) || isPlainObject(value);
}

/** Whether any leaf of a tree of lists and plain objects passes the test. */
export function someLeaf(value: unknown, test: (leaf: unknown) => boolean): boolean {
  if (Array.isArray(value)) return value.some((item) => someLeaf(item, test));
  if (isPlainObject(value)) return Object.values(value).some((item) => someLeaf(item, test));
  return test(value);
}

export function hasUnknown(value: unknown): boolean {
  return someLeaf(value, isUnknown);
}

/** Says what is wrong with a value that JSON cannot hold, and that would therefore differ after every apply. */
export function findUnstorable(value: unknown): string | undefined {
  if (isBranch(value)) {
    for (const item of Array.isArray(value) ? value : Object.values(value).filter((each) => each !== undefined)) {
      const problem = findUnstorable(item);
      if (problem) return problem;
    }
    return undefined;
  }
  const isJson = value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  if (isJson || isUnknown(value)) return undefined;
  const kind = value === undefined || typeof value === "number" ? value : `a ${Object(value).constructor?.name}`;
  return `Holds ${kind}, which state cannot store. Turn it into text, a number, a list or a plain object.`;
}

/** Copies a tree of lists and plain objects, replacing its leaves. */
export function mapLeaves(value: unknown, map: (leaf: unknown, path: Path) => unknown, path: Path = []): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapLeaves(item, map, [...path, index]));
  if (isPlainObject(value)) return mapValues(value, (item, key) => mapLeaves(item, map, [...path, key]));
  return map(value, path);
}

export function mapValues<T, U>(
  object: Readonly<Record<string, T>>,
  map: (value: T, key: string) => U,
): Record<string, U> {
  const keys = Object.keys(object);
  // Assignment is several times faster, but assigning to "__proto__" would set the prototype.
  if (keys.includes("__proto__")) return Object.fromEntries(keys.map((key) => [key, map(object[key], key)]));
  const result: Record<string, U> = {};
  for (const key of keys) result[key] = map(object[key], key);
  return result;
}

/** The defined entries whose key passes the test. */
export function pick(object: Readonly<Props>, keep: (key: string) => boolean): Props {
  return Object.fromEntries(Object.entries(object).filter(([key, value]) => value !== undefined && keep(key)));
}

/** Deep equality that ignores key order, and treats a missing key as undefined. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (isUnknown(a)) return isUnknown(b) && a.source === b.source;
  if (!isPlainObject(a) || !isPlainObject(b)) return false;
  for (const key in a) if (!equal(a[key], b[key])) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

/** A text that is the same for exactly the values that are `equal`. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (isUnknown(value)) return String(value);
  if (!isPlainObject(value)) return JSON.stringify(value) ?? "undefined";
  const keys = Object.keys(value).filter((key) => value[key] !== undefined).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(",")}}`;
}

/** The normal form of a set: no repeats, in a fixed order. */
export function sorted<T>(items: Iterable<T>): T[] {
  const all = [...items];
  if (all.length < 2) return all;
  const byText = new Map(all.map((item) => [canonical(item), item]));
  return [...byText].sort(([a], [b]) => a < b ? -1 : 1).map(([, item]) => item);
}

/** What it takes to turn one set into another. */
export function difference<T>(before: readonly T[] = [], after: readonly T[] = []): { added: T[]; removed: T[] } {
  const without = (items: readonly T[], others: readonly T[]): T[] => {
    const known = new Set(others.map(canonical));
    return items.filter((item) => !known.has(canonical(item)));
  };
  return { added: without(after, before), removed: without(before, after) };
}

export function formatPath(path: Path): string {
  return path.map((key, i) => typeof key === "number" ? `[${key}]` : (i > 0 ? "." : "") + String(key)).join("");
}

export type Awaitable<T> = T | Promise<T>;
export type KeyOf<T> = keyof T & string;
