import { DavitError } from "../util/errors.ts";
import { readVariable } from "./credentials.ts";
import type { Declaration } from "./declaration.ts";
import type { REF, Ref } from "./inputs.ts";
import { MASK } from "./redactor.ts";

/** `T` with each `Ref` inside it replaced by its value. */
export type Resolved<T> = T extends Ref<infer U> ? U
  : T extends string | number | boolean ? T
  : T extends object ? { -readonly [K in keyof T]: Resolved<T[K]> }
  : T;

export type Expression =
  | { readonly kind: "output"; readonly of: Declaration; readonly key: string }
  | {
    readonly kind: "derived";
    readonly input: unknown;
    readonly fn: (value: never) => unknown;
    readonly serial: number;
    /** `fn` only concatenates, so any secret appears unchanged in the result. */
    readonly joins?: boolean;
  }
  | { readonly kind: "secret"; readonly input: unknown }
  | { readonly kind: "lazy"; readonly get: () => unknown };

const EXPRESSION = Symbol.for("davit.ref");

class Reference<T> implements Ref<T> {
  declare readonly [REF]: true;
  readonly [EXPRESSION]: Expression;

  constructor(expression: Expression) {
    this[EXPRESSION] = expression;
  }

  map<U>(fn: (value: T) => U): Ref<U> {
    return derivedRef(this, fn);
  }

  [Symbol.toPrimitive](): never {
    throw new DavitError(
      `${describe(this[EXPRESSION])} has no value yet, so a plain string cannot hold it. ` +
        'Put text in front of the template, as in text`id=${vpc.id}` (import { text } from "davit"), or use .map().',
    );
  }

  toJSON(): never {
    throw new DavitError(
      `${describe(this[EXPRESSION])} has no value yet, so JSON cannot hold it. ` +
        'Write all({ … }).map((value) => JSON.stringify(value)) (import { all } from "davit").',
    );
  }

  // Logging a secret must not print it.
  [Symbol.for("Deno.customInspect")](): string {
    return `Ref(${describe(this[EXPRESSION])})`;
  }
}

let serial = 0;

function derivedRef<T>(input: unknown, fn: (value: never) => unknown, joins?: boolean): Ref<T> {
  return new Reference({ kind: "derived", input, fn, serial: serial++, joins });
}

/** A secret that was read without `showSecrets`. It logs as masked, and throws if used as text or as a prop. */
export class HiddenSecret {
  readonly #what: string;
  readonly #method: string;

  /** @param method The call that reveals it. */
  constructor(what: string, method: string) {
    this.#what = what;
    this.#method = method;
    Object.defineProperty(this, EXPRESSION, { value: expressionOf(derivedRef([], () => this.toString())) });
  }

  toString(): never {
    throw new DavitError(`${this.#what} is secret. To use it, call ${this.#method}.`);
  }

  toJSON(): never {
    return this.toString();
  }

  [Symbol.for("Deno.customInspect")](): string {
    return MASK;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return MASK;
  }
}

function describe(expression: Expression): string {
  if (expression.kind === "output") return `${expression.of.address}.${expression.key}`;
  return expression.kind === "secret" ? "A secret" : "A reference";
}

export function expressionOf(value: unknown): Expression | undefined {
  return typeof value === "object" && value !== null ? (value as Reference<unknown>)[EXPRESSION] : undefined;
}

export function outputRef<T>(of: Declaration, key: string): Ref<T> {
  return new Reference({ kind: "output", of, key });
}

/** One reference to a whole list or object of values and references. */
export function all<const T extends readonly unknown[] | Readonly<Record<string, unknown>>>(
  values: T,
): Ref<Resolved<T>> {
  return derivedRef(values, (value) => value);
}

type Printable = string | number | boolean;

/** A template string that may hold references. */
export function text(
  strings: TemplateStringsArray,
  ...values: (Printable | Ref<Printable | undefined>)[]
): Ref<string> {
  return derivedRef([[...strings], values], interleave, true);
}

function interleave([strings, values]: [string[], unknown[]]): string {
  return strings.reduce((result, string, i) => {
    const value = values[i - 1];
    if (value === undefined || typeof value === "object") {
      const found = value === undefined || value === null ? "has no value" : "is a list or an object";
      throw new DavitError(`Placeholder ${i} of text\`…\` ${found}. Use .map() to turn it into text.`);
    }
    return result + value + string;
  });
}

/** Names a resource that is declared further down, so that two resources can name each other. */
export function lazy<T>(get: () => T): Ref<T extends Ref<infer U> ? U : T> {
  let result: [unknown] | undefined;
  return new Reference({ kind: "lazy", get: () => (result ??= [get()])[0] });
}

/** Marks a value as secret: it is encrypted in state and masked everywhere else, and so is all derived from it. */
export function secret<T>(value: T): Ref<Resolved<T>> {
  return new Reference({ kind: "secret", input: value });
}

/** Reads a secret from an environment variable, which must not be empty. */
export function secretEnv(name: string): Ref<string> {
  // Read on use, so that commands which only read state work without the variable.
  return secret(
    all([name]).map(([variable]) => {
      const value = readVariable(variable);
      if (!value) {
        throw new DavitError(`The environment variable ${variable} is empty or not set. Set it to the secret.`);
      }
      return value;
    }),
  );
}
