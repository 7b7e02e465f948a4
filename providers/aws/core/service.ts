/** How a service is declared. It is then called as `ec2(ctx, "CreateVpc", { … })`, through the engine's call layer. */
import type { CallSpec, Context } from "davit/provider";
import type { Clients, SdkSpec } from "./client.ts";
import { classify, failedWith, isGone, type Patience, toAwsError } from "./errors.ts";

/** What the types of this provider get as `ctx.client`. */
export interface Aws {
  readonly clients: Clients;
  readonly account: string;
  readonly region: string;
  /** Such as "aws" or "aws-cn". */
  readonly partition: string;
  /** As `aws.config()` gave it. */
  readonly endpoint?: string;
  readonly defaultTags: Readonly<Record<string, string>>;
}

export type Ctx = Context<Aws>;

/** As much of a context as a call needs. */
export type Caller = Pick<Ctx, "call" | "isFresh"> & { readonly client: Pick<Aws, "clients"> };

/** Patterns for failures are tried on "Code: message". */
export interface ServiceDefinition<Sdk> extends SdkSpec<Sdk> {
  /** Its prefix in IAM actions, such as "ec2". */
  readonly name: string;
  /** The calls that change nothing. Default: Describe…, List…, Get…, BatchGet… and Head…. */
  readonly reads?: RegExp;
  /** The changes that are safe to send twice. So is any that carries an idempotency token. The rest are sent once. */
  readonly repeatable?: RegExp;
  /** The failures which say that some object does not exist. */
  readonly absent: RegExp;
  /** The failures which say that this call's own object, or its parent, does not exist. Default: all of `absent`. */
  gone?(action: string): RegExp;
  /** The part of `gone` that is about the parent. If the parent is new, it means lag, and the call is retried. */
  parentGone?(action: string): RegExp | undefined;
  /** The service's own throttling errors, besides the common ones. */
  readonly throttled?: RegExp;
  /** The calls that share a rate limit. Default: all reads share one, and all changes another. */
  readonly rateLimit?: "action" | "service";
  /** Adds what every call of an action should carry. */
  complete?(action: string, input: object, aws: Partial<Aws>): object;
}

export interface CallOptions {
  readonly retry?: Patience | readonly Patience[];
  /** Another region of the same account. */
  readonly region?: string;
  /** For each attempt, in milliseconds. Default: one minute. */
  readonly timeout?: number;
}

export interface GoneOptions extends CallOptions {
  /** More failures which mean that the object is gone. */
  readonly gone?: RegExp;
}

type Actions<Sdk> = { [K in keyof Sdk]: K extends `${infer A}Command` ? A : never }[keyof Sdk];
type Command<Sdk, A extends string> = Sdk[`${A}Command` & keyof Sdk] extends new (...args: never) => infer C ? C
  : never;
type InputOf<Sdk, A extends string> = Command<Sdk, A> extends { input: infer I } ? I : never;
type OutputOf<Sdk, A extends string> = Command<Sdk, A> extends
  { resolveMiddleware(...args: never): (args: never) => Promise<{ output: infer O }> } ? O : never;

type Method<Sdk, Options, Otherwise> = <A extends Actions<Sdk>>(
  ctx: Caller,
  action: A,
  input: InputOf<Sdk, A>,
  options?: Options,
) => Promise<OutputOf<Sdk, A> | Otherwise>;

export type Service<Sdk> = Method<Sdk, CallOptions, never> & {
  /** For a read of an object that may not exist. Answers undefined at once if it does not. */
  readonly get: Method<Sdk, GoneOptions, undefined>;
  /** For a call that removes something. It succeeds if that is gone already, and waits while it is in use. */
  readonly remove: Method<Sdk, GoneOptions, undefined>;
  /** Loads the SDK, for a type's `preload`. */
  readonly load: () => Promise<unknown>;
};

const READS = /^(Describe|List|Get|BatchGet|Head)/;
const TOKENS = ["ClientToken", "clientToken", "ClientRequestToken", "IdempotencyToken"];

/** The network interfaces of balancers, gateways and endpoints outlive them by minutes. */
const IN_USE: Patience = {
  on: /^(DependencyViolation|[\w.]*InUse(Exception)?)\b/,
  minutes: 20,
  why: "what still uses it to go",
};

/** Declares a service of AWS, and returns the function that calls it. Its SDK is loaded by the first call. */
export function defineService<Sdk extends object>(service: ServiceDefinition<Sdk>): Service<Sdk> {
  const { name, reads = READS, repeatable, absent, gone = () => absent, rateLimit } = service;

  function kindOf(action: string, input: object): CallSpec["kind"] {
    if (reads.test(action)) return "read";
    const hasToken = TOKENS.some((key) => Reflect.get(input, key) !== undefined);
    return hasToken || repeatable?.test(action) ? "idempotent" : "once";
  }

  async function call(ctx: Caller, action: string, given: object, options: CallOptions = {}): Promise<unknown> {
    const { retry = [], region, timeout } = options;
    const input = service.complete?.(action, given, ctx.client) ?? given;
    const kind = kindOf(action, input);
    const send = await ctx.client.clients.prepare(service, action, input, { changes: kind !== "read", region });
    const limit = rateLimit === "action" ? action : rateLimit ?? (kind === "read" ? "reads" : "changes");
    return await ctx.call(
      {
        name: action,
        kind,
        timeout,
        bucket: [name, limit, region].join(),
        classify: (error) => classify(error, service, input, ctx.isFresh, [retry].flat()),
      },
      (signal) => send(signal).catch((error) => Promise.reject(toAwsError(error, gone(action)))),
    );
  }

  async function get(ctx: Caller, action: string, input: object, options: GoneOptions = {}): Promise<unknown> {
    try {
      return await call(impatient(ctx), action, input, options);
    } catch (error) {
      if (!isGone(error) && !(options.gone && failedWith(error, options.gone))) throw error;
    }
  }

  function remove(ctx: Caller, action: string, input: object, options: GoneOptions = {}): Promise<unknown> {
    // ReleaseAddress, for one, can miss the interface of a NAT gateway that has just gone, and release nothing.
    const isAboutAnother = (text: string): boolean =>
      absent.test(text) && !gone(action).test(text) && !options.gone?.test(text);
    const another = { on: { test: isAboutAnother }, minutes: 5, why: "AWS to forget an object that used it" };
    const on = service.parentGone?.(action);
    const newId = Object.values(input).find(ctx.isFresh);
    const lag = on && newId ? { on, minutes: 2, why: `${newId} to become visible` } : [];
    return get(ctx, action, input, { ...options, retry: [options.retry ?? IN_USE, another, lag].flat() });
  }

  return Object.assign(call, { get, remove, load: service.load }) as Service<Sdk>;
}

/** A context whose calls never retry "not found", even for a new id. The engine decides whether that can be lag. */
export function impatient<C extends Caller>(ctx: C): C {
  return { ...ctx, isFresh: () => false };
}

export function arnOf({ client: { partition, region, account } }: Ctx, service: string, resource: string): string {
  return `arn:${partition}:${service}:${region}:${account}:${resource}`;
}
