import { Buffer } from "node:buffer";
import { createHash, createHmac } from "node:crypto";

/** A public key in its normal form: the type, a space, and the key in base64. */
export type PublicKey = string;

export interface KnownHost {
  readonly marker?: "@revoked" | "@cert-authority";
  readonly key: PublicKey;
}

/** The type that a key in SSH's wire format starts with. */
export function typeOfBlob(blob: Buffer): string {
  return blob.length < 4 ? "" : blob.toString("latin1", 4, 4 + blob.readUInt32BE(0));
}

export function keyFromBlob(blob: Buffer): PublicKey {
  return `${typeOfBlob(blob)} ${blob.toString("base64")}`;
}

/** Finds the key in a line of a `.pub` file, of known_hosts or of ssh-keyscan's output. */
export function parseKey(line: string): PublicKey | undefined {
  const words = line.trim().split(/\s+/);
  for (let i = 1; i < words.length; i++) {
    const blob = Buffer.from(words[i], "base64");
    if (typeOfBlob(blob) === words[i - 1]) return keyFromBlob(blob);
  }
}

/** The keys in a text that has one a line. */
export function parseKeys(text: string): PublicKey[] {
  return text.split("\n").flatMap((line) => parseKey(line) ?? []);
}

export function fingerprint(key: PublicKey): string {
  const digest = createHash("sha256").update(Buffer.from(key.split(" ")[1], "base64")).digest("base64");
  return `SHA256:${digest.replace(/=+$/, "")}`;
}

/** The name that known_hosts files list a host under. */
export function knownName(host: string, port: number): string {
  return port === 22 ? host : `[${host}]:${port}`;
}

/** The entries of a known_hosts file that apply to `name`. A damaged one is reported, or it would read as "unknown". */
export function lookUp(text: string, name: string, damaged: (line: number) => never): KnownHost[] {
  return text.split("\n").flatMap((line, index): KnownHost[] => {
    const [, marker, hosts, rest] = /^\s*(?:(@\S+)\s+)?([^#\s]\S*)(.*)/.exec(line) ?? [];
    if (!hosts || !matches(hosts, name.toLowerCase())) return [];
    // Protocol 1 keys linger in old files.
    if (/^\s+\d+ \d+ \d+/.test(rest)) return [];
    const key = parseKey(rest) ?? damaged(index + 1);
    if (marker === undefined) return [{ key }];
    return marker === "@revoked" || marker === "@cert-authority" ? [{ marker, key }] : damaged(index + 1);
  });
}

function matches(hosts: string, name: string): boolean {
  if (hosts.startsWith("|1|")) {
    const [salt, mac] = hosts.slice(3).split("|");
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === mac;
  }
  const hits = hosts.toLowerCase().split(",").filter((pattern) => wildcard(pattern.replace(/^!/, "")).test(name));
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith("!"));
}

function wildcard(pattern: string): RegExp {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replace(/\*+/g, ".*").replaceAll("?", ".")}$`);
}
