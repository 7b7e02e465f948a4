/** Decides, resource by resource, what has to happen. */
import { matcher } from "../model/address.ts";
import { attemptAll, DavitError, failOn } from "../util/errors.ts";
import { type Evaluated, type Outputs, unknownOutput } from "../model/evaluate.ts";
import type { Graph } from "../model/graph.ts";
import type { Node } from "../model/node.ts";
import { formatLocation } from "../model/provider.ts";
import { placeOf } from "../model/resource.ts";
import { equal } from "../model/values.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import { markDefect } from "../runtime/ownership.ts";
import type { Desired } from "../runtime/recording.ts";
import type { Session } from "../runtime/sessions.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { findAdoptee } from "../runtime/adoption.ts";
import { changingOutputs, type Decision, makesObject, plannedOutput, restarts } from "./decision.ts";
import { desiredProps } from "../runtime/desired.ts";
import { diff, handlersFor, owedAfterCreate } from "./diff.ts";
import type { Selection } from "./selection.ts";
import type { RefreshResult } from "../runtime/refresh.ts";
import type { Targets } from "./targets.ts";

export type Decisions = ReadonlyMap<string, Decision>;

const MOST_PASSES = 100;

/** Holds what is learnt from one pass to the next, so that no pass repeats a call. */
export class Decider {
  /** Addresses that must be replaced whatever their diff says, with the reason. */
  readonly forced = new Map<string, string>();
  /** For each address, the outputs that changes to other objects make unknown. */
  readonly disturbed = new Map<string, Set<string>>();
  readonly #resolved = new Map<string, Promise<unknown>>();
  readonly #adoptees = new Map<Node, Promise<ResourceInstance | undefined>>();
  readonly #requests: [string, (address: string) => boolean][];
  readonly #gone: ReadonlySet<string>;
  #decisions = new Map<string, Decision>();

  constructor(
    private readonly runtime: Runtime,
    private readonly graph: Graph,
    private readonly refreshed: RefreshResult,
    private readonly targets: Targets,
    { requests = {}, replace = [] }: Selection,
  ) {
    this.#requests = Object.entries(requests).map(([name, globs]) => [name, matcher(globs)]);
    this.#gone = new Set(refreshed.gone.filter(({ record }) => record.status === "ready").map((o) => o.record.address));
    for (const address of [...graph.nodes.keys()].filter(matcher(replace))) this.forced.set(address, "as asked");
  }

  /** Outputs as they will be after the plan. */
  readonly outputs: Outputs = (address, key) => {
    const decision = this.#decisions.get(address);
    const output = decision ? plannedOutput(decision, key) : this.refreshed.inventory.outputs(address, key);
    return this.disturbed.get(address)?.has(key) ? { ...output, value: unknownOutput(address, key) } : output;
  };

  /** A `lazy` reference looks ahead, and so is a guess. Passes are repeated until every guess was right. */
  async decide(): Promise<Decisions> {
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      const decided = new Set<string>();
      const guesses: [string, string, Evaluated][] = [];
      const outputs: Outputs = (address, key) => {
        const answer = this.outputs(address, key);
        if (!decided.has(address)) guesses.push([address, key, answer]);
        return answer;
      };
      for (const layer of this.graph.layers) {
        await attemptAll(layer.filter(({ address }) => this.targets.changes(address)), async (node) => {
          this.#decisions.set(node.address, await this.#decide(node, outputs));
          decided.add(node.address);
        }, ({ declaration }) => placeOf(declaration));
      }
      if (guesses.every(([address, key, guess]) => equal(guess, this.outputs(address, key)))) {
        // In the order of the graph, however the calls were answered.
        const inScope = [...this.graph.nodes.keys()].filter((address) => decided.has(address));
        return new Map(inScope.map((address) => [address, this.#decisions.get(address)!]));
      }
    }
    throw new DavitError("Values that pass through lazy() keep changing each other. Break the loop between them.");
  }

  async #decide(node: Node, outputs: Outputs): Promise<Decision> {
    const { runtime, refreshed: { inventory, cache } } = this;
    const { address, type } = node;
    const session = await runtime.sessions.declared(type, this.graph.configs.get(address), runtime.signal);
    const existing = inventory.current(address);
    let current = existing?.type.name === type.name ? existing : undefined;
    const request = this.#requests.find(([, matches]) => matches(address))?.[0];
    const ctx = runtime.context(session, undefined, cache);
    const { redactor } = runtime.environment;
    const want = (anew: boolean): Promise<Desired> =>
      desiredProps(node, {
        outputs,
        ctx,
        redactor,
        settings: session.settings,
        current,
        inventory,
        anew,
        request,
        resolved: this.#resolved,
      });

    const desired = await want(!current);
    if (!current && node.options.adopt && !this.#gone.has(address)) {
      current = await this.#adoptees.getOrInsertComputed(
        node,
        () => findAdoptee(node, desired, session, runtime, inventory),
      );
    }
    if (!current) {
      const handlers = handlersFor(node, owedAfterCreate(node, desired));
      const reason = this.#gone.has(address) ? "deleted outside Davit" : undefined;
      const changing = changingOutputs(node, handlers, [], undefined);
      const intent = { props: desired.props, isSecret: (key: string) => desired.secret.has(key) };
      return {
        node,
        session,
        action: "create",
        desired,
        target: desired.props,
        differences: [],
        handlers,
        changing,
        predicted: await type.behaviour.predict?.(ctx, intent, Boolean(node.options.adopt)),
        reason,
        request,
      };
    }

    const { differences, after } = diff(node, desired, current, outputs);
    const changed = differences.filter(({ effect }) => effect !== "record").map(({ key }) => key);
    const handlers = handlersFor(node, changed);
    const forcing = differences.filter(({ effect }) => effect === "replace");
    const reason = this.forced.get(address) ?? current.live?.broken;
    const moved = this.#checkLocation(node, current, session);
    const adopting = current !== existing;
    if (adopting && (reason || forcing.length > 0)) throw cannotAdopt(current, forcing.map(({ key }) => key));
    const isBeyondUse = current.live?.broken || forcing.some(({ certain }) => certain);
    if (isBeyondUse && isUnusedSuccessor(current, inventory)) {
      // Its predecessor still serves, and may be just what the code asks for now.
      current.record = { ...current.record, status: "surplus" };
      return await this.#decide(node, outputs);
    }
    const base = { node, session, current, differences, request };

    if (!reason && !moved && forcing.length === 0) {
      const refused = differences.filter(({ refusal }) => refusal);
      failOn(refused.map(({ key, refusal }) => ({ ...placeOf(node.declaration), prop: key, message: refusal! })));
      const action = adopting ? "adopt" : needsWork(node, current, handlers.length) ? "update" : "keep";
      return {
        ...base,
        action,
        desired,
        target: after,
        markDefect: markDefect(current, runtime),
        handlers,
        changing: changingOutputs(node, handlers, differences, current),
      };
    }

    const anew = type.behaviour.resolve ? await want(true) : desired;
    // Should the replacement be skipped, the rest of the change is still due, and must need no further permission.
    const tentative = !reason && !moved && !forcing.some(({ certain }) => certain) && !restarts(node, handlers) &&
      current.record.status === "ready" && !current.record.window && equal(anew.props, desired.props);
    const due = handlersFor(node, [...owedAfterCreate(node, anew), ...tentative ? changed : []]);
    const changing = changingOutputs(node, due, [], undefined);
    return {
      ...base,
      action: "replace",
      desired: anew,
      target: anew.props,
      handlers: due,
      changing,
      tentative,
      reason: reason ?? moved,
    };
  }

  /** Says why the object moves to another location. That must be asked for: a stray variable never rebuilds anything. */
  #checkLocation(node: Node, { record }: ResourceInstance, { location }: Session): string | undefined {
    if (equal(record.location, location)) return undefined;
    const follows = node.edges.some(({ kind, target }) => {
      const decision = kind === "parent" || kind === "use" ? this.#decisions.get(target.address) : undefined;
      return decision?.current && makesObject(decision) &&
        !equal(decision.current.record.location, decision.session.location);
    });
    if (follows || this.forced.has(node.address)) return `it moves to ${formatLocation(location)}`;
    throw new DavitError(
      `It lives in ${formatLocation(record.location)}, but the settings now lead to ${formatLocation(location)}. ` +
        "Set them back, use another --stage, or pass --replace with its address to rebuild it there.",
    );
  }
}

function isUnusedSuccessor({ record: { address, status, adopted } }: ResourceInstance, inventory: Inventory): boolean {
  return status === "created" && !adopted && inventory.at(address).some(({ record }) => record.status === "ready");
}

function needsWork({ type }: Node, { record }: ResourceInstance, handlers: number): boolean {
  return handlers > 0 || record.status === "created" || Boolean(record.window && type.behaviour.window);
}

function cannotAdopt({ record, live }: ResourceInstance, keys: readonly string[]): DavitError {
  const has = keys.map((key) =>
    record.secret.props.includes(key) ? key : `${key} is ${JSON.stringify(live?.props[key])}`
  );
  return new DavitError(
    `Adopting ${record.id} would replace it, which adoption never does. ` +
      (keys.length > 0 ? `Declare it as it is: its ${has.join(", ")}.` : "Adopt it first, without --replace."),
  );
}
