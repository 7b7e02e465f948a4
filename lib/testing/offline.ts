/** Turns a graph into one that can be planned without a connection: its types keep their rules and make no call. */
import type { NormalizeContext } from "../model/context.ts";
import type { Graph } from "../model/graph.ts";
import { ignores, type Node } from "../model/node.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { canonical, mapValues, type Props, Unknown } from "../model/values.ts";
import { type GivenLookups, imagineMatch } from "./given_lookups.ts";

type Normalize = (value: unknown, ctx: NormalizeContext<Props, unknown>) => unknown;

class NotConnected extends Error {}

/** Stands in for a client or a location. */
const OUT_OF_REACH = new Proxy({}, {
  get(): never {
    throw new NotConnected();
  },
});

/** Graphs that are to be compared must go through the same instance. */
export class Offline {
  readonly #types = new Map<ResourceType, ResourceType>();
  /** Numbers each set of inputs of a resolver, as the inputs themselves may be secret. */
  readonly #inputs = new Map<string, number>();

  constructor(private readonly given: GivenLookups) {}

  graph(graph: Graph): Graph {
    const nodes = new Map(Array.from(graph.nodes, ([address, node]) => [address, this.#node(node)]));
    const lookups = new Map(Array.from(graph.lookups, ([key, node]) => [key, this.#lookup(node)]));
    return {
      ...graph,
      nodes,
      lookups,
      layers: graph.layers.map((layer) => layer.map(({ address }) => nodes.get(address)!)),
    };
  }

  #node(node: Node): Node {
    const ignore = [...node.type.props.keys()].filter((key) => ignores(node, key));
    const type = this.#types.getOrInsertComputed(node.type, () => this.#type(node.type));
    return { ...node, type, options: { ...node.options, adopt: undefined, ignore } };
  }

  #lookup(node: Node): Node {
    const lookup = { ...node.type.lookup, find: (_: unknown, query: Props) => [imagineMatch(node, query, this.given)] };
    return { ...node, type: { ...this.#type(node.type), lookup } };
  }

  #type(type: ResourceType): ResourceType {
    const { normalize = {}, resolve = {} } = type.behaviour;
    const completions = {
      ...mapValues(normalize, (complete) => unlessConnected(complete!)),
      ...mapValues(resolve, (resolver, key) => this.#standIn(`${type.name}.${key}`, resolver!.from)),
    };
    return {
      ...type,
      provider: { ...type.provider, connect: () => ({ location: {}, client: OUT_OF_REACH }) },
      behaviour: { ...type.behaviour, read: undefined, resolve: undefined, normalize: completions },
    };
  }

  /** A resolver's result is unknown here, but changes exactly when its inputs do. */
  #standIn(name: string, from: readonly string[]): Normalize {
    return (_, { props }) => {
      const inputs = from.map((key) => props[key]);
      if (inputs.every((input) => input === undefined)) return undefined;
      return new Unknown(
        `${name}#${this.#inputs.getOrInsertComputed(canonical([name, inputs]), () => this.#inputs.size + 1)}`,
      );
    };
  }
}

/** A prop that only the connection could complete stays as it was written. */
function unlessConnected(complete: Normalize): Normalize {
  return (value, ctx) => {
    try {
      return complete(value, { ...ctx, location: OUT_OF_REACH });
    } catch (error) {
      if (error instanceof NotConnected) return value;
      throw error;
    }
  };
}
