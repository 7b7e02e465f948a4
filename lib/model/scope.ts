/** `scope()`: a prefix and common options for all that a function declares. */
import { AsyncLocalStorage } from "node:async_hooks";
import { z } from "zod";
import { DavitError, failOn } from "../util/errors.ts";
import { callerOf, siteOf } from "../util/frames.ts";
import { NAME, NAME_RULE } from "./address.ts";
import { type Declaration, noteDeclaration } from "./declaration.ts";
import type { ProviderConfig, ResourceOptions } from "./inputs.ts";
import { explain } from "./parse.ts";
import { isProviderConfig } from "./provider.ts";
import type { ResourceType } from "./resource_type.ts";
import { isPlainObject } from "./values.ts";

/** Each applies to all that the scope holds. A resource's own `protect`, `retain` and `provider` win. */
export interface ScopeOptions extends Pick<ResourceOptions, "dependsOn" | "protect" | "retain"> {
  /** The name that the scope had before, or several. `""` is no scope, and `"/a/b"` is a path from the top. */
  readonly movedFrom?: string | readonly string[];
  /** Each configuration goes to the resources of its own provider. */
  readonly provider?: ProviderConfig | readonly ProviderConfig[];
}

interface Scope extends Pick<ResourceOptions, "protect" | "retain"> {
  /** The current prefix, and then the earlier ones. Each is empty, or ends in "/". */
  readonly prefixes: readonly string[];
  readonly dependsOn: NonNullable<ResourceOptions["dependsOn"]>;
  /** Innermost first. */
  readonly providers: readonly ProviderConfig[];
  /** Every declaration in the outermost scope. */
  readonly members: Declaration[];
}

const globals = globalThis as unknown as Record<symbol, AsyncLocalStorage<Scope> | undefined>;
const current = globals[Symbol.for("davit.scope")] ??= new AsyncLocalStorage();

const config = z.custom(isProviderConfig);
const earlierName = z.string().refine((name) => name === "" || NAME.test(name));
const optionsSchema = z.strictObject({
  dependsOn: z.array(z.unknown()).optional(),
  protect: z.boolean().optional(),
  retain: z.boolean().optional(),
  movedFrom: z.union([earlierName, z.array(earlierName)], "Takes the scope's earlier name").optional(),
  provider: z.union([config, z.array(config)], "Takes a configuration, as a provider's config() returns").optional(),
});

/**
 * Runs `build`, and returns what it returns. The name of all that it declares starts with `name/`, and all of it is
 * deployed once an export reaches any of it. Scopes nest, and `build` may be async.
 */
export function scope<T>(name: string, build: () => T, options: ScopeOptions = {}): T {
  checkScope(name, build, options);
  const outer = current.getStore() ?? { prefixes: [""], dependsOn: [], providers: [], members: [] };
  const prefixes = [name, ...[options.movedFrom ?? []].flat()].flatMap((each) =>
    (each.startsWith("/") ? [""] : outer.prefixes).map((prefix) => prefix + asPrefix(each))
  );
  return current.run({
    prefixes: [...new Set(prefixes)],
    protect: options.protect ?? outer.protect,
    retain: options.retain ?? outer.retain,
    dependsOn: [...outer.dependsOn, ...options.dependsOn ?? []],
    providers: [...[options.provider ?? []].flat(), ...outer.providers],
    members: outer.members,
  }, build);
}

function asPrefix(path: string): string {
  return path.split("/").filter(Boolean).map((name) => `${name}/`).join("");
}

function checkScope(name: unknown, build: unknown, options: unknown): void {
  if (typeof name !== "string" || typeof build !== "function") {
    throw new DavitError('scope() takes a name and a function, as in scope("core", () => network()).');
  }
  const issues = optionsSchema.safeParse(options).error?.issues ?? [];
  const problems = issues.flatMap((issue) => explain(optionsSchema, options, issue, { secret: new Set() }))
    .map(({ prop, message }) => ({ prop: prop ? `options.${prop}` : "options", message }));
  if (!NAME.test(name)) problems.push({ prop: "name", message: NAME_RULE });
  else if (asPrefix(name) !== `${name}/`) problems.push({ prop: "name", message: 'Put "/" only between two words.' });
  const site = problems.length > 0 ? siteOf(callerOf(scope).stack) : undefined;
  failOn(problems.map((problem) => ({ address: `scope(${JSON.stringify(name)})`, site, ...problem })));
}

/** Registers a declaration, with the name prefix and the options of the current scope. */
export function declare(written: Omit<Declaration, "address">): Declaration {
  const within = current.getStore();
  // An empty name gets no prefix, so that it is still reported as invalid.
  const name = within && written.name ? within.prefixes[0] + written.name : written.name;
  const declaration = {
    ...written,
    name,
    address: `${written.type.name}.${name}`,
    ...within && { options: optionsWithin(within, written), scopeMembers: within.members },
  };
  within?.members.push(declaration);
  noteDeclaration(declaration);
  return declaration;
}

/** The scope's options that apply to a look-up. It has no name to prefix and no object to protect. */
export function inCurrentScope(
  type: ResourceType,
): Pick<ResourceOptions, "provider"> & Pick<Declaration, "scopeMembers"> {
  const within = current.getStore();
  return { provider: within && providerFor(type, within), scopeMembers: within?.members };
}

function providerFor(type: ResourceType, { providers }: Scope): ProviderConfig | undefined {
  return providers.find(({ provider }) => provider === type.provider.name);
}

/** Options of the wrong shape pass through, to be reported with the resource's other problems. */
function optionsWithin(within: Scope, { type, name, options }: Omit<Declaration, "address">): ResourceOptions {
  if (!isPlainObject(options as unknown)) return options;
  const { dependsOn = [], movedFrom = [] } = options;
  const inEachScope = (each: string): string[] => within.prefixes.map((prefix) => `${type.name}.${prefix}${each}`);
  const earlier = [movedFrom].flat()
    .flatMap((each) => typeof each !== "string" || each.includes(".") ? [each] : inEachScope(each));
  return {
    ...options,
    protect: options.protect ?? within.protect,
    retain: options.retain ?? within.retain,
    provider: options.provider ?? providerFor(type, within),
    dependsOn: Array.isArray(dependsOn) ? [...within.dependsOn, ...dependsOn] : dependsOn,
    movedFrom: [...new Set([...inEachScope(name).slice(1), ...earlier])],
  };
}
