/** Output with no line breaks must not fill the memory. */
const LONGEST_LINE = 1024 * 1024;

/** Cuts a stream of UTF-8 into lines. */
export class Lines {
  readonly #decoder = new TextDecoder();
  #rest = "";

  /**
   * @param drain Takes the start of a line that is past the limit, and returns what it leaves. Without it such a line
   *   is left out, since a cut could show both halves of a secret unmasked.
   */
  constructor(private readonly report: (line: string) => void, private readonly drain?: (text: string) => string) {}

  add(chunk: Uint8Array): void {
    const lines = (this.#rest + this.#decoder.decode(chunk, { stream: true })).split(/\r?\n/);
    const last = lines.pop()!;
    for (const line of lines) this.#emit(line);
    this.#rest = last.length > LONGEST_LINE && this.drain ? this.drain(last) : last.slice(0, LONGEST_LINE + 1);
  }

  /** Reports a last line that has no line break. */
  end(): void {
    const rest = this.#rest + this.#decoder.decode();
    this.#rest = "";
    if (rest) this.#emit(rest);
  }

  #emit(line: string): void {
    this.report(line.length > LONGEST_LINE && !this.drain ? "(a line too long to show)" : line);
  }
}
