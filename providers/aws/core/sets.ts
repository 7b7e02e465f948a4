/** Changing a list that others may have added to since the plan read it. */
import { difference, sorted } from "davit/provider";

/** What the list should become: what is wanted, and whatever the plan did not see and so did not show as going. */
export function withLateArrivals<T>(now: readonly T[], planned: readonly T[] | undefined, wanted: readonly T[]): T[] {
  return sorted([...wanted, ...difference(planned, now).added]);
}
