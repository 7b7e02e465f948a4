import { DavitError, defineDrain, duration, type Member, set, use, z } from "davit/provider";
import type { Ctx } from "./api/calls.ts";
import { partsOf } from "./api/paths.ts";
import { idFor, spelling } from "./base/links.ts";
import { HEALTH_TIMEOUT, putBack, takeOut } from "./base/serving.ts";
import { provider } from "./provider.ts";

const group = use("gcp.instanceGroup", { ...spelling("instanceGroups"), fills: true, blocks: false });

const props = z.strictObject({
  instanceGroups: z.union([group, set(group).min(1)], "Takes an instance group, or a list of them"),
  timeout: duration.default(HEALTH_TIMEOUT).describe("How long a host may take to pass the balancer's health check."),
});

/** For a release's `drain`. The release adds its hosts, so leave the groups' `instances` out. */
export const drain = defineDrain({
  type: "gcp.drain",
  description: "Keeps a release's hosts in the instance groups of their zones, and takes each out while it switches.",
  provider,
  props,
  main: "instanceGroups",
  drain: (ctx, props, member) => takeOut(ctx, groupsFor(ctx, props, member), member.machine!, member.name),
  restore: (ctx, props, member) =>
    putBack(ctx, groupsFor(ctx, props, member), member.machine!, member.name, props.timeout),
});

/** An instance can join only the groups of its own zone. */
function groupsFor(ctx: Ctx, { instanceGroups }: z.output<typeof props>, { name, machine = "" }: Member): string[] {
  const { collection, project, zone } = partsOf(machine);
  if (collection !== "instances") {
    throw new DavitError(`ssh.host.${name} cannot join an instance group. Give it a gcp.instance as its \`machine\`.`);
  }
  const groups = [instanceGroups].flat()
    .map((each) => idFor("instanceGroups", each, { location: ctx.location, props: { zone } }))
    .filter((id) => partsOf(id).zone === zone && partsOf(id).project === project);
  if (groups.length > 0) return groups;
  throw new DavitError(`ssh.host.${name} is in ${zone}, and none of the instance groups is. Give gcp.drain one there.`);
}
