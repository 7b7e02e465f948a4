/** Finds the type of a record, also when the code no longer declares anything of it. */
import type { Graph } from "../model/graph.ts";
import { type ResourceType, typeOf } from "../model/resource_type.ts";
import type { StoredRecord } from "../state/record.ts";
import { closure } from "../util/dag.ts";
import { failOn } from "../util/errors.ts";

/** The modules of the built-in providers, by name. One is loaded only when state holds a type that the code lacks. */
export type Builtins = Readonly<Record<string, () => Promise<object>>>;

/** The types among these values, and those of their parts. */
export function typesAmong(values: readonly unknown[]): ResourceType[] {
  const among = (items: readonly unknown[]): ResourceType[] => items.flatMap((item) => typeOf(item) ?? []);
  return [...closure(among(values), (type) => among(type.behaviour.parts ?? []))];
}

/** All the built-in types of the providers that these types belong to. */
export async function siblingsOf(types: Iterable<ResourceType>, builtins: Builtins): Promise<ResourceType[]> {
  const names = new Set(Array.from(types, ({ provider }) => provider.name));
  const modules = await Promise.all(
    [...names].filter((name) => Object.hasOwn(builtins, name)).map((name) => builtins[name]()),
  );
  return typesAmong(modules.flatMap(Object.values));
}

export async function typesOf(
  records: readonly Pick<StoredRecord, "type" | "address">[],
  graph: Graph,
  extra: readonly unknown[],
  builtins: Builtins,
): Promise<ReadonlyMap<string, ResourceType>> {
  const types = new Map<string, ResourceType>();
  const add = (type: ResourceType): ResourceType => types.getOrInsert(type.name, type);
  for (const { type } of graph.nodes.values()) add(type);
  typesAmong([...extra, ...[...types.values()].flatMap(({ behaviour }) => behaviour.parts ?? [])]).forEach(add);

  const missing = (): Map<string, string> =>
    new Map(records.filter(({ type }) => !types.has(type)).map(({ type, address }) => [type, address]));
  for (const provider of new Set(Array.from(missing().keys(), (name) => name.split(".")[0]))) {
    if (Object.hasOwn(builtins, provider)) typesAmong(Object.values(await builtins[provider]())).forEach(add);
  }
  failOn(Array.from(missing(), ([type, address]) => ({
    address,
    message: `State holds it, but nothing defines the type ${type}. List the type in deployment({ types: […] }) ` +
      `until its objects are deleted, or drop the record with \`davit state forget ${address}\`.`,
  })));
  return types;
}
