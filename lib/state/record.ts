/** What state holds. `docs/state.md` describes the format; a change to it needs a new `FORMAT`, a migration and a fixture. */
import { z } from "zod";
import { DavitError } from "../util/errors.ts";

/** Format 2 only adds fields that may be absent, so format 1 is read as it is, and the next write raises the number. */
export const FORMAT = 2;

export function checkFormat(format: number, what: string): void {
  if (format === 1 || format === FORMAT) return;
  if (format > FORMAT) {
    throw new DavitError(`${what} has format ${format}, and this Davit reads up to ${FORMAT}. Upgrade Davit.`);
  }
  throw new DavitError(`${what} is damaged: it names no format that Davit has written. Restore it from a backup.`);
}

const names = z.array(z.string()).readonly();
const data = z.record(z.string(), z.unknown());

const sealedSchema = z.strictObject({ key: z.string(), iv: z.base64(), data: z.base64() });

const linkSchema = z.lazy(() =>
  z.strictObject({
    prop: z.string(),
    kind: z.enum(["parent", "use", "access", "trigger", "value", "order"]),
    /** The token of the target's record. */
    token: z.string(),
    /** The target's output that the prop holds, if that is not its id. */
    by: z.string().optional(),
    blocks: z.boolean().optional(),
    vanishes: z.boolean().optional(),
    fills: z.boolean().optional(),
    affects: names.optional(),
    /** The step that sets it has not finished. */
    pending: z.boolean().optional(),
  }).readonly()
);

/** The record of one object. An address has several while one object replaces another. */
export const recordSchema = z.lazy(() =>
  z.strictObject({
    token: z.string().min(1),
    address: z.string().min(1),
    type: z.string().min(1),
    /** The record with the highest generation at an address is the current one. */
    generation: z.int(),
    /**
     * - `intent`: a create may have been sent.
     * - `created`: the id is known, but the steps of its creation have not all finished.
     * - `ready`: they have.
     * - `abandoned`: an intent whose object was not found. It is watched for a while, in case that turns up late.
     *   With `adopted` it is a tombstone instead.
     * - `surplus`: an object that turned up late or twice, or was given up half made. It is deleted.
     */
    status: z.enum(["intent", "created", "ready", "abandoned", "surplus"]),
    id: z.string().optional(),
    /** When the create was sent; later, when the id became known. */
    at: z.number(),
    uniqueName: z.string(),
    adopted: z.boolean().optional(),
    /** In an `abandoned` record: the id of a young object that a refresh missed. It is looked for again for a while. */
    missed: z.strictObject({ id: z.string(), status: z.enum(["created", "ready", "surplus"]) }).optional(),
    /** Set if it was imported from another deployment or stage. No run acts on such a record. */
    owner: z.string().optional(),
    /** For each co-owned map: the keys that adoption found and the code did not declare. */
    inherited: z.record(z.string(), names).optional(),
    location: z.record(z.string(), z.string()),
    /** The provider's settings, to reach the object after its code is gone. */
    config: z.unknown().optional(),
    /** As last applied. */
    props: data,
    /** The props that the user manages. */
    given: names,
    /** Props whose handler has started and not finished. */
    dirty: names,
    /** Props that `state recover` could not read back, and that the next apply sets again. */
    unverified: names.optional(),
    outputs: data,
    links: z.array(linkSchema).readonly(),
    protect: z.boolean().optional(),
    retain: z.boolean().optional(),
    /** Incremented before every change to the object. */
    revision: z.int(),
    /** Present while the type's window is open: what closing it must restore, and which machine's restart opened it. */
    window: z.strictObject({ duty: z.unknown(), restarting: z.string().optional() }).optional(),
    /** For secret props that were built with `text`: their plain parts, for the next plan to compare with. */
    masked: data.optional(),
    /** The parts that are stored in `sealed` and nowhere else. */
    secret: z.strictObject({ props: names, outputs: names, config: z.boolean() }),
    sealed: sealedSchema.optional(),
  }).readonly()
);

export const outputsSchema = z.record(
  z.string(),
  z.union([z.strictObject({ sealed: sealedSchema }), z.strictObject({ value: z.unknown() })]),
);

export type Sealed = z.infer<typeof sealedSchema>;
export type Link = z.infer<typeof linkSchema>;
export type StoredRecord = z.infer<typeof recordSchema>;
export type StoredOutputs = z.infer<typeof outputsSchema>;

/** A record with its secrets in place. `masks` are the texts to clean from messages about it, if any. */
export type StateRecord = Omit<StoredRecord, "sealed"> & { readonly masks?: readonly string[] };

/** A record without masks has no list, so that it equals the stored one that it was read from. */
export function asMasks(texts: readonly string[]): StateRecord["masks"] {
  return texts.length > 0 ? texts : undefined;
}

/** Whether the record stands for an object that is known to have been made. */
export function hasObject({ status }: Pick<StoredRecord, "status">): boolean {
  return status !== "intent" && status !== "abandoned";
}

/** Notes that the object of a resource with `adopt` is gone, so that the next run creates one and does not adopt. */
export function isTombstone({ status, adopted }: Pick<StoredRecord, "status" | "adopted">): boolean {
  return status === "abandoned" && adopted === true;
}

/** Whether the target cannot be deleted while this link stands. */
export function isBlocking({ kind, blocks }: Link): boolean {
  return (kind === "parent" || kind === "use") && blocks !== false;
}
