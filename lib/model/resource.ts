import { AsyncLocalStorage } from "node:async_hooks";
import type { ResourceType } from "./define.ts";
import { DavitError, type Problem } from "../util/errors.ts";
import { siteOf } from "../util/frames.ts";
import type { ProviderConfig } from "./provider.ts";
import { outputRef, type Ref } from "./ref.ts";
import { isPlainObject, type Props } from "./values.ts";

declare const KIND: unique symbol;

/** The id of an object of one kind. A plain string passes for it; the id of another kind does not. */
export type Id<Kind extends string = string> = string & { readonly [KIND]?: Kind };

/** A declared object. It is inert: its id and its outputs are references. */
export type Resource<Kind extends string = string, Outputs = unknown> =
  & { readonly [KIND]: Kind; readonly id: Ref<Id<Kind>> }
  & { readonly [K in keyof Outputs]-?: Ref<Outputs[K]> };

/** `T`, where a reference may stand for the whole or for any part. */
export type Input<T> = Ref<T> | Parts<T>;

type Parts<T> = T extends string | number | boolean | undefined | null | Resource ? T
  : T extends readonly (infer Item)[] ? readonly Input<Item>[]
  : T extends object ? { readonly [K in keyof T]: Input<T[K]> }
  : T;

export interface ResourceOptions<Prop extends string = string> {
  /** Resources to finish first, and to delete last, although no prop names them. */
  readonly dependsOn?: readonly (Resource | Ref<Resource>)[];
  /** Never replace or delete the object. */
  readonly protect?: boolean;
  /** Forget the object instead of deleting it. */
  readonly retain?: boolean;
  /** Props to leave alone after creation. */
  readonly ignore?: readonly Prop[];
  /** The name that this resource had before, or several. */
  readonly movedFrom?: string | readonly string[];
  /** The id of an existing object to take over, or `true` where the props identify it. */
  readonly adopt?: string | boolean;
  readonly provider?: ProviderConfig;
}

/** What the user wrote, not yet checked. */
export interface Declaration {
  readonly type: ResourceType;
  readonly name: string;
  readonly address: string;
  readonly props: unknown;
  readonly options: ResourceOptions;
  readonly origin: { readonly stack?: string };
}

const DECLARATION = Symbol.for("davit.resource");

export function declarationOf(value: unknown): Declaration | undefined {
  return typeof value === "object" && value !== null ? (value as Handle)[DECLARATION] : undefined;
}

class Handle {
  readonly [DECLARATION]: Declaration;

  constructor(declaration: Declaration) {
    this[DECLARATION] = declaration;
    const outputs = this as Record<string, unknown>;
    outputs.id = outputRef(declaration, "id");
    for (const key of declaration.type.outputs.keys()) outputs[key] = outputRef(declaration, key);
  }

  [Symbol.toPrimitive](): never {
    const { address } = this[DECLARATION];
    throw new DavitError(`${address} is a resource, not text. Name one of its outputs, as in text\`\${resource.id}\`.`);
  }
}

export function resourceFor(declaration: Declaration): Resource {
  return new Handle(declaration) as unknown as Resource;
}

/** Every declaration is noted, so that one which no export reaches can be pointed out. */
interface Ledger {
  loose: Declaration[];
  readonly scoped: AsyncLocalStorage<Declaration[]>;
  readonly companions: WeakMap<Declaration, Set<Declaration>>;
}

const ledger = (globalThis as unknown as Record<symbol, Ledger | undefined>)[Symbol.for("davit.ledger")] ??= {
  loose: [],
  scoped: new AsyncLocalStorage(),
  companions: new WeakMap(),
};

export function declare(declaration: Declaration): Resource {
  (ledger.scoped.getStore() ?? ledger.loose).push(declaration);
  return resourceFor(declaration);
}

/** Runs `build`, adding all that it declares to `declarations`. */
export function watchDeclarations<T>(declarations: Declaration[], build: () => T): T {
  return ledger.scoped.run(declarations, build);
}

/** Hands over what was declared outside any `watchDeclarations` since the last call. */
export function takeLooseDeclarations(): Declaration[] {
  const taken = ledger.loose.splice(0);
  const group = new Set(taken);
  for (const declaration of taken) ledger.companions.set(declaration, group);
  return taken;
}

/** The loose declarations that were taken together with this one. */
export function companionsOf(declaration: Declaration): Set<Declaration> | undefined {
  return ledger.companions.get(declaration);
}

/** Where a problem with this declaration is. The stack is only formatted here, because that is slow. */
export function placeOf({ address, origin }: Declaration): Omit<Problem, "message"> {
  const site = siteOf(origin.stack);
  return site ? { address, site } : { address };
}

export interface Declared {
  readonly type: string;
  readonly name: string;
  /** From its `movedFrom`. */
  readonly formerNames: readonly string[];
  readonly props: Props;
}

/** For `expand`: a resource as the user wrote it. Undefined for any other value. */
export function declared(value: unknown): Declared | undefined {
  const declaration = declarationOf(value);
  if (!declaration) return undefined;
  const { type: { name: type }, name, props, options } = declaration;
  const formerNames = [options?.movedFrom ?? []].flat().filter((each) => typeof each === "string")
    .map((each) => each.replace(`${type}.`, ""));
  return { type, name, formerNames, props: isPlainObject(props) ? props : {} };
}
