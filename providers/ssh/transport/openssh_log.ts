import { denied, lost, SshError, unreachable } from "./errors.ts";
import type { Hop } from "./hop.ts";
import { distrust } from "./trust.ts";

/** Parses the log of a master `ssh`, which is the only place where it reports its status. */
export class MasterLog {
  readonly #decoder = new TextDecoder();
  readonly #login = Promise.withResolvers<void>();
  readonly #targets = new Map<string, string>();
  #partial = "";
  #forwarding?: string;
  #complaints: string[] = [];
  #loggedIn = false;

  readonly loggedIn: Promise<void> = this.#login.promise;
  /** Why the latest forward to each `host:port` failed. */
  readonly refusals = new Map<string, string>();
  fingerprint?: string;

  constructor(private readonly hop: Hop) {}

  write(chunk: Uint8Array): void {
    const lines = (this.#partial + this.#decoder.decode(chunk, { stream: true })).split(/\r?\n/);
    this.#partial = lines.pop()!;
    for (const line of lines) this.#read(line);
  }

  #read(line: string): void {
    this.fingerprint ??= /^debug1: Server host (?:key|certificate): \S+ (SHA256:[\w+/]+)/.exec(line)?.[1];
    this.#forwarding ??= /^debug1: channel_connect_stdio_fwd:? (\S+)/.exec(line)?.[1];
    const [, channel, refusal] = /channel (\d+): (?:new |open failed: (.*))/.exec(line) ?? [];
    if (refusal) {
      const target = this.#targets.get(channel);
      if (target) this.refusals.set(target, refusal);
    } else if (channel) {
      this.#targets.set(channel, this.#forwarding ?? "");
      this.#forwarding = undefined;
    } else if (line.startsWith("debug1: Entering interactive session")) {
      this.#loggedIn = true;
      this.#complaints = [];
      this.#login.resolve();
    } else if (!/^(debug\d|OpenSSH_|Transferred|Bytes per|Warning: Permanently|\s*$)/.test(line)) {
      this.#complaints = [...this.#complaints.slice(-19), line];
    }
  }

  /** Says why the master exited. */
  explain(): SshError {
    const { name, trust } = this.hop;
    const all = [...this.#complaints, this.#partial].join("\n").trim();
    const why = all.split("\n").slice(-3).join("; ") || "ssh exited";
    if (this.#loggedIn) return lost(name, why);
    if (this.fingerprint && /Host key verification failed|revoked by file/.test(all)) {
      return distrust(name, trust, this.fingerprint);
    }
    if (this.fingerprint && /Permission denied|authentication failures/.test(all)) {
      const unusable = /^Load key ".*": (.*)/m.exec(all)?.[1];
      if (!unusable) return denied(name, why);
      return new SshError("badKey", name, `ssh cannot use the key (${unusable}). Check the key and its passphrase.`);
    }
    if (/Unable to negotiate|[Bb]ad configuration|line \d+: |too long for Unix|: not found|percent_expand/.test(all)) {
      return new SshError("config", name, `ssh cannot connect as configured (${why}). Correct what it names.`);
    }
    return /connect to host|Could not resolve/.test(all) ? unreachable(name, why) : lost(name, why);
  }
}
