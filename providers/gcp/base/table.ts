/** What sets one type of Compute object apart. */
import type { Definition, Live, Subject, z } from "davit/provider";
import type { Ctx, Doc } from "../api/calls.ts";
import type { Collection } from "../api/paths.ts";
import type { Body } from "../api/transport.ts";
import type { Compute } from "../provider.ts";

type Awaitable<T> = T | Promise<T>;
type Key<Schema extends z.ZodObject> = keyof z.output<Schema> & string;

/** The parts of a definition that `defineObject` supplies. */
type Supplied = "provider" | "read" | "find" | "list" | "locate" | "create" | "sets" | "delete" | "mark";

/** The object that a body is for. */
export interface Destination<D> {
  readonly ctx: Ctx;
  /** The path of its zone, region or `global`. */
  readonly scope: string;
  readonly name: string;
  readonly token: string;
  /** For a PATCH, which replaces lists whole: the object as it is, with the settings that have no prop. */
  readonly current?: D;
}

/** Name, description, place, labels and the mark are taken care of. `D` is the object as Google sends it. */
export interface Table<Kind extends string, Schema extends z.ZodObject, Outputs extends z.ZodObject, D extends Doc>
  extends Omit<Definition<Kind, Schema, Outputs, Compute>, Supplied> {
  readonly collection: Collection;
  /** Props as Google takes them. */
  body(props: z.output<Schema>, at: Destination<D>): Awaitable<Body>;
  /** Parameters of the insert. */
  query?(props: z.output<Schema>): Body;
  /** The inverse of `body`. */
  view(
    doc: D,
    ctx: Ctx,
    subject: Subject<z.output<Schema>, z.output<Outputs>>,
  ): Awaitable<Pick<Live<z.output<Schema>, z.output<Outputs>>, "props" | "outputs">>;
  /** Props that change by one PATCH of the fields in which `body` differs. */
  readonly patched?: readonly Key<Schema>[];
  /** Whether a change of `patched` props can be made in place. Without it, every change can. */
  acceptsPatch?(before: Partial<z.output<Schema>>, after: z.output<Schema>): "update" | "replace";
  /** The field that tells apart the objects in `patched` lists. */
  readonly itemKey?: string;
  /** For lists in `patched`: the list after it has released the given ids. */
  readonly released?: {
    readonly [K in Key<Schema>]?: (items: z.output<Schema>[K], ids: readonly string[]) => z.output<Schema>[K];
  };
  /** Runs before each attempt to delete the object, so it must be safe to run again. */
  beforeDelete?(ctx: Ctx, doc: D): Promise<void>;
  /** Props that an insert cannot set. Where `labels` is one, the mark goes in the description. */
  readonly later?: readonly Key<Schema>[];
}
