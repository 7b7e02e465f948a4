/** Executes the steps of a plan. It makes no decisions. */
import { setMaxListeners } from "node:events";
import type { Outputs } from "../model/evaluate.ts";
import { nothingKnown } from "../model/node.ts";
import { equal, hasUnknown } from "../model/values.ts";
import { evaluateOutputs } from "../plan/outputs.ts";
import { JSON_VERSION } from "../plan/plan.ts";
import type { ExecutionPlan } from "../plan/planner.ts";
import { lookupsOfExports } from "../plan/reads.ts";
import { describeStep, isVisible, type Step, type Work } from "../plan/step.ts";
import { subjectOf } from "../runtime/instance.ts";
import { Runtime, type StepReporter } from "../runtime/runtime.ts";
import type { Lease } from "../state/lease.ts";
import type { OutputValues } from "../state/sealing.ts";
import type { Vault } from "../state/vault.ts";
import type { Writer } from "../state/writer.ts";
import { formatProblem, interrupted, isDavitError, isInterruption, messageOf } from "../util/errors.ts";
import type { ApplyEvent, EventData, StepInfo, Summary } from "./events.ts";
import { Journal } from "./journal.ts";
import { objectOf, perform } from "./perform.ts";
import { touchesSecrets } from "./quiet.ts";
import { Run } from "./run.ts";
import { walk } from "./scheduler.ts";

export interface ApplyInput {
  readonly plan: ExecutionPlan;
  /** The number of each step in the plan that the user saw. */
  readonly ids: ReadonlyMap<Step, number>;
  readonly storedOutputs: OutputValues;
  readonly lease: Lease;
  readonly writer: Writer;
  readonly vault: Vault;
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: ApplyEvent) => void;
}

/** These need not wait for queued saves: they commit a record, and so flush the queue, before changing anything. */
const CAN_START_EARLY: ReadonlySet<Work["kind"]> = new Set(["create", "record", "gate"]);

export class Apply {
  /** What the failed steps threw. */
  readonly errors: unknown[] = [];
  /** What `onEvent` threw first. */
  listenerFailure: { readonly error: unknown } | undefined;
  /** Fires when state or the lock is lost, after which nothing may be done at all. */
  readonly #stop = new AbortController();
  /** Also fires when the user stops the run. */
  readonly #signal: AbortSignal;
  readonly #run: Run;
  readonly #done: StepInfo[] = [];
  readonly #failed: Summary["failed"][number][] = [];
  readonly #skipped: Summary["skipped"][number][] = [];
  #cutShort = false;

  constructor(private readonly input: ApplyInput) {
    const { plan, writer, vault } = input;
    this.#signal = AbortSignal.any([this.#stop.signal, ...input.signal ? [input.signal] : []]);
    setMaxListeners(0, this.#signal, this.#stop.signal);
    const journal = new Journal(writer, vault, plan.inventory, () => this.#stop.abort());
    this.#run = new Run(plan, new Runtime(plan.input.runtime.sessions, this.#stop.signal), journal);
  }

  async run(): Promise<Summary> {
    const { plan } = this.input;
    const { journal, inventory, runtime } = this.#run;
    const startedAt = performance.now();
    // First record what the refresh found: settled intents, moves, and objects that are gone.
    await Promise.all([
      ...plan.gone.toReversed().map((object) => this.#run.lose(object)),
      ...[...inventory].map((object) => journal.put(object, object.record)),
    ]);
    this.#emit({ type: "started", total: plan.steps.filter(isVisible).length });
    await walk(plan.steps, (step, blame) => this.#visit(step, blame));
    await this.#finish();

    const states = [...new Set(plan.steps.filter(isVisible).map(({ address }) => address))].flatMap((address) => {
      const object = inventory.current(address);
      const state = object?.type.behaviour.summarize?.(subjectOf(object));
      return state ? [{ address, state: runtime.environment.redactor.clean(state) }] : [];
    });
    const result = this.#cutShort && this.input.signal?.aborted
      ? "interrupted"
      : this.#failed.length > 0
      ? "failed"
      : "done";
    const summary: Summary = {
      result,
      ms: Math.round(performance.now() - startedAt),
      done: this.#done,
      failed: this.#failed,
      skipped: this.#skipped,
      states,
    };
    this.#emit({ type: "finished", summary });
    return summary;
  }

  async #visit(step: Step, blame: Step | undefined): Promise<Step | undefined> {
    const run = this.#run;
    const visible = isVisible(step);
    const info: StepInfo = {
      step: visible ? this.input.ids.get(step) : undefined,
      address: step.address,
      does: describeStep(step),
    };
    const { work } = step;
    const mustClose = work.kind === "restore"
      ? run.opened.has(work.object)
      : work.kind === "close" && objectOf(run, step)?.record.window;
    // When the user stops the run, finished work is still recorded, and no machine is left stopped or out of service.
    const signal = mustClose || !visible ? this.#stop.signal : this.#signal;
    const stopped = signal.aborted;
    if (stopped || (blame && !mustClose)) {
      this.#cutShort ||= Boolean(stopped);
      if (visible) this.#skip(info, blame && !stopped ? `${blame.address} failed` : "the run was stopped");
      return blame ?? step;
    }

    const startedAt = performance.now();
    const elapsed = (): number => Math.round(performance.now() - startedAt);
    try {
      if (!CAN_START_EARLY.has(work.kind)) await run.flush();
      if (visible) {
        await this.#ensureHeld();
        this.#emit({ type: "step-started", ...info });
      }
      const result = await perform(run, step, this.#reporter(step, info, signal));
      if (work.kind === "record") run.finished.add(step.address);
      if (!visible) return blame;
      this.#done.push(info);
      const id = objectOf(run, step)?.record.id;
      this.#emit({ type: "step-done", ...info, ms: elapsed(), id, ...result === "unchanged" && { unchanged: true } });
      return blame;
    } catch (error) {
      // A type may report the stop as its own AbortError.
      const aborted = this.#signal.aborted && (isInterruption(error) || (error as Error)?.name === "AbortError");
      if (aborted || (this.errors.includes(error) && error === run.journal.failure?.error)) {
        this.#cutShort = true;
        if (visible) this.#skip(info, "the run was stopped");
      } else this.#fail(info, error, elapsed());
      return step;
    }
  }

  #reporter(step: Step, info: StepInfo, signal: AbortSignal): StepReporter {
    const { redactor } = this.#run.runtime.environment;
    const isQuiet = (): boolean => touchesSecrets(step.work, objectOf(this.#run, step));
    let waitingFor: string | undefined;
    return {
      signal,
      beforeChange: () => this.#ensureHeld(),
      isQuiet,
      log: (line) => {
        if (!isQuiet()) this.#emit({ type: "step-log", ...info, line: redactor.clean(line) });
      },
      waiting: (what) => {
        if (what === waitingFor) return;
        waitingFor = what;
        this.#emit({ type: "step-waiting", ...info, what: redactor.clean(what) });
      },
    };
  }

  async #ensureHeld(): Promise<void> {
    await this.input.lease.ensureHeld().catch((error) => {
      const known = this.#stop.signal.aborted;
      this.#stop.abort();
      throw known ? interrupted() : error;
    });
  }

  /** Commits the last records, and then the outputs. */
  async #finish(): Promise<void> {
    const failAt = (address: string) => (error: unknown): void => {
      if (!this.errors.includes(error)) this.#fail({ address, does: "record" }, error, 0);
    };
    await this.#run.flush().then(() => this.#saveOutputs().catch(failAt("outputs")), failAt("state"));
  }

  async #saveOutputs(): Promise<void> {
    const { plan: { input: { graph }, selection }, storedOutputs } = this.input;
    const { journal, inventory, runtime } = this.#run;
    await this.#run.lookUp(lookupsOfExports(graph, selection));
    const isFinished = (address: string): boolean =>
      graph.lookups.has(address) || inventory.current(address)?.record.status === "ready";
    const finished: Outputs = (address, key) => (isFinished(address) ? inventory.outputs : nothingKnown)(address, key);
    const emptied = ![...inventory].some(({ record }) => record.id);
    const now = selection.destroy
      ? (emptied ? {} : storedOutputs)
      : evaluateOutputs(graph, finished, runtime.environment.redactor);
    const outputs = Object.fromEntries(
      Object.entries(now).map(([name, output]) =>
        [name, hasUnknown(output.value) ? storedOutputs[name] : output] as const
      )
        .filter(([, output]) => output?.value !== undefined),
    );
    if (!equal(outputs, storedOutputs)) await journal.setOutputs(outputs);
  }

  #skip(info: StepInfo, reason: string): void {
    this.#skipped.push({ ...info, reason });
    this.#emit({ type: "step-skipped", ...info, reason });
  }

  #fail(info: StepInfo, cause: unknown, ms: number): void {
    const { redactor } = this.#run.runtime.environment;
    const problems = isDavitError(cause) ? cause.problems : [{ message: messageOf(cause) }];
    const error = problems.map((problem) => redactor.cleanMessage(formatProblem({ ...problem, address: undefined })))
      .join("\n");
    this.errors.push(cause);
    this.#failed.push({ ...info, error });
    this.#emit({ type: "step-failed", ...info, ms, error });
  }

  #emit(data: EventData): void {
    try {
      this.input.onEvent?.({ version: JSON_VERSION, time: new Date().toISOString(), ...data });
    } catch (error) {
      // A listener that throws must not stop a step between its call and its commit.
      this.listenerFailure ??= { error };
    }
  }
}
