/** Follows secrets through a type's `normalize` and `resolve`, which see plain values and return plain values. */
import { textsOf } from "../model/evaluate.ts";
import { SHORTEST } from "../model/redactor.ts";
import { isBranch } from "../model/values.ts";

/** A provider's client may be circular, so the search is bounded. Its settings are near the top. */
const DEEPEST = 4;

/** Whether a value contains one of the secrets. A short secret must match a whole string. */
export function holdsAny(value: unknown, secrets: readonly string[], depth: number = DEEPEST): boolean {
  if (typeof value === "string") {
    return secrets.some((secret) =>
      secret.length < SHORTEST ? secret !== "" && value === secret : value.includes(secret)
    );
  }
  if (depth === 0 || !isBranch(value)) return false;
  return Object.values(value).some((item) => holdsAny(item, secrets, depth - 1));
}

/** A proxy that calls `onRead` for each member that is read. */
export function watched<T>(object: T, onRead: (key: string, value: unknown) => void): T {
  if (typeof object !== "object" || object === null) return object;
  return new Proxy(object, {
    get(target, key): unknown {
      const value = Reflect.get(target, key);
      onRead(String(key), value);
      // A method may use private fields, which the proxy lacks.
      return typeof value === "function" && !Object.hasOwn(target, key) ? value.bind(target) : value;
    },
  });
}

/**
 * The new strings to mask in a secret result. None if it contains a known secret unchanged, which is masked already.
 */
export function disguises(result: unknown, input: unknown, secrets: readonly string[]): string[] {
  const made = [...textsOf(result).difference(textsOf(input))];
  return holdsAny(made, secrets) ? [] : made;
}
