/** Stores and reads the details of each run, and masks values that have become secret since. */
import type { Summary } from "../apply/events.ts";
import { matcher } from "../model/address.ts";
import type { Redactor } from "../model/redactor.ts";
import { canonical, equal, type Props } from "../model/values.ts";
import { durationsIn } from "../plan/describe/hints.ts";
import { toJson, valueChanges } from "../plan/describe/values.ts";
import type { Change, Plan, ValueChange } from "../plan/plan.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import { type HistoryEntry, readHistory, saveRun } from "../state/history.ts";
import type { Lease } from "../state/lease.ts";
import type { StateRecord } from "../state/record.ts";
import { pack, readDetails, unpack } from "../state/run_details.ts";
import type { Store } from "../state/store.ts";
import { DavitError } from "../util/errors.ts";
import { titleOf } from "../util/title.ts";
import type { PreparedPlan } from "./planning.ts";

/** A run with the plan that it applied. Unknowns are filled in where the apply resolved them. */
export interface RunDetails extends HistoryEntry {
  /** Absent for the `state` commands, and for runs of 0.1.0. */
  readonly plan?: AppliedPlan;
}

export interface AppliedPlan extends Pick<Plan, "selection" | "locations" | "changes" | "outputs" | "warnings"> {
  /** The addresses with a step that failed or was skipped. */
  readonly unfinished: readonly string[];
}

export interface HistoryOptions {
  readonly limit?: number;
  /** Globs. Only the runs that changed one of these addresses are listed. */
  readonly target?: readonly string[];
}

/** @param summary Absent while the run has not ended. */
export function appliedPlan({ plan, execution }: PreparedPlan, redactor: Redactor, summary?: Summary): AppliedPlan {
  const { selection, locations, outputs, warnings } = plan;
  const unfinished = new Set([...summary?.failed ?? [], ...summary?.skipped ?? []].map(({ address }) => address));
  const removed = new Map(execution.removed.keys().map((object) => [keyOf(object.record), object]));
  const changes = plan.changes.map((change) => {
    if (change.action === "delete" || change.action === "forget") {
      const object = removed.get(keyOf(change));
      const secretNow = execution.decisions.get(change.address)?.desired.secret;
      return object ? asRemoved(change, object, secretNow, redactor) : change;
    }
    const object = summary && !unfinished.has(change.address) && execution.inventory.current(change.address);
    return object ? asApplied(change, object.record, redactor) : change;
  });
  return { selection, locations, changes, outputs, warnings, unfinished: [...unfinished] };
}

function keyOf({ address, id }: Pick<Change, "address" | "id">): string {
  return canonical([address, id]);
}

/**
 * A plan lists no values for a removal. Once the record is gone, only history can tell what the object was.
 * @param secretNow The props that the code makes secret at its address.
 */
function asRemoved(
  change: Change,
  { type, record, stored = record }: ResourceInstance,
  secretNow: ReadonlySet<string> | undefined,
  redactor: Redactor,
): Change {
  const props = [...type.props].flatMap(([key, { derived, inert, fallback }]) => {
    const value = stored.props[key];
    if (value === undefined || (derived && inert) || equal(value, fallback())) return [];
    const isSecret = stored.secret.props.includes(key) || secretNow?.has(key);
    return valueChanges(key, value, undefined, isSecret ? { secret: true } : {}, redactor);
  });
  return { ...change, props, hints: { names: {}, defaults: {}, durations: durationsIn(type, stored.props) } };
}

function asApplied(change: Change, { id, props, secret }: StateRecord, redactor: Redactor): Change {
  const known = change.props.map((each) => {
    const path = each.path.split(".");
    if (secret.props.includes(path[0]) || !JSON.stringify(each.after ?? null).includes('"$unknown"')) return each;
    const value = path.reduce<unknown>((inner, key) => (inner as Props | undefined)?.[key], props);
    return value === undefined ? each : { ...each, after: toJson(value, redactor) };
  });
  return { ...change, id: change.id ?? id, props: known };
}

export async function listRuns(store: Store, { limit, target = [] }: HistoryOptions): Promise<HistoryEntry[]> {
  if (target.length === 0) return await readHistory(store, limit);
  const matches = matcher(target);
  const found: HistoryEntry[] = [];
  for (const entry of await readHistory(store)) {
    if (found.length === limit) break;
    // A history entry lists only its first few changes, and not where a resource moved from.
    const isComplete = !entry.counts.move &&
      entry.changes.length === Object.values(entry.counts).reduce((sum, count) => sum + count, 0);
    const all = !isComplete && (await planOf(store, entry))?.changes || entry.changes;
    const changes = all.filter((each) => matches(each.address) || ("from" in each && each.from && matches(each.from)))
      .map((each) => ({ address: each.address, action: each.action, ..."state" in each && { state: each.state } }));
    if (changes.length > 0) found.push({ ...entry, changes });
  }
  return found;
}

/** @param run The start of an id, or "last". */
export async function showRun(store: Store, run: string): Promise<RunDetails> {
  const entries = await readHistory(store, run === "last" ? 1 : undefined);
  const found = run === "last" ? entries : entries.filter(({ id }) => shortId(id) === run || id === run);
  const [entry, rival] = found.length > 0 ? found : entries.filter(({ id }) => run !== "" && id.startsWith(run));
  if (!entry || rival) {
    const problem = rival ? `Several runs start with "${run}"` : `There is no run "${run}"`;
    throw new DavitError(
      `${problem} in the history of ${titleOf(store)}. \`davit history\` lists the ids.`,
    );
  }
  return { ...entry, plan: await planOf(store, entry) };
}

/** A run's id is the lock's id, plus the run's number under that lock. */
export function shortId(id: string): string {
  return id.replace(/^(.{8}).*\/(\d+)$/, (_, lock, number) => number === "1" ? lock : `${lock}/${number}`);
}

async function planOf(store: Store, { details }: HistoryEntry): Promise<AppliedPlan | undefined> {
  const bytes = details && await readDetails(store, details);
  return bytes && await unpack(bytes) as AppliedPlan;
}

/** Masks, in the plans of earlier runs, what this plan makes secret. It runs first, so that a kill cannot skip it. */
export async function maskPlans(
  store: Store,
  lease: Lease,
  { plan, execution }: PreparedPlan,
  redactor: Redactor,
): Promise<void> {
  const secretProps = new Map<string, ReadonlySet<string>>();
  for (const { node, desired, current } of execution.decisions.values()) {
    const { secret, masks = [] } = current?.stored ?? {};
    const isNews = [...desired.secret].some((key) => !secret?.props.includes(key)) ||
      [...desired.masks].some((mask) => !masks.includes(mask)) ||
      [...node.secretOutputs].some((key) => !secret?.outputs.includes(key));
    for (const address of isNews ? [node.address, ...node.formerly] : []) secretProps.set(address, desired.secret);
  }
  const secretOutputs = new Set(plan.outputs.filter(({ secret }) => secret).map(({ path }) => path));
  if (secretProps.size + secretOutputs.size === 0) return;

  const hide = (changes: readonly ValueChange[], keys: ReadonlySet<string> | undefined): ValueChange[] =>
    changes.map(({ path, ...rest }) =>
      keys?.has(path.split(".")[0]) && !rest.secret ? { path, secret: true } : { path, ...rest }
    );
  for (const entry of await readHistory(store)) {
    const old = await planOf(store, entry);
    if (!old) continue;
    const changes = old.changes.map(({ contents, ...each }) => {
      const keys = secretProps.get(each.address);
      // The diff of a file belongs to no prop, so it goes as soon as any of them is secret.
      return { ...each, props: hide(each.props, keys), ...contents && !keys?.size && { contents } };
    });
    const masked = { ...old, changes, outputs: hide(old.outputs, secretOutputs) };
    const cleaned = redactor.cleanAll(masked);
    if (!equal(cleaned, old)) await saveRun(store, lease, entry, await pack(cleaned));
  }
}
