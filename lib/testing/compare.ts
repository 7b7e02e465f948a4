/** Compares what a contract reads back with what was applied. */
import { equal, isPlainObject } from "../model/values.ts";

export class Trace {
  constructor(readonly evidence: unknown) {}
}

/**
 * For a prop whose value the object does not keep, such as a command: something that the prop leaves behind. It must
 * change whenever the prop does.
 */
export function trace(evidence: unknown): Trace {
  return new Trace(evidence);
}

/** One prop of one object at one time. */
export interface Observation {
  readonly applied: unknown;
  readonly found: unknown;
}

export function agrees({ applied, found }: Observation, last: Observation | undefined, isOrdered: boolean): boolean {
  if (!(found instanceof Trace)) return holds(found, applied, last?.applied, isOrdered);
  if (!last) return isEmpty(applied) || !isEmpty(found.evidence);
  return equal(applied, last.applied) || !equal(found.evidence, (last.found as Trace).evidence);
}

/**
 * Whether `found` matches `applied`. Services omit empty values, send numbers as text and add fields of their own, so
 * those differences pass. Whatever was in `earlier` and is not in `applied` must be gone.
 */
function holds(found: unknown, applied: unknown, earlier?: unknown, isOrdered = false): boolean {
  if (applied === undefined) return isEmpty(earlier) || !holds(found, earlier);
  if (found === undefined || found === null) return isEmpty(applied);
  if (Array.isArray(applied)) {
    if (!Array.isArray(found) || found.length !== applied.length) return false;
    return applied.every((item, i) => isOrdered ? holds(found[i], item) : found.some((each) => holds(each, item)));
  }
  if (!isPlainObject(applied)) return typeof found !== "object" && String(found) === String(applied);
  const before = isPlainObject(earlier) ? earlier : {};
  return isPlainObject(found) &&
    Object.keys({ ...before, ...applied }).every((key) => holds(found[key], applied[key], before[key]));
}

function isEmpty(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}
