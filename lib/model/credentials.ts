/**
 * Keeps Davit's own credentials out of the process's environment while it works. Giving each child a cleaned copy
 * would not do: SDKs start credential helpers, and a user's type may start anything.
 */

export const CREDENTIALS = [
  "DAVIT_SECRET_KEY",
  "DAVIT_NEW_SECRET_KEY",
  "DENO_KV_ACCESS_TOKEN",
  "DAVIT_STATE_SECRET_ACCESS_KEY",
  "DAVIT_STATE_SESSION_TOKEN",
] as const;

interface Withheld {
  readonly values: Map<string, string>;
  holders: number;
}

/** Global, because two copies of Davit in one process share one environment. */
const withheld: Withheld = (globalThis as Record<symbol, Withheld>)[Symbol.for("davit.credentials")] ??= {
  values: new Map(),
  holders: 0,
};

/** Reads a variable of the process, also while it is withheld. */
export function readVariable(name: string): string | undefined {
  return withheld.values.get(name) ?? Deno.env.get(name);
}

/** The process's variables through `readVariable`. It reads one at a time, so a narrow --allow-env is enough. */
export const processVariables: Readonly<Record<string, string | undefined>> = new Proxy({}, {
  get: (_, name) => typeof name === "string" ? readVariable(name) : undefined,
});

/** The credentials that are set and that Davit may read, by name. It never asks for a permission. */
export function readCredentials(): Record<string, string> {
  const readable = CREDENTIALS.filter((variable) =>
    Deno.permissions.querySync({ name: "env", variable }).state === "granted"
  );
  return Object.fromEntries(readable.map((name) => [name, readVariable(name)]).filter(([, set]) => set !== undefined));
}

/** Removes the credentials from the environment until every caller has disposed of its result. */
export function withholdCredentials(): Disposable {
  withheld.holders++;
  for (const [name, value] of Object.entries(readCredentials())) {
    withheld.values.set(name, value);
    Deno.env.delete(name);
  }
  return {
    [Symbol.dispose](): void {
      withheld.holders--;
      if (withheld.holders > 0) return;
      for (const [name, value] of withheld.values) Deno.env.set(name, value);
      withheld.values.clear();
    },
  };
}

/** For an API that takes a credential only from the environment, and reads it before it returns. */
export function withCredential<T>(name: typeof CREDENTIALS[number], action: () => T): T {
  const value = withheld.values.get(name);
  if (value === undefined) return action();
  Deno.env.set(name, value);
  try {
    return action();
  } finally {
    Deno.env.delete(name);
  }
}
