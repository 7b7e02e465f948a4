import type { Buffer } from "node:buffer";
import { connect } from "node:net";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import type { AnyAuthMethod, BaseAgent, Client, ClientChannel, ParsedKey, ServerHostKeyAlgorithm } from "ssh2";
import { messageOf } from "davit/provider";
import type { Channel, Connection, Session } from "./connection.ts";
import { busy, denied, forbidden, lost, seconds, SshError, unreachable } from "./errors.ts";
import type { Hop } from "./hop.ts";
import { fingerprint, keyFromBlob, type PublicKey } from "./known_hosts.ts";
import { endpoint, type Env } from "./route.ts";
import { onAbort, race } from "./signals.ts";
import { ignore, toSocket, toWeb } from "./streams.ts";
import { attachTerminal, wantsTerminal, windowSize } from "./terminal.ts";
import { accepts, distrust, preferTrusted } from "./trust.ts";

const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];
const PINGS_PER_TIMEOUT = 4;
const ADMINISTRATIVELY_PROHIBITED = 1;

type Failure = Error & { level?: string; code?: string | number; reason?: number };
type Opened = (error: Error | undefined, channel: ClientChannel) => void;

/** Logs in with the ssh2 library, through `tunnel` if there is one. */
export async function connectSsh2(
  hop: Hop,
  tunnel: Channel | undefined,
  env: Env,
  signal: AbortSignal,
): Promise<Connection> {
  const { default: ssh2 } = await import("ssh2");
  const socket = tunnel ? toSocket(tunnel) : connect({ host: hop.host, port: hop.port }).setNoDelay(true);
  const connection = new Ssh2Connection(hop, new ssh2.Client(), socket, env);
  try {
    const { agent, preferred = [] } = hop.credentials;
    await race(connection.logIn(agent ? inOrder(ssh2.createAgent(agent), preferred) : undefined), signal);
    return connection;
  } catch (error) {
    await connection.close(lost(hop.name, "the login failed"));
    throw error;
  }
}

class Ssh2Connection implements Connection {
  readonly #ending = new AbortController();
  readonly #closed: Promise<void>;
  readonly ended = this.#ending.signal;
  hostKey?: PublicKey;

  constructor(
    private readonly hop: Hop,
    private readonly client: Client,
    private readonly socket: Duplex,
    private readonly env: Env,
  ) {
    this.#closed = new Promise((resolve) => socket.once("close", () => resolve()));
    const hungUp = (): void => void this.close(lost(hop.name, "the other end closed it"));
    socket.on("error", (error) => this.close(this.#explain(error))).on("end", hungUp).on("close", hungUp);
    // After a failure of the agent, ssh2 goes on to the next key.
    client.on("error", (error: Failure) => error.level === "agent" || this.close(this.#explain(error)));
  }

  async logIn(agent: BaseAgent | undefined): Promise<void> {
    const { name, user: username, trust, credentials: { keys }, livenessTimeout } = this.hop;
    const methods: AnyAuthMethod[] = keys.map((key) => ({ type: "publickey", username, key: key.parsed! }));
    if (agent) methods.push({ type: "agent", username, agent });
    const ready = new Promise<void>((resolve) => this.client.once("ready", resolve));
    this.client.connect({
      sock: this.socket,
      username,
      // Some servers know their users from the network, and ask for no key.
      authHandler: [...methods, { type: "none", username }],
      algorithms: {
        serverHostKey: preferTrusted(trust, HOST_KEY_ALGORITHMS),
        kex: { remove: ["ecdh-sha2-nistp521"], append: [], prepend: [] }, // Deno's crypto cannot do it.
        compress: ["none"], // zlib crashes under Deno.
      },
      // Must answer synchronously: ssh2 takes any promise for a yes.
      hostVerifier: (blob: Buffer): boolean => {
        const key = keyFromBlob(blob);
        const trusted = accepts(trust, key) && (this.hostKey ??= key) === key;
        if (!trusted) this.close(distrust(name, trust, fingerprint(key)));
        return trusted;
      },
      readyTimeout: 0,
      keepaliveInterval: livenessTimeout / PINGS_PER_TIMEOUT,
      keepaliveCountMax: Number.MAX_SAFE_INTEGER,
    });
    await race(ready, this.ended);
    this.#watchLiveness();
  }

  /** ssh2 counts only answers to its pings, which queue behind a slow upload. Here any byte is a sign of life. */
  #watchLiveness(): void {
    const { name, livenessTimeout } = this.hop;
    let silentTicks = 0;
    this.socket.on("data", () => silentTicks = 0);
    const timer = setInterval(() => {
      silentTicks++;
      if (silentTicks > PINGS_PER_TIMEOUT) this.close(lost(name, `no answer for ${seconds(livenessTimeout)}`));
    }, livenessTimeout / PINGS_PER_TIMEOUT);
    onAbort(this.ended, () => clearInterval(timer));
  }

  #explain(error: Failure): SshError {
    const { name } = this.hop;
    const why = error.message || String(error.code);
    if (error.level === "client-authentication") return denied(name, "no key was accepted");
    if (/authentication failures/i.test(why)) return denied(name, "too many keys were tried; set identityFile");
    if (/no matching/i.test(why)) {
      return new SshError("config", name, `${why}. Name an algorithm that the server has in options.`);
    }
    const neverConnected = !this.hostKey && typeof error.code === "string" && !/ECONNRESET|EPIPE/.test(error.code);
    return neverConnected ? unreachable(name, why) : lost(name, why);
  }

  start(command: string, signal: AbortSignal): Promise<Session> {
    return this.#session((opened) => this.client.exec(command, opened), signal);
  }

  async attach(command: string | undefined, signal: AbortSignal): Promise<number> {
    const { rows, columns: cols } = windowSize();
    const pty = wantsTerminal(command) && { rows, cols, term: this.env("TERM") ?? "vt100" };
    const session = await this.#session((opened) => {
      if (command === undefined) this.client.shell(pty, opened);
      else this.client.exec(command, { pty }, opened);
    }, signal);
    if (!pty) return await attachTerminal(session, signal);
    return await attachTerminal(session, signal, ({ rows, columns }) => session.raw.setWindow(rows, columns, 0, 0));
  }

  forward(host: string, port: number, signal: AbortSignal): Promise<Channel> {
    const request = (opened: Opened): unknown => this.client.forwardOut("127.0.0.1", 0, host, port, opened);
    const target = endpoint(host, port);
    return this.#open(request, toChannel, signal, (error) => {
      if (error.reason === ADMINISTRATIVELY_PROHIBITED) return forbidden(this.hop.name, target);
      return unreachable(target, `from ${this.hop.name}: ${error.message.replace(/^.*failure: /, "")}`);
    });
  }

  #session(request: (opened: Opened) => unknown, signal: AbortSignal): Promise<Session & { raw: ClientChannel }> {
    const { name } = this.hop;
    return this.#open(
      request,
      (raw) => {
        const exit = new Promise<number>((resolve, reject) => {
          raw.once("close", (code?: number | null, killedBy?: keyof typeof constants.signals) => {
            if (typeof code === "number") resolve(code);
            else if (killedBy) resolve(128 + (constants.signals[killedBy] ?? 127));
            else reject(this.ended.reason ?? lost(name, "the command ended without a status"));
          });
        });
        exit.catch(ignore);
        return { ...toChannel(raw), errors: toWeb(raw.stderr), exit, raw };
      },
      signal,
      (error) => {
        if (error.reason !== undefined) return busy(name);
        return new SshError(
          "config",
          name,
          `the server refused the session (${error.message}). Check its sshd_config.`,
        );
      },
    );
  }

  /** `wrap` runs inside ssh2's callback, because the channel's events may follow in the same packet. */
  #open<T extends Channel>(
    request: (opened: Opened) => unknown,
    wrap: (raw: ClientChannel) => T,
    signal: AbortSignal,
    explain: (error: Failure) => SshError,
  ): Promise<T> {
    const opening = new Promise<T>((resolve, reject) => {
      signal.throwIfAborted();
      try {
        request((error, raw) => error ? reject(this.ended.reason ?? explain(error)) : resolve(wrap(raw)));
      } catch (error) {
        reject(lost(this.hop.name, messageOf(error)));
      }
    });
    return race(opening, signal).catch((error: unknown) => {
      opening.then((late) => late.close(), ignore);
      throw error;
    });
  }

  close(reason: Error): Promise<void> {
    if (!this.ended.aborted) {
      this.#ending.abort(reason);
      // `end` disconnects politely, but would wait for ever on a silent link.
      this.client.end();
      this.socket.destroy();
    }
    return this.#closed;
  }
}

/** Has the agent list the preferred keys first. */
function inOrder(agent: BaseAgent, preferred: readonly PublicKey[]): BaseAgent {
  const list = agent.getIdentities.bind(agent);
  const rank = (key: unknown): number => preferred.includes(keyFromBlob((key as ParsedKey).getPublicSSH())) ? 0 : 1;
  agent.getIdentities = (done) => list((error, keys) => done(error, keys?.toSorted((a, b) => rank(a) - rank(b))));
  return agent;
}

function toChannel(raw: ClientChannel): Channel {
  raw.on("error", ignore);
  return {
    output: toWeb(raw),
    write: (chunk) => new Promise((resolve) => raw.write(chunk, () => resolve())),
    endInput: () => void raw.end(),
    close: () => raw.close(),
  };
}
