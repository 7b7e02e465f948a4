/** Brings an object into state: by making it, intent first, or by adopting it. */
import { isUncertain } from "../calls/call.ts";
import type { Outcome, Subject } from "../model/definition.ts";
import { DavitError, isInterruption } from "../model/errors.ts";
import { ignores } from "../model/node.ts";
import { hasUnknown, type Props } from "../model/values.ts";
import { findAdoptee, isIdentified } from "../plan/adopt.ts";
import { type Decision, restarts } from "../plan/decision.ts";
import { diff, handlersFor } from "../plan/diff.ts";
import { hasObject } from "../state/record.ts";
import { type Incarnation, observed, subjectOf, withOutcome } from "../world/incarnation.ts";
import { type Desired, newRecord } from "../world/recording.ts";
import { created, settle } from "../world/recovery.ts";
import type { Voice } from "../world/world.ts";
import { stepContext } from "./context.ts";
import { putMark } from "./mark.ts";
import { MOST_TRIES, type Result, type Run } from "./run.ts";
import { update } from "./update.ts";

export async function create(run: Run, decision: Decision, voice: Voice): Promise<Result> {
  const { node, current, tentative } = decision;
  const desired = await run.desired(decision, voice);
  if (tentative && current && run.inventory.has(current) && !run.blueprint.early.has(current)) {
    const { differences } = diff(node, desired, current, run.inventory.outputs);
    const refusal = differences.find((each) => each.refusal)?.refusal;
    if (refusal) throw new DavitError(refusal);
    if (!differences.some(({ effect }) => effect === "replace")) return "unchanged";
  }
  const unknown = [...node.type.props].find(([key, { atCreate }]) => atCreate && hasUnknown(desired.props[key]));
  if (unknown) throw new DavitError(`${unknown[0]} depends on a resource that does not exist yet.`);

  for (let tries = 1;; tries++) {
    const { clock } = run.world.surroundings;
    const object = {
      type: node.type,
      session: decision.session,
      record: newRecord(node, desired, decision.session, run.inventory, clock.now()),
    };
    const takesOver = (await run.footprints.overlap(object, "leaving")).twin !== undefined;
    const occupant = takesOver ? undefined : await occupantOf(run, decision, desired, voice);
    run.checkClaims(decision, desired.props);
    if (occupant) return await adoptOccupant(run, decision, desired, occupant, voice);
    await run.save(object, { ...object.record, at: clock.now() });
    await refuseRival(run, object);
    const outcome = await send(run, decision, object, voice, { takesOver, mayRetry: tries < MOST_TRIES });
    if (!outcome) continue;
    run.made.add(object);
    run.world.made(outcome.id);
    const record = withOutcome(created(node.type, { ...object.record, dirty: [] }, outcome.id, clock.now()), outcome);
    const usable = outcome.outputs !== undefined || !node.type.does.read;
    await run.save(object, usable ? finished(decision, record) : record);
    if (!usable) await awaitUsable(run, decision, object, voice);
    return "done";
  }
}

export async function adopt(run: Run, decision: Decision, voice: Voice): Promise<Result> {
  const object = decision.current!;
  // Its links are made anew, since the plan may not have had their targets.
  const { links, generation } = newRecord(decision.node, decision.desired, decision.session, run.inventory, 0);
  await run.save(object, { ...object.record, links, generation });
  return await resume(run, decision, voice);
}

/** Finishes what follows once the id is recorded. */
export async function resume(run: Run, decision: Decision, voice: Voice): Promise<Result> {
  const object = decision.current!;
  await run.renewAccess(object, await run.desired(decision, voice));
  if (object.record.adopted) await putMark(run, object, voice);
  if (object.live?.pending) await awaitUsable(run, decision, object, voice);
  return "done";
}

/** Where a create cannot carry our mark, an object in the slot afterwards is known to be ours only if none was before. */
async function occupantOf(
  run: Run,
  { node, session }: Decision,
  desired: Desired,
  voice: Voice,
): Promise<string | undefined> {
  const { locate } = node.type.does;
  const inNewParent = node.edges.some(({ link, target }) =>
    link?.startsEmpty && run.made.has(run.inventory.current(target.address)!)
  );
  return inNewParent ? undefined : await locate?.(run.world.context(session, voice), desired.props);
}

/** Fails, unless the code says `adopt: true` and the plan could not look, as on a machine that it had yet to reach. */
async function adoptOccupant(
  run: Run,
  decision: Decision,
  desired: Desired,
  id: string,
  voice: Voice,
): Promise<Result> {
  const { node, session, current } = decision;
  const mayAdopt = node.options.adopt === true && !isIdentified(node, decision.desired);
  const object = mayAdopt && await findAdoptee(node, desired, session, run.world, run.inventory);
  if (object) {
    const { differences } = diff(node, desired, object, run.inventory.outputs);
    const handlers = handlersFor(node, differences.map(({ key }) => key));
    const isGentle = differences.every(({ effect, refusal }) => effect !== "replace" && !refusal) &&
      !restarts(node, handlers) && !handlers.some(({ inWindow }) => inWindow);
    if (isGentle) {
      const adoption: Decision = { ...decision, action: "adopt", current: object, desired, differences, handlers };
      await adopt(run, adoption, voice);
      for (const handler of handlers) {
        await update(run, { kind: "update", decision: adoption, handler, lingering: [] }, object, voice);
      }
      run.made.add(object);
      return "done";
    }
  }
  const fix = current
    ? "Remove it, or let go of the present object with `davit state forget` and then adopt it."
    : node.options.adopt
    ? "Run apply again to adopt it."
    : "Take it over with the option `adopt: true`, or remove it.";
  throw new DavitError(`${id} exists already, and this resource did not make it. ${fix}`);
}

/** The intent is on record by now, so that two creates at the same moment see each other. */
async function refuseRival(run: Run, object: Incarnation): Promise<void> {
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
  object: Incarnation,
  voice: Voice,
  { takesOver, mayRetry }: { takesOver: boolean; mayRetry: boolean },
): Promise<Outcome<Props> & { id: string } | undefined> {
  const { type, session } = object;
  const { clock } = run.world.surroundings;
  let [asked, unrefused] = [false, 0];
  const ctx = run.world.context(session!, {
    ...voice,
    changeAsked: () => asked = true,
    changeRefused: () => unrefused--,
    async beforeChange(): Promise<void> {
      // Recovery counts the lag from the stored time, so that must be close to the call.
      if (type.lag > 0 && clock.now() - object.record.at > type.lag / 2) {
        await run.save(object, { ...object.record, at: clock.now() });
      }
      if (type.does.effects?.isUndone(object.record.props)) await run.save(object, started(object, clock.now()));
      await voice.beforeChange?.();
      unrefused++;
    },
  });
  try {
    const outcome = await type.does.create(
      { ...ctx, takesOver, predecessor: predecessorOf(decision) },
      subjectOf(object),
    );
    if (typeof outcome?.id === "string" && outcome.id !== "") return outcome;
    throw new DavitError(`The create of ${type.name} returned no id.`);
  } catch (error) {
    if (hasObject(object.record) && unrefused > 0) throw error;
    const traceable = type.does.find ?? type.does.locate;
    const madeNothing = !traceable || (asked && unrefused === 0) ||
      (!isUncertain(error) && !isInterruption(error) && !type.does.find && await isSlotStillFree(run, object));
    if (madeNothing) await run.drop(object);
    if (!traceable || !isUncertain(error)) throw error;

    voice.waiting?.("the outcome of a create whose answer was lost");
    await run.save(object, { ...object.record, at: clock.now() });
    const { record, surplus } = await settle(run.world, object);
    await Promise.all(surplus.map((extra) => run.save(extra, extra.record)));
    if (record?.id) return { id: record.id };
    await (record ? run.save(object, record) : run.drop(object));
    if (!mayRetry) throw error;
  }
}

/** Effects may be there from now on. With its props in doubt, the next run either does it again or undoes it. */
function started({ type, record }: Incarnation, now: number): Incarnation["record"] {
  const dirty = record.given.filter((key) => type.does.sets?.includes(key));
  return { ...created(type, record, record.token, now), dirty };
}

function predecessorOf({ node, desired, current }: Decision): Subject<Props, Props> | undefined {
  const wants = (key: string): boolean => desired.given.has(key) && !ignores(node, key);
  return current && { ...subjectOf(current), props: observed(current), wants };
}

/** An intent without a mark claims whatever is in its slot later, so one whose create has failed is settled at once. */
async function isSlotStillFree(run: Run, object: Incarnation): Promise<boolean> {
  // If not even that can be told, the intent stays, and the create's own failure is the one to report.
  return await settle(run.world, object).then(({ record }) => !record, () => false);
}

async function awaitUsable(run: Run, decision: Decision, object: Incarnation, voice: Voice): Promise<void> {
  object.live = await stepContext(run, object, voice).until(`${object.record.id} to be ready`);
  await run.save(object, finished(decision, withOutcome(object.record, object.live)));
}

/** With handlers still to run, it is the chain's last step that marks the record as ready. */
function finished({ handlers }: Decision, record: Incarnation["record"]): Incarnation["record"] {
  return handlers.length === 0 ? { ...record, status: "ready" } : record;
}
