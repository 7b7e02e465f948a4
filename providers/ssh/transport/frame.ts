/**
 * Sets a command apart from the login that runs it. A login may print before and after the command, exit with a code of
 * its own, or never run it. So each output stream carries `MARK:PID` before the command and `MARK:CODE` after it.
 */
import { Buffer } from "node:buffer";
import type { Session } from "./connection.ts";
import { lost, SshError } from "./errors.ts";
import { quote } from "./quote.ts";
import { ignore } from "./streams.ts";

// Every kind of login shell must accept these scripts, so they hold no single quote, backslash, `!` or line break.

/** Gives the leader a process group of its own. macOS has no `setsid`, but its `sh` does that under `set -m`. */
const OUTER = `if command -v setsid >/dev/null 2>&1; then own=setsid; else own=; set -m 2>/dev/null; fi; ` +
  `$own sh -c "$1" sh "$2" "$3"; code=$?; echo "$2:$code"; echo "$2:$code" >&2; exit $code`;

/** Output passes through `cat`, so the leader lives for as long as anything that the command started holds it open. */
const LEADER = `echo "$1:$$" && echo "$1:$$" >&2 || exit; exec 3>&1; ` +
  `exit $({ { { sh -c " $2" 2>&1 >&5 3>&- 4>&- 5>&-; echo $? >&4; } | cat >&2; } 5>&1 | cat >&3; } 4>&1)`;

/** How much of a login's output an error shows. */
const LONGEST_NOISE = 1000;

/** A command's process group on the host. The mark is among the leader's arguments. */
export interface ProcessGroup {
  readonly id: number;
  readonly mark: string;
}

/** One run of a command. */
export class Frame {
  readonly #mark = `davit-${crypto.randomUUID()}`;
  readonly #output = new Cutter(this.#mark);
  readonly #errors = new Cutter(this.#mark);
  /** What to send to the login shell. */
  readonly line: string;

  constructor(private readonly hop: string, command: string) {
    this.line = `sh -c ${quote(OUTER)} sh ${[LEADER, this.#mark, command].map(quote).join(" ")}`;
  }

  /** Known once the command has started. */
  get group(): ProcessGroup | undefined {
    const [id] = this.#output.numbers;
    return id > 1 ? { id, mark: this.#mark } : undefined;
  }

  /** The session with the login's own output and exit code removed. */
  unwrap(session: Session): Session {
    const output = session.output.pipeThrough(new TransformStream(this.#output));
    const errors = session.errors.pipeThrough(new TransformStream(this.#errors));
    const exit = Promise.all([session.exit, this.#output.ended, this.#errors.ended]).then(([code]) => this.#code(code));
    exit.catch(ignore);
    return { ...session, output, errors, exit };
  }

  #code(loginCode: number): number {
    const [pid, code] = this.#output.numbers;
    if (pid === undefined) {
      const printed = `${this.#output.noise}\n${this.#errors.noise}`.trim();
      const problem = `the login exited with code ${loginCode} without running the command. ` +
        "Check the user, its shell, and any forced command in authorized_keys or sshd_config.";
      throw new SshError("notRun", this.hop, printed ? `${problem} It printed:\n${printed}` : problem);
    }
    if (code !== undefined) return code;
    // A signal ended the login, as at a shutdown.
    if (loginCode > 128) return loginCode;
    throw lost(this.hop, "the login ended before the command did");
  }
}

/** Passes on what lies between the two marks of one stream. */
class Cutter implements Transformer<Uint8Array, Uint8Array> {
  readonly #prefix: Buffer;
  readonly #ending = Promise.withResolvers<void>();
  #held: Buffer = Buffer.alloc(0);
  #noise: Buffer = Buffer.alloc(0);
  /** The number after each mark that has come. */
  readonly numbers: number[] = [];
  readonly ended: Promise<void> = this.#ending.promise;

  constructor(mark: string) {
    this.#prefix = Buffer.from(`${mark}:`);
  }

  /** The end of what came before the first mark. */
  get noise(): string {
    return this.#noise.toString().trim();
  }

  transform(chunk: Uint8Array, controller: TransformStreamDefaultController<Uint8Array>): void {
    let rest = Buffer.concat([this.#held, chunk]);
    while (true) {
      const at = this.#find(rest);
      this.#pass(rest.subarray(0, at), controller);
      const end = rest.indexOf("\n", at);
      if (end < 0) {
        this.#held = rest.subarray(at);
        return;
      }
      this.numbers.push(Number(rest.subarray(at + this.#prefix.length, end).toString()));
      rest = rest.subarray(end + 1);
    }
  }

  flush(controller: TransformStreamDefaultController<Uint8Array>): void {
    this.#pass(this.#held, controller);
    this.#ending.resolve();
  }

  /** Where a mark begins, even one that the next chunk has to complete. Otherwise the length. */
  #find(bytes: Buffer): number {
    const whole = bytes.indexOf(this.#prefix);
    if (whole >= 0) return whole;
    let at = Math.max(0, bytes.length - this.#prefix.length);
    while (!bytes.subarray(at).equals(this.#prefix.subarray(0, bytes.length - at))) at++;
    return at;
  }

  #pass(bytes: Buffer, controller: TransformStreamDefaultController<Uint8Array>): void {
    if (this.numbers.length === 0) this.#noise = Buffer.concat([this.#noise, bytes]).subarray(-LONGEST_NOISE);
    else if (this.numbers.length === 1 && bytes.length > 0) controller.enqueue(bytes);
  }
}
