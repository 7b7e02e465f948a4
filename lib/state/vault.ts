/** Finds the key, and encrypts with it. */
import { createHash, createHmac, hkdfSync } from "node:crypto";
import { dirname, join } from "node:path";
import { DavitError, messageOf } from "../util/errors.ts";
import type { Env } from "../model/provider.ts";
import type { Redactor } from "../model/redactor.ts";
import type { Sealed } from "./record.ts";

interface SecretKey {
  readonly id: string;
  readonly source: string;
  readonly cipher: CryptoKey;
  readonly digests: Uint8Array;
}

const MAKE_ONE = "Make one with `openssl rand -base64 32`.";

export class Vault {
  #key: Promise<SecretKey> | undefined;

  /** @param shared The state is remote, so a key that only this user has would lock the others out. */
  constructor(
    private readonly env: Env,
    private readonly shared: boolean,
    private readonly redactor: Redactor,
    private readonly given?: string,
  ) {
    redactor.learnCredential(given);
  }

  /** Whether anything was encrypted or decrypted. */
  get isUsed(): boolean {
    return this.#key !== undefined;
  }

  /** Fails now if a secret could not be stored later. */
  async prepare(): Promise<void> {
    await this.#find();
  }

  /** @param context What the value belongs to. It cannot be opened as anything else. */
  async seal(value: unknown, context: string): Promise<Sealed> {
    const { id, cipher } = await this.#find();
    const iv = crypto.getRandomValues(new Uint8Array(12));
    const data = await crypto.subtle.encrypt(algorithm(iv, context), cipher, encode(JSON.stringify(value)));
    return { key: id, iv: iv.toBase64(), data: new Uint8Array(data).toBase64() };
  }

  async open<T>({ key, iv, data }: Sealed, context: string): Promise<T> {
    const { id, source, cipher } = await this.#find(key);
    if (id !== key) {
      throw new DavitError(
        `The secrets were encrypted with key ${key}, but ${source} holds key ${id}. ` +
          "Set DAVIT_SECRET_KEY to the key that they were encrypted with.",
      );
    }
    try {
      const spec = algorithm(Uint8Array.fromBase64(iv), context);
      return JSON.parse(
        new TextDecoder().decode(await crypto.subtle.decrypt(spec, cipher, Uint8Array.fromBase64(data))),
      );
    } catch {
      throw new DavitError("An encrypted value is damaged. Restore the state from a backup or an export.");
    }
  }

  /** A digest that cannot be tested against guesses without the key. */
  async digest(text: string): Promise<string> {
    return createHmac("sha256", (await this.#find()).digests).update(text).digest("hex");
  }

  /** @param needed The id of a key that must exist already. Without it, one is made if need be. */
  #find(needed?: string): Promise<SecretKey> {
    return this.#key ??= this.#load(needed).catch((error) => {
      this.#key = undefined;
      throw error;
    });
  }

  async #load(needed?: string): Promise<SecretKey> {
    if (this.given !== undefined) return await importKey(this.given, "the secretKey option");
    const variable = this.env("DAVIT_SECRET_KEY");
    if (variable !== undefined) return await importKey(variable, "DAVIT_SECRET_KEY");

    const path = this.shared ? undefined : keyPath(this.env);
    const text = path && (await readKeyFile(path) ?? (needed ? undefined : await createKeyFile(path)));
    this.redactor.learnCredential(text);
    if (path && text !== undefined) return await importKey(text, path);
    throw new DavitError(
      needed
        ? `The secrets were encrypted with key ${needed}, which is not here. Set DAVIT_SECRET_KEY to it.`
        : `Secrets in ${this.shared ? "remote" : "this"} state need DAVIT_SECRET_KEY: 32 bytes in base64. ${MAKE_ONE}`,
    );
  }
}

function encode(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(text);
}

function algorithm(iv: Uint8Array<ArrayBuffer>, context: string): AesGcmParams {
  return { name: "AES-GCM", iv, additionalData: encode(context) };
}

async function importKey(text: string, source: string): Promise<SecretKey> {
  if (!/^[A-Za-z0-9+/]{43}=?$/.test(text.trim())) {
    throw new DavitError(`The key in ${source} is not 32 bytes in base64. ${MAKE_ONE}`);
  }
  const bytes = Uint8Array.fromBase64(text.trim());
  return {
    id: createHash("sha256").update(bytes).digest("hex").slice(0, 12),
    source,
    cipher: await crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]),
    digests: new Uint8Array(hkdfSync("sha256", bytes, "", "davit digests", 32)),
  };
}

function keyPath(env: Env): string | undefined {
  const home = env("HOME");
  const folder = env("XDG_CONFIG_HOME") || env("APPDATA") || (home && join(home, ".config"));
  return folder ? join(folder, "davit", "secret.key") : undefined;
}

async function readKeyFile(path: string): Promise<string | undefined> {
  try {
    return await Deno.readTextFile(path);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound) return undefined;
    throw new DavitError(`Cannot read the key: ${messageOf(cause)}. Or set DAVIT_SECRET_KEY.`, { cause });
  }
}

/** The file appears whole or not at all, and of two runs that make it at once both get the same key. */
async function createKeyFile(path: string): Promise<string> {
  const draft = `${path}.${crypto.randomUUID()}`;
  try {
    await Deno.mkdir(dirname(path), { recursive: true, mode: 0o700 });
    {
      using file = await Deno.open(draft, { createNew: true, write: true, mode: 0o600 });
      await file.write(encode(`${crypto.getRandomValues(new Uint8Array(32)).toBase64()}\n`));
      await file.sync();
    }
    await Deno.link(draft, path);
  } catch (cause) {
    if (!(cause instanceof Deno.errors.AlreadyExists)) {
      throw new DavitError(`Cannot make a key: ${messageOf(cause)}. Set DAVIT_SECRET_KEY instead. ${MAKE_ONE}`, {
        cause,
      });
    }
  } finally {
    await Deno.remove(draft).catch(() => {});
  }
  return await Deno.readTextFile(path);
}
