/** Takes an instance out of the load balancers that an instance group backs, and puts it back. */
import { asLabel, difference } from "davit/provider";
import { amend, ask, type Ctx, type Doc, get, list, need } from "../api/calls.ts";
import { linkOf, nameOf, partsOf, pathOf, regionOf } from "../api/paths.ts";
import { markOn } from "./marks.ts";
import { changeMembers, membersOf, removeMembers } from "./members.ts";

interface BackendService extends Doc {
  readonly backends?: readonly { readonly group: string }[];
  readonly connectionDraining?: { readonly drainingTimeoutSec?: number };
}

interface GroupHealth {
  readonly healthStatus?: readonly { readonly instance?: string; readonly healthState?: string }[];
}

export const DRAINING_SECONDS = 30;
export const HEALTH_TIMEOUT = 10 * 60_000;
const PEER_TIMEOUT = 3 * 60_000;

/** Returns once the instance's connections have had their time to end. */
export async function takeOut(ctx: Ctx, groups: readonly string[], instance: string, name: string): Promise<void> {
  const services = (await Promise.all(groups.map((group) => servicesOf(ctx, group)))).flat();
  const abrupt = services.filter((service) => drainingOf(service) === 0);
  const ours = abrupt.filter((service) => markOn(service).owner === asLabel(ctx.owner));
  for (const { name } of abrupt.filter((service) => !ours.includes(service))) {
    ctx.log(`The backend service ${name} cuts connections at once. Give it a draining timeout.`);
  }
  try {
    // Without a draining timeout Google cuts connections at once, so our services get one for the duration.
    for (const service of ours) await setDraining(ctx, service, 0, DRAINING_SECONDS);
    for (const group of groups) await removeMembers(ctx, group, (member) => member === instance);
    const seconds = Math.max(ours.length > 0 ? DRAINING_SECONDS : 0, ...services.map(drainingOf));
    // Always wait in full: Google reports neither the end of draining, nor when an interrupted run started it.
    if (seconds > 0) ctx.waiting(`${name}'s connections to drain`);
    await ctx.clock.sleep(seconds * 1000, ctx.signal);
  } finally {
    if (!ctx.signal.aborted) {
      for (const service of ours) await setDraining(ctx, service, DRAINING_SECONDS, 0);
    }
  }
}

function drainingOf({ connectionDraining }: BackendService): number {
  return connectionDraining?.drainingTimeoutSec ?? 0;
}

function setDraining(ctx: Ctx, { selfLink }: BackendService, from: number, to: number): Promise<void> {
  return amend<BackendService>(ctx, pathOf(selfLink), "patch", (service) =>
    drainingOf(service) === from &&
    { body: { connectionDraining: { drainingTimeoutSec: to }, fingerprint: service.fingerprint } });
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
      await untilHealthy(ctx, service, group, { instance, name, timeout });
    }
  }
}

/** Whether the instance runs, and a load balancer sends traffic to its group. */
export async function isServing(ctx: Ctx, group: string, instance: string): Promise<boolean> {
  const [services, { status }] = await Promise.all([servicesOf(ctx, group), need(ctx, instance)]);
  return services.length > 0 && status === "RUNNING";
}

/** Waits until the instance's running peers are healthy, in each service in which the instance itself is. */
export async function awaitPeers(ctx: Ctx, group: string, instance: string): Promise<void> {
  for (const service of await servicesOf(ctx, group)) {
    if (!(await healthyIn(ctx, service, group)).includes(instance)) continue;
    for (const backend of service.backends!.map((each) => pathOf(each.group))) {
      const [members, healthy] = await Promise.all([membersOf(ctx, backend), healthyIn(ctx, service, backend)]);
      for (const peer of difference(healthy, members).added) {
        if ((await get(ctx, peer))?.status !== "RUNNING") continue;
        await untilHealthy(ctx, service, backend, { instance: peer, name: nameOf(peer), timeout: PEER_TIMEOUT });
      }
    }
  }
}

async function untilHealthy(
  ctx: Ctx,
  service: BackendService,
  group: string,
  { instance, name, timeout }: { instance: string; name: string; timeout: number },
): Promise<void> {
  const what = `${name} to be healthy in the backend service ${service.name}`;
  await ctx.poll(what, async () => (await healthyIn(ctx, service, group)).includes(instance), timeout);
}

async function healthyIn(ctx: Ctx, { selfLink }: BackendService, group: string): Promise<string[]> {
  const request = { method: "getHealth", path: pathOf(selfLink), body: { group: linkOf(group) } };
  const { healthStatus = [] } = await ask<GroupHealth>(ctx, request) ?? {};
  return healthStatus.filter(({ healthState }) => healthState === "HEALTHY").map(({ instance }) => pathOf(instance)!);
}

async function servicesOf(ctx: Ctx, group: string): Promise<BackendService[]> {
  const place = partsOf(group);
  const path = `projects/${place.project}/regions/${regionOf(place)}/backendServices`;
  const services = await list<BackendService>(ctx, { method: "list", path });
  return services.filter(({ backends = [] }) => backends.some((backend) => pathOf(backend.group) === group));
}
