import type { Session } from "./connection.ts";
import { race, Scope } from "./signals.ts";
import { drain, ignore } from "./streams.ts";

export interface WindowSize {
  readonly rows: number;
  readonly columns: number;
}

/** A remote terminal rewrites line breaks, so a command whose output is redirected gets none. */
export function wantsTerminal(command: string | undefined): boolean {
  return Deno.stdin.isTerminal() && (command === undefined || Deno.stdout.isTerminal());
}

export function windowSize(): WindowSize {
  try {
    return Deno.consoleSize();
  } catch {
    return { rows: 24, columns: 80 };
  }
}

/** Joins this process's standard streams to a session. With `resize`, the terminal is raw until the session ends. */
export async function attachTerminal(
  session: Session,
  signal: AbortSignal,
  resize?: (size: WindowSize) => void,
): Promise<number> {
  const { default: process } = await import("node:process");
  using cleanup = new DisposableStack();
  const finished = cleanup.adopt(new AbortController(), (controller) => controller.abort());
  const { signal: active } = cleanup.use(new Scope(signal, finished.signal));
  cleanup.defer(() => {
    finished.abort();
    session.close();
  });
  if (resize) {
    const onResize = (): void => resize(windowSize());
    process.stdin.setRawMode(true);
    cleanup.defer(() => void process.stdin.setRawMode(false));
    Deno.addSignalListener("SIGWINCH", onResize);
    cleanup.defer(() => Deno.removeSignalListener("SIGWINCH", onResize));
  }

  // Node's stdin can be paused. A read of Deno's cannot be called off, and would swallow the next line typed.
  const onInput = (chunk: Uint8Array): void => {
    process.stdin.pause();
    session.write(chunk).then(() => active.aborted || process.stdin.resume(), ignore);
  };
  const onEnd = (): void => session.endInput();
  process.stdin.on("data", onInput).on("end", onEnd).resume();
  cleanup.defer(() => void process.stdin.off("data", onInput).off("end", onEnd).pause());

  const copy = (from: ReadableStream<Uint8Array>, to: typeof Deno.stdout): Promise<void> =>
    drain(from, async (chunk) => {
      for (let at = 0; at < chunk.length;) at += await to.write(chunk.subarray(at));
    }, active);
  const all = Promise.all([session.exit, copy(session.output, Deno.stdout), copy(session.errors, Deno.stderr)]);
  return (await race(all, active))[0];
}
