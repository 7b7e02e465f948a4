/** Takes an instance out of the load balancers that an instance group backs, and puts it back. */
import { ask, type Ctx, type Doc, list, need } from "../api/calls.ts";
import { linkOf, partsOf, pathOf, regionOf } from "../api/paths.ts";
import { changeMembers, removeMembers } from "./members.ts";

interface BackendService extends Doc {
  readonly backends?: readonly { readonly group: string }[];
  readonly connectionDraining?: { readonly drainingTimeoutSec?: number };
}

interface GroupHealth {
  readonly healthStatus?: readonly { readonly instance?: string; readonly healthState?: string }[];
}

export const HEALTH_TIMEOUT = 10 * 60_000;

/** Returns once the instance's connections have had their time to end. */
export async function takeOut(ctx: Ctx, groups: readonly string[], instance: string, name: string): Promise<void> {
  let seconds = 0;
  for (const group of groups) {
    await removeMembers(ctx, group, (member) => member === instance);
    for (const service of await servicesOf(ctx, group)) {
      const timeout = service.connectionDraining?.drainingTimeoutSec ?? 0;
      if (timeout === 0) {
        ctx.log(`The backend service ${service.name} cuts connections at once. Give it a drainingTimeout.`);
      }
      seconds = Math.max(seconds, timeout);
    }
  }
  // Google does not tell when the connections have ended, nor when an interrupted run took the instance out.
  if (seconds > 0) ctx.waiting(`${name}'s connections to drain`);
  await ctx.clock.sleep(seconds * 1000, ctx.signal);
}

/** Returns once every backend service of the groups finds the instance healthy. */
export async function putBack(
  ctx: Ctx,
  groups: readonly string[],
  instance: string,
  name: string,
  timeout: number,
): Promise<void> {
  for (const group of groups) await changeMembers(ctx, group, [instance]);
  for (const group of groups) {
    for (const service of await servicesOf(ctx, group)) {
      const what = `${name} to be healthy in the backend service ${service.name}`;
      await ctx.poll(what, () => isHealthy(ctx, service, group, instance), timeout);
    }
  }
}

/** Whether the instance runs, and a load balancer sends traffic to its group. */
export async function isServing(ctx: Ctx, group: string, instance: string): Promise<boolean> {
  const [services, { status }] = await Promise.all([servicesOf(ctx, group), need(ctx, instance)]);
  return services.length > 0 && status === "RUNNING";
}

async function isHealthy(ctx: Ctx, { selfLink }: BackendService, group: string, instance: string): Promise<boolean> {
  const request = { method: "getHealth", path: pathOf(selfLink), body: { group: linkOf(group) } };
  const { healthStatus = [] } = await ask<GroupHealth>(ctx, request) ?? {};
  return healthStatus.some((each) => pathOf(each.instance) === instance && each.healthState === "HEALTHY");
}

async function servicesOf(ctx: Ctx, group: string): Promise<BackendService[]> {
  const place = partsOf(group);
  const path = `projects/${place.project}/regions/${regionOf(place)}/backendServices`;
  const services = await list<BackendService>(ctx, { method: "list", path });
  return services.filter(({ backends = [] }) => backends.some((backend) => pathOf(backend.group) === group));
}
