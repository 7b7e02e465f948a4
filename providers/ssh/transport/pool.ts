import pLimit, { type LimitFunction } from "p-limit";
import { jumpRoute } from "./config.ts";
import type { Connection } from "./connection.ts";
import { Keyring } from "./credentials.ts";
import { lost, seconds, SshError } from "./errors.ts";
import { CONNECT_TIMEOUT, type Hop, prepareHop } from "./hop.ts";
import { type FreshLink, type Link, OpenLink } from "./link.ts";
import { connectOpenSsh } from "./openssh_connection.ts";
import { Refusals } from "./refusals.ts";
import { endpoint, type Env, identityOf, nameOf, type Pins, type Route } from "./route.ts";
import { onAbort, race, Scope, takeTurn } from "./signals.ts";
import { connectSsh2 } from "./ssh2_connection.ts";
import { ignore } from "./streams.ts";
import { checkPin, hasPin } from "./trust.ts";

/** By default sshd starts to drop connections when ten are logging in. */
const MAX_STARTUPS = 8;

interface Shared {
  readonly link: Promise<OpenLink>;
  readonly cancel: AbortController;
}

/** Holds one connection for each host and each bastion. */
export class Pool implements AsyncDisposable {
  readonly #env: Env;
  readonly #keyring: Keyring;
  readonly #closing = new AbortController();
  readonly #shared = new Map<string, Shared>();
  /** Every open link, shared or not, with its bastion. */
  readonly #open = new Map<OpenLink, OpenLink | undefined>();
  readonly #dialling = new Set<Promise<unknown>>();
  readonly #refusals = new Refusals();
  readonly #startups = new Map<string, LimitFunction>();
  /** A key seen at first contact binds later connections, even before the caller has stored it. */
  readonly #seen = new Map<string, Pins>();

  constructor(env: Env) {
    this.#env = env;
    this.#keyring = new Keyring(env);
  }

  /** The shared link to a host, connected anew if it was lost. */
  link(route: Route, signal?: AbortSignal): Promise<Link> {
    return this.#link(route, signal);
  }

  /** A new connection to the host, through the shared ones to its bastions. */
  fresh(route: Route, signal?: AbortSignal): Promise<FreshLink> {
    return this.#track(this.#dial(route, signal));
  }

  /** Closes the shared link to a host and every link behind it, as after a reboot. */
  async drop(route: Route): Promise<void> {
    const id = identityOf(route);
    const shared = this.#shared.get(id);
    if (!shared) return;
    this.#shared.delete(id);
    shared.cancel.abort(lost(nameOf(route), "it was closed from this end"));
    await shared.link.then((link) => this.#closeFrom(link), ignore);
  }

  /** Ends every connection, and resolves when no process, socket or timer is left. */
  async close(): Promise<void> {
    const reason = new SshError("closed", "ssh", "the connections were closed while still in use.");
    this.#closing.abort(reason);
    await Promise.all(this.#dialling);
    await Promise.all([...this.#open.keys()].reverse().map((link) => link.close(reason)));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #closeFrom(link: OpenLink): Promise<void> {
    const behind = [...this.#open].filter(([, bastion]) => bastion === link);
    await Promise.all([...behind.map(([next]) => this.#closeFrom(next)), link.close()]);
  }

  async #link(route: Route, signal: AbortSignal | undefined): Promise<OpenLink> {
    signal?.throwIfAborted();
    const id = identityOf(route);
    let shared = this.#shared.get(id);
    if (!shared) {
      // Others may be waiting for it too, so the caller's signal ends only the caller's wait.
      const cancel = new AbortController();
      const entry = shared = { cancel, link: this.#track(this.#dial(route, cancel.signal)) };
      const forget = (): void => {
        if (this.#shared.get(id) === entry) this.#shared.delete(id);
      };
      entry.link.then((link) => onAbort(link.ended, forget), forget);
      this.#shared.set(id, entry);
    }
    const link = await race(shared.link, signal);
    this.#checkPins(link, route);
    return link;
  }

  /** A shared link may have been opened for a route that had no pins yet, so check them again. */
  #checkPins(link: OpenLink, route: Route): void {
    const { trust, jumps } = link.hop;
    checkPin(route, trust, link.fingerprint);
    const bastion = this.#open.get(link);
    if (bastion) this.#checkPins(bastion, bastionOf(route, jumps)!);
  }

  async #dial(route: Route, signal: AbortSignal | undefined): Promise<OpenLink> {
    using scope = new Scope(signal, this.#closing.signal);
    const id = identityOf(route);
    const hop = await this.#prepare(route, scope.signal);
    const via = bastionOf(route, hop.jumps);
    await this.#refuseLoop(hop, scope.signal);
    const bastion = via && await this.#link(via, scope.signal);

    using held = new DisposableStack();
    held.use(bastion?.use());
    const connect = (): Promise<Connection> => this.#connect(hop, bastion, scope.signal);
    const connection = await this.#refusals.attempt(route, connect).catch((error: unknown) => {
      // sshd fixes what a connection may do at login, so only a new one can see the ban lifted.
      if (error instanceof SshError && error.kind === "forbidden") this.#retire(bastion!);
      throw error;
    });
    const jumpPins = hop.jumps ? Object.entries(bastion!.pins).map(([name, key]) => [JUMP + name, key]) : [];
    const own: Pins = connection.hostKey ? { host: connection.hostKey } : { certified: connection.certified! };
    const link = new OpenLink(hop, connection, { ...Object.fromEntries(jumpPins), ...own });
    try {
      checkPin(hop.route, hop.trust, link.fingerprint);
    } catch (error) {
      await link.close();
      throw error;
    }
    this.#seen.set(id, own);

    const whileOpen = held.move();
    if (bastion) whileOpen.defer(onAbort(bastion.ended, () => link.close(bastion.ended.reason)));
    this.#open.set(link, bastion);
    onAbort(link.ended, () => {
      queueMicrotask(() => link.close().then(() => this.#open.delete(link)).then(() => whileOpen.dispose()));
    });
    return link;
  }

  async #prepare(route: Route, signal: AbortSignal): Promise<Hop> {
    signal.throwIfAborted();
    const seen = this.#seen.get(identityOf(route));
    using scope = new Scope(signal).limit(Math.max(route.connectTimeout ?? 0, CONNECT_TIMEOUT), (ms) => {
      const problem = `its settings were not ready after ${seconds(ms)}. Check the agent and any "Match exec".`;
      return new SshError("timeout", nameOf(route), problem);
    });
    const pins = { ...!hasPin(route) && seen, ...route.pins };
    return await prepareHop({ ...route, pins }, this.#env, this.#keyring, scope.signal);
  }

  /** Follows the ProxyJump settings before anything waits on them: hosts that name each other would wait for ever. */
  async #refuseLoop(hop: Hop, signal: AbortSignal): Promise<void> {
    const visited = new Set([identityOf(hop.route)]);
    for (let at = hop; at.jumps;) {
      const next = bastionOf(at.route, at.jumps)!;
      const id = identityOf(next);
      if (visited.has(id)) {
        const problem = `ProxyJump leads back to ${nameOf(next)}. Give that host "ProxyJump none".`;
        throw new SshError("config", hop.name, problem);
      }
      if (this.#seen.has(id)) return;
      visited.add(id);
      at = await this.#prepare(next, signal);
    }
  }

  async #connect(hop: Hop, bastion: OpenLink | undefined, signal: AbortSignal): Promise<Connection> {
    const server = `${bastion?.name} ${endpoint(hop.host, hop.port)}`;
    const startups = this.#startups.getOrInsertComputed(server, () => pLimit(MAX_STARTUPS));
    using scope = new Scope(signal, bastion?.ended);
    using _turn = await takeTurn(startups, scope.signal);
    scope.limit(hop.connectTimeout, (ms) => {
      const fix = "Check that the machine is up and that its firewall lets SSH in, or raise connectTimeout.";
      return new SshError("timeout", hop.name, `no login after ${seconds(ms)}. ${fix}`);
    });
    const tunnel = await bastion?.forward(hop.host, hop.port, scope.signal);
    try {
      return await (hop.openssh ? connectOpenSsh : connectSsh2)(hop, tunnel, this.#env, scope.signal);
    } catch (error) {
      tunnel?.close();
      throw error;
    }
  }

  #retire(link: OpenLink): void {
    const id = identityOf(link.hop.route);
    const shared = this.#shared.get(id);
    shared?.link.then((current) => {
      if (current === link && this.#shared.get(id) === shared) this.#shared.delete(id);
    }, ignore);
    link.retire();
  }

  #track<T>(dial: Promise<T>): Promise<T> {
    const tracked: Promise<unknown> = dial.catch(ignore).finally(() => this.#dialling.delete(tracked));
    this.#dialling.add(tracked);
    return dial;
  }
}

/** A ProxyJump hop has no route of its own to hold a pin, so its pins live in the host's, under this prefix. */
const JUMP = "jump/";

function bastionOf(route: Route, jumps: string | undefined): Route | undefined {
  if (!jumps) return route.via;
  const own = Object.entries(route.pins ?? {}).filter(([name]) => name.startsWith(JUMP));
  const pins = Object.fromEntries(own.map(([name, key]) => [name.slice(JUMP.length), key]));
  const acceptsNewHops = route.acceptsNewHops ?? !hasPin(route);
  return { ...jumpRoute(route, jumps), pins, acceptsNewHops, isJump: true };
}
