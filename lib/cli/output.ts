/** Results go to stdout, and all else to stderr. On a terminal, a status of a few lines can stay below both. */
import { JSON_VERSION } from "../plan/plan.ts";
import type { Sink, System } from "./system.ts";
import { hanging, harmlessLines, type Line, paint, styled } from "./text.ts";

export class Output {
  /** Whether `status` shows anything. */
  readonly isLive: boolean;
  readonly #system: System;
  #status: readonly Line[] = [];
  #drawn = 0;

  constructor(system: System) {
    this.#system = system;
    this.isLive = system.stderr.isTerminal && system.env.TERM !== "dumb";
  }

  /** Prints result lines, with control characters escaped. */
  print(lines: readonly Line[]): void {
    this.raw(this.#paint(lines, this.#system.stdout));
  }

  /** Prints progress or an error, escaped in the same way. */
  note(lines: readonly Line[]): void {
    this.#write(this.#system.stderr, this.#paint(lines, this.#system.stderr));
  }

  warn(text: string): void {
    this.note(hanging(styled("yellow", "Warning: "), text));
  }

  /** A result for programs, with its `version`. Documents are indented; events take one line each. */
  json(value: object, form: "document" | "event" = "document"): void {
    const text = JSON.stringify({ version: JSON_VERSION, ...value }, null, form === "document" ? 2 : undefined);
    this.raw(`${harmlessLines(text)}\n`);
  }

  /** Prints a result without escaping it. */
  raw(text: string): void {
    this.#write(this.#system.stdout, text);
  }

  /** Replaces the status, cut to the terminal's height, after adding `above` as notes. */
  status(lines: readonly Line[], above: readonly Line[] = []): void {
    if (this.isLive) this.#status = lines;
    this.note(above);
  }

  #write(sink: Sink, text: string): void {
    const { stderr } = this.#system;
    if (this.#drawn === 0 && this.#status.length === 0) return sink.write(text);
    const { rows } = stderr.size();
    const status = this.#status.slice(0, rows - 1);
    const erase = this.#drawn > 0 ? `\r\x1b[${this.#drawn}A\x1b[J` : "";
    // With wrapping off, each line takes one row even if the terminal measures its characters differently.
    const draw = status.length > 0 ? `\x1b[?7l${this.#paint(status, stderr)}\x1b[?7h` : "";
    this.#drawn = status.length;
    if (sink === stderr) return stderr.write(erase + text + draw);
    stderr.write(erase);
    sink.write(text);
    stderr.write(draw);
  }

  #paint(lines: readonly Line[], sink: Sink): string {
    const { NO_COLOR, FORCE_COLOR, TERM } = this.#system.env;
    const colour = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : sink.isTerminal && TERM !== "dumb");
    return lines.map((line) => `${paint(line, colour)}\n`).join("");
  }
}
