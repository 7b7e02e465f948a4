import { z } from "zod";
import { DavitError, failOn } from "../util/errors.ts";
import { didYouMean } from "../util/suggest.ts";
import { NAME, NAME_RULE } from "./address.ts";
import type { ProviderConfig } from "./inputs.ts";
import { explain } from "./parse.ts";
import { isProviderConfig } from "./provider.ts";
import { typeOf } from "./resource_type.ts";
import type { Props } from "./values.ts";

export type VarSchemas = Readonly<Record<string, z.ZodType>>;

export interface StageOptions<Vars extends VarSchemas = VarSchemas> {
  readonly vars?: Partial<z.input<z.ZodObject<Vars>>>;
  /** A path or the URL of a Deno KV server. */
  readonly state?: string;
  readonly providers?: readonly ProviderConfig[];
}

export interface DeploymentOptions<Vars extends VarSchemas = VarSchemas> {
  /** Tells this deployment from others in one database. Default: the file's stem. */
  readonly name?: string;
  readonly vars?: Vars;
  /** When given, other stages are refused. */
  readonly stages?: Readonly<Record<string, StageOptions<NoInfer<Vars>>>>;
  /** A path or the URL of a Deno KV server. */
  readonly state?: string;
  readonly providers?: readonly ProviderConfig[];
  /** Custom types that are still in state but no longer in the code. */
  readonly types?: readonly unknown[];
  /** Each is a `Plugin` of `davit/provider`: commands and flags that your own providers add to the command. */
  readonly plugins?: readonly object[];
}

export interface BuildContext<Vars extends VarSchemas = VarSchemas> {
  readonly stage: string;
  readonly vars: z.output<z.ZodObject<Vars>>;
}

/** The default export of a deployment module. */
export interface Deployment {
  readonly options: DeploymentOptions;
  readonly build?: (context: BuildContext) => unknown;
}

const BRAND = Symbol.for("davit.deployment");

const place = {
  state: z.string().min(1, "Takes a path or a URL").optional(),
  providers: z.array(z.custom(isProviderConfig, "Takes a configuration, as a provider's config() returns")).optional(),
};

const optionsSchema = z.strictObject({
  ...place,
  name: z.string().regex(NAME, NAME_RULE).optional(),
  vars: z.record(z.string(), z.custom((value) => "_zod" in Object(value), "Takes a schema such as z.string()"))
    .optional(),
  stages: z.record(z.string(), z.strictObject({ ...place, vars: z.record(z.string(), z.unknown()).optional() }))
    .optional(),
  types: z.array(z.custom(typeOf, "Takes what defineResource() returned")).optional(),
  plugins: z.array(z.looseObject({})).optional(),
});

/** Gives a deployment a name, stages and variables. What `build` returns is deployed like the module's exports. */
export function deployment<Vars extends VarSchemas = Record<never, never>>(
  options: DeploymentOptions<Vars>,
  build?: (context: BuildContext<Vars>) => unknown,
): Deployment {
  const issues = optionsSchema.safeParse(options).error?.issues ?? [];
  const problems = issues.flatMap((issue) => explain(optionsSchema, options, issue, { secret: new Set() }));
  failOn(problems.map(({ prop, message }) => ({ address: "deployment()", prop, message })));
  return Object.defineProperty({ options, build } as Deployment, BRAND, { value: true });
}

/** Splits a module, or a bare `deployment()`, into its settings and its other exports. */
export function readModule(module: object): { deployment: Deployment; exports: Props } {
  const is = (value: unknown): value is Deployment => typeof value === "object" && value !== null && BRAND in value;
  if (is(module)) return { deployment: module, exports: {} };
  const { default: main, ...named } = module as Props;
  for (const name of Object.keys(named).filter((key) => is(named[key]))) {
    throw new DavitError(`deployment() is exported as "${name}". Write: export default deployment(…).`);
  }
  if (typeof main === "function") {
    throw new DavitError("The default export is a function. Write: export default deployment({}, () => …).");
  }
  return is(main) ? { deployment: main, exports: named } : { deployment: { options: {} }, exports: { ...module } };
}

export function stageOptions({ options: { stages } }: Deployment, stage: string): StageOptions {
  if (!NAME.test(stage)) throw new DavitError(`"${stage}" cannot name a stage. ${NAME_RULE}`);
  if (!stages || Object.hasOwn(stages, stage)) return stages?.[stage] ?? {};
  const names = Object.keys(stages);
  throw new DavitError(
    `There is no stage "${stage}".${didYouMean(stage, names)} Pass --stage with one of: ${names.join(", ")}.`,
  );
}
