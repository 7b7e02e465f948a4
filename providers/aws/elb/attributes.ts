/** Props that AWS keeps as attributes: strings under keys such as "deregistration_delay.timeout_seconds". */
import { chunks, difference, type Handler, type Live, type Subject, z } from "davit/provider";
import { SECOND } from "../core/schemas.ts";
import type { Aws, Ctx } from "../core/service.ts";
import { type Tag, tagList } from "../core/tags.ts";

type Strings = Readonly<Record<string, string>>;
type Extensible = { attributes: Strings };

/** How one prop is kept. */
export interface Attribute<Value, P> {
  readonly keys: readonly string[];
  /** For a prop that was removed, it gives what AWS starts with. */
  write(value: Value, props: P): Strings;
  read(all: Strings, props: P): Value;
}

/** @param initial What AWS starts with, and what holds where an object lacks the attribute. */
export function flag<P>(key: string, initial: (props: P) => boolean = () => false): Attribute<boolean | undefined, P> {
  return {
    keys: [key],
    write: (value, props) => ({ [key]: String(value ?? initial(props)) }),
    read: (all, props) => key in all ? all[key] === "true" : initial(props),
  };
}

export function period<P>(key: string, initial: number): Attribute<number | undefined, P> {
  return {
    keys: [key],
    write: (value = initial) => ({ [key]: String(value / SECOND) }),
    read: (all) => key in all ? Number(all[key]) * SECOND : initial,
  };
}

export function choice<Value extends string, P>(key: string, initial: Value): Attribute<Value | undefined, P> {
  return { keys: [key], write: (value = initial) => ({ [key]: value }), read: (all) => all[key] as Value ?? initial };
}

export const otherAttributes: z.ZodDefault<z.ZodRecord<z.ZodString, z.ZodString>> = z.record(z.string(), z.string())
  .default({}).describe(
    "Any other attributes, by AWS's keys. One that is taken off this list gets its earlier value back.",
  );

export const earlierAttributes: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>> = z.record(z.string(), z.string())
  .optional().describe("The values that keys go back to when they leave `attributes`.").meta({ internal: true });

type Memory = { earlierAttributes?: Strings };

interface AttributeCalls {
  describe(ctx: Ctx, arn: string): Promise<{ Attributes?: Tag[] }>;
  modify(ctx: Ctx, arn: string, attributes: Tag[]): Promise<unknown>;
}

const MOST_ATTRIBUTES = 20;

/** All the attributes of one type: those that have a prop of their own, and the rest, in the prop `attributes`. */
export class Attributes<P extends Extensible> {
  readonly #table: readonly (readonly [keyof P & string, Attribute<unknown, P>])[];
  readonly handler: Handler<P, Memory, Aws>;

  constructor(
    private readonly calls: AttributeCalls,
    table: { readonly [K in keyof P]?: Attribute<P[K] | undefined, P> },
  ) {
    this.#table = Object.entries(table) as [keyof P & string, Attribute<unknown, P>][];
    this.handler = {
      keys: [...this.#table.map(([prop]) => prop), "attributes"],
      run: async (ctx, { id, before, props, outputs, changed }) => {
        const own = this.#table.filter(([prop]) => changed(prop)).map(([prop, each]) => each.write(props[prop], props));
        const { added, removed } = difference(Object.keys(before.attributes ?? {}), Object.keys(props.attributes));
        const now = added.length > 0 ? await this.#describe(ctx, id) : {};
        // A key that already has its new value may have been set by an interrupted run, so that is not its original.
        const found = only(now, (key) => added.includes(key) && now[key] !== props.attributes[key]);
        const earlier = { ...now, ...outputs.earlierAttributes, ...found };
        const others = changed("attributes") &&
          { ...only(earlier, (key) => removed.includes(key)), ...props.attributes };
        const list = tagList(Object.assign({}, others, ...own));
        for (const part of chunks(list, MOST_ATTRIBUTES)) await calls.modify(ctx, id, part);
        return { outputs: { earlierAttributes: earlier } };
      },
    };
  }

  /** Costs a call per object, so it is skipped unless the user manages one of these props. */
  async read(ctx: Ctx, { id, props, outputs, wants }: Subject<P, Memory>): Promise<Live<P, Memory>> {
    if (!this.handler.keys.some(wants)) return { props: {} };
    const all = await this.#describe(ctx, id);
    return {
      props: Object.fromEntries([
        ...this.#table.map(([prop, each]) => [prop, each.read(all, props)]),
        ["attributes", only(all, (key) => key in props.attributes)],
      ]),
      // The original values are stored before any write, so that an interrupted one cannot lose them.
      outputs: wants("attributes") ? { earlierAttributes: { ...all, ...outputs.earlierAttributes } } : {},
    };
  }

  async #describe(ctx: Ctx, arn: string): Promise<Strings> {
    const { Attributes: list = [] } = await this.calls.describe(ctx, arn);
    return Object.fromEntries(list.map(({ Key, Value = "" }) => [Key, Value]));
  }

  /** For `normalize`: two props that set the same key would undo each other for ever. */
  readonly refuseOverlap = (attributes: Strings): Strings => {
    for (const [prop, { keys }] of this.#table) {
      const key = keys.find((each) => each in attributes);
      if (key) throw new Error(`"${key}" has a prop of its own. Set ${prop} instead.`);
    }
    return attributes;
  };
}

function only(all: Strings, keep: (key: string) => boolean): Strings {
  return Object.fromEntries(Object.entries(all).filter(([key]) => keep(key)));
}
