/** The table that describes a resource type. `P` is its props in normal form, `O` its outputs, `C` its client. */
import type { z } from "zod";
import type { Claim } from "./claims.ts";
import type {
  Context,
  CreateContext,
  DeleteContext,
  NormalizeContext,
  ResolveContext,
  StepContext,
} from "./context.ts";
import type { Derived, Input, Resource, ResourceOptions } from "./inputs.ts";
import type { Marked, Search } from "./mark.ts";
import type { Provider } from "./provider.ts";
import type { Intent, Live, Outcome, Sides, StagedChange, Subject, Update } from "./subject.ts";
import type { Awaitable, Json, KeyOf, Props } from "./values.ts";

/** Changes some props in place. It must be safe to run again after an interruption. */
export interface Handler<P, O, C> {
  readonly keys: readonly KeyOf<P>[];
  /** Handlers that run first, if they run at all. */
  readonly after?: readonly string[];
  /** Whether this change can be made in place. Without it, every change can. */
  accepts?(before: Partial<P>, after: P): "update" | "replace" | { readonly refuse: string };
  /** Outputs that this makes unknown. Unless `run` returns outputs, the object is read again. */
  readonly affects?: readonly (KeyOf<O> | "id")[];
  /** It runs inside the type's window. */
  readonly inWindow?: boolean;
  /** It restarts a machine, and so needs `--allow-reboot`. A function tells which changes do. */
  readonly reboots?: boolean | { test(before: Partial<P>, after: P): boolean }["test"];
  /** Whether this change takes away room that children live in, so that those which are to go must go first. */
  evicts?(before: Partial<P>, after: P): boolean;
  run(ctx: StepContext<P, O, C>, update: Update<P, O>): Awaitable<Outcome<O> | void>;
}

/**
 * A state that some handlers need, such as stopped or drained.
 * It is opened once, and closed whatever happens, unless the object is deleted.
 */
export interface Window<P, O, C> {
  /** How it is shown where it opens in a step of its own. Default: "open". */
  readonly opening?: string;
  /** How the closing step is shown, such as "start". */
  readonly closing: string;
  readonly reboots?: boolean;
  /** Whether a machine with these props is not started again, and so cannot be put back into service. */
  staysStopped?(props: P): boolean;
  readonly affects?: readonly KeyOf<O>[];
  /**
   * Runs before the window opens for a restart. If the machine is healthy, it waits until those that serve with it are
   * too. `siblings` are the other parts of this type in the same resource.
   */
  awaitPeers?(
    ctx: StepContext<P, O, C>,
    subject: Subject<P, O>,
    restarting: string,
    siblings: readonly Subject<P, O>[],
  ): Awaitable<void>;
  /**
   * Works out, without changing anything, what `close` must restore. It is stored, unencrypted, before `open` runs.
   * `restarting` is an id if the window opens for the restart of a machine that this object `serves`.
   */
  duty(ctx: StepContext<P, O, C>, subject: Subject<P, O>, restarting?: string): Awaitable<Json>;
  open(ctx: StepContext<P, O, C>, subject: Subject<P, O>, duty: Json): Awaitable<void>;
  /**
   * For a type with `staged` triggers. The window is opened in a step of its own, and `checkpoint`
   * runs last in it, so that the type can take their changes back if they do not work. It returns outputs to record.
   */
  checkpoint?(
    ctx: StepContext<P, O, C>,
    subject: Subject<P, O>,
    changes: readonly StagedChange[],
  ): Awaitable<Partial<O>>;
  /** `subject.props` is what the object should be. */
  close(ctx: StepContext<P, O, C>, subject: Subject<P, O>, duty: Json): Awaitable<void>;
}

/** Objects each want what another has, and let go of it before any of them takes its new value. */
export interface Trade<T> {
  /** What the prop is to become. It may be unknown. */
  readonly wanted: T;
  /** The ids of all the objects of this type that let go, one after the other. */
  readonly partners: readonly string[];
}

/**
 * What an object really stands for, where props that differ may mean one thing. An object whose things all belong to
 * a record that stays is dropped without a delete, and one that is created takes over those of a record that leaves.
 */
export interface Footprint<P, O, C> {
  /** From the records alone: false if they can share nothing. `other` has a footprint and the same provider. */
  isNear(props: P, other: Props): boolean;
  /** Asks for the true name of each thing, under keys of the type's choosing. Names are compared, never stored. */
  of(ctx: Context<C>, subject: Subject<P, O>): Awaitable<Readonly<Record<string, string>>>;
}

/** A guard of the cloud's own against deletes. While it is on, a plan that deletes the object is refused whole. */
export interface Protection<P, O, C> {
  /** The props that lift it. Where the code has them, their handlers run just before the delete, which sees them too. */
  readonly off: Partial<P>;
  /**
   * Why a delete would fail: "It has deletion protection". It only reads. `subject.props` are the live ones, and
   * `children` are the objects inside it that the plan deletes first.
   */
  reason(
    ctx: Context<C>,
    subject: Subject<P, O>,
    children: readonly Subject<Props, Props>[],
  ): Awaitable<string | false | undefined>;
}

/** For a type that runs something, such as a command, and cannot tell afterwards what that did. */
export interface Effects<P> {
  /** Where they land, such as a machine. It may be unknown, as may the props. */
  place(props: P): unknown;
  /**
   * Whether `delete` undoes them. It is then due from the first change that `create` sends, with the token as the id.
   * Once the resource is removed from the code, the delete ends before any other of its type runs in that place.
   */
  isUndone(props: P): boolean;
}

/** Fills a `derived` prop with read-only calls or local reads. */
export interface Resolver<P, O, C, T> {
  /** The props that it reads. While one is unknown, so is the result. */
  readonly from: readonly KeyOf<P>[];
  /** Keep the result until the object is made again or one of `from` changes. Otherwise every plan resolves. */
  readonly once?: boolean;
  run(ctx: Context<C>, props: P, context: ResolveContext<P, O>): Awaitable<T>;
}

/** The props of the declared resource that an id in some prop stands for. */
export type Lookup = (id: unknown) => Props | undefined;

export interface Claimant {
  readonly address: string;
  readonly id: string;
  readonly root: string;
  /** Answers only for ids that are unknown. */
  readonly lookup: Lookup;
}

/**
 * Declares the part `address[key]`. It inherits the provider, `dependsOn`, `protect`, `retain` and `movedFrom`.
 * Its own `movedFrom` takes its earlier keys.
 */
export type DeclarePart = <Args, R extends Resource>(
  key: string,
  type: (name: string, props: Args) => R,
  props: Args,
  options?: ResourceOptions,
) => R;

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

export interface Behaviour<P, O, C, Args = Props> {
  /**
   * Reads many objects at once, and answers in the same order: undefined for one that is absent, an error for one that
   * could not be read. Without `read`, an object exists as long as its record does.
   */
  read?(ctx: Context<C>, subjects: readonly Subject<P, O>[]): Awaitable<readonly (Live<P, O> | Error | undefined)[]>;
  /** The ids of the objects that bear the intent's token. */
  find?(ctx: Context<C>, intent: Intent<P>): Awaitable<readonly string[]>;
  /**
   * The id of whatever holds the slot or name that the props ask for. It must be free before a create. It also serves
   * `adopt: true`, and recovery where there is no `find`. With neither, an interrupted create runs again.
   */
  locate?(ctx: Context<C>, props: P): Awaitable<string | undefined>;
  /**
   * Of the plain ids that others link to, those that certainly name nothing. It is asked once for them all. Leave out
   * an id of another type, and one that may exist where it cannot be seen.
   */
  missing?(ctx: Context<C>, ids: readonly string[]): Awaitable<readonly string[]>;
  /** Makes the object, in one call, and returns its id at once. Without `outputs` it is read until it is usable. */
  create(ctx: CreateContext<P, O, C>, intent: Intent<P>): Awaitable<Outcome<O> & { readonly id: string }>;
  /** For the plan to show: what `create` will choose for props that are left out, or undefined if that is unknown. */
  predict?(ctx: Context<C>, intent: Pick<Intent<P>, "props" | "isSecret">, mayAdopt: boolean): Awaitable<Partial<P>>;
  /** For the plan to show: text that an update changes and no prop holds. It is not asked if a prop is secret. */
  contents?(ctx: Context<C>, update: Update<P, O>): Awaitable<Readonly<Record<string, Sides>> | undefined>;
  /** The props with a handler that `create` sets too. The rest must start out at their defaults. */
  readonly sets?: readonly KeyOf<P>[];
  /** A changed prop that no handler owns replaces the object. */
  readonly handlers?: Readonly<Record<string, Handler<P, O, C>>>;
  /** Must succeed if the object is absent, and return only when its claims are free. */
  delete?(ctx: DeleteContext<P, O, C>, subject: Subject<P, O>): Awaitable<void>;
  /** The objects whose mark names `ctx.owner`, so that none is made twice and lost records can be rebuilt. */
  list?(ctx: Context<C>, search: Search): Awaitable<readonly Marked[]>;
  /** Puts `ctx.markFor(subject)` on an object: one that is adopted, renamed or retained, or has lost its mark. */
  mark?(ctx: Context<C>, subject: Subject<P, O>): Awaitable<void>;

  /** What no other object in the location can hold meanwhile. Ids and other values may be unknown. */
  claims?(props: P, self: Claimant): readonly (Claim | false | undefined)[];
  readonly footprint?: Footprint<P, O, C>;
  /** Order that no reference shows: a prop that `needs` something is set after whatever `provides` it. */
  readonly needs?: { readonly [K in KeyOf<P>]?: (props: P, lookup: Lookup) => readonly Claim[] };
  provides?(props: P, lookup: Lookup): readonly Claim[];
  /** Lets go of the given objects before this one is changed or deleted, so that they can be deleted or traded. */
  readonly release?: {
    readonly [K in KeyOf<P>]?: (
      ctx: StepContext<P, O, C>,
      subject: Subject<P, O>,
      ids: string[],
      trade?: Trade<P[K]>,
    ) => Awaitable<void>;
  };
  readonly window?: Window<P, O, C>;
  readonly protection?: Protection<P, O, C>;
  /**
   * Why a new object could not stand in for this one: "It holds objects". A plan that would replace it is then refused,
   * unless `--replace` names it. `subject.props` are the live ones. It only reads.
   */
  holdsData?(ctx: Context<C>, subject: Subject<P, O>): Awaitable<string | false | undefined>;
  readonly effects?: Effects<P>;
  /** Services for the steps of other types, which need not know this one. Each must be safe to run again. */
  readonly offers?: Readonly<
    Record<string, (ctx: Context<C>, subject: Subject<P, O>, input: Json) => Awaitable<Json | void>>
  >;
  readonly resolve?: { readonly [K in KeyOf<P>]?: Resolver<P, O, C, P[K]> };
  /** For a request, such as "rollback": the only props that it changes. It then changes no other resource. */
  readonly confines?: Readonly<Record<string, readonly KeyOf<P>[]>>;
  /** Completes a known prop from the connection. A value that it changes counts as set by the user. */
  readonly normalize?: { readonly [K in KeyOf<P>]?: (value: P[K], ctx: NormalizeContext<P, C>) => P[K] };
  /** Purely, from valid props as the user wrote them: declares parts, and returns props that name them. */
  expand?(props: Args, part: DeclarePart): Props;
  /** Types that only `expand` uses, so that their records can be handled from state alone. */
  readonly parts?: readonly unknown[];

  /** For a global type: the parts of the location that mean nothing to it, such as `["region"]`. */
  readonly spans?: readonly string[];
  /** How long a new object may stay invisible, in milliseconds. Default: 10 seconds. */
  readonly lag?: number;
  /** How long an object may stay pending, in milliseconds. Default: 10 minutes. */
  readonly patience?: number;
  /** What is lost with the object: "the disk's data". Plans warn of it, and the library's `apply` needs `allow`. */
  readonly loses?: string;
  /** A few words on what the object is now, for the summary of a run and for `history`: "runs 3f9a1c". */
  summarize?(subject: Subject<P, O>): string;
  /** Creating it restarts a machine. */
  readonly reboots?: boolean;
}
