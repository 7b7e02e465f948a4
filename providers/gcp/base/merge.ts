/** Google's calls rewrite a list or a map whole, so a change is merged into what the object holds by then. */
import { canonical, equal, sorted, type Update } from "davit/provider";

type Fields = Readonly<Record<string, unknown>>;

/**
 * What to write for a prop: the planned change, plus whatever others have added since the plan.
 *
 * @param itemKey The field that identifies the objects in a list. Without it, they are compared whole.
 */
export function merged<P, K extends keyof P>(
  { planned, props }: Pick<Update<P, unknown>, "planned" | "props">,
  key: K,
  now: unknown,
  itemKey?: string,
): P[K] {
  return merge(planned[key], props[key], now, itemKey) as P[K];
}

function merge(before: unknown, after: unknown, now: unknown, itemKey: string | undefined): unknown {
  if (Array.isArray(after) && Array.isArray(now)) {
    const index = (items: unknown): Fields =>
      Object.fromEntries((Array.isArray(items) ? items : []).map((item) => [identify(item, itemKey), item]));
    return sorted(Object.values(merge(index(before), index(after), index(now), itemKey) as Fields));
  }
  if (isFields(after) && isFields(now)) {
    const [old, wanted, current] = [isFields(before) ? before : {}, after, now].map((each) =>
      new Map(Object.entries(each))
    );
    const entries = Object.keys({ ...now, ...after })
      .map((key) => [key, merge(old.get(key), wanted.get(key), current.get(key), itemKey)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  return equal(before, after) ? now ?? after : after;
}

function identify(item: unknown, itemKey: string | undefined): string {
  return canonical(itemKey && isFields(item) ? item[itemKey] : item);
}

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
