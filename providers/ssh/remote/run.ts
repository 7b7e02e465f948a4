/** Runs one script on a host. */
import { type CallSpec, DavitError } from "davit/provider";
import type { SshContext } from "../provider.ts";
import type { Route, RunResult } from "../transport/mod.ts";
import { classify, connect, usableRoute } from "./connect.ts";
import { checkMachine, onlyOnPinned } from "./identity.ts";
import { Lines } from "./lines.ts";
import { asInput, LAUNCHER, type Sudo } from "./shell.ts";

/** Where a script runs, and as whom. The props of anything on a host will do. */
export interface Place {
  readonly route: Route | undefined;
  readonly sudo?: Sudo;
}

export interface Job {
  /** What it is, as a message begins: "The command". */
  readonly name: string;
  /** If the link breaks, a `read` or an `idempotent` script is sent again. One that is sent `once` fails. */
  readonly kind: CallSpec["kind"];
  /** For `sh`. It may hold secrets. */
  readonly script: string;
  /** Opens the script's standard input, once for each attempt. If the link breaks, the input ends early. */
  input?(): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  /** In milliseconds. Default: none, as long as the link is alive. */
  readonly timeout?: number;
  /** Show its output line by line. */
  readonly log?: boolean;
  /** It has a secret input, so a failure does not quote its output. */
  readonly quiet?: boolean;
}

/** Past this many characters, only the end of an output that is logged is kept. */
export const LARGEST_OUTPUT = 8 * 1024 * 1024;

/** Resolves to the script's standard output, and fails unless it exits with 0. */
export async function runScript(ctx: SshContext, place: Place, job: Job): Promise<string> {
  const result = await tryScript(ctx, place, job);
  if (result.code !== 0) throw failure(job, result);
  return result.stdout;
}

/** Like `runScript`, with any exit code as a result. A lost link is still an error. */
export async function tryScript(ctx: SshContext, { route, sudo }: Place, job: Job): Promise<RunResult> {
  const { name, kind, timeout } = job;
  // Connecting can take long, and the lease is to be checked right before the change.
  if (kind !== "read" || ctx.refreshing) await connect(ctx, route);
  const usable = usableRoute(ctx, route);
  const result = await ctx.call(
    { name, kind, timeout: Infinity, ...kind !== "once" && { classify } },
    async (signal) => {
      const link = await ctx.client.link(usable, signal);
      const stdout = collector(ctx, job);
      const stderr = collector(ctx, job);
      const stdin = ReadableStream.from(inputOf({ ...job, script: onlyOnPinned(usable, job.script) }));
      const streams = { stdin, stdout: stdout.add, stderr: stderr.add };
      const { code } = await link.run(LAUNCHER, { ...streams, sudo, timeout, signal });
      return { code, stdout: stdout.end(), stderr: stderr.end() };
    },
  );
  checkMachine(usable, result);
  return result;
}

/** The error for a script that did not exit with 0. */
export function failure({ name, quiet }: Pick<Job, "name" | "quiet">, { code, stdout, stderr }: RunResult): DavitError {
  const said = quiet ? "Its output is withheld, as it has a secret input or output." : (stderr.trim() || stdout.trim());
  return new DavitError(`${name} exited with code ${code}.${said && `\n${said}`}`);
}

async function* inputOf({ script, input }: Job): AsyncGenerator<Uint8Array> {
  yield new TextEncoder().encode(asInput(script));
  if (input) yield* input();
}

function collector(ctx: SshContext, { log }: Job): { add(chunk: Uint8Array): void; end(): string } {
  const decoder = new TextDecoder();
  const lines = log ? new Lines(ctx.log) : undefined;
  let text = "";
  return {
    add(chunk): void {
      lines?.add(chunk);
      text += decoder.decode(chunk, { stream: true });
      if (log && text.length > 2 * LARGEST_OUTPUT) text = text.slice(-LARGEST_OUTPUT - 1);
    },
    end(): string {
      lines?.end();
      return text + decoder.decode();
    },
  };
}
