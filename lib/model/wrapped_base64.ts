/** Finds base64 that line breaks have cut, at any place. It judges each line alone, since output is shown that way. */

/** From `start` up to `end`. */
export type Span = readonly [start: number, end: number];

/** A shorter piece would match by chance. */
const EDGE = 4;
const BLOCK = 24;
/** Any piece of this length holds a whole block. Tools wrap at 60 to 76 columns. */
const WIDE = 2 * BLOCK - 1;

/** A quoted line break, or a word of base64 with the end of its line, if it is the last there. */
const WORD = /\\[rn]|([A-Za-z0-9+/]+=*)(?:([ \t]*(?:[\r\n]|$))|)/g;

export class WrappedBase64 {
  /** Each text in blocks, for a line from its middle. */
  readonly #blocks = new Set<string>();
  /** The start of each text by its first characters, and its end by its last. */
  readonly #starts = new Map<string, Set<string>>();
  readonly #ends = new Map<string, Set<string>>();

  add(base64: string): void {
    for (let at = 0; at + BLOCK <= base64.length; at += BLOCK) this.#blocks.add(base64.slice(at, at + BLOCK));
    this.#starts.getOrInsertComputed(base64.slice(0, EDGE), () => new Set()).add(base64.slice(0, BLOCK));
    this.#ends.getOrInsertComputed(base64.slice(-EDGE), () => new Set()).add(base64.slice(-WIDE));
  }

  *spansIn(text: string): Generator<Span> {
    let followsWide = false;
    for (const { 1: word, 2: lineEnd, index } of text.matchAll(WORD)) {
      if (!word) continue;
      const isWide = word.length >= WIDE;
      const mayContinue = isWide || followsWide || lineEnd !== undefined || word.endsWith("=");
      const spans = [...mayContinue ? this.#endIn(word) : [], ...isWide ? this.#restIn(word) : []];
      for (const [start, end] of spans) yield [index + start, index + end];
      followsWide = isWide;
    }
  }

  /** Where the word begins with the end of a text. */
  *#endIn(word: string): Generator<Span> {
    for (let end = EDGE; end <= Math.min(word.length, WIDE); end++) {
      const ends = this.#ends.get(word.slice(end - EDGE, end));
      if (ends?.values().some((each) => each.endsWith(word.slice(0, end)))) yield [0, end];
    }
  }

  /** Where the word has the middle of a text, or ends with its start. */
  *#restIn(word: string): Generator<Span> {
    const { length } = word;
    for (let at = 0; at + EDGE <= length; at++) {
      const piece = word.slice(at, at + BLOCK);
      if (piece.length === BLOCK) {
        // Less than a block of the text may lie on either side.
        if (this.#blocks.has(piece)) yield [Math.max(0, at - BLOCK + 1), Math.min(length, at + WIDE)];
      } else if (this.#starts.get(piece.slice(0, EDGE))?.values().some((each) => each.startsWith(piece))) {
        yield [at, length];
      }
    }
  }
}
