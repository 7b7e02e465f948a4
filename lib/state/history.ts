/** Who ran what, when, and with what result. */
import { z } from "zod";
import type { Redactor } from "../model/redactor.ts";
import { equal } from "../model/values.ts";
import type { Write } from "./database.ts";
import { holderOf, type Lease } from "./lease.ts";
import { inCommits } from "./limits.ts";
import { detailsKeys, detailsPointer, detailsWrites } from "./run_details.ts";
import type { Store } from "./store.ts";

export const historySchema = z.lazy(() =>
  z.strictObject({
    id: z.string(),
    user: z.string(),
    host: z.string(),
    command: z.string(),
    startedAt: z.string(),
    endedAt: z.string().optional(),
    /** `killed` is never stored: it is a run that did not end, and no longer holds the lock. */
    result: z.enum(["running", "done", "failed", "interrupted", "killed"]),
    /** How many changes of each action were planned. */
    counts: z.record(z.string(), z.int()),
    /** The first few of those changes. `state` is the type's `summarize` of the object after the run. */
    changes: z.array(z.strictObject({ address: z.string(), action: z.string(), state: z.string().optional() })),
    /** The first failure. */
    error: z.string().optional(),
    /** The git commit of the deployment's folder, and whether the tree differed from it. */
    commit: z.string().optional(),
    dirty: z.boolean().optional(),
    details: detailsPointer.optional(),
  })
);

/** One run that took the lock to change something. */
export type HistoryEntry = z.infer<typeof historySchema>;

const LARGEST = 30_000;

function historyWrite(store: Store, entry: HistoryEntry): Write {
  const encode = (count: number): Uint8Array =>
    new TextEncoder().encode(
      JSON.stringify({ ...entry, changes: entry.changes.slice(0, count), error: entry.error?.slice(0, 2000) }),
    );
  let count = 200;
  while (count > 0 && encode(count).length > LARGEST) count >>= 1;
  return { key: store.key("history", entry.startedAt, entry.id), value: encode(count) };
}

/** The writes that store a run and any new details. The details come first, so the entry never points at nothing. */
export function runWrites(
  store: Store,
  entry: HistoryEntry,
  details?: Uint8Array,
): { saved: HistoryEntry; writes: Write[] } {
  if (!details) return { saved: entry, writes: [historyWrite(store, entry)] };
  const { pointer, writes } = detailsWrites(store, details);
  const saved = { ...entry, details: pointer };
  const stale = entry.details ? detailsKeys(store, entry.details).map((key) => ({ key })) : [];
  return { saved, writes: [...writes, historyWrite(store, saved), ...stale] };
}

export async function saveRun(
  store: Store,
  lease: Lease,
  entry: HistoryEntry,
  details?: Uint8Array,
): Promise<HistoryEntry> {
  const { saved, writes } = runWrites(store, entry, details);
  for (const group of inCommits(writes)) await lease.commit(group);
  return saved;
}

/** The writes that mask, in earlier runs, what has become secret since. */
export async function maskHistory(store: Store, redactor: Redactor): Promise<Write[]> {
  const clean = (text: string | undefined): string | undefined => text && redactor.clean(text);
  return (await storedHistory(store)).flatMap((entry) => {
    const changes = entry.changes.map((change) => ({ ...change, state: clean(change.state) }));
    const masked = { ...entry, changes, error: clean(entry.error) };
    return equal(masked, entry) ? [] : [historyWrite(store, masked)];
  });
}

async function storedHistory(store: Store, limit?: number): Promise<HistoryEntry[]> {
  const entries = await store.database.list<Uint8Array>(store.key("history"), { reverse: true, limit });
  return entries.map(({ value }) => JSON.parse(new TextDecoder().decode(value)));
}

/** Newest first. */
export async function readHistory(store: Store, limit?: number): Promise<HistoryEntry[]> {
  const holder = await holderOf(store);
  return (await storedHistory(store, limit)).map((entry) =>
    entry.result === "running" && !(holder && entry.id.startsWith(holder.id)) ? { ...entry, result: "killed" } : entry
  );
}
