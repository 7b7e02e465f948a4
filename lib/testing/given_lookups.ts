/** What look-ups find in a preview: the values that the test gives, and unknowns for the rest. */
import type { Graph } from "../model/graph.ts";
import type { Match } from "../model/lookup_type.ts";
import type { Node } from "../model/node.ts";
import { explain } from "../model/parse.ts";
import { canonical, Imagined, type Props } from "../model/values.ts";
import { DavitError, failOn } from "../util/errors.ts";
import { didYouMean, some } from "../util/suggest.ts";

/**
 * Outputs, or a function from the query to them. A key is a look-up's type, such as `acme.lookup.network`, or one
 * look-up as plans show it, such as `outputsOf("platform")`.
 */
export type GivenLookups = Readonly<Record<string, Props | ((query: Props) => Props)>>;

export function imagineMatch({ address, type }: Node, query: Props, all: GivenLookups): Match<Props> {
  const entry = all[address] ?? all[type.name] ?? {};
  const given = typeof entry === "function" ? entry(query) : entry;
  const keys = ["id", ...type.outputs.keys()];
  const unknown = Object.keys(given).find((key) => !keys.includes(key));
  if (unknown) throw new DavitError(`It has no output "${unknown}" to give a value for.${didYouMean(unknown, keys)}`);

  const valueOf = (key: string): unknown => {
    const name = `${address}.${key}`;
    if (!(key in given)) return new Imagined(`${name}(${canonical(query)})`, undefined, new Set([name]));
    const schema = type.outputs.get(key)?.schema;
    const { data, error } = schema?.safeParse(given[key]) ?? { data: given[key] };
    const problems = error?.issues.flatMap((issue) => explain(schema!, given[key], issue, { secret: new Set() })) ?? [];
    failOn(problems.map(({ message }) => ({ prop: key, message })));
    return data;
  };
  return { id: valueOf("id") as string, outputs: Object.fromEntries(keys.map((key) => [key, valueOf(key)])) };
}

/** A misspelt key would silently leave its values unknown. */
export function checkGiven(given: GivenLookups, graphs: readonly Graph[]): void {
  const nodes = graphs.flatMap(({ lookups }) => [...lookups.values()]);
  const names = [...new Set(nodes.flatMap(({ address, type }) => [type.name, address]))];
  failOn(
    Object.keys(given).filter((key) => !names.includes(key)).map((key) => ({
      message: `The deployment has no look-up ${key}.${didYouMean(key, names) || ` It has ${some(names) || "none"}.`}`,
    })),
  );
}
