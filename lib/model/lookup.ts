/** `defineLookup`: read-only nodes of the graph, which find what exists and never own it. */
import type { z } from "zod";
import { DavitError } from "../util/errors.ts";
import { callerOf } from "../util/frames.ts";
import { type Declaration, declarationOf } from "./declaration.ts";
import type { Offered } from "./define.ts";
import type { Args } from "./definition.ts";
import { type Entries, faultOfEntries } from "./entries.ts";
import type { Ref, Resource, ResourceOptions } from "./inputs.ts";
import type { LookupBehaviour } from "./lookup_type.ts";
import type { Provider } from "./provider.ts";
import { expressionOf } from "./ref.ts";
import { resourceFor } from "./resource.ts";
import { compileType, type ResourceType } from "./resource_type.ts";
import { inCurrentScope } from "./scope.ts";
import { holdsSensitive } from "./sensitive.ts";
import { isBranch, isPlainObject, type Props } from "./values.ts";

export interface LookupDefinition<Kind extends string, Query extends z.ZodObject, Outputs extends z.ZodObject, Client>
  extends LookupBehaviour<z.output<Query>, z.output<Outputs>, NoInfer<Client>> {
  /** What users call, such as "acme.lookup.network". */
  readonly type: string;
  /** One sentence for the reference. */
  readonly description?: string;
  readonly standsFor?: Kind;
  readonly provider?: Provider<z.ZodObject, Client>;
  readonly query: Query;
  /** Its outputs besides `id`. */
  readonly outputs: Outputs;
  /** As for a resource type. */
  readonly spans?: readonly string[];
}

export type LookupOptions = Pick<ResourceOptions, "provider">;

/** A reference to each value. */
export type Refs<Values> = { readonly [K in keyof Values]-?: Ref<Values[K]> };

export type LookupFunction<Kind extends string, Query, Outputs> = (
  ...args: Record<never, never> extends Query ? [query?: Query, options?: LookupOptions]
    : [query: Query, options?: LookupOptions]
) => [Kind] extends [never] ? Refs<Outputs & { id: string }> : Resource<Kind, Outputs>;

export type AnyLookupDefinition = LookupDefinition<string, z.ZodObject, z.ZodObject, unknown>;

const ENTRIES: Entries<AnyLookupDefinition> = {
  type: true,
  query: true,
  outputs: true,
  find: true,
  candidates: false,
  description: false,
  standsFor: false,
  provider: false,
  spans: false,
};

const LOOKUP = Symbol.for("davit.lookup");

/** Defines a look-up, and returns the function with which users ask for one. */
export function defineLookup<
  Query extends z.ZodObject,
  Outputs extends z.ZodObject,
  const Kind extends string = never,
  Client = undefined,
>(definition: LookupDefinition<Kind, Query, Outputs, Client>): LookupFunction<Kind, Args<Query>, Offered<Outputs>> {
  const type = compileLookup(definition as unknown as AnyLookupDefinition);
  function lookUp(query: unknown = {}, options: unknown = {}): Resource {
    if (!isPlainObject(query) || !isPlainObject(options) || Object.keys(options).some((key) => key !== "provider")) {
      throw new DavitError(
        `${type.name}() takes an object that says what to find, and then { provider }. It has no name.`,
      );
    }
    const address = `${type.name}(${Object.keys(query).length > 0 ? describeQuery(type, query) : ""})`;
    return declareLookup({ type, address, props: query, options, origin: callerOf(lookUp) });
  }
  return Object.assign(lookUp, { [LOOKUP]: type }) as unknown as LookupFunction<Kind, Args<Query>, Offered<Outputs>>;
}

/** The type behind a function that `defineLookup` returned. */
export function lookupTypeOf(value: unknown): ResourceType | undefined {
  return typeof value === "function" ? (value as { [LOOKUP]?: ResourceType })[LOOKUP] : undefined;
}

/** A look-up is compiled as a resource type, so that its query is validated and linked as props are. */
export function compileLookup(definition: AnyLookupDefinition): ResourceType {
  const fault = faultOfEntries(definition, ENTRIES);
  if (fault) throw new DavitError(`Cannot define ${definition.type}: ${fault}`);
  const { type: name, query: props, outputs, description, provider, spans } = definition;
  const create = (): never => {
    throw new DavitError(`${name} only reads.`);
  };
  const compiled = compileType({ type: "any.lookup", props, outputs, description, provider, spans, create });
  return { ...compiled, name, lookup: definition };
}

/** Each gets a random key, since two look-ups with one address may differ through `.map()` or their providers. */
export function declareLookup(written: Omit<Declaration, "name">): Resource {
  const { type, options } = written;
  const { provider, scopeMembers } = inCurrentScope(type);
  return resourceFor({
    ...written,
    name: "lookup",
    lookupKey: crypto.randomUUID(),
    options: { provider: options.provider ?? provider },
    scopeMembers,
  });
}

/** The query roughly as it was written, with possible secrets left out. */
function describeQuery(type: ResourceType, query: Props): string {
  const show = (value: unknown, depth: number): string => {
    const expression = expressionOf(value);
    if (expression) return expression.kind === "output" ? `${expression.of.address}.${expression.key}` : "…";
    if (typeof value !== "object" || value === null) {
      return typeof value === "string" ? JSON.stringify(value) : String(value);
    }
    if (depth === 3 || !isBranch(value)) return declarationOf(value)?.address ?? "…";
    if (Array.isArray(value)) return `[${value.map((item) => show(item, depth + 1)).join(", ")}]`;
    const isHidden = (key: string): boolean => depth === 0 && holdsSecrets(key);
    const entries = Object.entries(value).filter(([, item]) => item !== undefined)
      .map(([key, item]) =>
        `${/^\w+$/.test(key) ? key : JSON.stringify(key)}: ${isHidden(key) ? "…" : show(item, depth + 1)}`
      );
    return `{ ${entries.join(", ")} }`;
  };
  const holdsSecrets = (key: string): boolean => type.props.has(key) && holdsSensitive(type.props.get(key)!.schema);
  return show(query, 0);
}
