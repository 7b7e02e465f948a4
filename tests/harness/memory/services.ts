// The types on the cloud in memory that tie others together. They use the abilities that `types.ts` does not.
import { borrowed, defineResource, derived, parent, set, slot, use, z } from "davit/provider";
import { basics, call, provider, sets } from "./provider.ts";

/** Has a box serve in a pool, and ends with the pool. Its health check needs the box's present address. */
export const member = defineResource({
  type: "mem.member",
  provider,
  props: z.strictObject({
    within: parent("mem.pool", { vanishes: true, fills: true }),
    box: use("mem.box", { blocks: false, serves: true }),
    ip: borrowed<string | undefined>("box", "ip"),
  }),
  ...basics("member", { ip: undefined, serving: true }),
  window: {
    opening: "drain",
    closing: "restore",
    duty: () => true,
    open: (ctx, { id }) => call(ctx, "drain member", (cloud) => cloud.update(id, { serving: false })),
    close: (ctx, { id, props }) =>
      call(ctx, "restore member", (cloud) => {
        const { running, ip } = cloud.get(props.box).props;
        if (!running || ip !== props.ip) throw new Error(`${props.box} does not answer at ${props.ip}`);
        cloud.update(id, { serving: true });
      }),
  },
});

/** The cloud makes no relay in a net that has no gateway. */
export const gateway = defineResource({
  type: "mem.gateway",
  provider,
  props: z.strictObject({ net: parent("mem.net") }),
  ...basics("gateway"),
  provides: ({ net }) => [slot("way out", net)],
});

export const relay = defineResource({
  type: "mem.relay",
  provider,
  props: z.strictObject({ net: parent("mem.net"), flavour: z.int() }),
  ...basics("relay"),
  needs: { net: ({ net }) => [slot("way out", net)] },
});

/** A sub has one filter at most. Giving it to another takes it from the first. */
export const filter = defineResource({
  type: "mem.filter",
  provider,
  props: z.strictObject({ flavour: z.int(), covers: set(use("mem.sub", { blocks: false })).default([]) }),
  ...basics("filter", { covers: [] }),
  claims: ({ covers }) => covers.map((sub) => ({ ...slot("filter", sub), seized: true })),
  handlers: { covers: sets("covers") },
});

const registry = defineResource({
  type: "mem.registry",
  provider,
  props: z.strictObject({ release: z.int(), version: derived(z.string()) }),
  ...basics("registry"),
  resolve: {
    version: { from: ["release"], run: (ctx, { release }) => call(ctx, "read version", () => `v${release}`) },
  },
  sets: ["release", "version"],
  handlers: { release: sets("release"), version: sets("version") },
  offers: { version: (ctx, { id }) => call(ctx, "read registry", (cloud) => cloud.get(id).props.version as string) },
});

const worker = defineResource({
  type: "mem.worker",
  provider,
  props: z.strictObject({ registry: use("mem.registry", { blocks: false }), release: z.int().optional() }),
  ...basics("worker", { release: undefined }),
  handlers: {
    release: {
      keys: ["release"],
      async run(ctx, { id, props: { registry, release } }) {
        const runs = await ctx.ask(registry, "version", null);
        await call(ctx, "set release", (cloud) => cloud.update(id, { release, runs }));
      },
    },
  },
});

/** Expands into a registry, and workers that ask it what to run. */
export const cluster = defineResource({
  type: "mem.cluster",
  provider,
  props: z.strictObject({
    workers: z.int(),
    release: z.int(),
    parts: derived(z.array(use([], { blocks: false }))),
  }),
  ...basics("cluster"),
  expand({ workers, release }, part) {
    const source = part("registry", registry, { release });
    const each = Array.from({ length: Number(workers) }, (_, n) => part(`${n}`, worker, { registry: source, release }));
    return { parts: [source, ...each] };
  },
  parts: [registry, worker],
  sets: ["workers", "release", "parts"],
  handlers: { workers: sets("workers"), release: sets("release"), parts: sets("parts") },
});
