import { type Evaluated, type Outputs, unknownOutput } from "../model/evaluate.ts";
import { closure } from "../util/dag.ts";
import { outputOf, type ResourceInstance } from "./instance.ts";
import type { Session } from "./sessions.ts";

/** What a look-up has found. */
export interface Answer {
  output(key: string): Evaluated;
  /** Absent while the query is unknown. The outputs are then unknown too. */
  readonly session?: Session;
}

/** By the key of each look-up. */
export type Answers = Map<string, Answer>;

/** All the objects of a deployment, by token and by address. */
export class Inventory {
  readonly #byToken = new Map<string, ResourceInstance>();
  readonly #byAddress = new Map<string, ResourceInstance[]>();

  /** @param answers The results of look-ups, which `outputs` serves as well. */
  constructor(objects: Iterable<ResourceInstance> = [], public answers: Answers = new Map()) {
    for (const object of objects) this.add(object);
  }

  [Symbol.iterator](): Iterator<ResourceInstance> {
    return this.#byToken.values();
  }

  add(object: ResourceInstance): void {
    if (this.has(object)) return;
    this.#byToken.set(object.record.token, object);
    const { address } = object.record;
    this.#byAddress.set(address, this.at(address).concat(object).sort(newestFirst));
  }

  remove(object: ResourceInstance): void {
    const { token, address } = object.record;
    this.#byToken.delete(token);
    this.#byAddress.set(address, this.at(address).filter((other) => other !== object));
  }

  has(object: ResourceInstance): boolean {
    return this.#byToken.has(object.record.token);
  }

  get(token: string): ResourceInstance | undefined {
    return this.#byToken.get(token);
  }

  /** Newest first. */
  at(address: string): readonly ResourceInstance[] {
    return this.#byAddress.get(address) ?? [];
  }

  /** The object that references to this address resolve to. */
  current(address: string): ResourceInstance | undefined {
    return this.at(address).find(isUsable);
  }

  /** The current object, and the older ones that it is replacing. */
  usable(address: string): ResourceInstance[] {
    return this.at(address).filter(isUsable);
  }

  /** Outputs as they are now. */
  readonly outputs: Outputs = (address, key) => {
    const object = this.current(address);
    if (object) return outputOf(object, key);
    return this.answers.get(address)?.output(key) ?? { value: unknownOutput(address, key), secret: false };
  };

  /** The objects whose deletion takes this one with it. */
  vanishesWith(object: ResourceInstance): ResourceInstance[] {
    if (!object.record.links.some(({ vanishes }) => vanishes)) return [];
    const parents = ({ record }: ResourceInstance): ResourceInstance[] =>
      record.links.flatMap(({ vanishes, token }) => (vanishes && this.get(token)) || []);
    // A parent whose type has no `delete` only loses its record.
    return [...closure(parents(object), parents)].filter(({ type }) => type.behaviour.delete);
  }

  /** Whether the object lives on a parent that can no longer be reached. */
  isOutOfReach({ record }: ResourceInstance): boolean {
    return record.links.some(({ vanishes, token }) => vanishes && this.get(token)?.live?.outOfReach);
  }

  /** The access props that an object borrows, from the objects that its record links to. */
  borrowedBy({ type, record }: ResourceInstance): { props: Record<string, unknown>; secret: string[] } {
    const result = { props: {} as Record<string, unknown>, secret: [] as string[] };
    for (const key of type.accessKeys) {
      const { borrows } = type.props.get(key)!;
      const link = borrows && record.links.find(({ prop, kind }) => prop === borrows.link && kind !== "value");
      const lender = link && this.get(link.token);
      if (!borrows || !lender) continue;
      const { value, secret } = outputOf(lender, borrows.output);
      result.props[key] = value;
      if (secret) result.secret.push(key);
    }
    return result;
  }
}

function newestFirst(a: ResourceInstance, b: ResourceInstance): number {
  return b.record.generation - a.record.generation;
}

function isUsable({ record: { status } }: ResourceInstance): boolean {
  return status === "ready" || status === "created";
}
