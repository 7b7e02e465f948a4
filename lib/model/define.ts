import type { z } from "zod";
import { findCycle, formatCycle } from "../util/dag.ts";
import type { Behaviour, Handler } from "./definition.ts";
import { BEHAVIOUR, type Entries, faultOfEntries, faultOfTables } from "./entries.ts";
import { DavitError } from "../util/errors.ts";
import { callerOf } from "../util/frames.ts";
import { type Provider, type ProviderDefinition, standalone } from "./provider.ts";
import { declare, type Input, type Resource, type ResourceOptions } from "./resource.ts";
import type { Derived } from "./schema.ts";
import { type Traits, traitsOf } from "./traits.ts";
import type { Props } from "./values.ts";

/** The props as users write them. */
export type Args<Schema extends z.ZodObject> = {
  readonly [K in keyof z.input<Schema> as z.input<Schema>[K] extends Derived ? never : K]: Input<z.input<Schema>[K]>;
};

export interface Definition<Kind extends string, Schema extends z.ZodObject, Outputs extends z.ZodObject, Client>
  extends Behaviour<z.output<Schema>, z.output<Outputs>, NoInfer<Client>, Args<Schema>> {
  /** `provider.type`, the start of every address. */
  readonly type: Kind;
  /** One sentence for the reference. */
  readonly description?: string;
  readonly provider?: Provider<z.ZodObject, Client>;
  readonly props: Schema;
  /** What it offers besides `id`. */
  readonly outputs?: Outputs;
}

/** Declares a resource. It is not generic itself, so that two constants may name each other through `lazy`. */
export type Constructor<Kind extends string, Written, Outputs> = (
  name: string,
  props: Written,
  options?: ResourceOptions<keyof Written & string>,
) => Resource<Kind, Outputs>;

/** Zod types an object without keys as having every key. */
export type Offered<Outputs extends z.ZodObject> = [keyof Outputs["shape"]] extends [never] ? unknown
  : z.output<Outputs>;

export interface NamedHandler extends Handler<Props, Props, unknown> {
  readonly name: string;
}

export interface PropInfo extends Traits {
  readonly schema: z.ZodType;
  readonly handler?: NamedHandler;
  /** Changing it only changes the record. */
  readonly inert: boolean;
  /** `create` takes care of it. */
  readonly atCreate: boolean;
  /** Its value if none is given. */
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
}

const TYPE = Symbol.for("davit.type");

/** The type behind a function that `defineResource` returned. */
export function typeOf(value: unknown): ResourceType | undefined {
  return typeof value === "function" ? (value as { [TYPE]?: ResourceType })[TYPE] : undefined;
}

/** Defines a resource type, and returns the function with which users declare one. */
export function defineResource<
  const Kind extends string,
  Schema extends z.ZodObject,
  Outputs extends z.ZodObject = z.ZodObject<Record<never, never>>,
  Client = undefined,
>(definition: Definition<Kind, Schema, Outputs, Client>): Constructor<Kind, Args<Schema>, Offered<Outputs>> {
  const type = compile(definition as unknown as AnyDefinition);
  function construct(name: string, props: unknown, options: ResourceOptions = {}): Resource {
    if (typeof name !== "string") {
      throw new DavitError(`${type.name}() takes a name first: a plain string, never a reference or a secret.`);
    }
    return declare({ type, name, address: `${type.name}.${name}`, props, options, origin: callerOf(construct) });
  }
  return Object.assign(construct, { [TYPE]: type }) as unknown as Constructor<Kind, Args<Schema>, Offered<Outputs>>;
}

type AnyDefinition = Definition<string, z.ZodObject, z.ZodObject, unknown>;

const ENTRIES: Entries<AnyDefinition> = {
  type: true,
  props: true,
  description: false,
  provider: false,
  outputs: false,
  ...BEHAVIOUR,
};

function compile(definition: AnyDefinition): ResourceType {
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
    // Working out the defaults of every type would take a third of the time in which a provider loads.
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

/** Honours `after`, and otherwise the written order, with those in the window last so that it stays short. */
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
