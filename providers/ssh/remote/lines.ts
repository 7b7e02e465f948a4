/** Output with no line breaks must not fill the memory. */
const LONGEST_LINE = 1024 * 1024;

/** Cuts a stream of UTF-8 into lines. */
export class Lines {
  readonly #decoder = new TextDecoder();
  #rest = "";

  /** @param long What to do with a line past the limit. Splitting could show both halves of a secret unmasked. */
  constructor(private readonly report: (line: string) => void, private readonly long: "split" | "omit" = "split") {}

  add(chunk: Uint8Array): void {
    const lines = (this.#rest + this.#decoder.decode(chunk, { stream: true })).split(/\r?\n/);
    const last = lines.at(-1)!;
    this.#rest = last.length > LONGEST_LINE && this.long === "split" ? "" : lines.pop()!.slice(0, LONGEST_LINE + 1);
    for (const line of lines) this.#emit(line);
  }

  /** Reports a last line that has no line break. */
  end(): void {
    const rest = this.#rest + this.#decoder.decode();
    this.#rest = "";
    if (rest) this.#emit(rest);
  }

  #emit(line: string): void {
    this.report(line.length > LONGEST_LINE && this.long === "omit" ? "(a line too long to show)" : line);
  }
}
