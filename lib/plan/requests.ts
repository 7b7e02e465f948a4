/**
 * A request such as a rollback must ship none of the edits that wait in the code. It changes only the objects whose
 * types `confine` it, and only the props that they list. It makes nothing and deletes nothing.
 */
import { matcher, wholeOf } from "../model/address.ts";
import type { ResourceType } from "../model/define.ts";
import { failOn, type Problem } from "../util/errors.ts";
import type { EdgeKind } from "../model/edges.ts";
import { hasObject, type StateRecord } from "../state/record.ts";
import type { Inventory } from "../runtime/inventory.ts";
import type { Selection } from "./selection.ts";
import type { PlanInput } from "../runtime/refresh.ts";
import { selectTargets, type Targets } from "./targets.ts";

export class Confinement {
  /** Before anything is read. `narrow` gives the one to plan in. */
  readonly targets: Targets;
  readonly warnings: string[] = [];
  readonly #matches: (address: string) => boolean;

  static of(input: PlanInput, records: readonly StateRecord[], selection: Selection): Confinement | undefined {
    for (const [request, globs] of Object.entries(selection.requests ?? {})) {
      const matches = matcher(globs);
      if (
        input.graph.nodes.values().some(({ address, type }) => matches(address) && type.behaviour.confines?.[request])
      ) {
        return new Confinement(request, input, records, selection);
      }
    }
  }

  private constructor(
    private readonly request: string,
    private readonly input: PlanInput,
    records: readonly StateRecord[],
    { requests, target, exclude }: Selection,
  ) {
    const { graph, types } = input;
    this.#matches = matcher(requests![request]);
    // What merely triggers or precedes an object is not read, and excluding it takes nothing along.
    const nodes = new Map(
      graph.nodes.entries().map(([address, node]) => {
        return [address, { ...node, edges: node.edges.filter((edge) => isWayThere(node.type, edge)) }];
      }),
    );
    const linked = records.map((record) => ({
      ...record,
      links: record.links.filter((link) => isWayThere(types.get(record.type)!, link)),
    }));
    const selection = { target: target?.length ? target : requests![request], exclude };
    this.targets = selectTargets(selection, { ...graph, nodes }, linked, new Set());
  }

  /** Fails rather than pass over an object unasked. */
  narrow(inventory: Inventory): Targets {
    const { request, targets, input: { graph } } = this;
    const [changed, left] = [new Set<string>(), new Map<string, ResourceType>()];
    const problems: Problem[] = [];
    for (const { type, record, record: { address } } of inventory) {
      if (!this.#covers(address, type) || !hasObject(record) || inventory.current(address)?.record !== record) continue;
      const refuse = (why: string, fix: string): unknown =>
        problems.push({ address, message: `${why}, so the ${request} cannot include it. ${fix}, or --exclude it.` });
      if (!targets.changes(address)) left.set(address, type);
      else if (!graph.nodes.has(address)) refuse("It is deployed but no longer in the code", "Declare it again");
      else if (record.status !== "ready") refuse("It was never fully set up", "Apply first");
      else changed.add(address);
    }
    const parts = [...left].filter(([address]) => address !== wholeOf(address));
    const types = new Set(Array.from(changed, (address) => inventory.current(address)!.type));
    if (problems.length === 0 && (changed.size === 0 || parts.some(([, type]) => !types.has(type)))) {
      const why = left.size > 0 ? "All that it would change is excluded. Narrow --exclude" : "Nothing is deployed yet";
      problems.push({ message: `The ${request} would do nothing. ${why}.` });
    }
    failOn(problems);

    const absent = graph.nodes.values().filter(({ address, type }) =>
      this.#covers(address, type) && !inventory.current(address)
    );
    this.warnings.push(
      ...parts.map(([address]) => `${address} is excluded from the ${request}, and stays as it is.`),
      ...absent.map(({ address }) => `${address} is not deployed, and the ${request} does not make it.`),
    );
    return { ...targets, changes: (address) => changed.has(address) };
  }

  #covers(address: string, type: ResourceType): boolean {
    return this.#matches(address) && type.behaviour.confines?.[this.request] !== undefined;
  }
}

/** The props that a request leaves as they were last applied. */
export function heldProps({ props, behaviour }: ResourceType, request: string | undefined): Set<string> {
  const free = request === undefined ? undefined : behaviour.confines?.[request];
  return new Set(free && props.keys().filter((key) => !free.includes(key) && !props.get(key)!.access));
}

function isWayThere({ props }: ResourceType, { kind, prop }: { kind: EdgeKind; prop: string }): boolean {
  return kind === "parent" || kind === "use" || Boolean(props.get(prop)?.access);
}
