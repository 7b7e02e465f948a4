import { DavitError, defineDrain, duration, type Member, set, use, z } from "davit/provider";
import { ask, type Ctx, type Doc, list } from "./api/calls.ts";
import { linkOf, partsOf, pathOf, regionOf } from "./api/paths.ts";
import { idFor, spelling } from "./base/links.ts";
import { changeMembers, removeMembers } from "./base/members.ts";
import { provider } from "./provider.ts";

const group = use("gcp.instanceGroup", { ...spelling("instanceGroups"), fills: true, blocks: false });

const props = z.strictObject({
  instanceGroups: z.union([group, set(group).min(1)], "Takes an instance group, or a list of them"),
  timeout: duration.default(10 * 60_000).describe("How long a host may take to pass the balancer's health check."),
});

interface BackendService extends Doc {
  readonly backends?: readonly { readonly group: string }[];
  readonly connectionDraining?: { readonly drainingTimeoutSec?: number };
}

interface GroupHealth {
  readonly healthStatus?: readonly { readonly instance?: string; readonly healthState?: string }[];
}

/** For a release's `drain`. The release adds its hosts, so leave the groups' `instances` out. */
export const drain = defineDrain({
  type: "gcp.drain",
  description: "Keeps a release's hosts in the instance groups of their zones, and takes each out while it switches.",
  provider,
  props,
  main: "instanceGroups",
  async drain(ctx, props, member): Promise<void> {
    let seconds = 0;
    for (const group of groupsFor(ctx, props, member)) {
      await removeMembers(ctx, group, (instance) => instance === member.machine);
      for (const { name, connectionDraining } of await servicesOf(ctx, group)) {
        const timeout = connectionDraining?.drainingTimeoutSec ?? 0;
        if (timeout === 0) ctx.log(`The backend service ${name} cuts connections at once. Give it a drainingTimeout.`);
        seconds = Math.max(seconds, timeout);
      }
    }
    // Google does not tell when the connections have ended, nor when an interrupted run took the instance out.
    if (seconds > 0) ctx.waiting(`${member.name}'s connections to drain`);
    await ctx.clock.sleep(seconds * 1000, ctx.signal);
  },
  async restore(ctx, props, member): Promise<void> {
    const groups = groupsFor(ctx, props, member);
    for (const group of groups) await changeMembers(ctx, group, [member.machine!]);
    for (const group of groups) {
      for (const { name, selfLink } of await servicesOf(ctx, group)) {
        const request = { method: "getHealth", path: pathOf(selfLink), body: { group: linkOf(group) } };
        await ctx.poll(`${member.name} to be healthy in the backend service ${name}`, async () => {
          const own = (await ask<GroupHealth>(ctx, request))?.healthStatus
            ?.filter(({ instance }) => pathOf(instance) === member.machine);
          return own?.some(({ healthState }) => healthState === "HEALTHY");
        }, props.timeout);
      }
    }
  },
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

async function servicesOf(ctx: Ctx, group: string): Promise<BackendService[]> {
  const place = partsOf(group);
  const path = `projects/${place.project}/regions/${regionOf(place)}/backendServices`;
  const services = await list<BackendService>(ctx, { method: "list", path });
  return services.filter(({ backends = [] }) => backends.some((backend) => pathOf(backend.group) === group));
}
