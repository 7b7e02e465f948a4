/** Applies a change's hints to its values: names for ids, units for durations, and unwritten defaults left out. */
import { equal, isPlainObject, type Json } from "../../model/values.ts";
import type { Change, ValueChange } from "../../plan/plan.ts";
import { exactDuration } from "../../util/duration.ts";

/** Text inside a value that is shown as it is, without quotes. */
export class Label {
  constructor(readonly text: string) {}
}

export function withHints(
  { props, hints, action, address }: Pick<Change, "props" | "hints" | "action" | "address">,
  whole: boolean,
): ValueChange[] {
  const { names = {}, durations = [], defaults = {} } = hints ?? {};
  const isHidden = (value: unknown, place: string): boolean =>
    !whole && Object.hasOwn(defaults, place) && equal(value, defaults[place]);
  const label = (value: unknown, place: string): unknown => {
    if (typeof value === "number" && durations.includes(place)) return new Label(exactDuration(value));
    if (typeof value === "string" && Object.hasOwn(names, value)) {
      return new Label(`${JSON.stringify(value)} (${names[value]})`);
    }
    if (Array.isArray(value)) return value.map((item) => label(item, place));
    if (!isPlainObject(value)) return value;
    const source = value.$unknown;
    if (typeof source === "string") {
      if (Object.hasOwn(names, source)) {
        return new Label(action === "create" ? names[source] : `${names[source]} (new)`);
      }
      return source.startsWith(`${address}.`) ? value : new Label(`${UNKNOWN} ${source}`);
    }
    const entries = Object.entries(value).filter(([key, item]) => !isHidden(item, `${place}.${key}`));
    return Object.fromEntries(entries.map(([key, item]) => [key, label(item, `${place}.${key}`)]));
  };
  return props.filter(({ path, before, after }) => before !== undefined || !isHidden(after, path)).map((change) => ({
    ...change,
    before: label(change.before, change.path) as Json,
    after: label(change.after, change.path) as Json,
  }));
}

export const UNKNOWN = "(known after apply)";
