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
  overlap(peers: Peers, subject: Subject<P, O>): Promise<Set<string>>;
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

/** The records that this plan deletes, or all the others. */
export type Peers = "leaving" | "staying";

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
  /** The object was there before Davit, or may turn out to have been. */
  readonly adopts?: boolean;
  isSecret(key: KeyOf<P>): boolean;
}
