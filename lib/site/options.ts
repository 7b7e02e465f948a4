import type { Clock } from "../calls/clock.ts";
import type { Declaration } from "../model/declaration.ts";
import type { ProviderConfig } from "../model/inputs.ts";
import type { Builtins } from "../runtime/types.ts";
import type { BucketKinds } from "../state/bucket/bucket.ts";
import type { Database } from "../state/database.ts";
import type { LeaseTiming } from "../state/lease.ts";

export interface OpenOptions {
  /** Tells this deployment from others in one database. Overrides the module's `name`. */
  readonly name?: string;
  /** Default: "default". */
  readonly stage?: string;
  /**
   * A path, the URL of a bucket or of a Deno KV server, or ":memory:". Default: `DAVIT_STATE`, the module's, or
   * `.davit/state.db`.
   */
  readonly state?: string;
  readonly vars?: Readonly<Record<string, unknown>>;
  /** The folder at which relative local paths start. Default: the working directory. */
  readonly root?: string;
  /** Stands in for the process's environment, for Davit and its providers. `secretEnv` still reads the real one. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** 32 bytes in base64. Default: `DAVIT_SECRET_KEY`, or for local state a key file in the user's config folder. */
  readonly secretKey?: string;
  /** These override the module's `providers`. */
  readonly providers?: readonly ProviderConfig[];
  /** Custom types that are still in state but no longer in the code. */
  readonly types?: readonly unknown[];
  readonly clock?: Clock;
  /** Answers a provider's question, such as one for an MFA code. Without it, what needs an answer fails. */
  readonly prompt?: (question: string) => Promise<string>;
}

/** Options that only the command and Davit's own tests pass. */
export interface InternalOptions {
  readonly builtins: Builtins;
  readonly buckets?: BucketKinds;
  /** The deployment file. Its stem is the name if nobody gives one. */
  readonly file?: string;
  /** All that the module declared while it loaded. */
  readonly declared?: readonly Declaration[];
  readonly database?: Database;
  readonly timing?: LeaseTiming;
}
