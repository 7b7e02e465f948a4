/** The checks of a contract that go prop by prop, on the resource under test and on each of its parts. */
import { type ResourceType, typeOf } from "../model/resource_type.ts";
import { equal, sorted } from "../model/values.ts";
import type { Drift } from "../plan/drift.ts";
import { DavitError } from "../util/errors.ts";
import { agrees, type Observation } from "./compare.ts";
import { type Contract, type Ground, type Inspection, isComplete, withParts } from "./contract.ts";
import type { Applied, Workbench } from "./workbench.ts";

/** A prop that an update changed. */
export interface UpdatedProp {
  readonly address: string;
  readonly key: string;
  readonly earlier: unknown;
  /** Whether the contract reads the values of its object back. */
  readonly isReadBack: boolean;
}

export class Inspector {
  readonly #types: ReadonlyMap<string, ResourceType>;
  readonly #inspections: Readonly<Record<string, Inspection | undefined>>;
  /** The last observation of each address. */
  readonly #last = new Map<string, { readonly token: string; readonly props: ReadonlyMap<string, Observation> }>();

  constructor(contract: Contract, private readonly ground: Ground, private readonly bench: Workbench) {
    const type = typeOf(contract.type)!;
    this.#types = new Map(withParts(type).map((each) => [each.name, each]));
    this.#inspections = { ...contract.parts, [type.name]: contract };
  }

  /** Fails unless every value that was applied is really there. */
  async readBack(objects: readonly Applied[]): Promise<void> {
    const problems = (await Promise.all(objects.map((object) => this.#mismatches(object)))).flat();
    if (problems.length > 0) throw new DavitError(problems.join(" "));
  }

  /**
   * The updated props in which `check` might miss drift. Against the state from before the update, the update itself is
   * drift, so most props can be tested without touching the object.
   */
  async unwatched(before: readonly Applied[], after: readonly Applied[]): Promise<UpdatedProp[]> {
    const changed = after.flatMap((now) => {
      const old = before.find(({ record }) => record.token === now.record.token);
      const { address, type } = now.record;
      const isReadBack = isComplete(this.#inspections[type] ?? {});
      return old
        ? this.#keysThatCanDrift(old, now).map((key) => ({ address, key, earlier: old.props[key], isReadBack }))
        : [];
    });
    if (changed.length === 0) return [];
    const records = before.map(({ record }) => {
      const keys = changed.filter(({ address }) => address === record.address).map(({ key }) => key);
      return { ...record, given: sorted([...record.given, ...keys]) };
    });
    await using outdated = await this.bench.fork(() => records);
    await using site = outdated.open();
    return unreported(changed, (await site.check()).drift);
  }

  async #mismatches({ record: { type: name, address, id, token, given }, props, outputs }: Applied): Promise<string[]> {
    const type = this.#types.get(name);
    const { readBack, exempt = {} } = this.#inspections[name] ?? {};
    if (!type || !readBack) return [];
    const found = await readBack(this.ground, id!, { props, outputs }) as Readonly<Record<string, unknown>>;
    const last = this.#last.get(address);
    const earlier = last?.token === token ? last.props : new Map<string, Observation>();
    const removed = [...earlier.keys()].filter((key) => !type.props.get(key)!.chosen);
    const observations = new Map(
      [...given, ...removed]
        .filter((key) => !exempt[`read back ${key}`] && (key in found || mustBeRead(type, key, found)))
        .map((key): [string, Observation] => [key, { applied: props[key], found: found[key] }]),
    );
    this.#last.set(address, { token, props: observations });
    return [...observations]
      .filter(([key, observation]) => !agrees(observation, earlier.get(key), !type.props.get(key)!.unordered))
      .map(([key, { applied, found }]) =>
        `${key} of ${address} is ${JSON.stringify(applied)} in state, and reads back as ${JSON.stringify(found)}.`
      );
  }

  /** Where a prop is resolved into another, such as content into its digest, drift shows in that one. */
  #keysThatCanDrift(old: Applied, { record, props }: Applied): string[] {
    const type = this.#types.get(record.type);
    const exempt = this.#inspections[record.type]?.exempt ?? {};
    if (!type?.behaviour.read || exempt.drift || exempt["drift by prop"]) return [];
    return [...type.props]
      .filter(([key, { handler }]) => handler && !exempt[`drift ${key}`] && resolvedFrom(type, key).length === 0)
      .map(([key]) => key)
      .filter((key) => record.given.includes(key) && !equal(old.props[key], props[key]));
  }
}

/** Reading either a prop or the one resolved from it is enough. Settings and the type's bookkeeping are optional. */
function mustBeRead(type: ResourceType, key: string, found: object): boolean {
  const { inert, derived } = type.props.get(key)!;
  const sources = type.behaviour.resolve?.[key]?.from;
  if (inert || (derived && !sources)) return false;
  return ![...sources ?? [], ...resolvedFrom(type, key)].some((other) => other in found);
}

function resolvedFrom({ behaviour: { resolve = {} } }: ResourceType, key: string): string[] {
  return Object.keys(resolve).filter((derived) => resolve[derived]!.from.includes(key));
}

export function unreported(props: readonly UpdatedProp[], drift: readonly Drift[]): UpdatedProp[] {
  return props.filter(({ address, key }) => {
    const report = drift.find((each) => each.address === address);
    return report?.status !== "gone" && !report?.props.some(({ path }) => path.split(/[.[]/)[0] === key);
  });
}

/** For a prop that neither `read` nor a `readBack` gives, after an update that left the inventory as it was. */
export function checkUnverified({ address, key, earlier }: UpdatedProp, inventory: readonly string[]): void {
  const words = inventory.flatMap((line) => line.split(/[\s=:,"{}]+/));
  if (earlier && words.includes(String(earlier))) {
    throw new DavitError(`${key} was not changed: the inventory still shows its old value.`);
  }
  console.warn(`${address}: nothing shows that ${key} was changed. Give the contract a \`readBack\`.`);
}
