// Resource types on the cloud in memory. With those of `services.ts`, they use every ability of the engine.
import { cidr, defineResource, parent, range, set, slot, triggers, use, z } from "davit/provider";
import { basics, call, type Ctx, provider, releases, sets } from "./provider.ts";
import * as services from "./services.ts";

export { clouds, provider } from "./provider.ts";
export * from "./services.ts";

const label = z.string().optional();

export const net = defineResource({
  type: "mem.net",
  provider,
  props: z.strictObject({ name: z.string().optional(), flavour: z.int().default(0), label }),
  ...basics("net"),
  claims: ({ name }) => [name !== undefined && slot("name", "net", name)],
  sets: ["label"],
  handlers: { label: sets("label") },
});

export const sub = defineResource({
  type: "mem.sub",
  provider,
  props: z.strictObject({ net: parent("mem.net"), cidr, label }),
  ...basics("sub", { label: undefined }),
  claims: (p) => [range(p.net, p.cidr)],
  handlers: { label: sets("label") },
});

export const group = defineResource({
  type: "mem.group",
  provider,
  props: z.strictObject({
    name: z.string().optional(),
    flavour: z.int().default(0),
    peers: set(use("mem.group")).default([]),
  }),
  ...basics("group", { peers: [] }),
  claims: ({ name }) => [name !== undefined && slot("name", "group", name)],
  handlers: { peers: sets("peers") },
  release: { peers: releases("peers") },
});

/** A machine. It must be stopped to be resized, which changes its address. */
export const box = defineResource({
  type: "mem.box",
  provider,
  props: z.strictObject({
    sub: parent("mem.sub"),
    groups: set(use("mem.group")).default([]),
    pools: set(use("mem.pool", { fills: true })).default([]),
    size: z.int().default(1),
    disk: z.int().default(10),
    password: z.string().optional(),
    label,
  }),
  outputs: z.object({ ip: z.string() }),
  ...basics("box"),
  loses: "its disk",
  sets: ["groups", "pools", "size", "disk", "password", "label"],
  handlers: {
    size: sets("size", { inWindow: true }),
    password: sets("password", { inWindow: true, after: ["size"] }),
    groups: sets("groups"),
    pools: sets("pools"),
    disk: sets("disk", {
      accepts: (a, b) => Number(b.disk) < Number(a.disk) ? { refuse: "A disk cannot shrink." } : "update",
    }),
    label: sets("label"),
  },
  release: { pools: releases("pools") },
  window: {
    closing: "start",
    reboots: true,
    affects: ["ip"],
    duty: () => true,
    open: (ctx, { id }) => call(ctx, "stop box", (cloud) => cloud.stop(cloud.get(id))),
    close: (ctx, { id }) => call(ctx, "start box", (cloud) => cloud.start(cloud.get(id))),
  },
});

export const pool = defineResource({
  type: "mem.pool",
  provider,
  props: z.strictObject({ flavour: z.int().default(0) }),
  ...basics("pool"),
});

/** A listener. Its port is unique, and changes in place. */
export const door = defineResource({
  type: "mem.door",
  provider,
  props: z.strictObject({ port: z.int(), pool: use("mem.pool"), label }),
  ...basics("door"),
  claims: ({ port }) => [slot("port", port)],
  sets: ["port", "pool", "label"],
  handlers: { port: sets("port"), pool: sets("pool"), label: sets("label") },
  release: { port: (ctx, { id }) => call(ctx, "release port", (cloud) => cloud.update(id, { port: undefined })) },
});

/** It carries no mark, its id is made of its props, and it does not keep its target from being deleted. */
export const route = defineResource({
  type: "mem.route",
  provider,
  props: z.strictObject({
    net: parent("mem.net", { startsEmpty: true }),
    to: z.string(),
    target: use("mem.box", { blocks: false }),
  }),
  ...basics("route"),
  find: undefined,
  list: undefined,
  mark: undefined,
  claims: (p) => [slot("route", p.net, p.to)],
  locate: (ctx, p) => call(ctx, "locate route", (cloud) => cloud.visible(`${p.net}/${p.to}`)?.id),
  create: async (ctx, { props }) => ({
    id: await call(ctx, "create route", (cloud) => cloud.create("route", props, { id: `${props.net}/${props.to}` })),
  }),
  sets: ["target"],
  handlers: { target: sets("target") },
});

/** A command. It notes the state of the objects in `watches` each time that it runs. */
const hookProps = z.strictObject({
  key: z.string(),
  watches: z.array(z.string()).default([]),
  triggers: triggers().default([]),
});

function runHook(ctx: Ctx, { props: { key, watches } }: { props: z.output<typeof hookProps> }) {
  return call(ctx, "run hook", (cloud) => {
    const seen = watches.map((id) => structuredClone(cloud.things.get(id)?.props.label));
    cloud.hooks.set(key, [...cloud.hooks.get(key) ?? [], seen]);
  });
}

export const hook = defineResource({
  type: "mem.hook",
  provider,
  props: hookProps,
  create: (ctx, intent) => runHook(ctx, intent).then(() => ({ id: intent.token })),
  sets: ["watches", "triggers"],
  handlers: { run: { keys: ["watches", "triggers"], run: runHook } },
});

export const types = [net, sub, group, box, pool, door, route, hook, ...Object.values(services)];
