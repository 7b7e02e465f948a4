/** Has `davit import` write the code for objects that a contract has made. */
import process from "node:process";
import { catalogOf } from "../import/catalog.ts";
import { generate, type Imported } from "../import/generate.ts";
import type { Candidate, Importer } from "../import/importer.ts";
import { deployment } from "../model/deployment.ts";
import { lazy, secret, text } from "../model/ref.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { scope } from "../model/scope.ts";
import { holdsSensitive } from "../model/sensitive.ts";
import { pick, type Props } from "../model/values.ts";
import type { OpenOptions } from "../site/options.ts";
import { fakeClock } from "./clock.ts";
import type { Contract } from "./contract.ts";
import type { Applied } from "./workbench.ts";

export interface RoundTrip extends Pick<Imported, "count" | "skipped" | "notes"> {
  readonly text: string;
  /** Runs the text. */
  declare(): object;
}

/** The importer gets only what another tool's state file would have: each object's type, id, location and secrets. */
export async function importAll(
  { exempt = {} }: Contract,
  importer: Importer,
  objects: readonly Applied[],
  { env = process.env, root = ".", clock = fakeClock() }: OpenOptions,
  owner: string,
): Promise<RoundTrip> {
  const catalog = catalogOf([importer]);
  const candidates = objects.flatMap(({ address, id, props, record }): Candidate[] => {
    const type = catalog.get(record.type)?.type;
    return type
      ? [{
        type: type.name,
        id: id!,
        source: address,
        place: record.location,
        props: unreadableProps(type, props, exempt),
      }]
      : [];
  });
  const { module, secrets, ...rest } = await generate(catalog, candidates, {
    env: (name) => env[name],
    root,
    clock,
    owner,
    signal: new AbortController().signal,
    areNamed: false,
    layout: { lineWidth: 80, widthOf: ({ length }) => length },
  });
  const { name } = importer.provider.definition;
  const types = Object.fromEntries(catalog.values().map(({ type, rules }) => [type.name.split(".")[1], rules.type]));
  const secretEnv = (variable: string): unknown => secret(secrets.find((each) => each.variable === variable)!.value);
  const imports = { deployment, lazy, scope, secretEnv, text, [name]: { ...types, config: importer.provider.config } };
  const body = module?.body ?? "";
  return { ...rest, text: body, declare: () => run(body, imports) };
}

/** The props that `read` need not return. */
function unreadableProps(type: ResourceType, props: Props, exempt: object): Props {
  const isSecret = (key: string): boolean => holdsSensitive(type.props.get(key)!.schema);
  return pick(props, (key) => type.props.has(key) && (isSecret(key) || `import ${key}` in exempt));
}

/** A custom provider has no specifier by which a real module could import it. */
function run(body: string, imports: Props): object {
  const script = body.replace(/^export default /m, "exports.default = ").replace(
    /^export const (\w+) = /gm,
    "const $1 = exports.$1 = ",
  );
  const exports = {};
  new Function("exports", ...Object.keys(imports), script)(exports, ...Object.values(imports));
  return exports;
}
