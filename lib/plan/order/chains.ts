/** The steps that a change set calls for by itself: a chain for each decision, and one step for each removal. */
import type { ResourceInstance } from "../../runtime/instance.ts";
import { type ChangeSet, keeperOf } from "../change_set.ts";
import { type Decision, makesObject, restarts } from "../decision.ts";
import type { Hold } from "../removals.ts";
import { findStaged } from "../staged.ts";
import { newStep, type Staged, type Step, type UpdateWork, type Work } from "../step.ts";
import { findLingering } from "./departures.ts";

/** The steps of one declared resource. They run one after the other. */
export interface Chain {
  readonly decision: Decision;
  readonly steps: readonly Step[];
  readonly first: Step;
  /** The create or the adoption, after which the object has its id. */
  readonly create?: Step;
  /** By prop: the step that runs its handler (`updates`), and the step that waits for its references (`waiters`). */
  readonly updates: ReadonlyMap<string, Step>;
  readonly waiters: ReadonlyMap<string, Step>;
  /** The first step inside the window, and the one that closes it. */
  readonly opener?: Step;
  readonly close?: Step;
  /** If it restarts a machine: `first` is the first step that does, and `ready` waits for that step's dependencies. */
  readonly restart?: { readonly ready: Step; readonly first: Step };
  readonly done: Step;
}

/** What the passes put in order. */
export interface BaseSteps {
  readonly changes: ChangeSet;
  /** By address. */
  readonly chains: ReadonlyMap<string, Chain>;
  readonly removals: ReadonlyMap<ResourceInstance, Step>;
  /** The release step of each link that has to stay in place after its holder's update. */
  readonly releases: ReadonlyMap<Hold, Step>;
  /** The tokens of the objects in a swap. */
  readonly traders: ReadonlySet<string>;
  /** The chain of an object that stays. */
  chainOf(object: ResourceInstance): Chain | undefined;
}

export function baseSteps(changes: ChangeSet, traders: ReadonlySet<string>): BaseSteps {
  const lingering = findLingering(changes);
  const byHolder = Map.groupBy(lingering.values(), ({ object }) => object.record.address);
  const chains = new Map<string, Chain>();
  for (const [address, decision] of changes.decisions) {
    chains.set(address, chainFor(decision, findStaged(decision, changes), byHolder.get(address) ?? []));
  }
  return {
    changes,
    chains,
    removals: new Map(
      Array.from(changes.removed, ([object, kind]) => [object, newStep(object.record.address, { kind, object })]),
    ),
    releases: new Map(Array.from(lingering, ([hold, work]) => [hold, newStep(work.object.record.address, work)])),
    traders,
    chainOf: (object) => keeperOf(changes, object) && chains.get(object.record.address),
  };
}

function chainFor(decision: Decision, staged: Staged, lingering: UpdateWork["lingering"]): Chain {
  const { node, action, current, handlers } = decision;
  const steps: Step[] = [];
  const append = (work: Work): Step => {
    const step = newStep(node.address, work);
    steps.push(step);
    return step;
  };
  const isNew = makesObject(decision);
  const isInUse = !isNew && (current?.record.status === "ready" || current?.record.adopted);
  const hasStaged = staged.changed.length + staged.deleted.length > 0;

  let ready = isNew && node.type.behaviour.reboots ? append({ kind: "gate" }) : undefined;
  const create = isNew || action === "adopt" ? append({ kind: isNew ? "create" : "adopt", decision }) : undefined;
  if (!create && current?.record.status === "created") append({ kind: "resume", decision });
  if (decision.markDefect) append({ kind: "mark", decision });

  const updates = new Map<string, Step>();
  const waiters = new Map<string, Step>();
  let open: Step | undefined;
  let firstInWindow: Step | undefined;
  for (const handler of handlers) {
    if (isInUse && restarts(node, [handler])) ready ??= append({ kind: "gate" });
    if (handler.inWindow && hasStaged) open ??= append({ kind: "open", decision, staged });
    const kept = lingering.filter(({ prop }) => handler.keys.includes(prop));
    const step = append({ kind: "update", decision, handler, lingering: kept });
    if (handler.inWindow) firstInWindow ??= step;
    for (const key of handler.keys) {
      updates.set(key, step);
      // Dependencies are awaited before the window opens, to keep it short.
      if (!(isNew && node.type.props.get(key)!.atCreate)) waiters.set(key, ready ?? firstInWindow ?? step);
    }
  }
  const mustClose = node.type.behaviour.window && (firstInWindow || (!create && current?.record.window));
  const close = mustClose ? append({ kind: "close", decision, staged }) : undefined;
  const done = append({ kind: "record", decision });
  const restart = ready && { ready, first: steps[steps.indexOf(ready) + 1] };
  return {
    decision,
    steps,
    first: steps[0],
    create,
    updates,
    waiters,
    opener: open ?? firstInWindow,
    close,
    restart,
    done,
  };
}

/** The step of a chain that waits for what a prop refers to. */
export function waiterFor({ decision, first, waiters, done }: Chain, prop: string): Step {
  // A tentative replacement waits for every value that could force it.
  if (decision.tentative && decision.differences.some((d) => d.key === prop && d.effect === "replace")) return first;
  const info = decision.node.type.props.get(prop);
  const isNeededFirst = !info?.handler || (makesObject(decision) && info.atCreate);
  return waiters.get(prop) ?? (isNeededFirst ? first : done);
}
