import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import type { Route } from "../../../providers/ssh/transport/mod.ts";
import { ensureSshd } from "./install.ts";
import { type KeyPair, makeKey } from "./keys.ts";
import { type Machine, writeMachine } from "./machine.ts";
import { delay, type Peer, Relay } from "./relay.ts";

export interface ServerOptions {
  /** Hang up on any connection that this bastion did not forward. */
  readonly behind?: Server;
  /** Lines for sshd_config, which win over the harness's own. */
  readonly config?: string[];
}

/** How a machine behaves once it is told to reboot. Times are milliseconds; the default is an instant reboot. */
export interface Reboot {
  /** How long the old boot still takes logins. */
  readonly shutdown?: number;
  /** How long it is away. `Infinity` means until `boot()` is called. */
  readonly down?: number;
  /** While away, swallow connections instead of refusing them, and close none of the old ones. */
  readonly silent?: boolean;
  /** Called as the machine goes away. */
  readonly onDown?: () => void;
}

/** sshd's default MaxStartups, which only a listening sshd would enforce by itself. */
const MAX_STARTUPS = 10;

/** A machine: a relay on a loopback port that hands each connection to a real `sshd -i`, which ends with it. */
export class Server implements AsyncDisposable {
  readonly #logs: string[] = [];
  readonly #loggingIn = new Set<string>();
  readonly #stopping = new AbortController();
  readonly #watching: Promise<void>;
  #admitted = 0;

  readonly relay = new Relay(() => this.#accept());
  readonly port = this.relay.port;
  readonly user = userInfo().username;
  readonly home: string;
  readonly bootIdCommand: string;
  /** Harmless anywhere, unlike the name of a stand-in. */
  readonly rebootCommand: string;
  /** Lines for sshd_config. A change applies to the next connection. */
  config: string[];
  onReboot: Reboot = {};
  /** Connections made to the port, those turned away, and reboots begun. */
  connections = 0;
  rejected = 0;
  reboots = 0;

  private constructor(
    readonly folder: string,
    /** A key that may log in. */
    readonly key: KeyPair,
    private hostKeyPair: KeyPair,
    private readonly sshd: string,
    private readonly machine: Machine,
    private readonly options: ServerOptions,
  ) {
    this.home = machine.home;
    this.config = [...options.config ?? []];
    this.bootIdCommand = `cat '${folder}/boot-id'`;
    this.rebootCommand = `touch '${folder}/reboot-flag'`;
    this.authorize(key.publicKey);
    this.#watching = this.#watchForReboots();
  }

  static async start(options: ServerOptions = {}): Promise<Server> {
    const sshd = await ensureSshd();
    const folder = await Deno.realPath(await Deno.makeTempDir({ prefix: "sshd-" }));
    const [key, hostKey, machine] = await Promise.all([
      makeKey(join(folder, "key")),
      makeKey(join(folder, "host-key")),
      writeMachine(folder),
    ]);
    return new Server(folder, key, hostKey, sshd, machine, options);
  }

  /** The way here, through the bastions if there are any. It gives no host key. */
  get route(): Route {
    const via = this.options.behind?.route;
    return { address: "127.0.0.1", port: this.port, user: this.user, identityFile: this.key.path, ...via && { via } };
  }

  /** A `Host` block for this server that uses none of the user's own keys or known hosts. */
  hostBlock(alias: string, ...lines: string[]): string {
    const own = ["HostName 127.0.0.1", `Port ${this.port}`, `User ${this.user}`, `IdentityFile ${this.key.path}`];
    const isolated = ["UserKnownHostsFile /dev/null", "GlobalKnownHostsFile /dev/null"];
    return `Host ${alias}\n${[...lines, ...own, ...isolated].map((line) => `  ${line}\n`).join("")}`;
  }

  get hostKey(): string {
    return this.hostKeyPair.publicKey;
  }

  get bootId(): string {
    return Deno.readTextFileSync(join(this.folder, "boot-id"));
  }

  get logins(): number {
    return this.#count("Accepted publickey");
  }

  /** What sshd logged, at DEBUG1. */
  get log(): string {
    return this.#logs.map((path) => Deno.readTextFileSync(path)).join("");
  }

  /** Every command line received, in order. */
  get commands(): string[] {
    return this.#records("commands");
  }

  /** Every call of a stand-in, such as `systemctl reload app`. */
  get calls(): string[] {
    return this.#records("calls");
  }

  /** Adds a line to authorized_keys. */
  authorize(line: string): void {
    Deno.writeTextFileSync(join(this.folder, "authorized_keys"), `${line}\n`, { append: true });
  }

  /** Has each login run shell text before its command, and after it. */
  aroundCommands(before: string, after = "exit"): void {
    Deno.writeTextFileSync(join(this.folder, "login"), `${before}\n/bin/sh -c -- "$SSH_ORIGINAL_COMMAND"\n${after}\n`);
  }

  /** Takes a new host key, as a reinstalled machine or an impostor would, and cuts the open connections. */
  async changeHostKey(): Promise<void> {
    this.hostKeyPair = await makeKey(join(this.folder, `host-key-${crypto.randomUUID()}`));
    this.relay.drop();
  }

  /** Forbids or allows forwarding. sshd decides that at login, so forbidding cuts the open connections. */
  setForwarding(allowed: boolean): void {
    const ban = "AllowTcpForwarding no";
    this.config = [...allowed ? [] : [ban], ...this.config.filter((line) => line !== ban)];
    if (!allowed) this.relay.drop();
  }

  /** Comes up with a new boot id and no connections. */
  boot(): void {
    Deno.writeTextFileSync(join(this.folder, "boot-id"), crypto.randomUUID());
    this.relay.drop();
    this.relay.resume();
  }

  async stop(): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort();
    await this.#watching;
    await this.relay.close();
    await Deno.remove(this.folder, { recursive: true });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #watchForReboots(): Promise<void> {
    const flag = join(this.folder, "reboot-flag");
    const wait = async (ms: number): Promise<boolean> => {
      const end = Date.now() + ms;
      while (Date.now() < end && !this.#stopping.signal.aborted) await delay(20);
      return !this.#stopping.signal.aborted;
    };
    while (await wait(20)) {
      if (!existsSync(flag)) continue;
      Deno.removeSync(flag);
      this.reboots++;
      const { shutdown = 0, down = 0, silent, onDown } = this.onReboot;
      if (!await wait(shutdown)) return;
      if (silent) this.relay.stall();
      else if (down > 0) this.relay.refuse();
      onDown?.();
      if (down < Infinity && await wait(down)) this.boot();
    }
  }

  async #accept(): Promise<Peer | undefined> {
    this.connections++;
    const forwarded = await this.#cameThroughBastion();
    for (const log of this.#loggingIn) {
      if (Deno.readTextFileSync(log).includes("Accepted publickey")) this.#loggingIn.delete(log);
    }
    if (!forwarded || this.#loggingIn.size >= MAX_STARTUPS) return void this.rejected++;

    const log = join(this.folder, `log-${this.#logs.length}`);
    Deno.writeTextFileSync(log, "");
    Deno.writeTextFileSync(`${log}.conf`, this.#sshdConfig());
    this.#logs.push(log);
    this.#loggingIn.add(log);
    const args = ["-i", "-f", `${log}.conf`, "-E", log];
    const child = new Deno.Command(this.sshd, { args, stdin: "piped", stdout: "piped", stderr: "null" }).spawn();
    let running = true;
    const exited = child.status.then(() => running = false);
    const close = async (): Promise<void> => {
      this.#loggingIn.delete(log);
      if (running) child.kill("SIGKILL");
      await exited;
    };
    return { readable: child.stdout, writable: child.stdin, close };
  }

  /** On loopback every source address is the same, so each forward in the bastion's log admits one connection. */
  async #cameThroughBastion(): Promise<boolean> {
    const { behind } = this.options;
    if (!behind) return true;
    for (let look = 0; look < 5; look++) {
      if (behind.#count(`target 127.0.0.1 port ${this.port}\\b`) > this.#admitted) return ++this.#admitted > 0;
      await delay(20);
    }
    return false;
  }

  #sshdConfig(): string {
    const { home, path, sessionScript } = this.machine;
    return [
      ...this.config,
      `HostKey ${this.hostKeyPair.path}`,
      `AuthorizedKeysFile ${this.folder}/authorized_keys`,
      // bash reads no rc file when SHLVL says that it is not the first shell.
      `SetEnv HOME=${home} ZDOTDIR=${home} PATH=${path} SHLVL=5`,
      `ForceCommand exec ${sessionScript}`,
      "PermitOpen 127.0.0.1:* localhost:*",
      "KexAlgorithms curve25519-sha256", // OpenSSH's default costs several times the CPU.
      "LogLevel DEBUG1",
      "UseDNS no",
      "StrictModes no",
      "PermitUserRC no",
      "PrintMotd no",
      "PasswordAuthentication no",
      "KbdInteractiveAuthentication no",
      "",
    ].join("\n");
  }

  #count(pattern: string): number {
    return this.log.match(new RegExp(pattern, "g"))?.length ?? 0;
  }

  #records(name: string): string[] {
    return Deno.readTextFileSync(join(this.folder, name)).split("\0").slice(0, -1);
  }
}
