/** The types that users write their deployments with. */

export declare const REF: unique symbol;

/** A value that is known once a resource exists, or that is secret. Any prop takes one, at any depth. */
export interface Ref<T> {
  /** A brand. Without it, any array would count as a reference, since it has `map` too. */
  readonly [REF]: true;
  /** Derives a value. The function must be pure: it may run several times. */
  map<U>(fn: (value: T) => U): Ref<U>;
}

declare const KIND: unique symbol;

/** The id of an object of one kind. A plain string is assignable to it; the id of another kind is not. */
export type Id<Kind extends string = string> = string & { readonly [KIND]?: Kind };

/** A declared resource. Declaring it makes no call, so its id and outputs are references. */
export type Resource<Kind extends string = string, Outputs = unknown> =
  & { readonly [KIND]: Kind; readonly id: Ref<Id<Kind>> }
  & { readonly [K in keyof Outputs]-?: Ref<Outputs[K]> };

/** `T`, with a reference allowed in place of the whole value or of any part. */
export type Input<T> = Ref<T> | Parts<T>;

type Parts<T> = T extends string | number | boolean | undefined | null | Resource ? T
  : T extends readonly (infer Item)[] ? readonly Input<Item>[]
  : T extends object ? { readonly [K in keyof T]: Input<T[K]> }
  : T;

export interface ResourceOptions<Prop extends string = string> {
  /** Resources to finish first, and to delete last, although no prop names them. */
  readonly dependsOn?: readonly (Resource | Ref<Resource>)[];
  /** Never replace or delete the object. */
  readonly protect?: boolean;
  /** Forget the object instead of deleting it. */
  readonly retain?: boolean;
  /** Props to leave alone after creation. */
  readonly ignore?: readonly Prop[];
  /** The name that this resource had before, or several. */
  readonly movedFrom?: string | readonly string[];
  /** The id of an existing object to take over, or `true` where the props identify it. */
  readonly adopt?: string | boolean;
  readonly provider?: ProviderConfig;
}

/** Settings for a provider, as its `config()` returns them. */
export interface ProviderConfig {
  readonly provider: string;
  readonly settings: unknown;
}

/** The input type of a prop that users cannot set. */
export interface Derived {
  readonly derived: never;
}
