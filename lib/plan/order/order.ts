/** Turns decisions into one graph of steps. `docs/architecture.md` lists the rules; `order.ts` ranks them. */
import { closure } from "../../util/dag.ts";
import type { Graph } from "../../model/graph.ts";
import { isBlocking } from "../../state/record.ts";
import type { ResourceInstance } from "../../runtime/instance.ts";
import type { Inventory } from "../../runtime/inventory.ts";
import type { Clash } from "../clashes.ts";
import type { Decisions } from "../decide.ts";
import { type Decision, makesObject, restarts } from "../decision.ts";
import type { AffectedOutputs } from "../affected.ts";
import type { Hold, Holds, Removals } from "../removals.ts";
import { orderEffects, orderTriggers } from "./effects.ts";
import { orderFills } from "./fills.ts";
import { orderHandovers } from "./handovers.ts";
import { Order, Rank } from "./rules.ts";
import { orderRestarts } from "./restarts.ts";
import { findStaged, orderStaged } from "./staging.ts";
import type { Chain, Step, Work } from "../step.ts";
import { orderTrades, tradedProps } from "./trades.ts";
import { isTurn, orderWindows, partyOf } from "./turns.ts";

export interface Findings extends Removals {
  readonly graph: Graph;
  readonly inventory: Inventory;
  readonly decisions: Decisions;
  readonly holds: Holds;
  readonly clashes: readonly Clash[];
  readonly affected: readonly AffectedOutputs[];
  /** Holders that let go of what others want before they take what they want themselves. */
  readonly traders: ReadonlySet<ResourceInstance>;
  readonly root: string;
}

/** The graph while it is built. */
export class StepGraph {
  readonly steps: Step[] = [];
  readonly order: Order<Step> = new Order();
  readonly chains: Map<string, Chain> = new Map();
  readonly removals: Map<ResourceInstance, Step> = new Map();
  /** Old halves that go before their successors exist. */
  readonly deletedFirst: Set<ResourceInstance> = new Set();
  /** Holders that cannot be repointed in time, each with the object that has to go first. */
  readonly unmovable: Map<ResourceInstance, ResourceInstance> = new Map();
  /** Holders that turn out to be traders. */
  readonly newTraders: Set<ResourceInstance> = new Set();
  readonly #postponed = new Set<ResourceInstance>();
  readonly #gates = new Map<Step, Step>();

  constructor(readonly findings: Findings) {
    for (const [address, decision] of findings.decisions) this.chains.set(address, this.#chain(decision));
    for (const [object, kind] of findings.removed) {
      this.removals.set(object, this.add(object.record.address, { kind, object }));
    }
    for (const chain of this.chains.values()) this.#orderReferences(chain);
    const lingering = orderFills(this);
    for (const [object, removal] of this.removals) {
      this.#orderRemoval(object, removal);
      if (removal.work.kind !== "delete") continue;
      for (const hold of findings.holds.get(object) ?? []) this.#orderHold(hold, object, removal, lingering.get(hold));
    }
    const trades = new Set(
      findings.clashes.filter((clash) => findings.traders.has(clash.holder) && this.#isTrade(clash)),
    );
    for (const clash of findings.clashes) if (!trades.has(clash)) this.#orderClash(clash);
    orderTrades(this, [...trades]);
    orderRestarts(this);
    orderHandovers(this);
    orderEffects(this);
    orderTriggers(this);
    this.#orderRereads();
    orderStaged(this);
    orderWindows(this);
    this.order.solve(this.steps);
  }

  add(address: string, work: Work): Step {
    const step = { address, work, after: new Set<Step>() };
    this.steps.push(step);
    return step;
  }

  /** The chain of an object that stays. */
  chainOf(object: ResourceInstance): Chain | undefined {
    const chain = this.chains.get(object.record.address);
    return chain?.decision.current === object && !makesObject(chain.decision) ? chain : undefined;
  }

  #chain(decision: Decision): Chain {
    const { node, action, current, handlers } = decision;
    const steps: Step[] = [];
    const append = (work: Work): Step => {
      const step = this.add(node.address, work);
      this.order.add(steps.at(-1), step, Rank.Hard);
      steps.push(step);
      return step;
    };
    const kind = makesObject(decision) ? "create" : action === "adopt" ? action : undefined;
    let ready = kind === "create" && node.type.behaviour.reboots ? append({ kind: "gate" }) : undefined;
    const create = kind && append({ kind, decision });
    const inUse = kind !== "create" && (current?.record.status === "ready" || current?.record.adopted);
    if (!create && current?.record.status === "created") append({ kind: "resume", decision });
    if (decision.markDefect) append({ kind: "mark", decision });

    const [waiters, updates] = [new Map<string, Step>(), new Map<string, Step>()];
    const staged = findStaged(decision, this.findings);
    const stages = staged.changed.length + staged.deleted.length > 0;
    let open: Step | undefined;
    let opener: Step | undefined;
    for (const handler of handlers) {
      if (inUse && restarts(node, [handler])) ready ??= append({ kind: "gate" });
      if (handler.inWindow && stages) open ??= append({ kind: "open", decision, staged });
      const step = append({ kind: "update", decision, handler, lingering: [] });
      // Nothing is waited for while the window is open.
      if (handler.inWindow) opener ??= step;
      for (const key of handler.keys) {
        updates.set(key, step);
        if (!(kind === "create" && node.type.props.get(key)!.atCreate)) waiters.set(key, ready ?? opener ?? step);
      }
    }
    const windowed = node.type.behaviour.window && (opener || (!create && current?.record.window));
    const close = windowed ? append({ kind: "close", decision, staged }) : undefined;
    const done = append({ kind: "record", decision });
    const restart = ready && { ready, first: steps[steps.indexOf(ready) + 1] };
    return { decision, first: steps[0], create, waiters, updates, opener: open ?? opener, close, restart, done };
  }

  #orderReferences(chain: Chain): void {
    const { decision: { node }, first, waiters, done } = chain;
    for (const { target, kind, prop, output = "id", lazy, implied } of node.edges) {
      const other = this.chains.get(target.address);
      if (!other || isTurn(kind, partyOf(node), partyOf(target))) continue;
      const waiter = this.#waiterFor(chain, prop);
      const source = lazy && !other.decision.changing.has(output) ? other.create : other.done;
      this.order.add(source, waiter, implied ? Rank.Implied : Rank.Hard);
      if (!lazy && !implied && chain.create && (waiter === done || waiters.has(prop))) {
        this.order.add(source, first, Rank.Late);
      }
    }
  }

  #waiterFor({ decision, first, waiters, done }: Chain, prop: string): Step {
    const info = decision.node.type.props.get(prop);
    const needlessAtFirst = info?.handler && !(makesObject(decision) && info.atCreate);
    // A replacement that may be skipped must know all that could force it.
    if (decision.tentative && decision.differences.some((d) => d.key === prop && d.effect === "replace")) return first;
    return waiters.get(prop) ?? (needlessAtFirst ? done : first);
  }

  #orderRemoval(object: ResourceInstance, removal: Step): void {
    const successor = this.chains.get(object.record.address);
    this.order.add(successor?.create, removal, Rank.CreateFirst, () => this.deletedFirst.add(object));
    this.order.add(successor?.done, removal, Rank.FinishFirst);
    for (const { token, kind, prop } of object.record.links) {
      const target = this.findings.inventory.get(token);
      const chain = target && this.chainOf(target);
      if (!chain) continue;
      // The way to it may be changing.
      if (object.type.props.get(prop)?.access) this.order.add(chain.done, removal, Rank.Implied);
      if (kind === "parent") { for (const step of evictions(chain)) this.order.add(removal, step, Rank.Implied); }
    }
  }

  /** @param lingering The step that lets go of the target, where that is not the prop's handler. */
  #orderHold({ holder, link }: Hold, target: ResourceInstance, removal: Step, lingering: Step | undefined): void {
    const chain = this.chainOf(holder);
    const letsGo = lingering ?? this.removals.get(holder) ?? chain?.updates.get(link.prop) ?? chain?.done;
    if (!isBlocking(link)) {
      if (chain && link.kind === "trigger") return;
      // An effect is undone early, and that must not make a holder's replacement delete first.
      const yields = link.kind === "trigger" ||
        (target.type.behaviour.effects && this.chains.has(holder.record.address));
      this.order.add(letsGo, removal, chain || yields ? Rank.Empty : Rank.Implied);
    } else if (holder.type.behaviour.release?.[link.prop]) {
      this.order.add(letsGo, removal, Rank.Release, () => this.#release(holder, link.prop, target, removal));
    } else this.#insist(letsGo, removal, holder, target);
  }

  #isTrade(clash: Clash): boolean {
    return !clash.claim.seized && tradedProps(this, clash).length > 0;
  }

  #orderClash(clash: Clash): void {
    const { decision, holder, claim } = clash;
    if (claim.seized) {
      const loses = this.removals.get(holder) ?? this.chainOf(holder)?.first;
      return this.order.add(this.chains.get(decision.node.address)!.done, loses, Rank.Empty);
    }
    const frees = this.removals.get(holder) ?? this.chainOf(holder)?.done;
    const takes = this.chains.get(decision.node.address)!.first;
    if (this.#isTrade(clash)) this.order.add(frees, takes, Rank.Release, () => this.newTraders.add(holder));
    else this.#insist(frees, takes, holder, decision.current ?? holder);

    // The outage starts only when the successor has all that it needs: that may take minutes, or fail.
    const { holds } = this.findings;
    const going = closure([holder], (object) => {
      if (!this.removals.has(object) || this.#postponed.has(object)) return [];
      this.#postponed.add(object);
      return holds.get(object)?.map((hold) => hold.holder) ?? [];
    });
    for (const { target, lazy } of decision.node.edges) {
      const needed = lazy ? undefined : this.chains.get(target.address)?.done;
      for (const object of going) this.order.add(needed, this.removals.get(object), Rank.Late);
    }
  }

  /** Where the holder stays and the order cannot be had, the holder has to be replaced. */
  #insist(first: Step | undefined, then: Step, holder: ResourceInstance, cause: ResourceInstance): void {
    if (this.removals.has(holder)) this.order.add(first, then, Rank.Hard);
    else this.order.add(first, then, Rank.Repoint, () => this.unmovable.set(holder, cause));
  }

  /** As late as can be: after all else that the delete waits for. */
  #release(object: ResourceInstance, prop: string, target: ResourceInstance, removal: Step): void {
    const gate = this.#gates.getOrInsertComputed(removal, () => {
      const step = this.add(removal.address, { kind: "gate" });
      for (const earlier of removal.after) step.after.add(earlier);
      return step;
    });
    const release = this.add(object.record.address, { kind: "release", object, prop, target });
    release.after.add(gate);
    removal.after.add(release);
  }

  #orderRereads(): void {
    const rereads = new Map<string, { step: Step; outputs: Set<string> }>();
    for (const { source, address, outputs } of this.findings.affected) {
      const reread = rereads.getOrInsertComputed(
        address,
        () => ({ step: this.add(address, { kind: "reread" }), outputs: new Set() }),
      );
      for (const output of outputs) reread.outputs.add(output);
      const cause = "node" in source ? this.chains.get(source.node.address)?.done : this.removals.get(source);
      for (const step of [cause, this.chains.get(address)?.done]) this.order.add(step, reread.step, Rank.Hard);
    }
    for (const chain of rereads.size > 0 ? this.chains.values() : []) {
      for (const { target, prop, output = "" } of chain.decision.node.edges) {
        const reread = rereads.get(target.address);
        if (reread?.outputs.has(output)) this.order.add(reread.step, this.#waiterFor(chain, prop), Rank.Implied);
      }
    }
  }
}

/** The steps that take away room in which children live. */
function evictions({ decision: { current, target }, updates }: Chain): Step[] {
  const before = { ...current!.record.props, ...current!.live?.props };
  return [...updates.values()].filter(({ work }) => work.kind === "update" && work.handler.evicts?.(before, target));
}
