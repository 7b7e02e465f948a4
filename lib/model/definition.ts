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
  /** `accepts` never answers "replace", so a value that is unknown is planned as an update, and judged at apply. */
  readonly neverReplaces?: boolean;
  /** Outputs that this makes unknown. Unless `run` returns outputs, the object is read again. */
  readonly affects?: readonly (KeyOf<O> | "id")[];
  /** It runs inside the type's window. */
  readonly inWindow?: boolean;
  /** It restarts a machine, and so needs `--allow-reboot`. A function tells which changes do. */
  readonly reboots?: boolean | { test(before: Partial<P>, after: P): boolean }["test"];
  /** Whether this change removes space that children occupy. The plan's deletes of children then run first. */
  evicts?(before: Partial<P>, after: P): boolean;
  run(ctx: StepContext<P, O, C>, update: Update<P, O>): Awaitable<Outcome<O> | void>;
}

/**
 * A state that the object must be in for some handlers, such as stopped or drained. It is opened once, and closed even
 * after a failure, unless the object is deleted.
 */
export interface Window<P, O, C> {
  /** How the opening step is shown, if it is a step of its own. Default: "open". */
  readonly opening?: string;
  /** How the closing step is shown, such as "start". */
  readonly closing: string;
  readonly reboots?: boolean;
  /** Whether a machine with these props is not started again, and so cannot be put back into service. */
  staysStopped?(props: P): boolean;
  readonly affects?: readonly KeyOf<O>[];
  /**
   * Runs before the window opens for a restart. If the machine is healthy, it should wait until its peers are too.
   * `siblings` are the other parts of this type in the same resource.
   */
  awaitPeers?(
    ctx: StepContext<P, O, C>,
    subject: Subject<P, O>,
    restarting: string,
    siblings: readonly Subject<P, O>[],
  ): Awaitable<void>;
  /**
   * Returns what `close` must restore, and changes nothing. The result is stored, unencrypted, before `open` runs.
   * `restarting` is the id of a machine that this object `serves`, if its restart is why the window opens.
   */
  duty(ctx: StepContext<P, O, C>, subject: Subject<P, O>, restarting?: string): Awaitable<Json>;
  open(ctx: StepContext<P, O, C>, subject: Subject<P, O>, duty: Json): Awaitable<void>;
  /**
   * For a type with `staged` triggers: saves what is needed to undo their changes if they fail. It runs right after
   * `open`, in the same step, and returns outputs to record.
   */
  checkpoint?(
    ctx: StepContext<P, O, C>,
    subject: Subject<P, O>,
    changes: readonly StagedChange[],
  ): Awaitable<Partial<O>>;
  /** `subject.props` is what the object should be. */
  close(ctx: StepContext<P, O, C>, subject: Subject<P, O>, duty: Json): Awaitable<void>;
}

/** A swap: each object wants what another holds, so all release their old values before any takes its new one. */
export interface Trade<T> {
  /** What the prop is to become. It may be unknown. */
  readonly wanted: T;
  /** The ids of all the objects in the swap. They release one at a time. */
  readonly partners: readonly string[];
}

/**
 * The real things that an object covers, for types where different props can mean the same thing (two paths to one
 * file). A delete is skipped if records that stay cover all of them. A create takes over those of a deleted record.
 */
export interface Footprint<P, O, C> {
  /** A cheap filter: false if the two cannot overlap. `other` has a footprint and the same provider. */
  isNear(props: P, other: Props): boolean;
  /** Reads the canonical name of each thing, under keys that the type chooses. Names are compared, never stored. */
  of(ctx: Context<C>, subject: Subject<P, O>): Awaitable<Readonly<Record<string, string>>>;
}

/** The cloud's own deletion protection. While it is on, a plan that deletes the object is refused. */
export interface Protection<P, O, C> {
  /** The prop values that turn it off. If the code sets them, their handlers run just before the delete. */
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
  /** Where the effects happen, such as on a machine. The props, and so the result, may be unknown. */
  place(props: P): unknown;
  /**
   * Whether `delete` undoes the effects. If so, the record counts as created (with its token as id) from the first
   * change that `create` sends. Once the resource is removed from the code, its delete runs before any other resource
   * of this type in the same place.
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

/** Given an id in some prop, returns the props of the declared resource that has this id. */
export type Lookup = (id: unknown) => Props | undefined;

export interface Claimant {
  readonly address: string;
  readonly id: string;
  readonly root: string;
  /** Answers only for ids that are unknown, that is, of resources still to be created. */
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
  /** Its outputs besides `id`. */
  readonly outputs?: Outputs;
}

export interface Behaviour<P, O, C, Args = Props> {
  /**
   * Reads many objects at once, and answers in the same order: undefined for one that is absent, an error for one that
   * could not be read. Without `read`, an object is taken to exist as long as its record does.
   */
  read?(ctx: Context<C>, subjects: readonly Subject<P, O>[]): Awaitable<readonly (Live<P, O> | Error | undefined)[]>;
  /** Starts loading what its calls need, such as an SDK. It runs while the provider waits for its first answer. */
  preload?(): Promise<unknown>;
  /** The ids of the objects that carry the intent's token, for recovering from an interrupted create. */
  find?(ctx: Context<C>, intent: Intent<P>): Awaitable<readonly string[]>;
  /**
   * The id of any object that already has the name or place that the props ask for. A create fails if there is one. It
   * also serves `adopt: true`, and recovery where there is no `find`. With neither, an interrupted create runs again.
   */
  locate?(ctx: Context<C>, props: P): Awaitable<string | undefined>;
  /**
   * Which of these literal ids, written in other resources' props, certainly do not exist. Leave out an id of another
   * type, and one that may exist but be invisible to these credentials.
   */
  missing?(ctx: Context<C>, ids: readonly string[]): Awaitable<readonly string[]>;
  /** Makes the object, in one call, and returns its id at once. Without `outputs` it is read until it is usable. */
  create(ctx: CreateContext<P, O, C>, intent: Intent<P>): Awaitable<Outcome<O> & { readonly id: string }>;
  /** For the plan to show: what `create` will choose for props that are left out, or undefined if that is unknown. */
  predict?(ctx: Context<C>, intent: Pick<Intent<P>, "props" | "isSecret">, mayAdopt: boolean): Awaitable<Partial<P>>;
  /** For the plan to show: text that an update changes but no prop holds. Not called if a prop is secret. */
  contents?(ctx: Context<C>, update: Update<P, O>): Awaitable<Readonly<Record<string, Sides>> | undefined>;
  /** The props with a handler that `create` sets too. The rest must start out at their defaults. */
  readonly sets?: readonly KeyOf<P>[];
  /** A changed prop that no handler owns replaces the object. */
  readonly handlers?: Readonly<Record<string, Handler<P, O, C>>>;
  /** Must succeed if the object is absent, and return only when another object can take its claims. */
  delete?(ctx: DeleteContext<P, O, C>, subject: Subject<P, O>): Awaitable<void>;
  /** The objects whose mark names `ctx.owner`. Used to prevent duplicates and to rebuild lost records. */
  list?(ctx: Context<C>, search: Search): Awaitable<readonly Marked[]>;
  /** For a type without marks: the ids of all its objects whose link names `id`. `state recover` reports the strays. */
  readonly childrenOf?: { readonly [K in KeyOf<P>]?: (ctx: Context<C>, id: string) => Awaitable<readonly string[]> };
  /**
   * For a value that only state holds: what `create` could have returned, judging by a text that may contain the value.
   * `state recover` passes the props of the objects that use it, and keeps the outcome that explains them.
   */
  recognize?(text: string, props: P): readonly Outcome<O>[];
  /** Puts `ctx.markFor(subject)` on an object: one that is adopted, renamed or retained, or has lost its mark. */
  mark?(ctx: Context<C>, subject: Subject<P, O>): Awaitable<void>;

  /** What this object holds exclusively in its location, such as a name. Ids and other values may be unknown. */
  claims?(props: P, self: Claimant): readonly (Claim | false | undefined)[];
  readonly footprint?: Footprint<P, O, C>;
  /** Dependencies that no reference shows: a prop that `needs` a claim is set after whatever `provides` it. */
  readonly needs?: { readonly [K in KeyOf<P>]?: (props: P, lookup: Lookup) => readonly Claim[] };
  provides?(props: P, lookup: Lookup): readonly Claim[];
  /**
   * Detaches this object from the given ids, ahead of its own update or delete, so that they can be deleted or swapped.
   */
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
   * Why replacing the object would lose data: "It holds objects". A plan that replaces it is then refused, unless
   * `--replace` names it. `subject.props` are the live ones. It only reads.
   */
  holdsData?(ctx: Context<C>, subject: Subject<P, O>): Awaitable<string | false | undefined>;
  readonly effects?: Effects<P>;
  /** Operations that other types can call through `ctx.ask`. Each must be safe to run again. */
  readonly offers?: Readonly<
    Record<string, (ctx: Context<C>, subject: Subject<P, O>, input: Json) => Awaitable<Json | void>>
  >;
  readonly resolve?: { readonly [K in KeyOf<P>]?: Resolver<P, O, C, P[K]> };
  /** For each request, such as "rollback": the only props that it may change. No other resource changes in that run. */
  readonly confines?: Readonly<Record<string, readonly KeyOf<P>[]>>;
  /** Completes a known prop from the connection. A value that it changes counts as set by the user. */
  readonly normalize?: { readonly [K in KeyOf<P>]?: (value: P[K], ctx: NormalizeContext<P, C>) => P[K] };
  /** Declares parts, and returns props that refer to them. It must be pure. It gets valid props, as written. */
  expand?(props: Args, part: DeclarePart): Props;
  /** Types that only `expand` uses, so that their records can be handled from state alone. */
  readonly parts?: readonly unknown[];

  /** For a global type: the parts of the location that it ignores, such as `["region"]`. */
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
