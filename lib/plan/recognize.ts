/** For `state recover`: finds a value that only state held, such as a random suffix, in the objects that use it. */
import { type Outputs, textsOf } from "../model/evaluate.ts";
import type { Graph } from "../model/graph.ts";
import type { Node } from "../model/node.ts";
import { parseProps } from "../model/parse.ts";
import type { Outcome } from "../model/subject.ts";
import { canonical, equal, type Props, sorted } from "../model/values.ts";
import type { ResourceInstance } from "../runtime/instance.ts";
import type { Inventory } from "../runtime/inventory.ts";
import type { StateRecord } from "../state/record.ts";

/** The one outcome for which the code gives a user of the resource the prop that it really has. */
export function recognize(node: Node, props: Props, graph: Graph, inventory: Inventory): Outcome<Props> | undefined {
  const fitting = usesOf(node, graph, inventory).flatMap(({ user, object, prop }) => {
    const actual = object.live?.props[prop];
    const guesses = [...textsOf(actual)].flatMap((text) => node.type.behaviour.recognize!(text, props));
    return guesses.filter((guess) => {
      const outputs: Outputs = (address, key) =>
        address === node.address
          ? { value: key === "id" ? guess.id : guess.outputs?.[key], secret: false }
          : inventory.outputs(address, key);
      return equal(parseProps(user.type, { [prop]: user.props[prop] }, outputs).props[prop], actual);
    });
  });
  return new Set(fitting.map(canonical)).size === 1 ? fitting[0] : undefined;
}

/** A prop that cannot be read back may hold another value than the one that was recognized, so it is set again. */
export function doubtUnreadable(node: Node, graph: Graph, inventory: Inventory): void {
  for (const { user, object, prop } of usesOf(node, graph, inventory)) {
    const isWriteOnly = object.live && !(prop in object.live.props) && user.type.props.get(prop)?.handler;
    if (!isWriteOnly || object.stored) continue;
    object.record = { ...object.record, unverified: sorted([...object.record.unverified ?? [], prop]) };
  }
}

/** Why a record's `unverified` props are set again. */
export function whyUnverified({ unverified }: StateRecord): string | undefined {
  return unverified && `state was recovered, and ${unverified.join(", ")} cannot be read back`;
}

interface Use {
  readonly user: Node;
  readonly object: ResourceInstance;
  readonly prop: string;
}

function usesOf({ address }: Node, graph: Graph, inventory: Inventory): Use[] {
  return [...graph.nodes.values()].flatMap((user) => {
    const object = inventory.current(user.address);
    const edges = user.edges.filter(({ kind, target }) => kind === "value" && target.address === address);
    return object ? edges.map(({ prop }) => ({ user, object, prop })) : [];
  });
}
