/** What one round of planning tells the next. A plan is finished when a round learns nothing new. */
import type { Decisions } from "./decision.ts";

export interface Knowledge {
  /** Addresses outside `--target` that have to change along with it. */
  readonly drawnIn: ReadonlySet<string>;
  /** The tokens of half-made replacements that are given up, so that the old objects are current again. */
  readonly discarded: ReadonlySet<string>;
  /** The last round's decisions. A `lazy` reference points forward, so it guesses its value from these. */
  readonly previous: Decisions;
  /** How many rounds in a row have guessed wrong. */
  readonly wrongGuesses: number;
  /** For each address, the outputs that changes to other objects make unknown. */
  readonly affected: ReadonlyMap<string, ReadonlySet<string>>;
  /** Addresses that must be replaced because no other order works, with the reason. */
  readonly forced: ReadonlyMap<string, string>;
  /** The tokens of objects in a swap, which release their old values before taking new ones. */
  readonly traders: ReadonlySet<string>;
}

export const NOTHING_KNOWN: Knowledge = {
  drawnIn: new Set(),
  discarded: new Set(),
  previous: new Map(),
  wrongGuesses: 0,
  affected: new Map(),
  forced: new Map(),
  traders: new Set(),
};
