import { SshError } from "./errors.ts";

/** Reads an environment variable: HOME, PATH, USER, LOGNAME, TERM or SSH_AUTH_SOCK. */
export type Env = (name: string) => string | undefined;

/**
 * A host's pinned identity: its key under `host`, or under `certified` the fingerprint of a key from a certificate, and
 * the same for each ProxyJump hop. Store `link.pins` whole. Callers may add entries of their own.
 */
export type Pins = Readonly<Record<string, string>>;

/** The way to a host, as plain JSON. Paths are absolute and durations are milliseconds. */
export interface Route {
  /** A name or an IP address, or an alias in `configFile`. */
  readonly address: string;
  readonly port?: number;
  /** Default: the configured user, or the local one. */
  readonly user?: string;
  /**
   * The id of the machine at the address, when a cloud made it. Another id gets another connection and another first
   * contact. Clouds reuse addresses, so `~/.ssh/known_hosts` is not consulted for a plain route to such a machine.
   */
  readonly machine?: string;

  /** With no key given, the agent and the usual keys in `~/.ssh` are tried. */
  readonly identityFile?: string;
  /** The text of a private key. */
  readonly privateKey?: string;
  readonly passphrase?: string;
  /** A user certificate, as a path or as text. Default: `identityFile` + `-cert.pub`, if that exists. */
  readonly certificate?: string;
  /** An agent's socket, `true` for SSH_AUTH_SOCK, or `false` for none. Default: only if no usable key is given. */
  readonly agent?: string | boolean;

  /** An OpenSSH client configuration. `~/.ssh/config` is read only when named here. */
  readonly configFile?: string;
  /** OpenSSH options, with values as written in ssh_config. They win over `configFile`; the fields here win over both. */
  readonly options?: Readonly<Record<string, string | number | boolean | readonly string[]>>;

  /** The host's public key, such as `ssh-ed25519 AAAA…`, or several, one a line. Wins over `pins`. */
  readonly hostKey?: string;
  /** A known_hosts file. It verifies a host that has no pin yet, and is never written. Default: `~/.ssh/known_hosts`. */
  readonly knownHosts?: string;
  readonly pins?: Pins;

  /** The limit for this hop's connection and login. Default: 30 s. */
  readonly connectTimeout?: number;
  /** How long the server may leave pings unanswered. It does not limit commands. Default: 60 s. */
  readonly livenessTimeout?: number;

  /** The bastion to go through. Wins over a configured ProxyJump or ProxyCommand. */
  readonly via?: Route;
  /** Set for a ProxyJump hop. It has no `hostKey`, so an entry in known_hosts wins over its pin. */
  readonly isJump?: true;
  /**
   * Whether a ProxyJump hop that is neither pinned nor in known_hosts may be met for the first time. Default: only with
   * the host itself. Set it only if `link.pins` will be stored.
   */
  readonly acceptsNewHops?: boolean;
  /** Set when another machine answers at a bastion's address: the route that the hosts behind it use instead. */
  readonly successor?: Route;
}

/** Names a hop in messages. */
export function nameOf({ user, address, port }: Route): string {
  return `${user ? `${user}@` : ""}${port === undefined || port === 22 ? address : endpoint(address, port)}`;
}

export function endpoint(host: string, port: number): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** Equal for routes that may share a connection. */
export function identityOf(route: Route): string {
  const {
    pins: _pins,
    acceptsNewHops: _accepts,
    connectTimeout: _connect,
    livenessTimeout: _liveness,
    via,
    options = {},
    ...rest
  } = route;
  const sorted = (object: object): unknown[] =>
    Object.entries(object).filter(([, value]) => value !== undefined).sort(([a], [b]) => a < b ? -1 : 1);
  return `${via ? identityOf(via) : ""}${JSON.stringify([sorted(rest), sorted(options)])}`;
}

/** Checks one hop. OpenSSH pastes the address and the user into the shell line of a ProxyCommand or a `Match exec`. */
export function checkRoute(route: Route): void {
  const refuse = (field: keyof Route, fix: string): never => {
    throw new SshError("config", nameOf(route), `${field} ${JSON.stringify(route[field])} is not valid. ${fix}`);
  };
  const { address, user, port } = route;
  if (!/^[\w:][\w.:%+/-]*$/.test(address) || /^[^:]*:[^:]*$/.test(address)) {
    refuse("address", "Give a bare host name or IP address; the user and the port have fields of their own.");
  }
  if (user !== undefined && !/^\w[\w.@+-]*$/.test(user)) refuse("user", "Use letters, digits and . _ @ + - only.");
  if (port !== undefined && !(Number.isInteger(port) && port >= 1 && port <= 65535)) {
    refuse("port", "Give a whole number from 1 to 65535.");
  }
  for (const field of ["connectTimeout", "livenessTimeout"] as const) {
    const ms = route[field];
    if (ms !== undefined && !(ms > 0 && Number.isFinite(ms))) refuse(field, "Give a duration above zero.");
  }
}
