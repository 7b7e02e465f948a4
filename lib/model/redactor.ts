import { DavitError, isDavitError, messageOf } from "../util/errors.ts";
import { isUnknown, mapLeaves, someLeaf } from "./values.ts";
import { type Span, WrappedBase64 } from "./wrapped_base64.ts";

export const MASK = "(secret)";

/**
 * Shorter strings occur by chance in ids and numbers. Masking them there would garble messages and reveal the secret.
 */
export const SHORTEST = 4;

/** A message can quote all that a command printed. Past this length it keeps its first line and its end. */
const LONGEST_MESSAGE = 8000;
const KEPT = 2000;

/** A piece of wrapped base64 this long is no accident, however much text is searched. */
const CERTAIN = 12;

/** Cleans text of every secret that this run has seen. */
export class Redactor {
  readonly #secrets = new Set<string>();
  readonly #forms = new Set<string>();
  /** The lengths of `#forms` by prefix, so that the cost of cleaning does not grow with the number of secrets. */
  readonly #lengths = new Map<string, Set<number>>();
  readonly #wrapped = new WrappedBase64();
  #longest = 0;
  /** Whether a type has been given a secret. Any field of its errors may then hold that secret. */
  #inUse = false;

  learn(secrets: Iterable<string>): void {
    for (const secret of secrets) {
      this.#inUse = true;
      this.learnCredential(secret);
    }
  }

  /** For Davit's own key and token, which are never passed to a type. */
  learnCredential(secret: string | undefined): void {
    if (!secret || this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    // Output is shown line by line, so each line is masked on its own too.
    for (const piece of new Set([secret, secret.trim(), ...linesOf(secret)])) {
      if (piece.length < SHORTEST) continue;
      const encoded = base64Of(piece);
      for (const form of encoded) this.#wrapped.add(form);
      for (const form of [...formsOf(piece), ...encoded]) {
        this.#longest = Math.max(this.#longest, form.length);
        this.#forms.add(form);
        this.#lengths.getOrInsertComputed(form.slice(0, SHORTEST), () => new Set()).add(form.length);
      }
    }
  }

  holdsSecret(text: string): boolean {
    if (this.#forms.size === 0) return false;
    // Only lines as long as those of base64 are joined. Two short ones could spell a secret by chance.
    const unwrapped = text.replace(/\s(?<=[A-Za-z0-9+/]{48}\s)\s*/g, "");
    return [...new Set([text, unwrapped])].some((each) => !this.#formsIn(each).next().done) ||
      this.#wrapped.spansIn(text).some(([start, end]) => end - start >= CERTAIN);
  }

  clean(text: string): string {
    return this.#forms.size === 0 ? text : masked(text, this.#spansIn(text));
  }

  /**
   * For a text that is still arriving: cleans as much as no later text can affect. `rest` is not cleaned, and goes in
   * front of what comes next.
   */
  cleanStart(text: string): { start: string; rest: string } {
    const spans = this.#forms.size === 0 ? [] : this.#spansIn(text);
    const limit = Math.max(0, text.length - this.#longest);
    let cut = spans.find(([start, end]) => start < limit && end > limit)?.[0] ?? limit;
    if (cut > 0 && text.codePointAt(cut - 1)! > 0xffff) cut--;
    return { start: masked(text.slice(0, cut), spans.filter(([start]) => start < cut)), rest: text.slice(cut) };
  }

  /** In the order of their starts. */
  #spansIn(text: string): Span[] {
    return [...this.#formsIn(text), ...this.#wrapped.spansIn(text)].sort(([a], [b]) => a - b);
  }

  *#formsIn(text: string): Generator<Span> {
    for (let at = 0; at + SHORTEST <= text.length; at++) {
      for (const length of this.#lengths.get(text.slice(at, at + SHORTEST)) ?? []) {
        if (at + length <= text.length && this.#forms.has(text.slice(at, at + length))) yield [at, at + length];
      }
    }
  }

  /** Cleans every text in a tree of lists and plain objects. */
  cleanAll(tree: unknown): unknown {
    return mapLeaves(tree, (leaf) => typeof leaf === "string" ? this.clean(leaf) : leaf);
  }

  /** Masks a failure's message and only then shortens it, because no mask matches half a secret. */
  cleanMessage(message: string): string {
    const text = this.clean(message);
    if (text.length <= LONGEST_MESSAGE) return text;
    return `${text.slice(0, KEPT).split("\n")[0]}\n…${text.slice(-KEPT)}`.toWellFormed();
  }

  /** The same failure without secrets. A cause may hold them in any field, so only its stack is kept. */
  cleanError(error: unknown): unknown {
    const known = isDavitError(error);
    const problems = known ? error.problems : [{ message: messageOf(error) }];
    const origin = known ? error.cause : error;
    const stack = origin instanceof Error ? origin.stack ?? origin.message : "";
    const texts = [stack, ...problems.map(({ message }) => message)];
    const cleaned = texts.map((text) => this.cleanMessage(text));
    if (!this.#inUse && cleaned.every((text, i) => text === texts[i])) return error;
    const [cause, ...messages] = cleaned;
    return new DavitError(problems.map((problem, i) => ({ ...problem, message: messages[i] })), {
      kind: known ? error.kind : "failed",
      ...cause && { cause },
    });
  }
}

/** Masks secrets that only a type knows, as the engine masks its own. */
export function masker(secrets: Iterable<string>): (text: string) => string {
  const redactor = new Redactor();
  redactor.learn(secrets);
  // A lone line may hold too little of a secret to be sure of. In a long text, that little would match by chance.
  return (text) => !text.includes("\n") || redactor.holdsSecret(text) ? redactor.clean(text) : text;
}

export function linesOf(text: string): string[] {
  return text.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);
}

/** Whether a tree holds the mask as ordinary text, which a reader would take for a secret. */
export function holdsMaskText(tree: unknown): boolean {
  return someLeaf(
    tree,
    (leaf) => isUnknown(leaf) ? holdsMaskText(leaf.outline) : typeof leaf === "string" && leaf.includes(MASK),
  );
}

function masked(text: string, spans: readonly Span[]): string {
  let result = "";
  let copied = 0;
  for (const [start, end] of spans) {
    // Secrets that overlap become one mask.
    if (start >= copied) result += text.slice(copied, start) + MASK;
    copied = Math.max(copied, end);
  }
  return result + text.slice(copied);
}

/** APIs quote what they were sent. */
function formsOf(text: string): string[] {
  const inUrl = encodeURIComponent(text.toWellFormed());
  // Encoders disagree about spaces and some punctuation.
  const strict = inUrl.replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
  const inForm = new URLSearchParams({ "": text }).toString().slice(1);
  return [text, JSON.stringify(text).slice(1, -1), inUrl, strict, strict.replaceAll("%20", "+"), inForm];
}

/** Scripts use `base64`. A long key may be base64 already, and be printed as PEM. */
function base64Of(text: string): string[] {
  const base64 = (plain: string): string => new TextEncoder().encode(plain).toBase64();
  // Inside longer base64, it starts at one of three offsets. The edge characters depend on what is around it.
  const inner = [0, 1, 2].map((offset) =>
    base64(" ".repeat(offset) + text).replace(/.=+$/, "").slice(offset && offset + 1)
  );
  const itself = text.length > 64 && /^[A-Za-z0-9+/]+=*$/.test(text) ? [text] : [];
  return [base64(text), base64(`${text}\n`), ...inner, ...itself].filter(({ length }) => length >= SHORTEST);
}
