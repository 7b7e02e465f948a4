import { mayPass, seconds, SshError } from "./errors.ts";
import { CONNECT_TIMEOUT } from "./hop.ts";
import type { Link, RunResult } from "./link.ts";
import type { Pool } from "./pool.ts";
import { nameOf, type Route } from "./route.ts";
import type { Sudo } from "./shell.ts";
import { Scope } from "./signals.ts";

/** Paces the attempts and keeps the overall deadline. A single attempt is real I/O, and is limited in real time. */
export interface Clock {
  now(): number;
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export interface WaitOptions {
  readonly clock: Clock;
  /** The overall limit in milliseconds. */
  readonly timeout: number;
  /** The pause between attempts. Default: 1 s. */
  readonly interval?: number;
  /** A command that succeeds once the machine is usable. It may block for as long as the wait has left. */
  readonly ready?: string;
  /** Told why each attempt failed. */
  readonly onRetry?: (reason: SshError) => void;
  readonly signal?: AbortSignal;
}

export interface NewBootOptions extends WaitOptions {
  /** Prints something that differs at each boot, such as `cat /proc/sys/kernel/random/boot_id`. */
  readonly bootIdCommand: string;
  /** The limit for one connection and its command. Default: the route's `connectTimeout`, or 30 s. */
  readonly attemptTimeout?: number;
}

export interface RebootOptions extends NewBootOptions {
  /** Has no default, so that nothing reboots by accident. */
  readonly rebootCommand: string;
  /** For the reboot command. */
  readonly sudo?: Sudo;
  /** Gets the old boot id before the reboot is sent. Stored, it lets `waitForNewBoot` resume an interrupted wait. */
  readonly beforeReboot?: (bootId: string) => void | Promise<void>;
}

/** Waits until a login works and `ready` succeeds, and returns the shared link. A final error ends the wait at once. */
export function waitForLogin(pool: Pool, route: Route, options: WaitOptions): Promise<Link> {
  return poll(route, "was not ready", options, mayPass, async (signal) => {
    const link = await pool.link(route, signal);
    await checkReady(link, options, signal);
    return link;
  });
}

/** Reboots a host, waits until it has booted anew and is ready, and returns the new boot id. */
export async function rebootAndWait(pool: Pool, route: Route, options: RebootOptions): Promise<string> {
  const { signal, sudo } = options;
  const timeout = attemptTimeout(route, options);
  const link = await pool.link(route, signal);
  const before = await link.run(options.bootIdCommand, { timeout, signal });
  const bootId = before.stdout.trim();
  if (before.code !== 0 || !bootId) {
    const problem = `the boot id could not be read (${outcome(before)}), so no reboot was sent. Check that command.`;
    throw new SshError("commandFailed", link.name, problem);
  }
  await options.beforeReboot?.(bootId);

  // The machine may take the link or the command down with it.
  const sender = await pool.link(route, signal);
  const how = { timeout, signal, sudo, leaveRunning: true };
  const sent = await sender.run(options.rebootCommand, how).catch((error: unknown) => {
    if (error instanceof SshError && (error.kind === "lost" || error.kind === "commandTimeout")) return undefined;
    throw error;
  });
  if (sent && sent.code !== 0 && sent.code <= 128) {
    const problem = `the reboot command failed (${outcome(sent)}). Check that the user may reboot the machine.`;
    throw new SshError("commandFailed", link.name, problem);
  }
  return await waitForNewBoot(pool, route, bootId, options);
}

/** Waits for a boot id other than `oldBootId`: a machine that answers may merely be slow to shut down. */
export async function waitForNewBoot(
  pool: Pool,
  route: Route,
  oldBootId: string,
  options: NewBootOptions,
): Promise<string> {
  // The route worked before the reboot, so a bastion or a login that refuses is taken to be starting up.
  const passing = (error: SshError): boolean => mayPass(error) || error.kind === "forbidden" || error.kind === "notRun";
  await pool.drop(route);
  const bootId = await poll(route, "did not come back from its reboot", options, passing, async (signal) => {
    using attempt = new Scope(signal).limit(attemptTimeout(route, options), (ms) => noAnswer(route, ms));
    await using link = await pool.fresh(route, attempt.signal);
    const result = await link.run(options.bootIdCommand, { signal: attempt.signal });
    const id = result.stdout.trim();
    if (result.code !== 0 || !id) throw new NotYet(link.name, `the boot id could not be read (${outcome(result)}).`);
    if (id === oldBootId) throw new NotYet(link.name, "it is still running its old boot.");
    await checkReady(link, options, signal);
    return id;
  });
  // Someone may have connected to the old boot meanwhile.
  await pool.drop(route);
  return bootId;
}

/** The host answers, but is not as it should be yet. */
class NotYet extends SshError {
  constructor(hop: string, problem: string) {
    super("commandFailed", hop, problem);
  }
}

async function checkReady(link: Link, { ready }: WaitOptions, signal: AbortSignal): Promise<void> {
  if (ready === undefined) return;
  const result = await link.run(ready, { signal });
  if (result.code !== 0) throw new NotYet(link.name, `the ready command failed (${outcome(result)}).`);
}

async function poll<T>(
  route: Route,
  failure: string,
  { clock, timeout, interval = 1000, onRetry, signal }: WaitOptions,
  passing: (error: SshError) => boolean,
  attempt: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = clock.now() + timeout;
  let last: SshError | undefined;
  let refusals = 0;
  do {
    using scope = new Scope(signal).limit(deadline - clock.now(), (ms) => noAnswer(route, ms));
    try {
      return await attempt(scope.signal);
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof SshError && (error instanceof NotYet || passing(error)))) throw error;
      // An attempt that the deadline cut short says less than the one before it.
      last = scope.signal.aborted ? last ?? error : error;
      if (scope.signal.aborted) break;
      onRetry?.(error);
    }
    // A fixed address allows only a few refused logins, so they are spread over the wait.
    const isRationed = last.kind === "denied" && !isMachine(route, last.hop);
    const pause = isRationed ? Math.max(interval, timeout * 4 ** refusals++ / 40) : interval;
    await clock.sleep(Math.max(0, Math.min(pause, deadline - clock.now())), signal);
  } while (clock.now() < deadline);
  const problem = `${failure} within ${seconds(timeout)}. Look at the machine's console, or allow more time.`;
  throw new SshError("gaveUp", nameOf(route), `${problem}\nLast seen: ${last.message}`, { cause: last });
}

function isMachine(route: Route | undefined, hop: string): boolean {
  return route !== undefined && (nameOf(route) === hop ? route.machine !== undefined : isMachine(route.via, hop));
}

function attemptTimeout(route: Route, options: NewBootOptions): number {
  return options.attemptTimeout ?? route.connectTimeout ?? CONNECT_TIMEOUT;
}

function noAnswer(route: Route, ms: number): SshError {
  return new SshError("timeout", nameOf(route), `no answer within ${seconds(ms)}.`);
}

function outcome({ code, stderr }: RunResult): string {
  const said = stderr.trim().split("\n").at(-1);
  return `exit code ${code}${said ? `: ${said}` : ""}`;
}
