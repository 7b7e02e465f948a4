/**
 * A request such as a rollback must not deploy pending edits in the code. It changes only the objects whose types list
 * it in `confines`, and only the props that they list. It creates nothing and deletes nothing.
 */
import { matcher, wholeOf } from "../model/address.ts";
import type { Edge } from "../model/edges.ts";
import type { Graph } from "../model/graph.ts";
import type { ResourceType } from "../model/resource_type.ts";
import type { Inventory } from "../runtime/inventory.ts";
import type { PlanInput } from "../runtime/refresh.ts";
import { hasObject } from "../state/record.ts";
import { failOn, type Problem } from "../util/errors.ts";
import type { Selection } from "./selection.ts";
import { selectTargets, type Targets } from "./targets.ts";

interface LimitingRequest {
  readonly name: string;
  readonly globs: readonly string[];
  covers(address: string, type: ResourceType): boolean;
}

export function findLimitingRequest(graph: Graph, { requests = {} }: Selection): LimitingRequest | undefined {
  for (const [name, globs] of Object.entries(requests)) {
    const matches = matcher(globs);
    const covers = (address: string, type: ResourceType): boolean =>
      matches(address) && type.behaviour.confines?.[name] !== undefined;
    if (graph.nodes.values().some(({ address, type }) => covers(address, type))) return { name, globs, covers };
  }
}

/** Ignores triggers and `dependsOn`: their targets are not read, and excluding one excludes nothing else. */
export function targetsOfRequest(input: PlanInput, { target, exclude }: Selection, request: LimitingRequest): Targets {
  return selectTargets(input, { target: target?.length ? target : request.globs, exclude }, new Set(), leadsThere);
}

function leadsThere({ props }: ResourceType, { kind, prop }: Pick<Edge, "kind" | "prop">): boolean {
  return kind === "parent" || kind === "use" || Boolean(props.get(prop)?.access);
}

/** Keeps only the objects that the request covers. It fails rather than skip one silently. */
export function narrowToRequest(
  { name, covers }: LimitingRequest,
  targets: Targets,
  graph: Graph,
  inventory: Inventory,
): { targets: Targets; warnings: string[] } {
  const changed = new Set<string>();
  const excluded = new Map<string, ResourceType>();
  const problems: Problem[] = [];
  for (const { type, record } of inventory) {
    const { address } = record;
    if (!covers(address, type) || !hasObject(record) || inventory.current(address)?.record !== record) continue;
    const refuse = (why: string, fix: string): unknown =>
      problems.push({ address, message: `${why}, so the ${name} cannot include it. ${fix}, or --exclude it.` });
    if (!targets.changes(address)) excluded.set(address, type);
    else if (!graph.nodes.has(address)) refuse("It is deployed but no longer in the code", "Declare it again");
    else if (record.status !== "ready") refuse("It was never fully set up", "Apply first");
    else changed.add(address);
  }
  const excludedParts = [...excluded].filter(([address]) => address !== wholeOf(address));
  const types = new Set(Array.from(changed, (address) => inventory.current(address)!.type));
  if (problems.length === 0 && (changed.size === 0 || excludedParts.some(([, type]) => !types.has(type)))) {
    const why = excluded.size > 0
      ? "All that it would change is excluded. Narrow --exclude"
      : "Nothing is deployed yet";
    problems.push({ message: `The ${name} would do nothing. ${why}.` });
  }
  failOn(problems);

  const absent = graph.nodes.values().filter(({ address, type }) =>
    covers(address, type) && !inventory.current(address)
  );
  return {
    targets: { ...targets, changes: (address) => changed.has(address) },
    warnings: [
      ...excludedParts.map(([address]) => `${address} is excluded from the ${name}, and stays as it is.`),
      ...absent.map(({ address }) => `${address} is not deployed, and the ${name} does not make it.`),
    ],
  };
}
