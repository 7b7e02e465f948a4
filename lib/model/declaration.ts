/** What users have declared, as they wrote it. */
import { AsyncLocalStorage } from "node:async_hooks";
import type { Problem } from "../util/errors.ts";
import { siteOf } from "../util/frames.ts";
import type { ResourceOptions } from "./inputs.ts";
import type { ResourceType } from "./resource_type.ts";
import { isPlainObject, type Props } from "./values.ts";

/** What the user wrote, not yet checked. */
export interface Declaration {
  readonly type: ResourceType;
  readonly name: string;
  readonly address: string;
  readonly props: unknown;
  readonly options: ResourceOptions;
  readonly origin: { readonly stack?: string };
  /** Every declaration in its outermost scope, itself included. */
  readonly scopeMembers?: readonly Declaration[];
  /** Identifies a look-up, whose address only describes its query and need not be unique. */
  readonly lookupKey?: string;
}

export const NO_OPTIONS: ResourceOptions = {};

/** The declaration's unique key in a graph. */
export function keyOf({ address, lookupKey }: Declaration): string {
  return lookupKey ?? address;
}

export const DECLARATION = Symbol.for("davit.resource");

export function declarationOf(value: unknown): Declaration | undefined {
  return typeof value === "object" && value !== null
    ? (value as { [DECLARATION]?: Declaration })[DECLARATION]
    : undefined;
}

/** Tracks every declaration, so that a plan can warn of those that no export reaches. */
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

export function noteDeclaration(declaration: Declaration): void {
  (ledger.scoped.getStore() ?? ledger.loose).push(declaration);
}

/** Runs `build`, adding all that it declares to `declarations`. */
export function watchDeclarations<T>(declarations: Declaration[], build: () => T): T {
  return ledger.scoped.run(declarations, build);
}

/** Returns what was declared outside `watchDeclarations` since the last call. */
export function takeLooseDeclarations(): Declaration[] {
  const taken = ledger.loose.splice(0);
  const group = new Set(taken);
  for (const declaration of taken) ledger.companions.set(declaration, group);
  return taken;
}

/** The declarations that `takeLooseDeclarations` returned together with this one. */
export function companionsOf(declaration: Declaration): Set<Declaration> | undefined {
  return ledger.companions.get(declaration);
}

/** The address and source line for a problem. Formatting a stack is slow, so it is put off until here. */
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
  /** For a look-up, `type` is the resource type that it stands in for, and `props` is empty. */
  readonly isLookup: boolean;
}

/** For `expand`: a resource as the user wrote it. Undefined for any other value. */
export function declared(value: unknown): Declared | undefined {
  const declaration = declarationOf(value);
  if (!declaration) return undefined;
  const { type: { name: type, lookup }, name, props, options } = declaration;
  if (lookup) return { type: lookup.standsFor ?? type, name, formerNames: [], props: {}, isLookup: true };
  const formerNames = [options?.movedFrom ?? []].flat().filter((each) => typeof each === "string")
    .map((each) => each.replace(`${type}.`, ""));
  return { type, name, formerNames, props: isPlainObject(props) ? props : {}, isLookup: false };
}
