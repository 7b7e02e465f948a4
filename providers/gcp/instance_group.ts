import { chosen, difference, set, sorted, use, z } from "davit/provider";
import { amend, type Ctx, get } from "./api/calls.ts";
import { nameOf, pathAt, pathOf } from "./api/paths.ts";
import { label, port, zonal, zonalOutputs } from "./base/fields.ts";
import { linked, network, spelling } from "./base/links.ts";
import { changeMembers, checkOneSubnetwork, type InstanceGroup, membersOf } from "./base/members.ts";
import { merged } from "./base/merge.ts";
import { defineObject } from "./base/object.ts";
import { awaitPeers, HEALTH_TIMEOUT, isServing, putBack, takeOut } from "./base/serving.ts";

export const instanceGroup = defineObject({
  type: "gcp.instanceGroup",
  description: "An unmanaged group of instances in one zone, for a load balancer to send traffic to.",
  collection: "instanceGroups",
  props: z.strictObject({
    ...zonal,
    network: chosen(network).describe("Default: that of its `instances`, or else the project's default network."),
    instances: chosen(set(use("gcp.instance", { ...spelling("instances"), blocks: false, serves: true }))).default([])
      .describe("All of its members, in one subnetwork. When it is left out, they are left alone."),
    namedPorts: set(z.strictObject({ name: label, port })).default([]),
  }),
  outputs: z.object(zonalOutputs),
  // Only here are the members still the resources that the code declared.
  expand({ instances }) {
    checkOneSubnetwork(instances);
    return {};
  },
  normalize: { network: linked("networks"), instances: linked("instances") },
  body: async ({ network, instances, namedPorts }, { ctx }) => ({
    network: network ?? (instances.length === 0 ? await defaultNetwork(ctx) : undefined),
    namedPorts,
  }),
  view: async ({ network, namedPorts = [] }: InstanceGroup, ctx, { id, wants }) => ({
    props: {
      network: pathOf(network),
      namedPorts: sorted(namedPorts),
      ...wants("instances") && { instances: sorted(await membersOf(ctx, id)) },
    },
  }),
  later: ["instances"],
  handlers: {
    members: {
      keys: ["instances"],
      run: (ctx, { id, planned, props: { instances } }) =>
        changeMembers(ctx, id, instances, difference(planned.instances, instances).removed),
    },
    namedPorts: {
      keys: ["namedPorts"],
      run: (ctx, update) =>
        amend<InstanceGroup>(ctx, update.id, "setNamedPorts", ({ namedPorts, fingerprint }) => ({
          body: { namedPorts: merged(update, "namedPorts", namedPorts), fingerprint },
        })),
    },
  },
  // The window opens for the restart of a member. A member that gets no traffic stays in the group.
  window: {
    opening: "drain",
    closing: "restore",
    awaitPeers: (ctx, { id }, instance) => awaitPeers(ctx, id, instance),
    duty: async (ctx, { id }, instance) => await isServing(ctx, id, instance!) && instance!,
    async open(ctx, { id }, instance): Promise<void> {
      if (typeof instance === "string") await takeOut(ctx, [id], instance, nameOf(instance));
    },
    async close(ctx, { id, props }, instance): Promise<void> {
      // The code may have dropped the member since an interrupted run took it out.
      if (typeof instance !== "string" || !props.instances.includes(instance)) return;
      await putBack(ctx, [id], instance, nameOf(instance), HEALTH_TIMEOUT);
    },
  },
});

/** A group needs a network to back a service, and an empty group has no member to take one from. */
async function defaultNetwork(ctx: Ctx): Promise<string | undefined> {
  const path = pathAt({ project: ctx.location.project }, "networks", "default");
  return await get(ctx, path) && path;
}
