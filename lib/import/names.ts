/** Names for resources, constants and environment variables, made from any text. */

const LONGEST = 48;

/** A resource's name, or "" if the text has nothing to make one of. */
export function slug(text: string): string {
  const words = text.normalize("NFC").match(/[\p{L}\p{N}_]+/gu) ?? [];
  return [...words.join("-")].slice(0, LONGEST).join("").replace(/-$/, "");
}

/** In lower-case ASCII. Accents are dropped, and other scripts left out. */
function wordsOf(text: string): string[] {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/([a-z\d])([A-Z])/g, "$1 $2");
  return plain.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

export function camelCase(text: string): string {
  return wordsOf(text).map((word, i) => i > 0 ? word[0].toUpperCase() + word.slice(1) : word).join("");
}

/** Hands out names that differ from each other, and from those of an outer pool. */
export class Names {
  readonly #counts = new Map<string, number>();

  /** @param separator Stands before the number that tells two of a name apart. */
  constructor(private readonly separator: string, private readonly outer?: Names) {}

  take(wanted: string): string {
    let name = wanted;
    while (this.#has(name)) {
      const count = (this.#counts.get(wanted) ?? 1) + 1;
      this.#counts.set(wanted, count);
      name = `${wanted}${this.separator}${count}`;
    }
    this.#counts.set(name, 1);
    return name;
  }

  /** An identifier such as `mainVpc`. Its last word is its kind, so that it is never a reserved word. */
  identifier(name: string, kind: string, room: number): string {
    const ending = wordsOf(kind).join(" ");
    const stem = ` ${wordsOf(name).join(" ")}`.replace(new RegExp(` ${ending}$`), "").trim()
      .slice(0, Math.max(0, room - kind.length));
    return this.take(camelCase(/^\d/.test(stem) ? `${ending} ${stem}` : `${stem} ${ending}`));
  }

  /** A variable such as `DB_PASSWORD`. Where it has to be cut, its end stays. */
  constant(text: string): string {
    const name = wordsOf(text).join("_").toUpperCase().slice(-LONGEST);
    return this.take(name.replace(/^(?![A-Z])_?/, "SECRET_"));
  }

  #has(name: string): boolean {
    return this.#counts.has(name) || (this.outer !== undefined && this.outer.#has(name));
  }
}
