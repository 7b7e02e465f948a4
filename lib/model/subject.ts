/** The forms in which a type's functions see an object and report on it. `P` is its props, `O` its outputs. */
import type { Mark } from "./mark.ts";
import type { Json, KeyOf, Props } from "./values.ts";

/** An object that is about to be made, or may have been. */
export interface Intent<P> {
  readonly address: string;
  /** A UUID for this object: its idempotency key and its ownership mark. */
  readonly token: string;
  /** The resource's name with a suffix for this object, for clouds that want a unique name. */
  readonly uniqueName: string;
  readonly props: P;
  /** Whether a prop is secret. */
  isSecret(key: KeyOf<P>): boolean;
}

/** An existing object, with its props as last applied. During adoption it has the declared props. */
export interface Subject<P, O> extends Intent<P> {
  readonly id: string;
  readonly outputs: Partial<O>;
  /** What closing its window must restore. Set only while the window is open. */
  readonly duty?: Json;
  /** It was adopted: Davit did not create it. */
  readonly isAdopted?: boolean;
  /** The user has asked for it to be replaced, so a read may take more care than usual. */
  readonly isForced?: boolean;
  /** A handler started and did not finish, so the record may be out of date, even in its id. */
  readonly isMidUpdate?: boolean;
  /** Whether the user manages a prop. Props that are not wanted need not be read. */
  wants(key: KeyOf<P>): boolean;
}

/** An object as the cloud has it. */
export interface Live<P, O> {
  /** In normal form. A key that is left out is write-only and diffs against last applied; undefined means unset. */
  readonly props: Partial<P>;
  /** Outputs that are left out keep their values. */
  readonly outputs?: Partial<O>;
  /** Set if the id differs from the recorded one. */
  readonly id?: string;
  /** Its state while it is not usable yet. */
  readonly pending?: string;
  /** Why it will never be usable, such as that it is being deleted. A broken object is replaced. */
  readonly broken?: string;
  /** Why its effect is no longer in place, such as a failed check. Plans show this in place of `props`. */
  readonly stale?: { readonly reason: string; readonly output?: string };
  /** Why its access props lead to some other object, and the fix. The plan is refused unless it removes the object. */
  readonly mismatch?: string;
  /** With `mismatch`: the object cannot be reached at all, so the children that vanish with it are not read. */
  readonly outOfReach?: boolean;
  /** The fields of its ownership mark that are present. Leave it out for an object that cannot have a mark. */
  readonly mark?: Partial<Mark>;
}

/** What a handler is to do. `props` is what the object should be; a prop that was removed has its default. */
export interface Update<P, O> extends Subject<P, O> {
  /** Items that `props` keeps for now, although the code dropped them. `release` removes them later. See `fills`. */
  readonly lingering?: readonly unknown[];
  readonly before: Partial<P>;
  /** The props as the plan showed them. Unlike `before`, they stay the same through releases and retries. */
  readonly planned: Partial<P>;
  changed(key: KeyOf<P>): boolean;
}

/** A staged trigger before and after its change. A new one has no `before`, and a deleted one no `after`. */
export interface StagedChange {
  readonly before?: Subject<Props, Props>;
  readonly after?: Props;
}

export interface Sides {
  readonly before: string;
  readonly after: string;
}

export interface Outcome<O> {
  readonly id?: string;
  readonly outputs?: Partial<O>;
}
