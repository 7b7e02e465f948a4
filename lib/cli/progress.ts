/** Shows an apply as it runs: a live status on a terminal, and plain lines elsewhere. */
import type { ApplyEvent, StepInfo } from "../apply/events.ts";
import type { Plan, PlannedStep } from "../plan/plan.ts";
import { formatDuration } from "../util/duration.ts";
import { fit } from "./columns.ts";
import type { CliContext } from "./command.ts";
import { hanging, type Line, type Span, styled } from "./text.ts";

interface Running extends StepInfo {
  readonly since: number;
  waitsFor?: string;
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME = 100;
/** Some CI services end a job that says nothing for a while. */
const REMINDER = 30_000;
const MOST_ROWS = 12;

export class Progress implements Disposable {
  readonly #startedAt = performance.now();
  readonly #running = new Map<number | undefined, Running>();
  readonly #settled = new Set<number | undefined>();
  readonly #dependents = new Map<number | undefined, PlannedStep[]>();
  readonly #timer: ReturnType<typeof setInterval>;
  /** On a terminal, lines wait for the next frame. */
  #lines: Line[] = [];
  #total = 0;

  constructor(private readonly context: Pick<CliContext, "out" | "system" | "signal">, { steps }: Pick<Plan, "steps">) {
    for (const step of steps) {
      for (const id of step.after) this.#dependents.getOrInsertComputed(id, () => []).push(step);
    }
    this.#timer = context.out.isLive ? setInterval(() => this.#draw(), FRAME) : setInterval(this.#remind, REMINDER);
    context.signal.addEventListener("abort", this.#stopping);
  }

  onEvent(event: ApplyEvent): void {
    const { isLive } = this.context.out;
    switch (event.type) {
      case "started":
        this.#total = event.total;
        return this.#print(event.total > 0 ? [""] : []);
      case "step-started":
        this.#running.set(event.step, { ...event, since: performance.now() });
        return this.#print(isLive ? [] : [`  ${title(event)}: started`]);
      case "step-waiting": {
        const running = this.#running.get(event.step);
        if (running) running.waitsFor = event.what;
        return this.#print(isLive ? [] : [`  ${title(event)}: waiting for ${event.what}`]);
      }
      case "step-log":
        return this.#print(
          event.line.split("\n").flatMap((line) => hanging(styled("dim", `  ${event.address} | `), line)),
        );
      case "step-done": {
        const outcome = event.unchanged ? "nothing to change" : `done in ${formatDuration(event.ms)}`;
        return this.#settle(event, styled("green", "✓"), outcome);
      }
      case "step-failed":
        return this.#settle(event, styled("red", "✗"), `failed: ${event.error.split("\n")[0]}`);
      case "step-skipped":
        this.#running.delete(event.step);
        this.#settled.add(event.step);
    }
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    this.context.signal.removeEventListener("abort", this.#stopping);
    this.context.out.status([], this.#lines);
  }

  #settle(info: StepInfo, mark: Span, outcome: string): void {
    this.#running.delete(info.step);
    if (info.step !== undefined) this.#settled.add(info.step);
    const tally = this.context.out.isLive ? "" : ` (${this.#settled.size}/${this.#total})`;
    this.#print([[mark, ` ${title(info)}`, styled("dim", `: ${outcome}${tally}`)]]);
  }

  #print(lines: readonly Line[]): void {
    if (!this.context.out.isLive) return this.context.out.note(lines);
    for (const line of lines) this.#lines.push(line);
  }

  readonly #stopping = (): void =>
    this.#print([
      styled("yellow", "Stopping. Ctrl-C again leaves at once, which is safe too."),
    ]);

  readonly #remind = (): void =>
    this.#print(this.#running.values().take(MOST_ROWS).map((step) => ["  still at ", ...describe(step)]).toArray());

  #draw(): void {
    const { out, system } = this.context;
    const elapsed = performance.now() - this.#startedAt;
    const spinner = styled("cyan", `${SPINNER[Math.floor(elapsed / FRAME) % SPINNER.length]} `);
    const { columns, rows } = system.stderr.size();
    const room = Math.max(0, Math.min(MOST_ROWS, rows - 3));
    const running = this.#running.values().take(room).map((step) => [spinner, ...describe(step)]).toArray();
    const queued = this.#queued().take(Math.min(3, room - running.length));
    const tally = `${this.#settled.size}/${this.#total} done · ${this.#running.size} running · ${seconds(elapsed)}`;
    const status = this.#total > 0 ? [...running, ...queued, styled("bold", tally)] : [];
    out.status(status.map((line) => fit(line, columns - 1)), this.#lines);
    this.#lines = [];
  }

  /** The steps that wait for one that is running. */
  *#queued(): Generator<Line> {
    const seen = new Set<PlannedStep>();
    for (const { step, address } of this.#running.values()) {
      const next = [...this.#dependents.get(step) ?? []];
      for (const dependent of next) {
        if (seen.has(dependent) || this.#settled.has(dependent.id)) continue;
        seen.add(dependent);
        if (dependent.does) yield styled("dim", `· ${dependent.does} ${dependent.address} waits for ${address}`);
        else for (const further of this.#dependents.get(dependent.id) ?? []) next.push(further);
      }
    }
  }
}

function title({ does, address }: StepInfo): string {
  return `${does} ${address}`;
}

function describe(step: Running): Span[] {
  const waiting = step.waitsFor ? ` · waiting for ${step.waitsFor}` : "";
  return [title(step), styled("dim", ` · ${seconds(performance.now() - step.since)}${waiting}`)];
}

function seconds(ms: number): string {
  return ms < 1000 ? "0s" : formatDuration(Math.floor(ms / 1000) * 1000);
}
