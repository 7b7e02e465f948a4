import { z } from "zod";
import type { Call } from "../calls/call.ts";
import type { Clock } from "../calls/clock.ts";
import type { Input, ProviderConfig } from "./inputs.ts";
import { canonical } from "./values.ts";

/** Where objects live, such as an account and a region. State keeps it, so it must hold nothing secret. */
export type Location = Readonly<Record<string, string>>;

export type Env = (name: string) => string | undefined;

/** What the engine gives to a provider. */
export interface ProviderContext {
  /** Reads an environment variable. */
  readonly env: Env;
  /** The folder at which relative local paths start. */
  readonly root: string;
  readonly clock: Clock;
  /** Fires when the run is to stop. A change that is under way may finish. */
  readonly signal: AbortSignal;
  /** Makes one call, with a deadline, retries and rate adaptation. */
  readonly call: Call;
  /** Asks the user for a line, such as a one-time code. Absent where nobody can answer. */
  readonly prompt?: (question: string) => Promise<string>;
}

export interface Connection<Client> {
  readonly location: Location;
  /** Handed to the provider's types as `ctx.client`. */
  readonly client: Client;
  close?(): void | Promise<void>;
}

export interface ProviderDefinition<Schema extends z.ZodObject, Client> {
  readonly name: string;
  readonly config: Schema;
  /**
   * Connects, and reports the location that this configuration leads to. `recorded` is the location of existing
   * objects: connect there if the credentials allow, whatever the default region. The engine checks the result.
   */
  connect(
    config: z.output<Schema>,
    ctx: ProviderContext,
    recorded?: Location,
  ): Connection<Client> | Promise<Connection<Client>>;
  /**
   * For a cloud with an index of marks: false if no object in this location has one that names `ctx.owner`. A plan on
   * empty state then lists only the declared types.
   */
  mayHaveMarks?(ctx: ProviderContext & { readonly client: Client; readonly owner: string }): Promise<boolean>;
}

export interface Provider<Schema extends z.ZodObject = z.ZodObject, Client = unknown> {
  readonly definition: ProviderDefinition<Schema, Client>;
  /** Makes a value for the `provider` option. */
  readonly config: (settings?: Input<z.input<Schema>>) => ProviderConfig;
}

const BRAND = Symbol.for("davit.config");

export function isProviderConfig(value: unknown): value is ProviderConfig {
  return typeof value === "object" && value !== null && BRAND in value;
}

export function defineProvider<Schema extends z.ZodObject, Client>(
  definition: ProviderDefinition<Schema, Client>,
): Provider<Schema, Client> {
  const config = (settings: unknown = {}): ProviderConfig =>
    Object.defineProperty({ provider: definition.name, settings }, BRAND, { value: true });
  return { definition, config };
}

/** For types that need no connection and have no location. */
export const standalone: ProviderDefinition<z.ZodObject, undefined> = {
  name: "",
  config: z.strictObject({}),
  connect: () => ({ location: {}, client: undefined }),
};

/** Whether `inner` equals `outer` or is inside it, as a region is inside its account. */
export function liesIn(inner: Location, outer: Location): boolean {
  return Object.entries(outer).every(([part, value]) => inner[part] === value);
}

const keys = new WeakMap<Location, string>();

/** A text that is the same for equal locations. It is cached, since all the objects of a session share theirs. */
export function keyOfLocation(location: Location): string {
  return keys.getOrInsertComputed(location, canonical);
}

export function formatLocation(location: Location): string {
  return Object.values(location).join(" ");
}
