import { join } from "node:path";
import { configFolder } from "./config.ts";
import type { Channel, Connection, Session } from "./connection.ts";
import { busy, forbidden, lost, unreachable } from "./errors.ts";
import { sshEnv } from "./files.ts";
import type { Hop } from "./hop.ts";
import { fingerprint, parseKey, type PublicKey } from "./known_hosts.ts";
import { MasterLog } from "./openssh_log.ts";
import { type Setup, writeSetup } from "./openssh_setup.ts";
import { endpoint, type Env } from "./route.ts";
import { onAbort, pause, race, Scope } from "./signals.ts";
import { drain, ignore } from "./streams.ts";
import { wantsTerminal } from "./terminal.ts";

/**
 * Runs the master beside a watcher of our pipe. When the pipe closes, even because this process was killed, the watcher
 * removes the folder and ends the master's process group, ProxyCommand included.
 */
const SUPERVISOR = `folder=$1; shift; exec 3<&0
{ read -r _ <&3; rm -rf -- "$folder"; kill -s TERM -- -$$; } 2>/dev/null &
exec "$@" </dev/null >/dev/null 3<&-`;

/** Logs in with the system's ssh as a ControlMaster, through `tunnel` if there is one. */
export async function connectOpenSsh(
  hop: Hop,
  tunnel: Channel | undefined,
  env: Env,
  signal: AbortSignal,
): Promise<Connection> {
  const connection = new OpenSshConnection(hop, await Deno.makeTempDir({ prefix: "davit-" }), env);
  try {
    await connection.logIn(tunnel, signal);
    return connection;
  } catch (error) {
    await connection.close(lost(hop.name, "the login failed"));
    throw error;
  }
}

class OpenSshConnection implements Connection {
  readonly #ending = new AbortController();
  readonly #log: MasterLog;
  /** The processes and pumps that `close` waits for. */
  readonly #running = new Set<Promise<unknown>>();
  #setup!: Setup;
  #clients = 0;
  #closed?: Promise<void>;
  readonly ended = this.#ending.signal;
  hostKey?: PublicKey;
  certified?: string;

  constructor(private readonly hop: Hop, private readonly folder: string, private readonly env: Env) {
    this.#log = new MasterLog(hop);
  }

  async logIn(tunnel: Channel | undefined, signal: AbortSignal): Promise<void> {
    this.#setup = await writeSetup(this.folder, this.hop, tunnel && this.#serve(tunnel));
    const master = new Deno.Command("/bin/sh", {
      args: ["-c", SUPERVISOR, "sh", this.folder, this.hop.openssh!.program, ...this.#args(["-M", "-N"])],
      cwd: configFolder(this.hop.route),
      env: { ...sshEnv(this.env), ...this.#setup.env },
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
      detached: true,
    }).spawn();
    onAbort(this.ended, () => this.#track(master.stdin.close()));
    // Only the watcher holds stdout, so its end means that the watcher is gone.
    this.#track(master.stdout.pipeTo(new WritableStream()));
    const logged = this.#track(drain(master.stderr, (chunk) => this.#log.write(chunk), this.ended));
    this.#track(master.status.then(async () => {
      // A ProxyCommand may outlive ssh and hold the log open.
      using grace = new Scope().limit(250, () => new Error("the log is still open"));
      await race(logged, grace.signal).catch(ignore);
      this.close(this.#log.explain());
    }));

    await race(race(this.#log.loggedIn, this.ended), signal);
    await Deno.remove(this.#setup.secrets, { recursive: true }).catch(ignore);
    const known = await Deno.readTextFile(this.#setup.knownHosts).catch(() => "");
    this.ended.throwIfAborted();
    this.hostKey = known.split("\n").map(parseKey).find((key) => key && fingerprint(key) === this.#log.fingerprint);
    if (!this.#log.fingerprint) throw lost(this.hop.name, "ssh did not say which key the host showed");
    if (!this.hostKey) this.certified = this.#log.fingerprint;
  }

  /** Offers the tunnel on a loopback port, for a single connection: ssh cannot be handed an open stream. */
  #serve(tunnel: Channel): number {
    const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    const stopWaiting = onAbort(this.ended, () => listener.close());
    onAbort(this.ended, () => tunnel.close());
    this.#track(
      listener.accept().then(async (socket) => {
        using _ = socket;
        stopWaiting();
        if (!this.ended.aborted) listener.close();
        socket.setNoDelay(true);
        const writer = socket.writable.getWriter();
        await Promise.race([
          drain(socket.readable, (chunk) => tunnel.write(chunk), this.ended),
          drain(tunnel.output, (chunk) => writer.write(chunk), this.ended),
        ]);
      }),
    );
    return listener.addr.port;
  }

  async start(command: string, signal: AbortSignal): Promise<Session> {
    const session = await this.#open(["-T"], command, signal);
    if (!session) throw busy(this.hop.name);
    return session;
  }

  async attach(command: string | undefined, signal: AbortSignal): Promise<number> {
    // On a terminal, ssh sees to raw mode and the window's size itself.
    const flags = [wantsTerminal(command) ? "-t" : "-T", "-o", "LogLevel=QUIET"];
    using scope = new Scope(signal, this.ended);
    const client = this.#client(flags, command, { stdin: "inherit", stdout: "inherit", stderr: "inherit" });
    const stopListening = onAbort(scope.signal, () => stop(client));
    const status = await client.status.finally(stopListening);
    scope.signal.throwIfAborted();
    return await this.#exitCode(status);
  }

  async forward(host: string, port: number, signal: AbortSignal): Promise<Channel> {
    const target = endpoint(host, port);
    const channel = await this.#open(["-W", target], undefined, signal);
    if (channel) return channel;
    const why = this.#log.refusals.get(`${host}:${port}`) ?? "the forward failed";
    if (why.startsWith("administratively prohibited")) throw forbidden(this.hop.name, target);
    throw unreachable(target, `from ${this.hop.name}: ${why}`);
  }

  /** Starts a client and waits until its channel is open, so that a refusal consumes no input. */
  async #open(flags: string[], command: string | undefined, signal: AbortSignal): Promise<Session | undefined> {
    signal.throwIfAborted();
    const log = join(this.folder, `client${this.#clients++}`);
    const streams = { stdin: "piped", stdout: "piped", stderr: "piped", detached: true } as const;
    const client = this.#client([...flags, "-E", log], command, streams);
    const input = client.stdin.getWriter();
    const exit = client.status.then((status) => this.#exitCode(status));
    const close = (): void => {
      stopListening();
      stop(client);
      input.abort().catch(ignore);
      for (const stream of [client.stdout, client.stderr]) stream.cancel().catch(ignore);
    };
    let stopListening = ignore;
    stopListening = onAbort(this.ended, close);
    let exited = false;
    const settled = exit.catch(ignore).then(() => exited = true);

    try {
      for (let wait = 2;; wait = Math.min(wait * 1.5, 50)) {
        const lastLook = exited;
        if ((await Deno.readTextFile(log).catch(() => "")).includes("master session id")) break;
        if (lastLook) return await exit.then(() => void close());
        await Promise.race([this.#track(pause(wait)), settled]);
        signal.throwIfAborted();
      }
    } catch (error) {
      close();
      throw error;
    } finally {
      await Deno.remove(log).catch(ignore);
    }
    return {
      output: client.stdout,
      errors: client.stderr,
      exit,
      write: (chunk) => input.write(chunk).catch(ignore),
      endInput: () => void input.close().catch(ignore),
      close,
    };
  }

  /** ssh exits with 255 both when the command does and when the link is lost. Only then is the master gone too. */
  async #exitCode({ code, signal }: Deno.CommandStatus): Promise<number> {
    if (signal) throw this.ended.reason ?? lost(this.hop.name, `ssh was ended by ${signal}`);
    if (code !== 255) return code;
    const check = this.#client(["-O", "check"], undefined, { stdin: "null", stdout: "null", stderr: "null" });
    if ((await check.status).success) return code;
    // The master is about to log its own, better reason.
    await pause(1000, this.ended);
    this.close(lost(this.hop.name, "ssh no longer answers"));
    throw this.ended.reason;
  }

  #client(flags: string[], command: string | undefined, options: Deno.CommandOptions): Deno.ChildProcess {
    this.ended.throwIfAborted();
    // Without a master, ssh would quietly make a connection of its own.
    const shared = ["-o", "ProxyCommand=false", "-o", "ClearAllForwardings=yes", "-o", "PermitLocalCommand=no"];
    const args = [...this.#args([...flags, ...shared]), ...command === undefined ? [] : [command || ":"]];
    const client = new Deno.Command(this.hop.openssh!.program, { ...options, args, env: sshEnv(this.env) }).spawn();
    this.#track(client.status);
    return client;
  }

  #args(flags: string[]): string[] {
    const socket = join(this.folder, "s").replaceAll("%", "%%");
    return ["-F", this.#setup.config, "-S", socket, ...flags, "--", this.hop.route.address];
  }

  #track(work: Promise<unknown>): Promise<unknown> {
    const tracked: Promise<unknown> = work.catch(ignore).finally(() => this.#running.delete(tracked));
    this.#running.add(tracked);
    return tracked;
  }

  close(reason: Error): Promise<void> {
    this.#ending.abort(reason);
    return this.#closed ??= Promise.all(this.#running)
      .then(() => Deno.remove(this.folder, { recursive: true }))
      .catch(ignore);
  }
}

function stop(child: Deno.ChildProcess): void {
  try {
    child.kill();
  } catch {
    // It has exited already.
  }
}
