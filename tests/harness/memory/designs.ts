// Random deployments on the cloud in memory, and what the cloud must hold once one is applied.
import * as fc from "fast-check";
import { lazy, type Resource, secret } from "davit";
import { assert } from "../assert.ts";
import type { Cloud } from "./cloud.ts";
import * as mem from "./types.ts";

/** Few names and few values, so that one design often renames, swaps and reuses what another had. */
const upTo = (max: number) => fc.integer({ min: 0, max });
const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const label = fc.constantFrom("red", "blue");
const some = fc.uniqueArray(upTo(2), { maxLength: 2 });
const slots = <T>(arbitrary: fc.Arbitrary<T>, count: number) =>
  fc.tuple(...Array.from({ length: count }, () => fc.option(arbitrary, { nil: undefined, freq: 4 })));

const CIDRS = ["10.0.0.0/24", "10.0.0.0/25", "10.0.1.0/24", "10.0.2.0/24"];

export const designs = fc.record({
  nets: slots(fc.record({ name: maybe(upTo(2)), flavour: upTo(1), label: maybe(label) }), 2),
  subs: slots(fc.record({ net: upTo(1), cidr: upTo(3), label: maybe(label) }), 3),
  groups: slots(fc.record({ name: maybe(upTo(2)), flavour: upTo(1), peers: some }), 3),
  pools: slots(fc.record({ flavour: upTo(1) }), 2),
  boxes: slots(
    fc.record({ sub: upTo(2), groups: some, pools: some, size: upTo(1), password: maybe(label), label: maybe(label) }),
    2,
  ),
  doors: slots(fc.record({ port: upTo(2), pool: upTo(1), box: maybe(upTo(1)) }), 2),
  routes: slots(fc.record({ net: upTo(1), to: upTo(1), target: upTo(1) }), 2),
  hooks: slots(fc.record({ subs: some }), 1),
  members: slots(fc.record({ pool: upTo(1), box: upTo(1) }), 2),
  relays: slots(fc.record({ net: upTo(1), flavour: upTo(1) }), 1),
  filters: slots(fc.record({ flavour: upTo(1), subs: some }), 2),
  clusters: slots(fc.record({ workers: upTo(2), release: upTo(1) }), 1),
});

export type Design = typeof designs extends fc.Arbitrary<infer T> ? T : never;

/** A design and its successors, each of which keeps about half of the one before. */
export function sequences(length: number) {
  const keep = fc.array(fc.boolean(), { minLength: 30, maxLength: 30 });
  return fc.array(fc.tuple(designs, keep), { minLength: 2, maxLength: length }).map((steps) => {
    let last: Design | undefined;
    return steps.map(([design, kept]) => {
      let i = 0;
      const entries = Object.entries(design)
        .map((
          [kind, items],
        ) => [kind, items.map((item, n) => last && kept[i++] ? last[kind as keyof Design][n] : item)]);
      return last = Object.fromEntries(entries) as Design;
    });
  });
}

interface Declared {
  readonly kind: string;
  readonly address: string;
  readonly resource: Resource;
  /** What the cloud must hold, given the id of each address. */
  readonly expected: (idOf: (other: Declared) => string, cloud: Cloud) => Record<string, unknown>;
}

/** Declares the parts of a design that are valid: those whose references exist, and whose claims are free. */
export function declare(design: Design): Declared[] {
  const all: Declared[] = [];
  const taken = new Set<string>();
  const isFree = (claim: string) => !taken.has(claim) && Boolean(taken.add(claim));
  const each = <T, R extends Resource>(
    kind: string,
    items: readonly (T | undefined)[],
    make: (item: T, name: string) => false | undefined | [R, Declared["expected"]],
  ) =>
    items.map((item, n) => {
      const made = item && make(item, `n${n}`);
      if (!made) return undefined;
      const declared = { kind, address: `mem.${kind}.n${n}`, resource: made[0], expected: made[1] };
      all.push(declared);
      return declared;
    });
  const pick = <T>(items: (T | undefined)[], indexes: number[]) => indexes.flatMap((n) => items[n] ?? []);
  const named = (kind: string, n?: number) => n !== undefined && isFree(`${kind} ${n}`) ? `name${n}` : undefined;

  const nets = each("net", design.nets, (item, name) => {
    const props = { ...item, name: named("net", item.name) };
    return [mem.net(name, props), () => props];
  });
  const subs = each("sub", design.subs, ({ net: n, cidr, label }, name) => {
    const [net, props] = [nets[n], { cidr: CIDRS[cidr], label }];
    return net && isFree(`range ${n} ${Math.max(cidr, 1)}`) &&
      [mem.sub(name, { ...props, net: net.resource }), (id) => ({ ...props, net: id(net) })];
  });
  const groups: (Declared & { resource: Resource<"mem.group"> } | undefined)[] = each(
    "group",
    design.groups,
    (item, name) => {
      const props = { flavour: item.flavour, name: named("group", item.name) };
      const peers = lazy(() => pick(groups, item.peers).map(({ resource }) => resource as Resource<"mem.group">));
      return [
        mem.group(name, { ...props, peers }),
        (id) => ({ ...props, peers: pick(groups, item.peers).map(id).sort() }),
      ];
    },
  );
  const pools = each("pool", design.pools, (props, name) => [mem.pool(name, props), () => props]);
  const boxes = each("box", design.boxes, (item, name) => {
    const { size, label, password } = item;
    const [sub, inGroups, inPools] = [subs[item.sub], pick(groups, item.groups), pick(pools, item.pools)];
    const links = sub &&
      { sub: sub.resource, groups: inGroups.map((g) => g.resource), pools: inPools.map((p) => p.resource) };
    return sub && [
      mem.box(name, { ...links!, size, label, password: password && secret(password) }),
      (id) => ({
        size,
        label,
        password,
        running: true,
        sub: id(sub),
        groups: inGroups.map(id).sort(),
        pools: inPools.map(id).sort(),
      }),
    ];
  });
  each("door", design.doors, ({ port, ...item }, name) => {
    const [pool, box] = [pools[item.pool], boxes[item.box ?? -1]];
    return pool && isFree(`port ${port}`) && [
      mem.door(name, { port, pool: pool.resource, label: box?.resource.ip }),
      (id, cloud) => ({ port, pool: id(pool), label: box && cloud.things.get(id(box))?.props.ip }),
    ];
  });
  each("route", design.routes, (item, name) => {
    const [net, target, to] = [nets[item.net], boxes[item.target], `to${item.to}`];
    return net && target && isFree(`route ${item.net} ${to}`) &&
      [
        mem.route(name, { net: net.resource, to, target: target.resource }),
        (id) => ({ net: id(net), to, target: id(target) }),
      ];
  });
  each("hook", design.hooks, (item, key) => {
    const watched = pick(subs, item.subs);
    const resources = watched.map(({ resource }) => resource);
    return [
      mem.hook(key, { key, watches: resources.map(({ id }) => id), triggers: resources }),
      (id, cloud) => ({ key, seen: watched.map((sub) => cloud.things.get(id(sub))?.props.label) }),
    ];
  });
  each("member", design.members, (item, name) => {
    const [pool, box] = [pools[item.pool], boxes[item.box]];
    return pool && box && [
      mem.member(name, { within: pool.resource, box: box.resource }),
      (id) => ({ within: id(pool), box: id(box), serving: true }),
    ];
  });
  // No reference leads from a relay to its gateway.
  each("relay", design.relays, ({ net: n, flavour }, name) => {
    const net = nets[n];
    return net && [mem.relay(name, { net: net.resource, flavour }), (id) => ({ net: id(net), flavour })];
  });
  each("gateway", nets, (net, name) => [mem.gateway(name, { net: net.resource }), (id) => ({ net: id(net) })]);
  each("filter", design.filters, ({ flavour, ...item }, name) => {
    const covered = pick(subs, item.subs).filter(({ address }) => isFree(`filter ${address}`));
    return [
      mem.filter(name, { flavour, covers: covered.map(({ resource }) => resource) }),
      (id) => ({ flavour, covers: covered.map(id).sort() }),
    ];
  });
  const clusters = each("cluster", design.clusters, (props, name) => [mem.cluster(name, props), () => props]);
  for (const [n, cluster] of clusters.entries()) {
    if (!cluster) continue;
    const { workers, release } = design.clusters[n]!;
    const part = (kind: string, key: string | number, expected: Record<string, unknown>) =>
      all.push({ ...cluster, kind, address: `${cluster.address}[${key}]`, expected: () => expected });
    part("registry", "registry", { version: `v${release}` });
    for (let key = 0; key < workers; key++) part("worker", key, { runs: `v${release}` });
  }
  return all;
}

/** The cloud holds exactly what is declared: nothing is missing, nothing is extra, and no hook has missed a change. */
export function assertRealised(
  declared: readonly Declared[],
  ids: ReadonlyMap<string, string | undefined>,
  cloud: Cloud,
): void {
  const idOf = ({ address }: Declared) => ids.get(address)!;
  assert.deepEqual([...ids.keys()].sort(), declared.map(({ address }) => address).sort());
  assert.deepEqual([...cloud.things.keys()].sort(), declared.filter(({ kind }) => kind !== "hook").map(idOf).sort());
  for (const each of declared) {
    const expected = each.expected(idOf, cloud);
    const actual = each.kind === "hook"
      ? { key: expected.key, seen: cloud.hooks.get(expected.key as string)?.at(-1) }
      : Object.fromEntries(Object.keys(expected).map((key) => [key, cloud.things.get(idOf(each))!.props[key]]));
    assert.deepEqual({ [each.address]: actual }, { [each.address]: { ...expected } });
  }
}
