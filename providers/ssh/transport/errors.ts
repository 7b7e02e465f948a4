const MAY_PASS = {
  /** Nothing accepted the connection, or the name did not resolve. */
  unreachable: true,
  /** The login did not finish in time. */
  timeout: true,
  /** The link broke or went silent. A command that was running may or may not have finished. */
  lost: true,
  /** No key was accepted, as on a machine that has not installed its keys yet. */
  denied: true,
  /** The login has been refused so often that it is not tried again. */
  deniedRepeatedly: false,
  /** The server opens no more sessions. The command did not start. */
  busy: true,
  /** The host's key is not a trusted one. Always a `HostKeyError`. */
  hostKey: false,
  /** A bastion does not allow forwarding to the host. */
  forbidden: false,
  /** Our own key or certificate cannot be read or unlocked. */
  badKey: false,
  /** The route or its OpenSSH configuration is wrong, or needs a program that is missing. */
  config: false,
  /** The login ended without running the command. */
  notRun: false,
  /** A command outlasted its timeout. Always a `CommandTimeout`. */
  commandTimeout: false,
  /** The reboot or boot-id command failed. */
  commandFailed: false,
  /** A wait for a login or a reboot reached its deadline. */
  gaveUp: false,
  /** The pool was closed. */
  closed: false,
} as const;

export type SshErrorKind = keyof typeof MAY_PASS;

/** A failure to reach or use a host. `hop` names the host at fault, which may be a bastion on the way. */
export class SshError extends Error {
  override name = "SshError";

  constructor(readonly kind: SshErrorKind, readonly hop: string, problem: string, options?: ErrorOptions) {
    // Servers and proxies write part of these messages, and must not get to steer a terminal.
    super(`${hop}: ${problem}`.replace(/[^\P{Cc}\n]/gu, " "), options);
  }
}

/** Where the trusted keys of a host came from. */
export type TrustSource = "hostKey" | "knownHosts" | "pin" | "none";

/** The host showed a key that is not trusted. Neither a credential nor a command was sent to it. */
export class HostKeyError extends SshError {
  override name = "HostKeyError";

  /** `expected` and `actual` are SHA-256 fingerprints, as `ssh-keygen -l` prints them. */
  constructor(
    hop: string,
    problem: string,
    readonly source: TrustSource,
    readonly expected: readonly string[],
    readonly actual: string,
  ) {
    super("hostKey", hop, problem);
  }
}

export class CommandTimeout extends SshError {
  override name = "CommandTimeout";

  /** @param ended The host confirmed that nothing of the command is left. */
  constructor(hop: string, ms: number, readonly ended: boolean) {
    const fate = ended ? "was ended" : "may still be running";
    super("commandTimeout", hop, `the command did not finish in ${seconds(ms)} and ${fate}. Raise its timeout.`);
  }
}

/** Whether a command that failed with this error may not have stopped. */
export function mayStillRun(error: unknown): boolean {
  return error instanceof CommandTimeout ? !error.ended : error instanceof SshError && error.kind === "lost";
}

/** Whether trying again later could succeed. */
export function mayPass(error: unknown): boolean {
  return error instanceof SshError && MAY_PASS[error.kind];
}

export function seconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(2))} s`;
}

// Both implementations meet these failures, and report them in the same words.

export function unreachable(hop: string, why: string): SshError {
  const fix = "Check the address and port, that the machine is up, and that its firewall lets SSH in.";
  return new SshError("unreachable", hop, `could not connect (${why}). ${fix}`);
}

export function denied(hop: string, why: string): SshError {
  const fix = "Check the user, and that the key is in that user's authorized_keys.";
  return new SshError("denied", hop, `the login was refused (${why}). ${fix}`);
}

export function lost(hop: string, why: string): SshError {
  return new SshError("lost", hop, `the connection was lost (${why}). Check the machine and the network, then retry.`);
}

export function busy(hop: string): SshError {
  return new SshError("busy", hop, "the server refused to open a session. Check MaxSessions in its sshd_config.");
}

export function forbidden(bastion: string, target: string): SshError {
  const fix = "Check AllowTcpForwarding and PermitOpen in its sshd_config, and the key's options in authorized_keys.";
  return new SshError("forbidden", bastion, `this bastion forbids forwarding to ${target}. ${fix}`);
}
