/** One opened stage of one deployment. The library returns it, and the command is built on it. */
import { ApplyError, type Summary } from "../apply/events.ts";
import { withholdCredentials } from "../model/credentials.ts";
import type { Constructor } from "../model/define.ts";
import type { HiddenSecret } from "../model/ref.ts";
import type { Json } from "../model/values.ts";
import type { CheckReport } from "../plan/drift.ts";
import { guardData } from "../plan/guard.ts";
import type { Change, Plan } from "../plan/plan.ts";
import type { Recovery } from "../plan/recovery.ts";
import type { HistoryEntry } from "../state/history.ts";
import { breakLease, type Holder, type Lease, type LockOptions } from "../state/lease.ts";
import { parseExport, writeExport } from "../state/transfer.ts";
import { DavitError } from "../util/errors.ts";
import { type ApplyOptions, applyPrepared, check, type CheckOptions } from "./applying.ts";
import { type Dependencies, dependenciesOf } from "./dependencies.ts";
import { type HistoryOptions, listRuns, type RunDetails, showRun } from "./history.ts";
import type { InternalOptions, OpenOptions } from "./options.ts";
import type { DatabaseContents } from "./origin.ts";
import { hintAtNeighbours, type PlanOptions, type PreparedPlan, preparePlan } from "./planning.ts";
import { reach, type Reached } from "./reaching.ts";
import {
  listResources,
  readOutputs,
  type ResourceDetails,
  type ResourceSummary,
  type RevealOptions,
  showResource,
} from "./reading.ts";
import { recover, type RecoverOptions } from "./recovering.ts";
import { rekey, type Rekeyed, type RekeyOptions } from "./rekeying.ts";
import { forgetRecords, importRecords, moveRecords, type Repair } from "./repairs.ts";
import { restorePlan, type SaveOptions, savePlan } from "./saved.ts";
import { type Setup, setUp } from "./setup.ts";

/** Touches neither state nor a provider yet. */
export function createSite(module: object, options: OpenOptions, internal: InternalOptions): Site {
  return new Site(setUp(module, options, internal));
}

/** Also reads the state, so that an unusable one is reported now and not at the first call. */
export async function openSite(module: object, options: OpenOptions, internal: InternalOptions): Promise<Site> {
  const setup = setUp(module, options, internal);
  const site = new Site(setup);
  await setup.store.meta().catch((error) => site.close().then(() => Promise.reject(error)));
  return site;
}

export class Site implements AsyncDisposable {
  readonly name: string;
  readonly stage: string;
  /** The path or URL of its state. */
  readonly state: string;
  /** This is CI with no state location configured, so the next job may not have the state. */
  readonly stateIsThrowaway: boolean;
  readonly #setup: Setup;
  readonly #prepared = new WeakMap<Plan, PreparedPlan>();
  readonly #untilClosed = new AsyncDisposableStack();
  #closed = false;

  /** Use `open()`. */
  constructor(setup: Setup) {
    this.#setup = setup;
    this.stateIsThrowaway = setup.stateIsThrowaway;
    this.name = setup.store.name;
    this.stage = setup.store.stage;
    this.state = setup.store.database.label;
  }

  /** Reads the real world and works out what would change. It writes nothing and needs no lock. */
  plan(options: PlanOptions = {}): Promise<Plan> {
    return this.#guarded(async () => this.#keep(await preparePlan(this.#setup, options)));
  }

  /**
   * Runs a plan of this site, once. It is refused if it loses data that `allow` does not cover. Rejects with an
   * `ApplyError` unless every step was done.
   */
  apply(plan: Plan, options: ApplyOptions = {}): Promise<Summary> {
    return this.#guarded(() => {
      const made = this.#preparedFor(plan);
      guardData(plan, options.allow ?? {});
      return this.#setup.locker.locked(plan.selection.destroy ? "destroy" : "apply", options, (lease) => {
        this.#prepared.delete(plan);
        return applyPrepared(this.#setup, made, lease, options);
      });
    });
  }

  /** Deletes all that the deployment owns. `plan({ destroy: true })` shows what that is. */
  destroy(options: ApplyOptions & CheckOptions = {}): Promise<Summary> {
    return this.#guarded(() =>
      this.#setup.locker.locked("destroy", options, async (lease) => {
        const made = await preparePlan(this.#setup, { ...options, destroy: true });
        return await applyPrepared(this.#setup, made, lease, options);
      })
    );
  }

  /** Reports what changed outside Davit, and settles interrupted creates in state. It changes no object. */
  check(options: CheckOptions = {}): Promise<CheckReport> {
    return this.#guarded(() => check(this.#setup, options));
  }

  /** A plan as text for a file. It holds no secret in the clear. */
  savePlan(plan: Plan, options: SaveOptions = {}): Promise<string> {
    return this.#guarded(() => savePlan(this.#setup, this.#preparedFor(plan), options));
  }

  /** The saved plan, ready to apply. Refused if the code, the state or an object that it touches has changed. */
  restorePlan(text: string, options: SaveOptions & { readonly signal?: AbortSignal } = {}): Promise<Plan> {
    return this.#guarded(async () => this.#keep(await restorePlan(this.#setup, text, options)));
  }

  /** The exports that are not resources, as of the last apply. */
  outputs(options: { readonly showSecrets: true }): Promise<Record<string, Json>>;
  outputs(options?: RevealOptions): Promise<Record<string, Json | HiddenSecret>>;
  outputs(options: RevealOptions = {}): Promise<Record<string, Json | HiddenSecret>> {
    return this.#guarded(() => readOutputs(this.#setup, options));
  }

  list(): Promise<ResourceSummary[]> {
    return this.#guarded(() => listResources(this.#setup));
  }

  show(address: string, options: { readonly showSecrets: true }): Promise<ResourceDetails<Json>>;
  show(address: string, options?: RevealOptions): Promise<ResourceDetails>;
  show(address: string, options: RevealOptions = {}): Promise<ResourceDetails> {
    return this.#guarded(() => showResource(this.#setup, address, options));
  }

  /** Newest first. */
  history(options: HistoryOptions = {}): Promise<HistoryEntry[]> {
    return this.#guarded(() => listRuns(this.#setup.store, options));
  }

  /** One run with its values before and after. It takes the start of the run's id, or "last". */
  showRun(id: string): Promise<RunDetails> {
    return this.#guarded(() => showRun(this.#setup.store, id));
  }

  /** The declared resources and those that `changes` remove, with what each depends on. It needs no credentials. */
  dependencies(changes: readonly Change[] = []): Promise<Dependencies> {
    return this.#guarded(() => dependenciesOf(this.#setup, changes));
  }

  /** If there is no state yet, names the database's other deployments and stages, in case of a typo. */
  emptyStateWarnings(): Promise<string[]> {
    const { store } = this.#setup;
    return this.#guarded(async () => hintAtNeighbours(store, { meta: await store.meta() }));
  }

  /** Lists the states in the database. Unlike other methods, it works even if the state is another project's. */
  describeDatabase(): Promise<DatabaseContents> {
    return this.#setup.origin.describeDatabase();
  }

  /** Hides the secrets that this site has seen. */
  mask(text: string): string {
    return this.#setup.redactor.clean(text);
  }

  /** For a text that is still arriving: masks as much as is safe to show. `rest` goes in front of what comes next. */
  maskStart(text: string): { start: string; rest: string } {
    return this.#setup.redactor.cleanStart(text);
  }

  /** Hides those secrets in an error. The site's own methods reject with masked errors already. */
  maskError(error: unknown): unknown {
    return error instanceof ApplyError ? error : this.#setup.redactor.cleanError(error);
  }

  /** Reads the deployed objects of one type, and what they are reached through, for a program's own work on them. */
  reach<Written, Outputs>(
    type: Constructor<string, Written, Outputs>,
    options: CheckOptions = {},
  ): Promise<Reached<Outputs>[]> {
    return this.#guarded(() => {
      // The connections that it returns may start programs at any time.
      this.#untilClosed.use(withholdCredentials());
      return reach(this.#setup, type, options);
    });
  }

  /** Takes the lock until the result is disposed, so that nobody writes between a plan and its apply. */
  lock(options: LockOptions & { readonly command?: string } = {}): Promise<AsyncDisposable> {
    return this.#guarded(() => this.#setup.locker.hold(options.command ?? "apply", options));
  }

  /** Removes the lock and returns its holder. It is never needed after a crash, since the lock expires. */
  unlock(): Promise<Holder | undefined> {
    return this.#guarded(() => breakLease(this.#setup.store));
  }

  /** All of the state as JSON. Secrets stay encrypted. */
  exportState(): Promise<string> {
    return this.#guarded(() => writeExport(this.#setup.store));
  }

  /** Replaces the state with an export, whole or not at all. Returns the addresses. */
  importState(text: string, options: LockOptions & { readonly force?: boolean } = {}): Promise<readonly string[]> {
    return this.#guarded(async () => {
      const document = parseExport(text);
      const addresses = await this.#repair(
        "state import",
        options,
        (lease) => importRecords(this.#setup, lease, document, !!options.force),
      );
      // The replaced records may have held in the clear what is secret now.
      await this.#setup.store.scrub();
      return addresses;
    });
  }

  /** Rebuilds lost records from the marks in the cloud and from the code. It changes no object. */
  recoverState(options: RecoverOptions = {}): Promise<Recovery> {
    return this.#guarded(() =>
      this.#setup.locker.locked("state recover", options, (lease) => recover(this.#setup, lease, options))
    );
  }

  /** Encrypts all secrets under a new key, whole or not at all, and erases what the old key could open. */
  rekey(options: RekeyOptions = {}): Promise<Rekeyed> {
    return this.#guarded(() =>
      this.#setup.locker.locked("state rekey", options, (lease) => rekey(this.#setup, lease, options))
    );
  }

  /** Renames a resource and its parts in state. Returns the new addresses. */
  move(from: string, to: string, options: LockOptions = {}): Promise<readonly string[]> {
    return this.#guarded(() =>
      this.#repair("state move", options, (lease) => moveRecords(this.#setup.store, lease, from, to))
    );
  }

  /** Drops resources and their parts from state, and leaves the objects. Returns the addresses. */
  forget(addresses: readonly string[], options: LockOptions = {}): Promise<readonly string[]> {
    return this.#guarded(() =>
      this.#repair("state forget", options, (lease) => forgetRecords(this.#setup.store, lease, addresses))
    );
  }

  async close(): Promise<void> {
    this.#closed = true;
    await using stack = new AsyncDisposableStack();
    stack.use(this.#untilClosed);
    stack.defer(() => this.#setup.store.database.close());
    stack.use(this.#setup.sessions);
    await this.#setup.locker.release();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #repair(
    command: string,
    options: LockOptions,
    prepare: (lease: Lease) => Promise<Repair>,
  ): Promise<readonly string[]> {
    return this.#setup.locker.locked(command, options, async (lease) => {
      const { action, addresses, write } = await prepare(lease);
      const runChanges = {
        counts: { [action]: addresses.length },
        changes: addresses.map((address) => ({ address, action })),
      };
      await this.#setup.locker.recorded(lease, command, () => runChanges, write);
      return addresses;
    });
  }

  #keep(made: PreparedPlan): Plan {
    this.#prepared.set(made.plan, made);
    return made.plan;
  }

  #preparedFor(plan: Plan): PreparedPlan {
    const made = this.#prepared.get(plan);
    if (made) return made;
    throw new DavitError(
      "This plan has been applied already, or is not the object that this site's plan() returned. " +
        "Make a new one. To carry a plan between runs, use savePlan() and restorePlan().",
    );
  }

  /** Masks secrets in errors, and keeps Davit's credentials from child processes. */
  async #guarded<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closed) throw new DavitError("This site is closed. Open it again.");
    using _ = withholdCredentials();
    try {
      await this.#setup.origin.confirm();
      return await work();
    } catch (error) {
      throw this.maskError(error);
    }
  }
}
