import { Buffer } from "node:buffer";
import pLimit from "p-limit";
import type { Channel, Connection, Session } from "./connection.ts";
import { CommandTimeout, lost, SshError } from "./errors.ts";
import { Frame } from "./frame.ts";
import type { Hop } from "./hop.ts";
import { fingerprint } from "./known_hosts.ts";
import type { Pins } from "./route.ts";
import { inLoginShell, stopScript, type Sudo, terminateScript, withSudo } from "./shell.ts";
import { pause, race, Scope, takeTurn } from "./signals.ts";
import { drain, type Sink } from "./streams.ts";
import { attachTerminal, wantsTerminal } from "./terminal.ts";

export type { Sink };

export interface RunOptions {
  /** Where secrets belong. If the link or the stream fails midway, the command sees its input end early. */
  readonly stdin?: string | Uint8Array | ReadableStream<Uint8Array>;
  /** Streams the output instead of capturing it. */
  readonly stdout?: Sink;
  readonly stderr?: Sink;
  /** In milliseconds, not counting the wait for a free session. Default: none. */
  readonly timeout?: number;
  readonly sudo?: Sudo;
  /** Send the command no signal after a timeout or an abort. */
  readonly leaveRunning?: boolean;
  readonly signal?: AbortSignal;
}

export interface RunResult {
  /** A command that a signal killed has a code above 128. */
  readonly code: number;
  /** UTF-8 text, or empty if streamed. */
  readonly stdout: string;
  readonly stderr: string;
}

/** A logged-in connection to a host. Ask the pool for it at each use: a lost link stays lost. */
export interface Link {
  /** The host's name in messages. */
  readonly name: string;
  readonly implementation: "ssh2" | "openssh";
  /** The key that the host showed, unless a certificate vouched for it. */
  readonly hostKey?: string;
  /** Of that key, or of the one in the certificate. */
  readonly fingerprint: string;
  /** To store, and to pass as `route.pins` from now on. */
  readonly pins: Pins;
  /**
   * Runs a line in `sh`. What the login itself prints is left out. Any exit code is a result; a lost link is an error,
   * and so is a login that does not run the command. After a timeout the command is ended, and the `CommandTimeout`
   * says whether that worked. After an abort it is sent SIGTERM.
   */
  run(command: string, options?: RunOptions): Promise<RunResult>;
  /** Joins this process's standard streams to a shell or a command, with a remote terminal if they are one. */
  interactive(options?: { readonly command?: string; readonly signal?: AbortSignal }): Promise<number>;
}

/** A link that is not shared, and is its holder's to close. */
export interface FreshLink extends Link, AsyncDisposable {
  close(): Promise<void>;
}

/** sshd allows ten sessions by default, but frees them late: more than five at a time get refused. */
const MAX_SESSIONS = 5;
/** How long the host has to end a command that timed out, and to signal one that was aborted. */
const STOP_TIMEOUT = 30_000;
const TERMINATE_TIMEOUT = 2000;

/** Writes a session's input and reads its output. */
type Attend<T> = (session: Session, signal: AbortSignal) => Promise<T>;

export class OpenLink implements FreshLink {
  readonly #sessions = pLimit(MAX_SESSIONS);
  #running = 0;
  #users = 0;
  #retired = false;
  readonly name: string;
  readonly implementation: Link["implementation"];
  readonly hostKey?: string;
  readonly fingerprint: string;
  readonly ended: AbortSignal;

  // A real private field, so that logging a link shows no key.
  readonly #hop: Hop;
  readonly #connection: Connection;

  constructor(hop: Hop, connection: Connection, readonly pins: Pins) {
    this.#hop = hop;
    this.#connection = connection;
    this.name = hop.name;
    this.implementation = hop.openssh ? "openssh" : "ssh2";
    this.hostKey = connection.hostKey;
    this.fingerprint = connection.certified ?? fingerprint(connection.hostKey!);
    this.ended = connection.ended;
  }

  run(command: string, options: RunOptions = {}): Promise<RunResult> {
    return this.#execute(command, options, (session, signal) => complete(session, options, signal));
  }

  async #execute<T>(command: string, options: RunOptions, attend: Attend<T>): Promise<T> {
    if (command.includes("\0")) throw new TypeError("A command cannot hold a NUL character. Send such data on stdin.");
    const { timeout, sudo = false, leaveRunning } = options;
    const frame = new Frame(this.name, sudo === false ? command : withSudo(sudo, command));
    using _use = this.use();
    using scope = new Scope(options.signal, this.ended);
    using _turn = await takeTurn(this.#sessions, scope.signal);
    scope.limit(timeout, (ms) => new CommandTimeout(this.name, ms, false));
    try {
      return await attend(await this.#start(frame, scope.signal), scope.signal);
    } catch (error) {
      const { group } = frame;
      if (!group || leaveRunning || !scope.signal.aborted || this.ended.aborted) throw error;
      if (error instanceof CommandTimeout) {
        const ended = await this.#succeeds(stopScript(group, sudo), STOP_TIMEOUT, options.signal);
        throw new CommandTimeout(this.name, timeout!, ended);
      }
      await this.#succeeds(terminateScript(group, sudo), TERMINATE_TIMEOUT);
      throw error;
    }
  }

  /** Runs a script, using the session limit that the caller has already acquired. */
  async #succeeds(stdin: string, timeout: number, signal?: AbortSignal): Promise<boolean> {
    using scope = new Scope(signal, this.ended).limit(timeout, (ms) => new CommandTimeout(this.name, ms, false));
    return await this.#start(new Frame(this.name, 'eval "$(cat)"'), scope.signal)
      .then((session) => complete(session, { stdin }, scope.signal))
      .then(({ code }) => code === 0, () => false);
  }

  /** A server with a low MaxSessions refuses while our other commands run, and for a moment after. */
  async #start(frame: Frame, signal: AbortSignal): Promise<Session> {
    for (let refusals = 0;; refusals = this.#running > 0 ? 0 : refusals + 1) {
      try {
        const session = await this.#connection.start(frame.line, signal);
        this.#running++;
        const close = (): void => {
          this.#running--;
          session.close();
        };
        return frame.unwrap({ ...session, close });
      } catch (error) {
        if (!(error instanceof SshError && error.kind === "busy") || refusals >= 5) throw error;
      }
      await pause(50 * (refusals + 1), signal);
    }
  }

  async interactive(options: { command?: string; signal?: AbortSignal } = {}): Promise<number> {
    const { command } = options;
    // Only a terminal shows what the login prints: anywhere else it would pass for the command's output.
    if (command !== undefined && !wantsTerminal(command)) {
      return await this.#execute(inLoginShell(command), options, attachTerminal);
    }
    using _use = this.use();
    using scope = new Scope(options.signal, this.ended);
    using _turn = await takeTurn(this.#sessions, scope.signal);
    return await this.#connection.attach(command, scope.signal);
  }

  forward(host: string, port: number, signal: AbortSignal): Promise<Channel> {
    return this.#connection.forward(host, port, signal);
  }

  get hop(): Hop {
    return this.#hop;
  }

  /** Keeps a retired link open. */
  use(): Disposable {
    this.#users++;
    return {
      [Symbol.dispose]: () => {
        this.#users--;
        if (this.#users === 0 && this.#retired) this.close();
      },
    };
  }

  /** Closes the link once nothing uses it. */
  retire(): void {
    using _use = this.use();
    this.#retired = true;
  }

  close(reason: Error = lost(this.name, "it was closed from this end")): Promise<void> {
    return this.#connection.close(reason);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Feeds a session and reads it to its end. */
async function complete(session: Session, options: RunOptions, signal: AbortSignal): Promise<RunResult> {
  const finished = new AbortController();
  using scope = new Scope(signal, finished.signal);
  const read = async (stream: ReadableStream<Uint8Array>, sink?: Sink): Promise<string> => {
    const chunks: Uint8Array[] = [];
    await drain(stream, sink ?? ((chunk) => chunks.push(chunk)), scope.signal);
    return Buffer.concat(chunks).toString();
  };
  const feed = async ({ stdin = "" }: RunOptions): Promise<void> => {
    if (stdin instanceof ReadableStream) await drain(stdin, (chunk) => session.write(chunk), scope.signal);
    else if (stdin.length > 0) await session.write(typeof stdin === "string" ? Buffer.from(stdin) : stdin);
    session.endInput();
  };
  try {
    const all = Promise.all([session.exit, read(session.output, options.stdout), read(session.errors, options.stderr)]);
    // A command may finish without reading all its input, but input that fails must fail the command.
    const [code, stdout, stderr] = await race(Promise.race([all, feed(options).then(() => all)]), signal);
    return { code, stdout, stderr };
  } finally {
    finished.abort();
    session.close();
  }
}
