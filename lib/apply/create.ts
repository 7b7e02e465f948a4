/** Makes an object. The intent is on record before the call is sent. */
import { isUncertain } from "../calls/call.ts";
import { ignores } from "../model/node.ts";
import type { Outcome, Subject } from "../model/subject.ts";
import { hasUnknown, type Props } from "../model/values.ts";
import type { Decision } from "../plan/decision.ts";
import { diff } from "../plan/diff.ts";
import { observed, type ResourceInstance, subjectOf, withOutcome } from "../runtime/instance.ts";
import { created, settle } from "../runtime/intents.ts";
import { type Desired, newRecord } from "../runtime/recording.ts";
import type { StepReporter } from "../runtime/runtime.ts";
import { hasObject } from "../state/record.ts";
import { DavitError, isInterruption } from "../util/errors.ts";
import { adoptOccupant } from "./adopt.ts";
import { awaitUsable, finished } from "./ready.ts";
import { MOST_TRIES, type Result, type Run } from "./run.ts";

export async function create(run: Run, decision: Decision, reporter: StepReporter): Promise<Result> {
  const { node, current, tentative } = decision;
  const desired = await run.desired(decision, reporter);
  if (tentative && current && run.inventory.has(current) && !run.plan.deletedFirst.has(current)) {
    const { differences } = diff(node, desired, current, run.inventory.outputs);
    const refusal = differences.find((each) => each.refusal)?.refusal;
    if (refusal) throw new DavitError(refusal);
    if (!differences.some(({ effect }) => effect === "replace")) return "unchanged";
  }
  const unknown = [...node.type.props].find(([key, { atCreate }]) => atCreate && hasUnknown(desired.props[key]));
  if (unknown) throw new DavitError(`${unknown[0]} depends on a resource that does not exist yet.`);

  for (let tries = 1;; tries++) {
    const { clock } = run.runtime.environment;
    const object = {
      type: node.type,
      session: decision.session,
      record: newRecord(node, desired, decision.session, run.inventory, clock.now()),
    };
    const takesOver = (await run.footprints.overlap(object, "leaving")).twin !== undefined;
    const occupant = takesOver ? undefined : await occupantOf(run, decision, desired, reporter);
    run.checkClaims(decision, desired.props);
    if (occupant) return await adoptOccupant(run, decision, desired, occupant, reporter);
    await run.save(object, { ...object.record, at: clock.now() });
    await refuseRival(run, object);
    const outcome = await send(run, decision, object, reporter, { takesOver, mayRetry: tries < MOST_TRIES });
    if (!outcome) continue;
    run.made.add(object);
    run.runtime.made(outcome.id);
    const record = withOutcome(created(node.type, { ...object.record, dirty: [] }, outcome.id, clock.now()), outcome);
    const usable = outcome.outputs !== undefined || !node.type.behaviour.read;
    run.queueSave(object, usable ? finished(decision, record) : record);
    if (!usable) await awaitUsable(run, decision, object, reporter);
    return "done";
  }
}

/** Checks that the name is free. Without a mark, that is the only proof that an object found there later is ours. */
async function occupantOf(
  run: Run,
  { node, session }: Decision,
  desired: Desired,
  reporter: StepReporter,
): Promise<string | undefined> {
  const { locate } = node.type.behaviour;
  const inNewParent = node.edges.some(({ link, target }) =>
    link?.startsEmpty && run.made.has(run.inventory.current(target.address)!)
  );
  return inNewParent ? undefined : await locate?.(run.runtime.context(session, reporter), desired.props);
}

/** Runs after the intent is recorded, so that two concurrent creates see each other. */
async function refuseRival(run: Run, object: ResourceInstance): Promise<void> {
  try {
    const rival = await run.roughFootprints.rivalOf(object);
    if (rival) {
      throw new DavitError(`It turns out to be the same thing as ${rival.record.address}. Keep one of the two.`);
    }
  } catch (error) {
    await run.drop(object);
    throw error;
  }
}

/** Sends the create. Returns undefined if it is known to have made nothing and may be tried again under a new token. */
async function send(
  run: Run,
  decision: Decision,
  object: ResourceInstance,
  reporter: StepReporter,
  { takesOver, mayRetry }: { takesOver: boolean; mayRetry: boolean },
): Promise<Outcome<Props> & { id: string } | undefined> {
  const { type, session } = object;
  const { clock } = run.runtime.environment;
  let asked = false;
  let unrefused = 0;
  const ctx = run.runtime.context(session!, {
    ...reporter,
    changeAsked: () => asked = true,
    changeRefused: () => unrefused--,
    async beforeChange(): Promise<void> {
      // Recovery measures the lag from the stored time, so that time must be close to the call.
      if (type.lag > 0 && clock.now() - object.record.at > type.lag / 2) {
        await run.save(object, { ...object.record, at: clock.now() });
      }
      if (type.behaviour.effects?.isUndone(object.record.props)) await run.save(object, started(object, clock.now()));
      await reporter.beforeChange?.();
      unrefused++;
    },
  });
  try {
    const outcome = await type.behaviour.create(
      { ...ctx, takesOver, predecessor: predecessorOf(decision) },
      subjectOf(object),
    );
    if (typeof outcome?.id === "string" && outcome.id !== "") return outcome;
    throw new DavitError(`The create of ${type.name} returned no id.`);
  } catch (error) {
    if (hasObject(object.record) && unrefused > 0) throw error;
    const traceable = type.behaviour.find ?? type.behaviour.locate;
    const madeNothing = !traceable || (asked && unrefused === 0) ||
      (!isUncertain(error) && !isInterruption(error) && await isSlotStillFree(run, object));
    if (madeNothing) await run.drop(object);
    if (!traceable || !isUncertain(error)) throw error;

    reporter.waiting?.("the outcome of a create whose answer was lost");
    await run.save(object, { ...object.record, at: clock.now() });
    const { record, surplus } = await settle(run.runtime, object);
    await Promise.all(surplus.map((extra) => run.save(extra, extra.record)));
    if (record?.id) return { id: record.id };
    await (record ? run.save(object, record) : run.drop(object));
    if (!mayRetry) throw error;
  }
}

/** The record once effects may have begun. Its props are dirty, so the next run repeats or undoes them. */
function started({ type, record }: ResourceInstance, now: number): ResourceInstance["record"] {
  const dirty = record.given.filter((key) => type.behaviour.sets?.includes(key));
  return { ...created(type, record, record.token, now), dirty };
}

function predecessorOf({ node, desired, current }: Decision): Subject<Props, Props> | undefined {
  const wants = (key: string): boolean => desired.given.has(key) && !ignores(node, key);
  return current && { ...subjectOf(current), props: observed(current), wants };
}

/** Settles a failed create at once. Without a mark, its intent would later claim any object with that name. */
async function isSlotStillFree(run: Run, object: ResourceInstance): Promise<boolean> {
  // The object may be slow to appear. `find` goes by the token, so it is safe to leave this to the next run.
  if (object.type.behaviour.find && object.type.lag > 0) return false;
  // If this check fails too, the intent stays, and the create's own failure is reported.
  return await settle(run.runtime, object).then(({ record }) => !record, () => false);
}
