/** Finds the keys, and encrypts with them. */
import type { Env } from "../model/provider.ts";
import type { Redactor } from "../model/redactor.ts";
import { builtinModule } from "../util/builtin.ts";
import { DavitError } from "../util/errors.ts";
import { some } from "../util/suggest.ts";
import {
  addToKeyFile,
  createKeyFile,
  keyFilePath,
  MAKE_ONE,
  parseKey,
  parseKeys,
  readKeyFile,
  type SecretKey,
} from "./keys.ts";
import type { Sealed } from "./record.ts";

interface Keyring {
  /** The newest last. */
  readonly keys: readonly SecretKey[];
  /** Where they came from, for messages. */
  readonly source: string;
  /** Set if that is the user's key file, whether or not it exists yet. */
  readonly file?: string;
}

/** A key for a rekey to move to. */
export interface NewKey {
  readonly key: SecretKey;
  /** The key file that it was added to. */
  readonly file?: string;
}

export class Vault {
  #keyring: Promise<Keyring> | undefined;
  /** Keys added by a rekey. They are newer than the keyring's. */
  readonly #added: SecretKey[] = [];
  /** The ids of the keys that have sealed or opened something. */
  readonly #used = new Set<string>();

  /** @param shared The state is remote, so the key file is not used: other users would not have it. */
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
    return this.#used.size > 0;
  }

  /** Fails now if a secret could not be stored later. */
  async prepare(): Promise<void> {
    await this.#sealingKey();
  }

  /** Fails if the key for any of these values is missing, and names the values. */
  async requireKeys(values: readonly (readonly [name: string, sealed: Sealed])[]): Promise<void> {
    for (const [id, sealedWith] of Map.groupBy(values, ([, { key }]) => key)) {
      await this.#keyWithId(id, some([...new Set(sealedWith.map(([name]) => name))].sort()));
    }
  }

  /** @param context What the value belongs to. It cannot be opened as anything else. */
  async seal(value: unknown, context: string): Promise<Sealed> {
    const { id, cipher } = await this.#sealingKey();
    const iv = crypto.getRandomValues(new Uint8Array(12));
    const data = await crypto.subtle.encrypt(algorithm(iv, context), cipher, encode(JSON.stringify(value)));
    return { key: id, iv: iv.toBase64(), data: new Uint8Array(data).toBase64() };
  }

  async open<T>({ key, iv, data }: Sealed, context: string): Promise<T> {
    const { cipher } = await this.#keyWithId(key, context);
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
    const { digests } = await this.#sealingKey();
    return builtinModule("node:crypto").createHmac("sha256", digests).update(text).digest("hex");
  }

  /** The new key that the user has chosen, if any. `inUse` holds the ids of the keys that the state is sealed with. */
  async givenNewKey(option: string | undefined, inUse: readonly string[]): Promise<NewKey | undefined> {
    const text = option ?? this.env("DAVIT_NEW_SECRET_KEY");
    if (text === undefined) return undefined;
    this.redactor.learnCredential(text);
    const origin = option === undefined ? "DAVIT_NEW_SECRET_KEY" : "the newKey option";
    const [key, { keys, source }] = await Promise.all([parseKey(text, origin), this.#load()]);
    // While stages are rekeyed one by one, the new key may already be listed after the old one.
    const isNewest = keys.at(-1)?.id === key.id && inUse.some((id) => id !== key.id);
    if (isNewest || !keys.some(({ id }) => id === key.id)) return { key };
    throw new DavitError(`The key in ${origin} is not new: ${source} holds it too. ${MAKE_ONE}`);
  }

  /** Generates a key and adds it to the key file. Without a key file, the user must supply the new key. */
  async drawNewKey(): Promise<NewKey> {
    const { file, keys } = await this.#load();
    if (!file) {
      throw new DavitError(
        `Set DAVIT_NEW_SECRET_KEY to the new key, and keep the old one in DAVIT_SECRET_KEY for this command. ${MAKE_ONE}`,
      );
    }
    if (keys.length === 0) return { key: await this.#sealingKey(), file };
    const text = await addToKeyFile(file);
    this.redactor.learnCredential(text);
    return { key: await parseKey(text, file), file };
  }

  /** A vault that opens all that this one does, and seals with another key. */
  sealingWith(key: SecretKey): Vault {
    const other = new Vault(this.env, this.shared, this.redactor, this.given);
    for (const each of [...this.#added, key]) other.switchTo(each);
    return other;
  }

  switchTo(key: SecretKey): void {
    this.#added.push(key);
    this.#used.add(key.id);
  }

  /** A state keeps the key that opened it until it is rekeyed. A state without secrets gets the newest. */
  async #sealingKey(): Promise<SecretKey> {
    let { keys, file } = await this.#load();
    if (keys.length === 0 && file) {
      await createKeyFile(file);
      ({ keys } = await this.#reload());
    }
    const all = [...keys, ...this.#added];
    const key = all.findLast(({ id }) => this.#used.has(id)) ?? all.at(-1);
    if (!key) {
      const state = this.shared ? "remote" : "this";
      throw new DavitError(`Secrets in ${state} state need DAVIT_SECRET_KEY: 32 bytes in base64. ${MAKE_ONE}`);
    }
    this.#used.add(key.id);
    return key;
  }

  /** @param what Names the encrypted values in the error. */
  async #keyWithId(id: string, what: string): Promise<SecretKey> {
    const findIn = ({ keys }: Keyring): SecretKey | undefined => [...keys, ...this.#added].find((key) => key.id === id);
    // Another run may have added it to the key file since that was read.
    const key = findIn(await this.#load()) ?? findIn(await this.#reload());
    if (key) {
      this.#used.add(id);
      return key;
    }
    const { keys, source } = await this.#load();
    const held = keys.length === 0 ? "which is not here" : `but ${source} holds key ${some(keys.map(({ id }) => id))}`;
    throw new DavitError(
      `The secrets of ${what} were encrypted with key ${id}, ${held}. ` +
        "Set DAVIT_SECRET_KEY to the key that they were encrypted with.",
    );
  }

  #load(): Promise<Keyring> {
    return this.#keyring ?? this.#reload();
  }

  #reload(): Promise<Keyring> {
    this.#keyring = this.#read().catch((error) => {
      this.#keyring = undefined;
      throw error;
    });
    return this.#keyring;
  }

  async #read(): Promise<Keyring> {
    const chosen = this.given ?? this.env("DAVIT_SECRET_KEY");
    const file = chosen === undefined && !this.shared ? keyFilePath(this.env) : undefined;
    const source = file ?? (this.given === undefined ? "DAVIT_SECRET_KEY" : "the secretKey option");
    const text = file ? await readKeyFile(file) : chosen;
    this.redactor.learnCredential(text);
    return { keys: text === undefined ? [] : await parseKeys(text, source), source, file };
  }
}

function encode(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(text);
}

function algorithm(iv: Uint8Array<ArrayBuffer>, context: string): AesGcmParams {
  return { name: "AES-GCM", iv, additionalData: encode(context) };
}
