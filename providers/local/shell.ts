/** Runs one local process to its end. */
import { resolve } from "node:path";
import { type Context, DavitError, formatDuration, messageOf } from "davit/provider";
import { environmentOf, fetchSupplied, maskFor, type Supplied } from "./environment.ts";

export interface Shell {
  readonly script: string | readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  /** The ids of the parts that supply more variables. */
  readonly lenders: readonly string[];
  readonly cwd: string;
  readonly timeout: number;
  /** It has a secret input, so nothing that it prints may be shown. */
  readonly quiet: boolean;
  /** Its exit code is an answer, not a failure. */
  readonly isCheck?: boolean;
}

const LARGEST_OUTPUT = 8 * 1024 * 1024;
/** A longer line is left out of the log. Cut short, it could show part of a secret. */
const LONGEST_LINE = 1024 * 1024;
const WINDOWS = Deno.build.os === "windows";
/** How long output may trail the exit. A process that it left in the background can hold the pipes for ever. */
const GRACE = 500;

interface Result {
  readonly ok: boolean;
  readonly stdout: string;
}

export async function runShell(ctx: Context<undefined>, shell: Shell): Promise<Result> {
  const [name, kind] = shell.isCheck ? ["The check", "read"] as const : ["The command", "once"] as const;
  // The process has a deadline of its own, with a better message and no second attempt.
  const spec = { name, kind, timeout: Infinity, classify: () => "fatal" as const };
  const supplied = await fetchSupplied(ctx, shell.lenders);
  const result = await ctx.call(spec, (signal) => spawn(ctx, shell, supplied, signal));
  const mask = maskFor(supplied);
  if ("failure" in result) throw new DavitError(`${name}: ${mask(result.failure)}`);
  return { ...result, stdout: mask(result.stdout) };
}

/** It throws only if the process did not start, since a call that fails counts as having had no effect. */
async function spawn(
  ctx: Context<undefined>,
  shell: Shell,
  supplied: readonly Supplied[],
  signal: AbortSignal,
): Promise<Result | { failure: string }> {
  const { script, timeout, quiet } = shell;
  const line = WINDOWS ? ["cmd", "/d", "/s", "/c"] : ["sh", "-c", "--"];
  const [program, ...args] = typeof script === "string" ? [...line, script] : script;
  const cwd = resolve(ctx.root, shell.cwd);
  let child: Deno.ChildProcess;
  try {
    // In its own process group, it does not get Davit's Ctrl-C, and can be killed with all its children.
    const pipes = { stdin: "null", stdout: "piped", stderr: "piped" } as const;
    child = new Deno.Command(program, {
      args,
      cwd,
      ...environmentOf(supplied, shell.environment),
      detached: !WINDOWS,
      ...pipes,
    }).spawn();
  } catch (cause) {
    if (shell.isCheck && !await Deno.stat(cwd).catch(() => undefined)) return { ok: false, stdout: "" };
    throw new DavitError(`could not start in ${cwd}: ${messageOf(cause)}`, { cause });
  }

  const kill = (): void => killGroup(child);
  signal.addEventListener("abort", kill);
  globalThis.addEventListener("unload", kill);
  let timedOut = false;
  const deadline = setTimeout(() => {
    timedOut = true;
    kill();
  }, Math.min(timeout, 2 ** 31 - 1));
  const enough = new AbortController();
  const mask = maskFor(supplied);
  const log = shell.isCheck ? () => {} : (line: string) => ctx.log(mask(line));
  const output = Promise.all([child.stdout, child.stderr].map((stream) => collect(stream, log, enough.signal)));
  const status = await child.status;
  clearTimeout(deadline);
  signal.removeEventListener("abort", kill);
  globalThis.removeEventListener("unload", kill);
  const grace = setTimeout(() => enough.abort(), GRACE);
  const [stdout, stderr] = await output;
  clearTimeout(grace);

  if (timedOut) {
    return { failure: `did not end within ${formatDuration(timeout)}. Raise its \`timeout\` if it needs longer.` };
  }
  if (shell.isCheck && !status.signal) return { ok: status.success, stdout: quiet ? "" : `${stdout}${stderr}`.trim() };
  if (!status.success) {
    const said = quiet || ctx.isQuiet()
      ? "Its output is withheld, as it has a secret input or output."
      : stderr.trim() || stdout.trim();
    const end = status.signal ? `was ended by ${status.signal}` : `exited with code ${status.code}`;
    return { failure: `${end}.${said && `\n${said}`}` };
  }
  if (stdout.length > LARGEST_OUTPUT) {
    return { failure: "printed more than 8 MB, too much for state. Send its output to a file." };
  }
  return { ok: true, stdout };
}

function killGroup(child: Deno.ChildProcess): void {
  try {
    Deno.kill(-child.pid, "SIGKILL");
  } catch {
    // Windows has no groups, and a narrow --allow-run does not cover them.
    child.kill("SIGKILL");
  }
}

/** Logs each line, and returns the text. Past the limit only the end is kept, slightly longer than the limit. */
async function collect(
  stream: ReadableStream<Uint8Array>,
  log: (line: string) => void,
  signal: AbortSignal,
): Promise<string> {
  const decoder = new TextDecoder();
  const reader = stream.getReader();
  signal.addEventListener("abort", () => reader.cancel());
  const report = (line: string): void => log(line.length > LONGEST_LINE ? "(a line too long to show)" : line);
  let text = "";
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const piece = decoder.decode(chunk.value, { stream: true });
    text += piece;
    // A message shows its first line, which must not be one that begins in the middle of a secret.
    if (text.length > 2 * LARGEST_OUTPUT) text = `…\n${text.slice(-LARGEST_OUTPUT)}`;
    const lines = (rest + piece).split(/\r?\n/);
    rest = lines.pop()!.slice(0, LONGEST_LINE + 1);
    lines.forEach(report);
  }
  if (rest) report(rest);
  return text;
}
