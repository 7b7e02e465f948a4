import { DavitError, isDavitError, messageOf } from "../util/errors.ts";
import { mapLeaves } from "./values.ts";

export const MASK = "(secret)";

/**
 * Shorter strings occur by chance in ids and numbers. Masking them there would garble messages and reveal the secret.
 */
export const SHORTEST = 4;

/** A message can quote all that a command printed. Past this length it keeps its first line and its end. */
const LONGEST_MESSAGE = 8000;
const KEPT = 2000;

/** Cleans text of every secret that this run has seen. */
export class Redactor {
  readonly #secrets = new Set<string>();
  readonly #forms = new Set<string>();
  /** The lengths of `#forms` by prefix, so that the cost of cleaning does not grow with the number of secrets. */
  readonly #lengths = new Map<string, Set<number>>();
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
      for (const form of formsOf(piece).filter(({ length }) => length >= SHORTEST)) {
        this.#forms.add(form);
        this.#lengths.getOrInsertComputed(form.slice(0, SHORTEST), () => new Set()).add(form.length);
      }
    }
  }

  holdsSecret(text: string): boolean {
    return this.clean(text) !== text;
  }

  clean(text: string): string {
    if (this.#forms.size === 0) return text;
    let result = "";
    let copied = 0;
    for (let at = 0; at + SHORTEST <= text.length; at++) {
      for (const length of this.#lengths.get(text.slice(at, at + SHORTEST)) ?? []) {
        if (at + length <= copied || at + length > text.length || !this.#forms.has(text.slice(at, at + length))) {
          continue;
        }
        // Secrets that overlap become one mask.
        if (at >= copied) result += text.slice(copied, at) + MASK;
        copied = at + length;
      }
    }
    return result + text.slice(copied);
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

export function linesOf(text: string): string[] {
  return text.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);
}

/** The encodings in which a secret may be printed: APIs quote what they were sent, and scripts use `base64`. */
function formsOf(text: string): string[] {
  const base64 = (plain: string): string => new TextEncoder().encode(plain).toBase64();
  const whole = [base64(text), base64(`${text}\n`)];
  // As OpenSSL and coreutils wrap it.
  const wrapped = whole.flatMap((each) => [...each.match(/.{1,64}/g)!, ...each.match(/.{1,76}/g)!]);
  // Inside longer base64, it starts at one of three offsets. The edge characters depend on what is around it.
  const inner = [0, 1, 2].map((offset) =>
    base64(" ".repeat(offset) + text).replace(/.=+$/, "").slice(offset && offset + 1)
  );
  return [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text.toWellFormed()), whole, wrapped, inner]
    .flat();
}
