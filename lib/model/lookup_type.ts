/** The table that describes a look-up. `Q` is its query in normal form, `O` its outputs, `C` its client. */
import type { Context } from "./context.ts";
import type { Awaitable, KeyOf } from "./values.ts";

export interface LookupBehaviour<Q, O, C> {
  /** The type of resource in whose place it may be given, such as "acme.network". */
  readonly standsFor?: string;
  /** All that match. Anything but one match is an error. Look-ups run together, so use `ctx.shared` or `ctx.batch`. */
  find(ctx: LookupContext<O, C>, query: Q): Awaitable<readonly Match<O>[]>;
  /** Short descriptions of what does exist, for the error when nothing matches. */
  candidates?(ctx: LookupContext<O, C>, query: Q): Awaitable<readonly string[]>;
}

export interface Match<O> {
  readonly id: string;
  /** Those that are not wanted may be left out. */
  readonly outputs: Partial<O>;
  /** Shown beside the id when several objects match. */
  readonly summary?: string;
  /** Outputs that are secret for this match. Those that are `sensitive` always are. */
  readonly secret?: readonly KeyOf<O>[];
}

export interface LookupContext<O, C> extends Context<C> {
  /** Whether the deployment uses an output. Skip the calls for unused ones, which may need more permissions. */
  wants(key: KeyOf<O>): boolean;
  readonly readDeployment: ReadDeployment;
}

/** Reads the outputs that another deployment last stored. Only the `wanted` ones are decrypted. */
export type ReadDeployment = (
  other: { readonly name: string; readonly stage?: string; readonly state?: string; readonly secretKey?: string },
  wanted: (output: string) => boolean,
) => Promise<
  {
    readonly names: readonly string[];
    readonly values: Readonly<Record<string, { readonly value: unknown; readonly secret: boolean }>>;
  }
>;
