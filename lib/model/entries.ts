/** Rejects unknown keys in a definition. Otherwise a misspelt `delete` would silently do nothing. */
import { didYouMean } from "../util/suggest.ts";
import type { Behaviour, Effects, Footprint, Handler, Protection, Resolver, Window } from "./definition.ts";
import type { LinkOptions } from "./traits.ts";
import type { Props } from "./values.ts";

/** Whether each key of `T` is required. Checked at run time, because the compiled binary does not type-check. */
export type Entries<T> = { readonly [K in keyof Required<T>]: undefined extends T[K] ? false : true };

type Table = Readonly<Record<string, boolean>>;

export const BEHAVIOUR: Entries<Behaviour<Props, Props, unknown>> = {
  create: true,
  read: false,
  preload: false,
  find: false,
  list: false,
  childrenOf: false,
  recognize: false,
  locate: false,
  missing: false,
  predict: false,
  contents: false,
  delete: false,
  mark: false,
  sets: false,
  handlers: false,
  window: false,
  release: false,
  offers: false,
  protection: false,
  holdsData: false,
  effects: false,
  claims: false,
  footprint: false,
  needs: false,
  provides: false,
  spans: false,
  resolve: false,
  confines: false,
  normalize: false,
  expand: false,
  parts: false,
  lag: false,
  patience: false,
  loses: false,
  summarize: false,
  reboots: false,
};

export const LINK: Entries<LinkOptions> = {
  pattern: false,
  by: false,
  forms: false,
  blocks: false,
  fills: false,
  serves: false,
  staged: false,
  outlasts: false,
  affects: false,
  anywhere: false,
  foreign: false,
  vanishes: false,
  startsEmpty: false,
};

const HANDLER: Entries<Handler<Props, Props, unknown>> = {
  keys: true,
  run: true,
  after: false,
  accepts: false,
  neverReplaces: false,
  affects: false,
  inWindow: false,
  reboots: false,
  evicts: false,
};

const WINDOW: Entries<Window<Props, Props, unknown>> = {
  closing: true,
  duty: true,
  open: true,
  close: true,
  reboots: false,
  affects: false,
  opening: false,
  checkpoint: false,
  staysStopped: false,
  awaitPeers: false,
};

const RESOLVER: Entries<Resolver<Props, Props, unknown, unknown>> = { from: true, run: true, once: false };
const FOOTPRINT: Entries<Footprint<Props, Props, unknown>> = { isNear: true, of: true };
const PROTECTION: Entries<Protection<Props, Props, unknown>> = { off: true, reason: true };
const EFFECTS: Entries<Effects<Props>> = { place: true, isUndone: true };

/** Other tools' names for the most important keys, for "Did you mean". */
const SYNONYMS: Readonly<Record<string, string>> = { destroy: "delete", remove: "delete", update: "handlers" };

/** Describes an unknown or missing key, if there is one. `path` is the prefix for messages, and ends in a dot. */
export function faultOfEntries(object: object, table: Table, path = ""): string | undefined {
  const known = Object.keys(table);
  const unknown = Object.keys(object).find((key) => !Object.hasOwn(table, key));
  if (unknown !== undefined) {
    const meant = Object.hasOwn(SYNONYMS, unknown) ? SYNONYMS[unknown] : unknown;
    return `there is no entry "${path}${unknown}".${didYouMean(meant, known) || ` It takes: ${known.join(", ")}.`}`;
  }
  const missing = known.find((key) => table[key] && (object as Props)[key] === undefined);
  return missing && `it lacks the entry "${path}${missing}".`;
}

/** Applies `faultOfEntries` to the objects nested in a type's definition. */
export function faultOfTables(behaviour: Behaviour<Props, Props, unknown>): string | undefined {
  type Nested = readonly [path: string, object: object | undefined, table: Table];
  const each = (name: string, all: Readonly<Record<string, object | undefined>> = {}, table: Table): Nested[] =>
    Object.entries(all).map(([key, object]) => [`${name}.${key}`, object, table]);
  const nested: Nested[] = [
    ...each("handlers", behaviour.handlers, HANDLER),
    ...each("resolve", behaviour.resolve, RESOLVER),
    ["window", behaviour.window, WINDOW],
    ["footprint", behaviour.footprint, FOOTPRINT],
    ["protection", behaviour.protection, PROTECTION],
    ["effects", behaviour.effects, EFFECTS],
  ];
  return nested.map(([path, object, table]) => object && faultOfEntries(object, table, `${path}.`)).find(Boolean);
}
