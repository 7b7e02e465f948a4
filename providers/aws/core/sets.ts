/** Changing a list that others may have added to since the plan read it. */
import { difference, sorted } from "davit/provider";

/** The wanted items, plus any that others added after the plan: the plan never showed their removal. */
export function withLateArrivals<T>(now: readonly T[], planned: readonly T[] | undefined, wanted: readonly T[]): T[] {
  return sorted([...wanted, ...difference(planned, now).added]);
}
