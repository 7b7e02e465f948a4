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
  /** A handler has started and not finished, so the object may be ahead of its record, even in its id. */
  readonly isMidUpdate?: boolean;
  /** Whether the user manages a prop. Spend no call on reading one that is not wanted. */
  wants(key: KeyOf<P>): boolean;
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
  /** Why what it did is no longer there, such as a check that failed. Plans show this in place of `props`. */
  readonly stale?: { readonly reason: string; readonly output?: string };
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
  changed(key: KeyOf<P>): boolean;
}

/** A staged trigger as it is and as it is to be. One that is new or is to be deleted lacks a side. */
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
