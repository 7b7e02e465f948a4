/** Whose objects `state recover` takes, and what it reports. */
import { spells } from "../model/mark.ts";
import { equal } from "../model/values.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import { isRetained, otherOwner, type Unrecorded } from "../runtime/ownership.ts";
import type { Desired } from "../runtime/recording.ts";
import type { PlanInput, RefreshResult } from "../runtime/refresh.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Difference } from "./diff.ts";
import { declaredAddresses } from "./ownership.ts";

/** What `state recover` found. */
export interface Recovery {
  /** A `leftover` is the old object of a replacement that did not finish. The next plan deletes it. */
  readonly recovered: readonly { readonly address: string; readonly id: string; readonly leftover?: true }[];
  /** Resources and objects that still have no record. */
  readonly unrecovered: readonly { readonly address: string; readonly id?: string; readonly reason: string }[];
}

type StateIds = ReadonlySet<string | undefined>;

/** Two states never merge. One that holds no marked object takes the id that most of the declared objects bear. */
export function chooseStates(
  { runtime, graph }: PlanInput,
  { inventory }: RefreshResult,
  found: readonly Unrecorded[],
): StateIds {
  const held = [...inventory].filter((object) => !otherOwner(object, runtime)).flatMap(({ live }) =>
    live?.mark?.state ?? []
  );
  if (held.length > 0) return new Set([...held, runtime.sessions.stateId]);
  const addressOf = declaredAddresses(graph);
  const declared = found.filter((each) => addressOf(each.mark.address) && !isRetained(each));
  const groups = [...Map.groupBy(declared, ({ mark }) => mark.state)].sort(([, a], [, b]) => b.length - a.length);
  return new Set(groups.slice(0, 1).map(([id]) => id));
}

/** Being inside a parent of ours proves nothing for an object that can carry a mark, such as a file in a bucket. */
export function isMarkedOtherwise({ live }: ResourceInstance, { environment }: Runtime, stateIds: StateIds): boolean {
  if (!live?.mark) return false;
  const { owner, state } = live.mark;
  return owner === undefined || !spells(owner, environment.owner) || (state !== undefined && !stateIds.has(state));
}

/** @param declared The address in the code that the object's mark names. */
export function whyLeft(object: Unrecorded, declared: string | undefined, stateIds: StateIds): string {
  const { state, address } = object.mark;
  if (isRetained(object)) return "it was retained. Take it back with `adopt`.";
  if (address && !declared) return "the code does not declare its address. Declare it, and recover again.";
  if (state && !stateIds.has(state)) return "another state of the same name and stage made it.";
  return "it matches no one resource. Name it in that resource's `adopt`, and recover again.";
}

/** An object that could be the current one at an address, and how it differs from the code. */
interface Rival {
  readonly object: ResourceInstance;
  readonly differences: readonly Difference[];
}

/**
 * The rivals that fit best. More than one is a tie.
 *
 * @param singled Those that their name, a holder or `adopt` points at.
 * @param desired If given, an object with these resolved props is preferred. They stay pinned, as an image does, so
 *   both the old and the new object of a replacement fit the code.
 */
export function chooseAmong(rivals: readonly Rival[], singled: readonly Rival[], desired?: Desired): readonly Rival[] {
  if (rivals.length === 1) return rivals;
  const lasting = rivals.filter(({ object, differences }) =>
    !object.live?.broken && differences.every(({ effect }) => effect !== "replace")
  );
  const upToDate = lasting.filter(({ object }) => desired && isResolvedAs(desired, object));
  return [singled, upToDate].find(({ length }) => length === 1 && lasting.length > 1) ?? lasting;
}

function isResolvedAs({ props }: Desired, { type, record }: ResourceInstance): boolean {
  return Object.keys(type.behaviour.resolve ?? {}).every((key) => equal(props[key], record.props[key]));
}
