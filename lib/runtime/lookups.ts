/** Resolves look-ups. Each query is sent once, and no result is stored in state. */
import { keyOf, placeOf } from "../model/declaration.ts";
import type { Edge } from "../model/edges.ts";
import { type Evaluated, masksOf, type Outputs } from "../model/evaluate.ts";
import type { Graph } from "../model/graph.ts";
import { lookupsBehind } from "../model/lookup_edges.ts";
import type { LookupContext, Match } from "../model/lookup_type.ts";
import type { Node } from "../model/node.ts";
import { parseProps } from "../model/parse.ts";
import { formatLocation } from "../model/provider.ts";
import { holdsSensitive } from "../model/sensitive.ts";
import { canonical, hasUnknown, type Props, Unknown } from "../model/values.ts";
import { layers } from "../util/dag.ts";
import { attemptAll, DavitError, failOn } from "../util/errors.ts";
import type { Answer, Answers } from "./inventory.ts";
import type { ReadCache, Runtime } from "./runtime.ts";
import type { Session } from "./sessions.ts";

const MOST_LISTED = 20;

export class Lookups {
  readonly #matches = new Map<Node, Map<string, Promise<Match<Props>>>>();

  /**
   * @param cache Only a plan passes one. An apply looks up what it has just made, and so waits for it to be visible.
   */
  constructor(private readonly runtime: Runtime, private readonly graph: Graph, private readonly cache?: ReadCache) {}

  /**
   * Adds the look-ups behind these edges to `answers`, unless they are known there. One whose query is not known yet
   * gets unknown outputs.
   */
  async answer(edges: readonly Pick<Edge, "target">[], outputs: Outputs, answers: Answers): Promise<void> {
    if (edges.length === 0) return;
    const { lookups } = this.graph;
    const keyFor = ({ declaration }: Node): string => keyOf(declaration);
    const open = lookupsBehind(edges, lookups).values().filter((node) => !answers.get(keyFor(node))?.session);
    const known: Outputs = (key, output) => answers.get(key)?.output(output) ?? outputs(key, output);
    for (const layer of layers(open, (node) => node.lookups.map(({ target }) => lookups.get(keyOf(target))!)).layers) {
      const ask = async (node: Node): Promise<unknown> => answers.set(keyFor(node), await this.#answer(node, known));
      await attemptAll(layer, ask, ({ declaration }) => placeOf(declaration));
    }
  }

  async #answer(node: Node, outputs: Outputs): Promise<Answer> {
    const { type, address, declaration } = node;
    const { sessions, signal, environment: { redactor } } = this.runtime;
    const { props: query, masks, problems } = parseProps(type, node.props, outputs);
    redactor.learn(masks);
    failOn(problems.map(({ prop, message }) => ({ ...placeOf(declaration), prop, message })));
    const isSensitive = (key: string): boolean =>
      node.secretOutputs.has(key) || (type.outputs.has(key) && holdsSensitive(type.outputs.get(key)!.schema));
    if (hasUnknown(query)) {
      const unknown = (name: string): Unknown =>
        new Unknown(`${name}(${canonical(query)})`, undefined, new Set([name]));
      return { output: (key) => ({ value: unknown(`${address}.${key}`), secret: isSensitive(key) }) };
    }

    const session = await sessions.declared(type, this.graph.configs.get(keyOf(declaration)), signal);
    const match = await this.#matches.getOrInsertComputed(node, () => new Map())
      .getOrInsertComputed(canonical(query), () => this.#find(node, query, session));
    const output = (key: string): Evaluated => ({
      value: type.outputs.has(key) ? match.outputs[key] : key === "id" ? match.id : undefined,
      secret: isSensitive(key) || Boolean(match.secret?.includes(key)),
    });
    redactor.learn(
      masksOf([...type.outputs.keys()].map(output).filter(({ secret }) => secret).map(({ value }) => value)),
    );
    return { output, session };
  }

  async #find(node: Node, query: Props, session: Session): Promise<Match<Props>> {
    const { runtime, cache } = this;
    const { clock, readDeployment } = runtime.environment;
    const lookup = node.type.lookup!;
    const context = (): LookupContext<Props, unknown> => ({
      ...runtime.context(session, undefined, cache),
      wants: (key) => node.usedOutputs.has(key),
      readDeployment: readDeployment!,
    });
    const visibleBy = clock.now() + (cache ? 0 : node.type.lag);
    let matches = await lookup.find(context(), query);
    while (matches.length === 0 && clock.now() < visibleBy) {
      await clock.sleep(1000, runtime.signal);
      matches = await lookup.find(context(), query);
    }
    if (matches.length === 1) return matches[0];

    const place = formatLocation(session.location);
    const where = place && ` in ${place}`;
    if (matches.length > 1) {
      const names = matches.map(({ id, summary }) => summary ? `${id} (${summary})` : id);
      throw new DavitError(`${matches.length} match${where}:${listed(names)}\nNarrow the query down to one.`);
    }
    // The list is only a hint, and may need a permission that the look-up itself does not.
    const others = await Promise.try(() => lookup.candidates?.(context(), query)).catch(() => undefined);
    const choices = others?.length ? ` These are there:${listed(others)}\n` : " ";
    throw new DavitError(`Nothing matches${where}.${choices}Check the query, and the provider's settings.`);
  }
}

function listed(names: readonly string[]): string {
  const rest = names.length > MOST_LISTED ? [`and ${names.length - MOST_LISTED} more`] : [];
  return [...names.slice(0, MOST_LISTED), ...rest].map((line) => `\n  ${line}`).join("");
}
