/** Finds out what became of a create whose answer never arrived. It only reads. */
import { nextPoll } from "../calls/poll.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { mapValues, type Props } from "../model/values.ts";
import { hasObject, type StateRecord } from "../state/record.ts";
import { type ResourceInstance, subjectOf, withOutcome } from "./instance.ts";
import { otherOwner } from "./ownership.ts";
import type { Read, Runtime } from "./runtime.ts";

/** How long to keep looking for the object of an abandoned intent, or a missed one, in case it appears late. */
const WATCHED_FOR = 60 * 60_000;

/** Whether an object that a read did not find is new enough to turn up later. */
export function mayReappear({ type, record }: ResourceInstance, now: number): boolean {
  return Boolean(type.behaviour.read) && type.lag > 0 && !record.adopted && now < record.at + WATCHED_FOR;
}

/** The record to keep for a new object that a refresh did not find, so that later runs look again. */
export function missing(record: StateRecord): StateRecord {
  const { id, status } = record;
  return status === "intent" || status === "abandoned"
    ? record
    : { ...record, id: undefined, status: "abandoned", missed: { id: id!, status } };
}

/** Reads an object that an earlier refresh missed. If it exists and is still ours, its record is restored. */
export async function lookAgain(runtime: Runtime, object: ResourceInstance, read: Read): Promise<boolean> {
  const { missed, ...rest } = object.record;
  const revived: ResourceInstance = { ...object, record: { ...rest, ...missed } };
  revived.live = await read(revived);
  if (!revived.live || otherOwner(revived, runtime)) return false;
  object.live = revived.live;
  object.record = withOutcome(revived.record, revived.live);
  return true;
}

/** The props of an object that `create` has made, and no handler has touched yet. */
function propsAtCreate(type: ResourceType, props: Props): Props {
  return mapValues(
    props,
    (value, key) => type.props.get(key)?.atCreate === false ? type.props.get(key)!.fallback() : value,
  );
}

/** An intent's record once its object's id is known. */
export function created(type: ResourceType, intent: StateRecord, id: string, at: number): StateRecord {
  return { ...intent, status: "created", id, at, props: propsAtCreate(type, intent.props) };
}

/** Repeats `ask` until it finds something, or until the type's `lag` has passed. */
export async function despiteLag<T>(
  runtime: Runtime,
  { type, record }: ResourceInstance,
  ask: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const { clock } = runtime.environment;
  const deadline = runtime.visibleBy(type, record.at);
  for (let round = 0;; round++) {
    const believable = clock.now() >= deadline;
    const answer = await ask();
    if (answer !== undefined || believable) return answer;
    await nextPoll(clock, round, runtime.signal);
  }
}

export interface Settlement {
  /** What the intent's record becomes. Undefined if there is nothing left to remember. */
  readonly record: StateRecord | undefined;
  /** Duplicates that carry the intent's token, and are to be deleted. */
  readonly surplus: readonly ResourceInstance[];
}

/**
 * Checks again the intents for which a refresh found no object. The refresh held no lock, so the run that wrote them
 * may have made the objects since.
 */
export async function areStillEmpty(runtime: Runtime, objects: Iterable<ResourceInstance>): Promise<boolean> {
  const empty = [...objects].filter(({ stored, record, session }) =>
    session && stored?.status === "intent" && !hasObject(record)
  );
  const again = await Promise.all(
    empty.map((object) => settle(runtime, { ...object, record: { ...object.record, status: "abandoned" } })),
  );
  return again.every(({ surplus }) => surplus.length === 0);
}

export async function settle(runtime: Runtime, object: ResourceInstance): Promise<Settlement> {
  const { type, session, record } = object;
  const { find, locate } = type.behaviour;
  if (!find && !locate) return { record: undefined, surplus: [] };
  const search = async (): Promise<readonly string[] | undefined> => {
    const ctx = runtime.context(session!);
    const ids = find ? await find(ctx, subjectOf(object)) : [await locate!(ctx, record.props) ?? []].flat();
    return ids.length > 0 ? [...new Set(ids)].sort() : undefined;
  };

  const abandoned = record.status === "abandoned";
  const ids = await (abandoned ? search() : despiteLag(runtime, object, search)) ?? [];
  const now = runtime.environment.clock.now();
  const found = ids.map((id) => created(type, record, id, now));
  const surplus = found.slice(abandoned ? 0 : 1).map((extra): ResourceInstance => ({
    type,
    session,
    record: { ...extra, token: crypto.randomUUID(), status: "surplus", protect: undefined, retain: undefined },
  }));
  if (found.length > 0) return { record: abandoned ? undefined : found[0], surplus };
  // Without a mark, a late object could not be told from somebody else's.
  const watch = find && type.lag > 0 && now < record.at + WATCHED_FOR;
  return { record: watch ? { ...record, status: "abandoned" } : undefined, surplus };
}
