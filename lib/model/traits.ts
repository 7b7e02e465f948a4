/** What a schema says about a prop beyond its shape, and how the engine finds that out. */
import type { z } from "zod";
import { duration } from "../util/duration.ts";
import type { Path } from "./values.ts";

export interface LinkOptions {
  /** What a plain id looks like. */
  readonly pattern?: RegExp;
  /** The outputs by which users may name the target. The prop gets the first. Default: `["id"]`. */
  readonly by?: readonly string[];
  /** The error message for a resource given where the prop cannot take one. */
  readonly forms?: string;
  /** `false` if the target can be deleted while this points at it, as a NAT gateway can under a route. */
  readonly blocks?: boolean;
  /** This object is content of the target. A new target is filled before it is used, and an old one emptied after. */
  readonly fills?: boolean;
  /**
   * This object puts the target, a machine, into service. Machines that serve together restart one at a time, each
   * inside this type's window if it has one.
   */
  readonly serves?: boolean;
  /** For triggers: targets of these types that share this object's parent change inside this object's window. */
  readonly staged?: readonly string[];
  /** For triggers: if both are deleted, targets of these types go first, so that this object's delete sees the result. */
  readonly outlasts?: readonly string[];
  /** Outputs of the target that change when this object changes. */
  readonly affects?: readonly string[];
  /** The target may be in another location. */
  readonly anywhere?: boolean;
  /** A plain id may name what cannot be seen from here, so the plan does not check it. Default: `anywhere`. */
  readonly foreign?: boolean;
  /** For a parent: this object is gone when the parent is, and is then dropped without a call. */
  readonly vanishes?: boolean;
  /** For a parent: a new one has no children, so creates in it skip `locate`. */
  readonly startsEmpty?: boolean;
}

export interface LinkTraits extends LinkOptions {
  readonly kind: "parent" | "use" | "access" | "trigger";
  /** The types of resource that may be named. Empty allows any. */
  readonly types: readonly string[];
}

export interface Traits {
  readonly link?: LinkTraits;
  readonly access?: true;
  readonly setting?: true;
  readonly derived?: true;
  readonly borrows?: { readonly link: string; readonly output: string };
  readonly chosen?: true;
  readonly unordered?: true;
  readonly coOwned?: true;
  readonly identifies?: true;
  readonly sensitive?: true;
  readonly captured?: true;
  readonly echo?: true;
}

/** The parts of zod's schema definitions that the walks below follow. */
interface Definition {
  readonly type: string;
  readonly davit?: Traits;
  readonly innerType?: z.ZodType;
  readonly in?: z.ZodType;
  readonly out?: z.ZodType;
  readonly options?: readonly z.ZodType[];
  readonly shape?: Readonly<Record<string, z.ZodType>>;
  readonly element?: z.ZodType;
  readonly valueType?: z.ZodType;
}

function definitionOf(schema: z.ZodType): Definition {
  return schema.def as Definition;
}

/** Traits live in the definition, which zod carries through `.describe()`, `.refine()` and the like. */
export function withTraits<S extends z.ZodType>(schema: S, traits: Traits): S {
  const marked = schema.clone({ ...schema.def, davit: { ...definitionOf(schema).davit, ...traits } } as S["def"]);
  return schema.description ? marked.describe(schema.description) : marked;
}

const unwrapped = new WeakMap<z.ZodType, Definition[]>();

/** A schema and all it wraps: what is under `.optional()`, `.default()`, a pipe or a union. */
function alternatives(schema: z.ZodType): Definition[] {
  if (!unwrapped.has(schema)) {
    const definition = definitionOf(schema);
    const inner = [definition.innerType, definition.in, definition.out, ...definition.options ?? []];
    unwrapped.set(schema, [definition, ...inner.flatMap((each) => each ? alternatives(each) : [])]);
  }
  return unwrapped.get(schema)!;
}

const children = new WeakMap<Definition[], Map<PropertyKey, Definition[]>>();

function alternativesAt(schema: z.ZodType, path: Path): Definition[] {
  return path.reduce(alternativesUnder, alternatives(schema));
}

/** Cached, since every reference of every resource is looked up here. */
function alternativesUnder(parents: Definition[], key: PropertyKey): Definition[] {
  return children.getOrInsertComputed(parents, () => new Map()).getOrInsertComputed(
    key,
    () =>
      parents.flatMap(({ shape, element, valueType }) => {
        const child = shape && Object.hasOwn(shape, key) ? shape[String(key)] : element ?? valueType;
        return child ? alternatives(child) : [];
      }),
  );
}

export function traitsOf(schema: z.ZodType): Traits {
  return Object.assign({}, ...alternatives(schema).map((definition) => definition.davit));
}

const links = new WeakMap<Definition[], LinkTraits[]>();

/** The links that a value at this path may be. */
export function linksAt(schema: z.ZodType, path: Path): readonly LinkTraits[] {
  return links.getOrInsertComputed(
    alternativesAt(schema, path),
    (all) => all.flatMap(({ davit }) => davit?.link ?? []),
  );
}

/** Whether a prop, or the items of its list, are links with this option. */
export function hasLink(schema: z.ZodType, prop: string, option: "fills" | "serves"): boolean {
  return [...linksAt(schema, [prop]), ...linksAt(schema, [prop, 0])].some((link) => link[option]);
}

/** The keys that an object at this path may have. */
export function keysAt(schema: z.ZodType, path: Path): string[] {
  return alternativesAt(schema, path).flatMap(({ shape = {} }) =>
    Object.keys(shape).filter((key) => !traitsOf(shape[key]).derived)
  );
}

/** Zod's names for the kinds of value that this path takes, such as `"number"`. */
export function kindsAt(schema: z.ZodType, path: Path): string[] {
  return alternativesAt(schema, path).map((definition) => definition.type);
}

/** Whether a number at this path is the milliseconds of a `duration`. */
export function takesDuration(schema: z.ZodType, path: Path): boolean {
  return alternativesAt(schema, path).some((definition) => definition.in === definitionOf(duration).in);
}
