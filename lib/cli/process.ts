/** Ties the command to the real process: its streams, its signals and its exit. */
import { processVariables, withholdCredentials } from "../model/credentials.ts";
import { DavitError, interrupted, messageOf } from "../util/errors.ts";
import { main } from "./cli.ts";
import { type BuiltinProviders, EXIT } from "./command.ts";
import { Output } from "./output.ts";
import { programOf } from "./program.ts";
import { renderError } from "./render/error.ts";
import type { Sink, System } from "./system.ts";

/** Runs the command line of this process, and exits. `script` is the URL of a deployment that runs itself. */
export async function launch(loadProviders: () => Promise<BuiltinProviders>, script?: string): Promise<never> {
  // At the start, since a deployment may run programs while it loads.
  withholdCredentials();
  const system: System = {
    args: Deno.args,
    env: processVariables,
    cwd: Deno.cwd(),
    stdin: { isTerminal: Deno.stdin.isTerminal(), read: readStdin },
    stdout: sink(Deno.stdout),
    stderr: sink(Deno.stderr),
    signal: stopSignal(),
    isCompiled: Deno.build.standalone,
    import: (url) => import(url),
  };
  // What a deployment logs must not end up in the JSON that a program reads.
  console.log = console.info = console.debug = console.error;

  // An uncaught failure in a deployment's own code. Exiting at once is safe, since Davit survives a kill.
  const crash = (error: unknown): never => {
    new Output(system).note(renderError(error, system.cwd, system.args.includes("--verbose")));
    Deno.exit(EXIT.failed);
  };
  addEventListener("unhandledrejection", ({ reason }) => crash(reason));
  addEventListener("error", ({ error }) => crash(error));

  // An idle socket or a read of the terminal would otherwise keep the process alive.
  Deno.exit(await main(async () => programOf(await loadProviders(), script), system));
}

function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ["SIGINT", Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM"] as const) {
    Deno.addSignalListener(name, () => stop.signal.aborted ? Deno.exit(EXIT.interrupted) : stop.abort(interrupted()));
  }
  return stop.signal;
}

async function readStdin(): Promise<Uint8Array | undefined> {
  const buffer = new Uint8Array(65_536);
  const count = await Deno.stdin.read(buffer);
  return count === null ? undefined : buffer.subarray(0, count);
}

function sink(stream: typeof Deno.stdout): Sink {
  const isTerminal = stream.isTerminal();
  let gone = false;
  return {
    isTerminal,
    write(data: string | Uint8Array): void {
      let bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
      while (bytes.length > 0 && !gone) {
        try {
          bytes = bytes.subarray(stream.writeSync(bytes));
        } catch (cause) {
          // Another program that shares the pipe may have made it non-blocking.
          if (cause instanceof Deno.errors.WouldBlock) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
          else gone = true;
          const readerLeft = cause instanceof Deno.errors.BrokenPipe || cause instanceof Deno.errors.ConnectionReset;
          if (gone && !readerLeft && !isTerminal && stream === Deno.stdout) {
            throw new DavitError(`Cannot write the output: ${messageOf(cause)}.`, { cause });
          }
        }
      }
    },
    size(): { columns: number; rows: number } {
      try {
        const { columns, rows } = Deno.consoleSize();
        return { columns: columns || 80, rows: rows || 24 };
      } catch {
        return { columns: 80, rows: 24 };
      }
    },
  };
}
