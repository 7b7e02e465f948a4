/** Entries of co-owned maps, such as tags, that an object had before adoption. Reads hide them, so they never diff. */
import type { ResourceType } from "../model/resource_type.ts";
import { isPlainObject, pick, type Props } from "../model/values.ts";
import type { StateRecord } from "../state/record.ts";
import type { AnyLive } from "./instance.ts";

const entriesOf = (map: unknown): Props => isPlainObject(map) ? map : {};

export function findInherited(type: ResourceType, declared: Props, live: AnyLive): StateRecord["inherited"] {
  const found = [...type.props].filter(([, { coOwned }]) => coOwned).flatMap(([prop]) => {
    const keys = Object.keys(entriesOf(live.props[prop])).filter((key) =>
      !Object.hasOwn(entriesOf(declared[prop]), key)
    );
    return keys.length > 0 ? [[prop, keys.sort()] as const] : [];
  });
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

/** Hides the inherited entries, except those that the code has declared since. */
export function withoutInherited({ inherited, props: applied }: StateRecord, live: AnyLive): AnyLive {
  if (!inherited) return live;
  const props = { ...live.props };
  for (const [prop, keys] of Object.entries(inherited).filter(([prop]) => prop in props)) {
    const shows = (key: string): boolean => !keys.includes(key) || Object.hasOwn(entriesOf(applied[prop]), key);
    props[prop] = pick(entriesOf(props[prop]), shows);
  }
  return { ...live, props };
}
