/** Follows secrets through a type's `normalize` and `resolve`, which see plain values and return plain values. */
import { textsOf } from "../model/evaluate.ts";
import { SHORTEST } from "../model/redactor.ts";
import { isPlainObject } from "../model/values.ts";

/** A provider's client may hold anything, cycles too. Settings lie near its top. */
const DEEPEST = 4;

/** Whether one of the secrets stands in a value. A short one counts only as a whole text. */
export function holdsAny(value: unknown, secrets: readonly string[], depth: number = DEEPEST): boolean {
  if (typeof value === "string") {
    return secrets.some((secret) =>
      secret.length < SHORTEST ? secret !== "" && value === secret : value.includes(secret)
    );
  }
  if (depth === 0 || !(Array.isArray(value) || isPlainObject(value))) return false;
  return Object.values(value).some((item) => holdsAny(item, secrets, depth - 1));
}

/** The object, telling `onRead` of each member that is read from it. */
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

/** What to mask of a secret result. One that holds a known secret as it is needs no more: the rest is plain words. */
export function disguises(result: unknown, input: unknown, secrets: readonly string[]): string[] {
  const made = [...textsOf(result).difference(textsOf(input))];
  return holdsAny(made, secrets) ? [] : made;
}
