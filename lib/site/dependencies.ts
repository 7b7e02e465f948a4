import type { Change } from "../plan/plan.ts";
import type { Setup } from "./setup.ts";

export interface Dependencies {
  readonly nodes: readonly { readonly address: string; readonly type: string }[];
  /** `from` depends on `to`. */
  readonly edges: readonly { readonly from: string; readonly to: string }[];
}

/** The dependencies of the declared nodes, and of the resources that `changes` remove, which come from state. */
export async function dependenciesOf(setup: Setup, changes: readonly Change[]): Promise<Dependencies> {
  const { nodes: declared, lookups } = await setup.code.graph();
  const nodes = [...declared.values(), ...lookups.values()];
  const leaving = changes.filter(({ address }) => !declared.has(address));
  const types = new Map([
    ...nodes.map(({ address, type }) => [address, type.name] as const),
    ...leaving.map(({ address, type }) => [address, type] as const),
  ]);
  const records = leaving.length > 0 ? (await setup.store.load()).records : [];
  const addresses = new Map(records.map(({ token, address }) => [token, address]));
  const edges = [
    ...nodes.flatMap(({ address, edges, lookups }) =>
      [...edges, ...lookups].map(({ target }) => ({ from: address, to: target.address }))
    ),
    ...records.filter(({ address }) => !declared.has(address))
      .flatMap(({ address, links }) => links.map(({ token }) => ({ from: address, to: addresses.get(token) ?? "" }))),
  ].filter(({ from, to }) => from !== to && types.has(from) && types.has(to));
  return {
    nodes: Array.from(types, ([address, type]) => ({ address, type })),
    edges: [...new Map(edges.map((edge) => [JSON.stringify(edge), edge])).values()],
  };
}
