/** Values, and changes to them: on one line where they fit, and else item by item or line by line. */
import { MASK } from "../../model/redactor.ts";
import { HiddenSecret } from "../../model/ref.ts";
import { equal, isPlainObject, type Json, mapLeaves } from "../../model/values.ts";
import { escapeKeys, literalMark } from "../../plan/describe/values.ts";
import type { ValueChange } from "../../plan/plan.ts";
import { pad, widthOf } from "../columns.ts";
import { count, type Line, type Span, spansOf, styled } from "../text.ts";
import { diffLines, type Edit } from "./diff.ts";
import { Label, UNKNOWN } from "./labels.ts";

/** How to show the whole numbers of props with these names. */
export type NumberFormats = ReadonlyMap<string, (value: number) => string>;

type Values = Readonly<Record<string, Json | HiddenSecret | undefined>>;

export interface Detail {
  /** Nothing is left out, however long. */
  readonly whole: boolean;
  readonly formats?: NumberFormats;
}

const PATH_WIDTH = 22;
const NOTE_COLUMN = 48;
/** The longest value that stays on the line of its prop. */
const INLINE = 72;
/** Longer lines of text are cut into pieces, so that a change far into one is still seen. */
const PIECE = /[^]{1,100}/gu;
const LONGEST_ITEM = 600;
const MOST_ROWS = 40;
const CONTEXT = 2;
/** A prop with more than `MOST_KEYS` changed keys, such as a folder's files, lists only `SAMPLE` of them. */
const MOST_KEYS = 12;
const SAMPLE = 6;

function isUnknown(value: unknown): boolean {
  return isPlainObject(value) && "$unknown" in value;
}

/** The inverse of `escapeKeys`. */
function unescaped(key: string): string {
  return key.replace(/^\$(?=\$+unknown$)/, "");
}

function inline(value: Json | undefined, format?: (value: number) => string): string {
  if (value === undefined) return "(none)";
  if (value instanceof Label) return value.text;
  if (isUnknown(value)) return UNKNOWN;
  if (format && Number.isInteger(value)) return format(value as number);
  if (Array.isArray(value)) return `[${value.map((item) => inline(item)).join(", ")}]`;
  if (!isPlainObject(value)) return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${/^[\w$]+$/.test(key) ? unescaped(key) : JSON.stringify(key)}: ${inline(item as Json)}`);
  return entries.length > 0 ? `{ ${entries.join(", ")} }` : "{}";
}

/** Puts a remark in the column of remarks. */
export function annotate(line: Line, note: Span | undefined): Line {
  return note ? [...pad(line, NOTE_COLUMN, 4), note] : line;
}

/** @param fresh There was nothing before, so only the new values are shown. */
export function renderChanges(
  changes: readonly ValueChange[],
  fresh: boolean,
  detail: Detail,
  indent = "    ",
): Line[] {
  const props = [...Map.groupBy(changes, ({ path }) => path.split(".", 1)[0])].map(([prop, all]) => {
    const shown = detail.whole || all.length <= MOST_KEYS ? all : all.slice(0, SAMPLE);
    return { prop, shown, rest: all.slice(shown.length) };
  });
  const width = props.flatMap(({ shown }) => shown)
    .reduce((most, { path }) => Math.max(most, Math.min(widthOf(path), 40) + 2), PATH_WIDTH);
  const render = (change: ValueChange): Line[] => {
    const { summary, rows = [] } = describe(change, fresh, detail);
    const notes = [
      change.forcesReplacement && "forces replacement",
      change.drifted && "changed outside Davit",
      change.literal && `has the plain text "${MASK}"`,
      change.source && `from ${change.source}`,
    ];
    const note = notes.filter(Boolean).join(", ");
    const head = summary ? [indent, ...pad(change.path, width, 2), ...spansOf(summary)] : [indent, change.path];
    return [
      annotate(head, note ? styled(change.forcesReplacement ? "red" : fresh ? "dim" : "yellow", note) : undefined),
      ...rows.map((row) => [`${indent}  `, row]),
    ];
  };
  return props.flatMap(({ prop, shown, rest }) => [
    ...shown.flatMap(render),
    ...rest.length > 0 ? [[indent, styled("dim", `… ${tally(prop, rest)} (--verbose shows all)`)]] : [],
  ]);
}

function tally(prop: string, changes: readonly ValueChange[]): string {
  const kindOf = ({ before, after }: ValueChange): string =>
    before === undefined ? "added" : after === undefined ? "removed" : "changed";
  const kinds = [...Map.groupBy(changes, kindOf)].map(([kind, { length }]) => `${length} ${kind}`);
  return `${changes.length} more in ${prop}: ${kinds.join(", ")}`;
}

/** What a command has printed. */
export function renderOutput(output: string | undefined, detail: Detail): Line[] {
  return bounded(rowsOf(output, detail).map((row) => `| ${row}`), MOST_ROWS / 2, detail).map((row) => ["    ", row]);
}

/** Named values, with no diff. */
export function renderValues(
  values: Values,
  detail: Detail,
  indent: string,
): Line[] {
  return renderChanges(asChanges(values), true, detail, indent);
}

export function asChanges(values: Values): ValueChange[] {
  return Object.entries(values).map(([path, value]) =>
    value instanceof HiddenSecret
      ? { path, secret: true }
      : { path, after: escapeKeys(value) as Json, ...literalMark(value) }
  );
}

/** A mask is shown without quotes, and the user's own text with them. */
function withBareMasks(value: Json | undefined, { literal }: ValueChange): Json | undefined {
  return literal ? value : mapLeaves(value, (leaf) => leaf === MASK ? new Label(MASK) : leaf) as Json | undefined;
}

function describe(change: ValueChange, fresh: boolean, detail: Detail): { summary?: Line; rows?: Span[] } {
  const { masked = change } = change;
  if (change.secret && equal(masked.before, masked.after)) return { summary: styled("dim", MASK) };
  const [before, after] = inOneKeyOrder([masked.before, masked.after].map((side) => withBareMasks(side, change)));
  const span = (value: Json | undefined): Span =>
    value === undefined || isUnknown(value)
      ? styled("dim", inline(value))
      : inline(value, detail.formats?.get(change.path));
  const bothLists = Array.isArray(before) && Array.isArray(after);
  const isLong = (value: Json | undefined): boolean =>
    typeof value === "string"
      ? value.length > INLINE * (fresh ? 2 : 1) || /\n[^]/.test(value)
      : !(value instanceof Label) && inline(value).length > INLINE;
  if (!isLong(before) && !isLong(after) && !(bothLists && inline(before) !== inline(after))) {
    return { summary: fresh ? span(after) : [span(before), " → ", span(after)] };
  }

  const isText = typeof before === "string" || typeof after === "string";
  const [old, now] = [before, after].map((value) => rowsOf(value, detail));
  const endings = new Set(
    [before, after].filter((side) => typeof side === "string").map((text) => text.endsWith("\n")),
  );
  if (endings.size > 1) (String(before).endsWith("\n") ? now : old).push("(no line break at the end)");
  if (fresh) return { rows: bounded(now.map((row) => `${isText ? "|" : "·"} ${row}`), MOST_ROWS / 2, detail) };
  return { rows: bounded(withContext(diffLines(old, now), isText, detail), MOST_ROWS, detail) };
}

/** Rows are compared as text, and a cloud may give an item's keys in another order than the code does. */
function inOneKeyOrder(values: readonly (Json | undefined)[]): (Json | undefined)[] {
  const ranks = new Map<string, number>();
  const rank = (key: string): number => ranks.getOrInsertComputed(key, () => ranks.size);
  const reorder = (value: Json | undefined): unknown => {
    if (Array.isArray(value)) return value.map(reorder);
    if (!isPlainObject(value)) return value;
    const keys = Object.keys(value).map((key) => ({ key, rank: rank(key) })).sort((a, b) => a.rank - b.rank);
    return Object.fromEntries(keys.map(({ key }) => [key, reorder(value[key] as Json)]));
  };
  return values.map(reorder) as (Json | undefined)[];
}

function rowsOf(value: Json | undefined, { whole }: Detail): string[] {
  if (value === undefined) return [];
  if (typeof value === "string") {
    return value.replace(/\n$/, "").split("\n").flatMap((line) => {
      const pieces = whole ? [line] : line.match(PIECE) ?? [""];
      return pieces.map((piece, i) => i < pieces.length - 1 ? `${piece}↩` : piece);
    });
  }
  if (Array.isArray(value)) return value.map((item) => inline(item));
  if (!isPlainObject(value) || isUnknown(value)) return [inline(value)];
  return Object.entries(value).map(([key, item]) => `${unescaped(key)}: ${inline(item as Json)}`);
}

/** The changed rows. Text keeps a few lines around each; a list only counts what stays. */
function withContext(edits: readonly Edit[], isText: boolean, { whole }: Detail): Span[] {
  const reach = isText ? CONTEXT : 0;
  const isShown = (i: number): boolean =>
    whole || edits.slice(Math.max(0, i - reach), i + reach + 1).some(({ mark }) => mark !== " ");
  const rows: Span[] = [];
  let hidden = 0;
  const gap = (): void => {
    if (hidden > 0) rows.push(styled("dim", `  … ${count(hidden, isText ? "line" : "item")} unchanged`));
    hidden = 0;
  };
  for (const [i, { mark, text }] of edits.entries()) {
    if (!isShown(i)) hidden++;
    else {
      if (isText) gap();
      rows.push(styled(mark === "+" ? "green" : mark === "-" ? "red" : "dim", `${mark} ${text}`));
    }
  }
  gap();
  return rows;
}

function bounded(rows: Span[], most: number, { whole }: Detail): Span[] {
  if (whole) return rows;
  const clip = (text: string): string =>
    text.length > LONGEST_ITEM ? `${text.slice(0, LONGEST_ITEM).toWellFormed()}… (--verbose shows all)` : text;
  const shown = rows.slice(0, most).map((row) =>
    typeof row === "string" ? clip(row) : { ...row, text: clip(row.text) }
  );
  const left = rows.length - shown.length;
  return left > 0 ? [...shown, styled("dim", `… ${count(left, "more line")} (--verbose shows all)`)] : shown;
}
