/** `defineResource`, with which every type is made. */
import type { z } from "zod";
import { DavitError } from "../util/errors.ts";
import { callerOf } from "../util/frames.ts";
import { NO_OPTIONS } from "./declaration.ts";
import type { Args, Definition } from "./definition.ts";
import type { Resource, ResourceOptions } from "./inputs.ts";
import { resourceFor } from "./resource.ts";
import { type AnyDefinition, compileType, TYPE } from "./resource_type.ts";
import { declare } from "./scope.ts";

/**
 * Declares a resource. The function itself is not generic, so that two constants may refer to each other through
 * `lazy`.
 */
export type Constructor<Kind extends string, Written, Outputs> = (
  name: string,
  props: Written,
  options?: ResourceOptions<keyof Written & string>,
) => Resource<Kind, Outputs>;

/** The outputs as users see them. Zod would type an empty object as having every key. */
export type Offered<Outputs extends z.ZodObject> = [keyof Outputs["shape"]] extends [never] ? unknown
  : z.output<Outputs>;

/** Defines a resource type, and returns the function with which users declare one. */
export function defineResource<
  const Kind extends string,
  Schema extends z.ZodObject,
  Outputs extends z.ZodObject = z.ZodObject<Record<never, never>>,
  Client = undefined,
>(definition: Definition<Kind, Schema, Outputs, Client>): Constructor<Kind, Args<Schema>, Offered<Outputs>> {
  const type = compileType(definition as unknown as AnyDefinition);
  function construct(name: string, props: unknown, options: ResourceOptions = NO_OPTIONS): Resource {
    if (typeof name !== "string") {
      throw new DavitError(`${type.name}() takes a name first: a plain string, never a reference or a secret.`);
    }
    return resourceFor(declare({ type, name, props, options, origin: callerOf(construct) }));
  }
  return Object.assign(construct, { [TYPE]: type }) as unknown as Constructor<Kind, Args<Schema>, Offered<Outputs>>;
}
