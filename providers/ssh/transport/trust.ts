import { HostKeyError, SshError, type TrustSource } from "./errors.ts";
import { readNamed, readOptional } from "./files.ts";
import { fingerprint, type KnownHost, lookUp, parseKey, parseKeys, type PublicKey } from "./known_hosts.ts";
import { nameOf, type Pins, type Route } from "./route.ts";

/** Which keys a host may show. Both implementations enforce this same answer. */
export interface Trust {
  readonly source: TrustSource;
  readonly keys: readonly PublicKey[];
  readonly authorities: readonly PublicKey[];
  readonly revoked: readonly PublicKey[];
  /** Whether this is a first contact, at which any key that is not revoked is accepted. */
  readonly open: boolean;
  /** The known_hosts files that list the host. */
  readonly files: readonly string[];
}

/** `name` is the host's name in known_hosts, `defaults` the files to read if the route names none. */
export async function loadTrust(route: Route, name: string, defaults: string[], strict: boolean): Promise<Trust> {
  const hop = nameOf(route);
  const entries: KnownHost[] = [];
  const files: string[] = [];
  for (const path of route.knownHosts ? [route.knownHosts] : defaults) {
    const text = route.knownHosts ? await readNamed(hop, "knownHosts", path, "config") : await readOptional(hop, path);
    const found = lookUp(text ?? "", name, (line) => {
      throw new SshError("config", hop, `line ${line} of ${path} lists this host but is damaged. Repair or remove it.`);
    });
    entries.push(...found);
    if (found.length > 0) files.push(path);
  }
  const marked = (marker: KnownHost["marker"]): PublicKey[] =>
    entries.filter((entry) => entry.marker === marker).map((entry) => entry.key);
  const base = { revoked: marked("@revoked"), authorities: [], open: false, files };

  if (route.hostKey !== undefined) return { ...base, source: "hostKey", keys: keysIn(hop, "hostKey", route.hostKey) };
  const keys = marked(undefined);
  const authorities = marked("@cert-authority");
  // The pin wins: known_hosts says which machine has a name, but the pin says which one this deployment is on.
  const isListed = keys.length + authorities.length > 0;
  if (route.pins?.host && !(isListed && route.isJump)) {
    return { ...base, source: "pin", keys: keysIn(hop, "the pinned key", route.pins.host) };
  }
  if (isListed) return { ...base, source: "knownHosts", keys, authorities };
  return { ...base, source: "none", keys: [], open: !strict && route.acceptsNewHops !== false };
}

function keysIn(hop: string, what: string, text: string): PublicKey[] {
  const keys = text.split("\n").filter((line) => !/^\s*(#|$)/.test(line)).map(parseKey);
  if (keys.length > 0 && keys.every((key) => key !== undefined)) return keys;
  const fix = `Give the whole key, such as "ssh-ed25519 AAAA…" from the host's /etc/ssh/ssh_host_ed25519_key.pub.`;
  throw new SshError("config", hop, `${what} is not a public key. ${fix}`);
}

function pinned({ host = "", certified }: Pins = {}): string[] {
  return [...parseKeys(host).map(fingerprint), ...certified ? [certified] : []];
}

export function hasPin({ pins }: Route): boolean {
  return Boolean(pins?.host ?? pins?.certified);
}

/** Whether the key with this fingerprint is the pinned one. With no pin, any is. */
export function isPinned(pins: Pins | undefined, actual: string): boolean {
  return pinned(pins).length === 0 || pinned(pins).includes(actual);
}

/** Fails if a host that was trusted, as by a certificate that fits many machines, is not the pinned one. */
export function checkPin(route: Route, trust: Trust, actual: string): void {
  if (trust.source === "hostKey" || (route.isJump && trust.source === "knownHosts")) return;
  if (!isPinned(route.pins, actual)) throw distrust(nameOf(route), { ...trust, source: "pin" }, actual, route.pins);
}

export function accepts(trust: Trust, key: PublicKey): boolean {
  return !trust.revoked.includes(key) && (trust.open || trust.keys.includes(key));
}

/** Puts first the algorithms of the trusted keys. Otherwise a host with several keys shows one that we do not know. */
export function preferTrusted<T extends string>(trust: Trust, algorithms: readonly T[]): T[] {
  const types = new Set(trust.keys.map((key) => key.split(" ")[0]));
  const trusted = (name: T): boolean =>
    name.includes("-cert-") ? trust.authorities.length > 0 : types.has(name.replace(/^rsa-sha2-\d+$/, "ssh-rsa"));
  return [...algorithms.filter(trusted), ...algorithms.filter((name) => !trusted(name))];
}

/** The error for a host that showed the key with the fingerprint `actual`. */
export function distrust(hop: string, trust: Trust, actual: string, pins?: Pins): HostKeyError {
  const expected = pins ? pinned(pins) : [...trust.keys, ...trust.authorities].map(fingerprint);
  const files = trust.files.join(" and ");
  const changed = (where: string, fix: string): string =>
    `the host key is ${actual}, but ${where} ${expected.join(" or ")}. Nothing was sent. ` +
    `Someone may be intercepting the connection. If the key was changed on purpose, ${fix}.`;
  const problem = trust.revoked.some((key) => fingerprint(key) === actual)
    ? `the host key ${actual} is revoked in ${files}. Nothing was sent. Give the host a new key.`
    : {
      hostKey: changed("hostKey gives", "put the new one in hostKey"),
      knownHosts: changed(`${files} lists`, "replace that entry or set hostKey"),
      pin: changed("the key pinned at first contact is", "set hostKey to the new one") +
        " If this is another machine, pass --replace with its ssh.host to set it up from the start.",
      none: `the host key ${actual} is unknown, and no new key is accepted here. Nothing was sent. ` +
        "Add the key to known_hosts or set hostKey. A new ProxyJump hop is pinned by the next apply.",
    }[trust.source];
  return new HostKeyError(hop, problem, trust.source, expected, actual);
}
