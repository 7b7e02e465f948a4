/** The first argument of a type's functions. `P` is its props, `O` its outputs, `C` its provider's client. */
import type { Mark } from "./mark.ts";
import type { Location, ProviderContext } from "./provider.ts";
import type { Live, Subject } from "./subject.ts";
import type { Json, KeyOf, Props } from "./values.ts";

/** What a type's functions work with. */
export interface Context<C> extends ProviderContext {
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
   * Joins the items that concurrent steps ask for into one `read`, which answers in the same order. `read` gets the
   * run's context, so stopping one step never fails another.
   */
  batch<T, R>(read: (ctx: Context<C>, items: T[]) => Promise<readonly R[]>, item: T): Promise<R>;
  /** Whether this id is so new that "not found" is probably eventual consistency. */
  isFresh(id: string): boolean;
  /** Repeats `check` until it returns something truthy. `what` completes "waiting for …". */
  poll<T>(what: string, check: () => Promise<T | undefined | false>, timeout?: number): Promise<T>;
  /** Calls one of the `offers` of a linked resource, under that resource's provider and credentials. */
  ask(id: string, offer: string, input: Json): Promise<Json | undefined>;
  /** Tells the user what the step waits for. */
  waiting(what: string): void;
  /** Shows a line of output, with secrets masked. */
  log(line: string): void;
  /** Whether the step has a secret input or output. If so, errors must not quote what it printed. */
  isQuiet(): boolean;
}

/** The context of a step on an object that exists. Its reads are batched with those of other steps. */
export interface StepContext<P, O, C> extends Context<C> {
  read(): Promise<Live<P, O> | undefined>;
  /** Reads until the object is there, no longer pending, and passes the test. Fails if it breaks. */
  until(what: string, test?: (live: Live<P, O>) => boolean, timeout?: number): Promise<Live<P, O>>;
  untilGone(timeout?: number): Promise<void>;
  /** The keys of the subject's `footprint` that the records among `peers` also cover. */
  overlap(peers: Peers, subject: Subject<P, O>): Promise<Set<string>>;
}

export interface CreateContext<P, O, C> extends Context<C> {
  /** The object exists already, under a record that this plan deletes, and is to be taken over. See `footprint`. */
  readonly takesOver?: boolean;
  /** The object being replaced, as the plan read it. It may be gone by now. Its `wants` follows the current code. */
  readonly predecessor?: Subject<P, O>;
}

export interface DeleteContext<P, O, C> extends StepContext<P, O, C> {
  /** This plan also deletes a parent that takes this object with it. The parent may be unreachable by now. */
  readonly parentIsGoing: boolean;
  /** This object's replacement, if it exists already. */
  readonly successor?: Subject<P, O>;
}

/** The records that this plan deletes, or all the others. */
export type Peers = "leaving" | "staying";

export interface ResolveContext<P, O> {
  readonly address: string;
  /** The existing object at this address. */
  readonly current?: Subject<P, O>;
  /** For a part: the existing object of the resource that declared it. */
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
  /** The object was adopted, or may be. */
  readonly adopts?: boolean;
  isSecret(key: KeyOf<P>): boolean;
}
