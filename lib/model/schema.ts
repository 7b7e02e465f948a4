/** Helpers for writing the schemas of props and outputs. */
import { z } from "zod";
import { DavitError } from "../util/errors.ts";
import { faultOfEntries, LINK } from "./entries.ts";
import { isRevision } from "./evaluate.ts";
import type { Derived, Id, Resource } from "./inputs.ts";
import { type LinkOptions, type LinkTraits, traitsOf, withTraits } from "./traits.ts";
import { isUnknown, sorted } from "./values.ts";

/** Takes a resource, a reference or a plain id. A type's functions receive the id. */
export type LinkSchema<Kind extends string> = z.ZodType<string, Resource<Kind> | Id<Kind>>;

/** Takes the types that a link accepts. An empty list accepts any type. */
type Linker = <const Kind extends string>(types: Kind | readonly Kind[], options?: LinkOptions) => LinkSchema<Kind>;

function linker(kind: LinkTraits["kind"]): Linker {
  return (kinds, options = {}) => {
    const types = typeof kinds === "string" ? [kinds] : kinds;
    const fault = faultOfEntries(options, LINK);
    if (fault) throw new DavitError(`Cannot define a link to ${types.join(" or ") || "any type"}: ${fault}`);
    const fits = (id: unknown): boolean =>
      isUnknown(id) || typeof id === "string" && id !== "" && (options.pattern?.test(id) ?? true);
    const schema = z.custom<string>(fits, `Takes a resource${types.length ? ` (${types.join(", ")})` : ""} or its id`);
    return withTraits(schema, { link: { ...options, kind, types } });
  };
}

/** The object that this one lives in. When that is replaced or made again, so is this. */
export const parent: Linker = linker("parent");

/** An object that this one uses. When that is replaced, the prop's handler repoints it; with none this is replaced. */
export const use: Linker = linker("use");

/**
 * A list of resources and values. It changes when a value does, and whenever one of the resources was changed.
 * The order of the resources means nothing.
 */
export function triggers(options: Pick<LinkOptions, "staged" | "outlasts"> = {}): z.ZodType<unknown[], unknown[]> {
  return z.array(withTraits(z.unknown(), { link: { ...options, kind: "trigger", types: [] } })).overwrite((items) => [
    ...items.filter((item) => !isRevision(item)),
    ...sorted(items.filter(isRevision).map((item) => isUnknown(item) ? item : item.text)),
  ]);
}

/**
 * A prop that says how to reach the object, such as a key or a link to a bastion. Reads use its newest value, and
 * changing it runs nothing. An output that `read` works out from such props is read again when they change.
 */
export function access<S extends z.ZodType>(schema: S): S {
  const { link } = traitsOf(schema);
  return withTraits(schema, { access: true, ...link && { link: { ...link, kind: "access" } } });
}

/** A prop that steers Davit and not the object, such as a time-out. Changing it runs nothing. */
export function setting<S extends z.ZodType>(schema: S): S {
  return withTraits(schema, { setting: true });
}

/** A prop whose value the cloud chooses if the user does not. Removing it changes nothing. */
export function chosen<S extends z.ZodType>(schema: S): S {
  return withTraits(schema, { chosen: true });
}

/** A map that others write to as well, such as tags. Undeclared entries found at adoption are never touched. */
export function coOwned<S extends z.ZodType>(schema: S): S {
  return withTraits(schema, { coOwned: true });
}

/** A prop that ends up in the object's id, and so cannot be secret. One called `name` always counts as such. */
export function identifying<S extends z.ZodType>(schema: S): S {
  return withTraits(schema, { identifies: true });
}

/** A list whose order and repeats mean nothing. Where one is nested in a prop, `read` must return it `sorted`. */
export function set<S extends z.ZodType>(item: S): z.ZodArray<S> {
  return withTraits(z.array(item).overwrite(sorted), { unordered: true });
}

/** A prop that `resolve` or `expand` fills in. It is diffed and handled like any other. */
export function derived<S extends z.ZodType>(schema: S): z.ZodType<z.output<S>, Derived> {
  return withTraits(schema.optional(), { derived: true }) as z.ZodType as z.ZodType<z.output<S>, Derived>;
}

/** An access prop that holds an output of the resource which the prop `link` names; undefined if it names none. */
export function borrowed<T>(link: string, output: string): z.ZodType<T, Derived> {
  return withTraits(derived(z.custom<T>()), { access: true, borrows: { link, output } });
}

/** A prop or an output that is always secret. */
export function sensitive<S extends z.ZodType>(schema: S): S {
  return withTraits(schema, { sensitive: true });
}

/** An output that may reveal its inputs, such as a digest or a command's output. It is secret if any prop is. */
export function captured<S extends z.ZodType>(schema: S): S {
  return withTraits(schema, { captured: true });
}

/** An output that equals the prop of its name where that is set, and so is known before apply. */
export function echo<S extends z.ZodType>(schema: S): S {
  return withTraits(schema, { echo: true });
}
