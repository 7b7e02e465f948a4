/** Checks a type's definition, and indexes it for the engine. */
import type { z } from "zod";
import { findCycle, formatCycle } from "../util/dag.ts";
import { DavitError } from "../util/errors.ts";
import type { Behaviour, Definition, Handler } from "./definition.ts";
import { BEHAVIOUR, type Entries, faultOfEntries, faultOfTables } from "./entries.ts";
import type { LookupBehaviour } from "./lookup_type.ts";
import { type ProviderDefinition, standalone } from "./provider.ts";
import { type Traits, traitsOf } from "./traits.ts";
import type { Props } from "./values.ts";

export interface NamedHandler extends Handler<Props, Props, unknown> {
  readonly name: string;
}

export interface PropInfo extends Traits {
  readonly schema: z.ZodType;
  readonly handler?: NamedHandler;
  /** Changing it updates state and runs nothing. */
  readonly inert: boolean;
  /** `create` sets it, so its handler need not run on a new object. */
  readonly atCreate: boolean;
  /** The prop's default value. */
  fallback(): unknown;
}

/** A definition as the engine sees it: checked, indexed, and with its generics erased. */
export interface ResourceType {
  readonly name: string;
  readonly description?: string;
  readonly provider: ProviderDefinition<z.ZodObject, unknown>;
  readonly schema: z.ZodObject;
  readonly props: ReadonlyMap<string, PropInfo>;
  readonly outputs: ReadonlyMap<string, Traits & { readonly schema: z.ZodType }>;
  readonly accessKeys: readonly string[];
  readonly settingKeys: readonly string[];
  /** In the order in which they run. */
  readonly handlers: readonly NamedHandler[];
  readonly lag: number;
  readonly behaviour: Behaviour<Props, Props, unknown>;
  /** Set only for a look-up, whose props are its query. */
  readonly lookup?: LookupBehaviour<Props, Props, unknown>;
}

export const TYPE = Symbol.for("davit.type");

/** The type behind a function that `defineResource` returned. */
export function typeOf(value: unknown): ResourceType | undefined {
  return typeof value === "function" ? (value as { [TYPE]?: ResourceType })[TYPE] : undefined;
}

export type AnyDefinition = Definition<string, z.ZodObject, z.ZodObject, unknown>;

const ENTRIES: Entries<AnyDefinition> = {
  type: true,
  props: true,
  description: false,
  provider: false,
  outputs: false,
  ...BEHAVIOUR,
};

export function compileType(definition: AnyDefinition): ResourceType {
  const fail = (message: string): never => {
    throw new DavitError(`Cannot define ${definition.type}: ${message}`);
  };
  const fault = faultOfEntries(definition, ENTRIES) ?? faultOfTables(definition);
  if (fault) fail(fault);
  if (!/^[a-z]\w*\.[a-z]\w*$/i.test(definition.type)) fail('a type is named "provider.type".');
  const handlers = orderHandlers(definition.handlers ?? {}, fail);
  const props = new Map<string, PropInfo>();
  for (const [key, schema] of Object.entries<z.ZodType>(definition.props.shape)) {
    const [handler, rival] = handlers.filter(({ keys }) => keys.includes(key));
    if (rival) fail(`the handlers "${handler.name}" and "${rival.name}" both own "${key}". A prop has at most one.`);
    const traits = traitsOf(schema);
    const inert = Boolean(traits.access || traits.setting);
    if (handler && inert) fail(`"${key}" changes nothing in the object, so no handler can own it.`);
    const atCreate = !handler || Boolean(definition.sets?.includes(key));
    // Lazy, because parsing every type's defaults would be a third of a provider's load time.
    let parsed: { data?: unknown } | undefined;
    const fallback = (): unknown => (parsed ??= schema.safeParse(undefined)).data;
    props.set(key, { ...traits, schema, handler, inert, atCreate, fallback });
  }
  const outputs = new Map(
    Object.entries<z.ZodType>(definition.outputs?.shape ?? {})
      .map(([key, schema]) => [key, { ...traitsOf(schema), schema }]),
  );
  const { sets = [], needs, release, resolve, normalize, window, protection } = definition;
  const named = [
    ...sets,
    ...Object.values(definition.confines ?? {}).flat(),
    ...handlers.flatMap(({ keys }) => keys),
    ...Object.keys({ ...needs, ...release, ...resolve, ...normalize, ...protection?.off }),
    ...Object.values(resolve ?? {}).flatMap((resolver) => resolver?.from ?? []),
    ...[...props.values()].flatMap(({ borrows }) => borrows?.link ?? []),
  ];
  for (const key of named) if (!props.has(key)) fail(`"${key}" is not one of its props.`);
  for (const key of [...handlers, window].flatMap((each) => each?.affects ?? [])) {
    if (key !== "id" && !outputs.has(key)) fail(`"${key}" is not one of its outputs.`);
  }
  if (!window && handlers.some(({ inWindow }) => inWindow)) fail("a handler runs in a window, but it has none.");
  return {
    name: definition.type,
    description: definition.description,
    provider: definition.provider?.definition ?? standalone,
    schema: definition.props,
    props,
    outputs,
    accessKeys: [...props].filter(([, { access }]) => access).map(([key]) => key),
    settingKeys: [...props].filter(([, { setting }]) => setting).map(([key]) => key),
    handlers,
    lag: definition.lag ?? 10_000,
    behaviour: definition,
  };
}

/** Honours `after`, and otherwise the written order. `inWindow` handlers go last, to keep the window short. */
function orderHandlers(
  table: NonNullable<AnyDefinition["handlers"]>,
  fail: (message: string) => never,
): NamedHandler[] {
  const names = Object.keys(table).sort((a, b) => Number(table[a].inWindow ?? 0) - Number(table[b].inWindow ?? 0));
  const after = (name: string): readonly string[] => table[name].after ?? [];
  for (const name of names.flatMap(after)) if (!Object.hasOwn(table, name)) fail(`there is no handler "${name}".`);
  const cycle = findCycle(names, after);
  if (cycle.length > 0) fail(`its handlers wait for each other: ${formatCycle(cycle)}.`);
  const ordered = new Set<string>();
  while (ordered.size < names.length) {
    ordered.add(names.find((name) => !ordered.has(name) && after(name).every((first) => ordered.has(first)))!);
  }
  return [...ordered].map((name) => ({ ...table[name], name }));
}
