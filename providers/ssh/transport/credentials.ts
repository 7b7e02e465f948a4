import { Buffer } from "node:buffer";
import { join } from "node:path";
import type { ParsedKey } from "ssh2";
import { messageOf } from "davit/provider";
import { isConfigured } from "./config.ts";
import { SshError } from "./errors.ts";
import { readNamed, readOptional } from "./files.ts";
import { keyFromBlob, parseKey, type PublicKey, typeOfBlob } from "./known_hosts.ts";
import { type Env, nameOf, type Route } from "./route.ts";
import { race } from "./signals.ts";

export interface Key {
  readonly text: string;
  /** Present if ssh2 can sign with the key. */
  readonly parsed?: ParsedKey;
  /** Encrypted and without its passphrase, or only the public half: it takes an agent that holds the key. */
  readonly locked?: boolean;
}

export interface Credentials {
  readonly keys: readonly Key[];
  readonly certificate?: string;
  /** The socket of the agent to ask. */
  readonly agent?: string;
  /** Keys of the agent that also lie, encrypted, in `~/.ssh`. A server takes only a few tries, so these go first. */
  readonly preferred?: readonly PublicKey[];
  /** Why only the system's ssh can use these credentials, if so. */
  readonly beyondSsh2?: string;
}

/** Loads the keys of routes. Unlocking one takes a third of a second, so each is unlocked once. */
export class Keyring {
  readonly #keys = new Map<string, Promise<Key | undefined>>();

  constructor(private readonly env: Env) {}

  async load(route: Route, signal: AbortSignal): Promise<Credentials> {
    const given = await this.#givenKeys(route);
    const usual = given.length > 0 || isConfigured(route) ? [] : await this.#usualKeys(route);
    const keys = [...given, ...usual.filter((key) => !key.locked)];
    const certificate = await loadCertificate(route);
    const wanted = route.agent ?? given.every((key) => key.locked);
    const agent = typeof wanted === "string" ? wanted : (wanted && this.env("SSH_AUTH_SOCK")) || undefined;

    const refuse = (problem: string): never => {
      throw new SshError("badKey", nameOf(route), problem);
    };
    if (!agent && !isConfigured(route) && keys.every((key) => key.locked)) {
      if (keys.length === 0) refuse("there is no key to log in with. Set identityFile or privateKey, or run an agent.");
      refuse("the key is encrypted, or is only a public key. Set passphrase, or add the private key to an agent.");
    }
    let beyondSsh2: string | undefined;
    let held: Buffer[] | undefined = [];
    if (certificate) beyondSsh2 = "a certificate";
    else if (keys.some((key) => !key.parsed)) beyondSsh2 = "a key in this format";
    else if (agent && !isConfigured(route)) {
      held = await agentKeys(agent, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        if (keys.length === 0) refuse(`cannot use the agent at ${agent} (${messageOf(error)}). Set identityFile.`);
        return undefined;
      });
      if (!held) return { keys };
      if (held.some((blob) => /^sk-|-cert-/.test(typeOfBlob(blob)))) {
        beyondSsh2 = "an agent with certificates or security keys";
      }
    }
    const preferred = held.filter((blob) => usual.some((key) => key.locked && isPublicHalf(blob, key)));
    return { keys, certificate, agent, preferred: preferred.map(keyFromBlob), beyondSsh2 };
  }

  async #givenKeys(route: Route): Promise<Key[]> {
    const { privateKey, identityFile, passphrase } = route;
    const hop = nameOf(route);
    const sources: [what: string, text: string][] = [];
    if (privateKey !== undefined) sources.push(["privateKey", privateKey]);
    if (identityFile !== undefined) {
      sources.push([identityFile, await readNamed(hop, "identityFile", identityFile, "badKey")]);
    }
    return await Promise.all(sources.map(async ([what, text]) => {
      const key = await this.#inspect(text, passphrase);
      if (key) return key;
      const problem = passphrase && text.includes("PRIVATE KEY-----")
        ? `cannot unlock ${what}. Check the passphrase.`
        : `${what} is not a private key. Give a whole key in OpenSSH or PEM format, from "-----BEGIN" to its end.`;
      throw new SshError("badKey", hop, problem);
    }));
  }

  async #usualKeys(route: Route): Promise<Key[]> {
    const home = this.env("HOME");
    if (!home) return [];
    const keys = await Promise.all(["id_ed25519", "id_ecdsa", "id_rsa"].map(async (name) => {
      const path = join(home, ".ssh", name);
      const text = await readOptional(nameOf(route), path);
      const key = text === undefined ? undefined : await this.#inspect(text, route.passphrase);
      if (text === undefined || (key && !key.locked)) return key;
      return { text: await readOptional(nameOf(route), `${path}.pub`) ?? text, locked: true };
    }));
    return keys.filter((key): key is Key => key !== undefined);
  }

  #inspect(text: string, passphrase?: string): Promise<Key | undefined> {
    return this.#keys.getOrInsertComputed(JSON.stringify([text, passphrase]), () => inspect(text, passphrase));
  }
}

/** Returns nothing for what is no key, or has the wrong passphrase. */
async function inspect(raw: string, passphrase?: string): Promise<Key | undefined> {
  // Keys that went through a CI variable come indented, with other line endings, or with "\n" spelled out.
  const lines = raw.split(/\\r\\n|\\n|\n/).map((line) => line.trim());
  const text = `${lines.join("\n").trim()}\n`;
  if (!/PRIVATE KEY-----\n[^]*\n-----END |^PuTTY-/.test(text)) {
    return parseKey(text) ? { text, locked: true } : undefined;
  }

  const { default: ssh2 } = await import("ssh2");
  try {
    const parsed = ssh2.utils.parseKey(text, passphrase);
    if (parsed instanceof Error) throw parsed;
    // Many ECDSA keys parse and then cannot sign.
    const signature: unknown = parsed.sign(Buffer.from("probe"));
    return signature instanceof Error ? { text } : { text, parsed };
  } catch (error) {
    const why = messageOf(error);
    if (!passphrase && (/no passphrase/i.test(why) || text.includes("ENCRYPTED"))) return { text, locked: true };
    return /bad passphrase/i.test(why) && text.includes("OPENSSH") ? undefined : { text };
  }
}

/** Whether the key in a line of authorized_keys is one of these, with no options that might restrict it. */
export function offers({ keys }: Credentials, line: string): boolean {
  const wanted = parseKey(line);
  if (!wanted || !line.startsWith(wanted)) return false;
  const blob = Buffer.from(wanted.split(" ")[1], "base64");
  return keys.some((key) => key.parsed?.getPublicSSH().equals(blob) || isPublicHalf(blob, key));
}

/** A private key in OpenSSH's format holds its public half in the clear. */
function isPublicHalf(blob: Buffer, { text }: Key): boolean {
  return parseKey(text) === keyFromBlob(blob) || Buffer.from(text.replace(/-----.*/g, ""), "base64").includes(blob);
}

async function loadCertificate(route: Route): Promise<string | undefined> {
  const { certificate, identityFile } = route;
  const hop = nameOf(route);
  if (certificate === undefined) return identityFile && await readOptional(hop, `${identityFile}-cert.pub`);
  const text = parseKey(certificate) ? certificate : await readNamed(hop, "certificate", certificate, "badKey");
  if (parseKey(text)?.includes("-cert-")) return text;
  throw new SshError("badKey", hop, "certificate is not an SSH certificate. Give the file that ends in -cert.pub.");
}

/** Asks an agent which keys it holds. ssh2's own listing hides those that it cannot use. */
async function agentKeys(path: string, signal: AbortSignal): Promise<Buffer[]> {
  const REQUEST_IDENTITIES = Uint8Array.of(0, 0, 0, 1, 11);
  using socket = await Deno.connect({ transport: "unix", path });
  await socket.write(REQUEST_IDENTITIES);
  let reply = Buffer.alloc(0);
  while (reply.length < 4 || reply.length < 4 + reply.readUInt32BE(0)) {
    const chunk = new Uint8Array(16384);
    const count = await race(socket.read(chunk), signal);
    if (count === null) throw new Error("it hung up");
    reply = Buffer.concat([reply, chunk.subarray(0, count)]);
  }
  // After a nine-byte header come length-prefixed strings: a key, its comment, the next key.
  const strings: Buffer[] = [];
  for (let at = 9; at < reply.length; at += 4 + reply.readUInt32BE(at)) {
    strings.push(reply.subarray(at + 4, at + 4 + reply.readUInt32BE(at)));
  }
  return strings.filter((_, index) => index % 2 === 0);
}
