/**
 * The contract between a release and the load balancers of any provider: how a host is taken out and put back.
 * No provider imports another, so `davit/provider` passes it on.
 */
import type { z } from "zod";
import type { Context } from "../lib/model/context.ts";
import { declarationOf } from "../lib/model/declaration.ts";
import { type Constructor, defineResource } from "../lib/model/define.ts";
import type { Args } from "../lib/model/definition.ts";
import { InlinePart } from "../lib/model/inline_part.ts";
import type { Resource } from "../lib/model/inputs.ts";
import type { Provider } from "../lib/model/provider.ts";
import { typeOf } from "../lib/model/resource_type.ts";
import type { Json, Props } from "../lib/model/values.ts";

/** A host, as a balancer may know it. */
export type Member = {
  /** The name of its `ssh.host`. During a replacement, two machines have this name. */
  readonly name: string;
  /** The address that Davit connects to. */
  readonly address: string;
  /** The id of its machine, if the host names one. */
  readonly machine?: string;
  readonly privateIp?: string;
};

export interface DrainDefinition<Schema extends z.ZodObject, Main, Client> {
  /** `provider.type`, as for a resource type. */
  readonly type: string;
  readonly description?: string;
  readonly provider?: Provider<z.ZodObject, Client>;
  /** With a link that `fills`, the target's users move to a new target only once every host has joined it. */
  readonly props: Schema;
  /** The prop that names the balancer. Users give it as the first argument, and the others as options. */
  readonly main: Main;
  /** Returns once the member gets no requests and has finished those in flight. It may be drained already, or new. */
  drain(ctx: Context<NoInfer<Client>>, props: z.output<Schema>, member: Member): void | Promise<void>;
  /** Returns once the balancer sends the member requests. It may be in service already, or new. */
  restore(ctx: Context<NoInfer<Client>>, props: z.output<Schema>, member: Member): void | Promise<void>;
}

const DRAIN = Symbol.for("davit.drain");

/** The value of a release's `drain`. */
export class Drain extends InlinePart {
  readonly [DRAIN] = true;

  /** @param fills The resources that the hosts become content of. */
  constructor(declare: InlinePart["declare"], readonly fills: readonly Resource[]) {
    super(declare);
  }
}

export function isDrain(value: unknown): value is Drain {
  return typeof value === "object" && value !== null && DRAIN in value;
}

/** It takes the `main` prop as an argument of its own, and stands for its type in `deployment({ types })`. */
export interface DrainConstructor<Written, Main extends keyof Written> {
  (balancer: Written[Main], options?: Omit<Written, Main>): Drain;
  /** The type of the record that keeps a drain's props. It `offers` "drain" and "restore". */
  readonly resource: Constructor<string, Written, unknown>;
}

/** Defines a kind of drain, and returns the function with which users make one. */
export function defineDrain<Schema extends z.ZodObject, Main extends keyof Args<Schema>, Client = undefined>(
  { main, drain, restore, ...definition }: DrainDefinition<Schema, Main, Client>,
): DrainConstructor<Args<Schema>, Main> {
  const keys = Object.keys(definition.props.shape) as (keyof z.output<Schema> & string)[];
  const resource = defineResource({
    ...definition,
    lag: 0,
    create: (_ctx, { token }) => ({ id: token }),
    // Updated in place, so that a host which an earlier run left drained is restored with the current props.
    sets: keys,
    handlers: { settings: { keys, run: () => {} } },
    offers: {
      drain: (ctx, { props }, member: Json) => drain(ctx, props, member as Member),
      restore: (ctx, { props }, member: Json) => restore(ctx, props, member as Member),
    },
  });
  const filling = keys.filter((key) => typeOf(resource)!.props.get(key)!.link?.fills);
  function construct(balancer: unknown, options?: object): Drain {
    const props: Props = { ...options, [main]: balancer };
    const fills = filling.flatMap((key) => props[key]).filter(declarationOf) as Resource[];
    return new Drain((part, key) => part(key, resource, props as Args<Schema>), fills);
  }
  return Object.assign(construct, resource, { resource });
}
