/** The table that describes a resource type. `P` is its props in normal form, `O` its outputs, `C` its client. */
import type { Claim } from "./claims.ts";
import type { Mark, Marked, Search } from "./mark.ts";
import type { Host, Location } from "./provider.ts";
import type { Resource, ResourceOptions } from "./resource.ts";
import type { Json, Props } from "./values.ts";

type Awaitable<T> = T | Promise<T>;
type Key<T> = keyof T & string;

/** What a type's functions work with. */
export interface Context<C> extends Host {
  readonly client: C;
  readonly location: Location;
  /** Names the deployment and stage, as the `owner` of its marks. */
  readonly owner: string;
  /** The ownership mark for an object. A create sends it in the same call. */
  markFor(object: Pick<Mark, "address" | "token">): Mark;
  /** True while a plan reads everything, when one shared list is cheaper than asking by id. */
  readonly refreshing: boolean;
  /** Loads something once for all the types in one round of reads. */
  shared<T>(key: string, load: () => Promise<T>): Promise<T>;
  /**
   * Asks about one item, in one `read` with all that other steps ask of it meanwhile. `read` answers in order, and gets
   * the context of the run, so stopping one step never fails another.
   */
  batch<T, R>(read: (ctx: Context<C>, items: T[]) => Promise<readonly R[]>, item: T): Promise<R>;
  /** Whether this id was made so recently that "not found" means "not yet". */
  isFresh(id: string): boolean;
  /** Repeats `check` until it returns something truthy. `what` completes "waiting for …". */
  poll<T>(what: string, check: () => Promise<T | undefined | false>, timeout?: number): Promise<T>;
  /** Has a resource that this one links to do what its type `offers`, with its own provider and credentials. */
  ask(id: string, offer: string, input: Json): Promise<Json | undefined>;
  /** Tells the user what the step waits for. */
  waiting(what: string): void;
  /** Shows a line of output. Secrets are masked. */
  log(line: string): void;
  /** Whether the step has a secret input or output, so that not even an error may quote what it printed. */
  isQuiet(): boolean;
}

/** The context of a step on an object that exists. Its reads are batched with those of other steps. */
export interface StepContext<P, O, C> extends Context<C> {
  read(): Promise<Live<P, O> | undefined>;
  /** Reads until the object is there, no longer pending, and passes the test. Fails if it breaks. */
  until(what: string, test?: (live: Live<P, O>) => boolean, timeout?: number): Promise<Live<P, O>>;
  untilGone(timeout?: number): Promise<void>;
  /** The keys in the subject's `footprint` whose things are those of another record too. */
  overlap(neighbours: Neighbours, subject: Subject<P, O>): Promise<Set<string>>;
}

export interface CreateContext<P, O, C> extends Context<C> {
  /** What is in its place belongs to a record that this plan deletes, and passes to this one. See `footprint`. */
  readonly takesOver?: boolean;
  /** The object that it replaces, as the plan found it. It may be gone by now. It `wants` what today's code manages. */
  readonly predecessor?: Subject<P, O>;
}

export interface DeleteContext<P, O, C> extends StepContext<P, O, C> {
  /** This plan also deletes a parent with which the object vanishes, and which may be out of reach by now. */
  readonly parentIsGoing: boolean;
  /** The object that has taken this one's place, if it exists already. */
  readonly successor?: Subject<P, O>;
}

/** An object that is about to be made, or may have been. */
export interface Intent<P> {
  readonly address: string;
  /** A UUID for this incarnation: its idempotency key and its ownership mark. */
  readonly token: string;
  /** The resource's name with a suffix for this incarnation, for clouds that want a unique name. */
  readonly uniqueName: string;
  readonly props: P;
  /** Whether a prop is secret. */
  isSecret(key: Key<P>): boolean;
}

/** An object that exists, with its props as last applied. One that is being adopted has the declared props. */
export interface Subject<P, O> extends Intent<P> {
  readonly id: string;
  readonly outputs: Partial<O>;
  /** Set while its window is open. */
  readonly duty?: Json;
  /** It was there before Davit. */
  readonly isAdopted?: boolean;
  /** The user has asked for it to be replaced, so a read may take more care than usual. */
  readonly isForced?: boolean;
  /** Whether the user manages a prop. Spend no call on reading one that is not wanted. */
  wants(key: Key<P>): boolean;
}

/** An object as the cloud has it. */
export interface Live<P, O> {
  /** In normal form. A key that is left out is write-only and diffs against last applied; undefined means unset. */
  readonly props: Partial<P>;
  /** Outputs that are left out keep their values. */
  readonly outputs?: Partial<O>;
  /** If the id is no longer the recorded one. */
  readonly id?: string;
  /** Its state while it is not usable yet. */
  readonly pending?: string;
  /** Why it will never be usable, or that it is being deleted. It is replaced. */
  readonly broken?: string;
  /** Why its access props do not lead to it, and what to do. The plan is refused, unless the object is to go. */
  readonly mismatch?: string;
  /** With `mismatch`: no other way leads to it either, so the children that vanish with it are not read. */
  readonly outOfReach?: boolean;
  /** The fields of its ownership mark that are there. Leave it out for an object that cannot bear one. */
  readonly mark?: Partial<Mark>;
}

/** What a handler is to do. `props` is what the object should be; a prop that was removed has its default. */
export interface Update<P, O> extends Subject<P, O> {
  readonly before: Partial<P>;
  /** The object as the plan showed it. Unlike `before`, it stays the same through releases and retries. */
  readonly planned: Partial<P>;
  changed(key: Key<P>): boolean;
}

export interface Outcome<O> {
  readonly id?: string;
  readonly outputs?: Partial<O>;
}

/** Changes some props in place. It must be safe to run again after an interruption. */
export interface Handler<P, O, C> {
  readonly keys: readonly Key<P>[];
  /** Handlers that run first, if they run at all. */
  readonly after?: readonly string[];
  /** Whether this change can be made in place. Without it, every change can. */
  accepts?(before: Partial<P>, after: P): "update" | "replace" | { readonly refuse: string };
  /** Outputs that this makes unknown. Unless `run` returns outputs, the object is read again. */
  readonly affects?: readonly (Key<O> | "id")[];
  /** It runs inside the type's window. */
  readonly inWindow?: boolean;
  /** It restarts a machine, and so needs `--allow-reboot`. A function tells which changes do. */
  readonly reboots?: boolean | { test(before: Partial<P>, after: P): boolean }["test"];
  /** Whether this change takes away room that children live in, so that those which are to go must go first. */
  evicts?(before: Partial<P>, after: P): boolean;
  run(ctx: StepContext<P, O, C>, update: Update<P, O>): Awaitable<Outcome<O> | void>;
}

/** A state that some handlers need, such as stopped or drained. It is opened once, and closed whatever happens. */
export interface Window<P, O, C> {
  /** How it is shown where it opens in a step of its own. Default: "open". */
  readonly opening?: string;
  /** How the closing step is shown, such as "start". */
  readonly closing: string;
  readonly reboots?: boolean;
  readonly affects?: readonly Key<O>[];
  /** Nothing is left to close once the object is deleted. */
  readonly endsWithObject?: boolean;
  /**
   * Works out, without changing anything, what `close` must restore. It is stored, unencrypted, before `open` runs.
   * `restarting` is an id if the window opens for the restart of a machine that this object `serves`.
   */
  duty(ctx: StepContext<P, O, C>, subject: Subject<P, O>, restarting?: string): Awaitable<Json>;
  open(ctx: StepContext<P, O, C>, subject: Subject<P, O>, duty: Json): Awaitable<void>;
  /**
   * For a type with `staged` triggers. The window is opened in a step of its own, and `checkpoint`
   * runs last in it, so that the type can take their changes back if they do not work.
   */
  readonly staging?: {
    checkpoint(ctx: StepContext<P, O, C>, subject: Subject<P, O>): Awaitable<void>;
  };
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

/** The records that this plan deletes, or all the others. */
export type Neighbours = "leaving" | "staying";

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
  /** Why a delete would fail now: "It has deletion protection". `subject.props` are the live ones. It only reads. */
  reason(ctx: Context<C>, subject: Subject<P, O>): Awaitable<string | false | undefined>;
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
  readonly from: readonly Key<P>[];
  /** Keep the result until the object is made again or one of `from` changes. Otherwise every plan resolves. */
  readonly once?: boolean;
  run(ctx: Context<C>, props: P, context: ResolveContext<P, O>): Awaitable<T>;
}

export interface ResolveContext<P, O> {
  readonly address: string;
  /** The object that stands at the address now. */
  readonly current?: Subject<P, O>;
  /** For a part: the object of the resource that it belongs to, as it stands now. */
  readonly whole?: Subject<Props, Props>;
  /** What the operator asked of this run, such as "rollback". */
  readonly request?: string;
}

export interface NormalizeContext<P, C> {
  readonly client: C;
  readonly location: Location;
  /** The other props, of which some may be unknown. */
  readonly props: P;
  readonly applied?: Partial<P>;
  isSecret(key: Key<P>): boolean;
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
  /** Makes the object, in one call, and returns its id at once. Without `outputs` it is read until it is usable. */
  create(ctx: CreateContext<P, O, C>, intent: Intent<P>): Awaitable<Outcome<O> & { readonly id: string }>;
  /** For the plan to show: what `create` will choose for props that are left out, or undefined if that is unknown. */
  predict?(ctx: Context<C>, intent: Pick<Intent<P>, "props" | "isSecret">, mayAdopt: boolean): Awaitable<Partial<P>>;
  /** The props with a handler that `create` sets too. The rest must start out at their defaults. */
  readonly sets?: readonly Key<P>[];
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
  readonly needs?: { readonly [K in Key<P>]?: (props: P, lookup: Lookup) => readonly Claim[] };
  provides?(props: P, lookup: Lookup): readonly Claim[];
  /** Lets go of the given objects before this one is changed or deleted, so that they can be deleted or traded. */
  readonly release?: {
    readonly [K in Key<P>]?: (
      ctx: StepContext<P, O, C>,
      subject: Subject<P, O>,
      ids: string[],
      trade?: Trade<P[K]>,
    ) => Awaitable<void>;
  };
  readonly window?: Window<P, O, C>;
  readonly protection?: Protection<P, O, C>;
  readonly effects?: Effects<P>;
  /** Services for the steps of other types, which need not know this one. Each must be safe to run again. */
  readonly offers?: Readonly<
    Record<string, (ctx: Context<C>, subject: Subject<P, O>, input: Json) => Awaitable<Json | void>>
  >;
  readonly resolve?: { readonly [K in Key<P>]?: Resolver<P, O, C, P[K]> };
  /** For a request, such as "rollback": the only props that it changes. It then changes no other resource. */
  readonly confines?: Readonly<Record<string, readonly Key<P>[]>>;
  /** Completes a known prop from the connection. A value that it changes counts as set by the user. */
  readonly normalize?: { readonly [K in Key<P>]?: (value: P[K], ctx: NormalizeContext<P, C>) => P[K] };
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
