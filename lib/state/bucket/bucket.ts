/** What state needs from an object store. A provider supplies it. */
import type { ProviderContext } from "../../model/provider.ts";
import { DavitError } from "../../util/errors.ts";

/** Keys are relative to the state's prefix. A failure is an error whose message names the fix, never an empty answer. */
export interface Bucket {
  /** The keys that start with `prefix`, in ascending order. It sees every write that has finished. */
  list(prefix: string, limit?: number): Promise<string[]>;
  /** Undefined if the bucket exists and has no such key. */
  get(key: string): Promise<Uint8Array | undefined>;
  put(key: string, body: Uint8Array): Promise<void>;
  /** Writes only if the key does not exist. It may return false for its own earlier attempt, if that reply was lost. */
  create(key: string, body: Uint8Array): Promise<boolean>;
  close(): void;
}

/** Every request goes through `ctx.call`, which retries it and holds it to the state's deadline. */
export type OpenBucket = (url: URL, ctx: ProviderContext) => Promise<Bucket>;

/** By the scheme of the state's URL. */
export type BucketKinds = Readonly<Record<string, OpenBucket>>;

/** The credentials are good, and do not allow the request. */
export class DeniedError extends DavitError {}
