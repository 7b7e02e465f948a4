/** The members of an instance group. Each function is safe to run twice. */
import { DavitError, declared } from "davit/provider";
import { change, type Ctx, type Doc, list, need } from "../api/calls.ts";
import { linkOf, nameOf, pathOf } from "../api/paths.ts";

export interface InstanceGroup extends Doc {
  readonly network?: string;
  readonly subnetwork?: string;
  readonly namedPorts?: readonly { readonly name: string; readonly port: number }[];
}

interface Connected extends Doc {
  readonly networkInterfaces: readonly { readonly network: string; readonly subnetwork: string }[];
}

export async function membersOf(ctx: Ctx, group: string): Promise<string[]> {
  const request = { method: "listInstances", path: group, body: { instanceState: "ALL" } };
  return (await list<{ instance: string }>(ctx, request)).map(({ instance }) => pathOf(instance));
}

/**
 * Adds some members and removes others. The new ones join first, so that the group is never empty on the way, unless
 * they are in another subnetwork: Google takes those only once the old ones have left.
 */
export async function changeMembers(
  ctx: Ctx,
  group: string,
  joining: readonly string[],
  leaving: readonly string[] = [],
): Promise<void> {
  const leave = (): Promise<void> => removeMembers(ctx, group, (member) => leaving.includes(member));
  if (await changesSubnetwork(ctx, group, joining, leaving)) await leave();
  await move(ctx, group, "addInstances", (members) => joining.filter((id) => !members.includes(id)));
  if (leaving.length > 0) await leave();
}

/** Whether the new members are in another subnetwork. Fails, before any member is removed, if no order would work. */
async function changesSubnetwork(
  ctx: Ctx,
  path: string,
  joining: readonly string[],
  leaving: readonly string[],
): Promise<boolean> {
  const [group, members] = await Promise.all([need<InstanceGroup>(ctx, path), membersOf(ctx, path)]);
  const newcomers = await Promise.all(
    joining.filter((id) => !members.includes(id)).map((id) => need<Connected>(ctx, id)),
  );
  if (newcomers.length === 0) return false;
  const keepsMembers = members.some((id) => !leaving.includes(id));
  const shared = (keepsMembers && group.subnetwork) || newcomers[0].networkInterfaces[0].subnetwork;
  for (const { name, networkInterfaces: [{ network, subnetwork }] } of newcomers) {
    if (group.network && network !== group.network) {
      throw new DavitError(
        `${name} is in the network ${nameOf(network)}, and the group ${group.name} is in ${nameOf(group.network)}. ` +
          "Give the group the same `network`.",
      );
    }
    if (subnetwork !== shared) {
      throw new DavitError(
        `${name} is in the subnetwork ${nameOf(subnetwork)}, and other members of ${group.name} are in ` +
          `${nameOf(shared)}. Give each subnetwork a group of its own.`,
      );
    }
  }
  return members.length > 0 && shared !== group.subnetwork;
}

/** Refuses members that the code itself puts in different subnetworks. Others are checked as they join. */
export function checkOneSubnetwork(instances: unknown): void {
  const members = [instances].flat().flatMap((each) => declared(each) ?? []);
  // A resource and a name may mean the same subnetwork, so resources are compared with resources, and names with names.
  for (const spell of [spellResource, spellName]) {
    const places = new Map(members.map(({ name, props }) => [spell(props), name]));
    places.delete(undefined);
    if (places.size < 2) continue;
    const [a, b] = Array.from(places, ([place, name]) => `gcp.instance.${name} is in ${place}`);
    throw new DavitError(`instances: ${a}, and ${b}. Give each subnetwork a group of its own.`);
  }
}

function spellResource({ subnetwork }: Record<string, unknown>): string | undefined {
  const resource = declared(subnetwork);
  return resource && `${resource.type}.${resource.name}`;
}

function spellName({ subnetwork }: Record<string, unknown>): string | undefined {
  return typeof subnetwork === "string" ? nameOf(subnetwork) : undefined;
}

export function removeMembers(ctx: Ctx, group: string, leaves: (instance: string) => boolean): Promise<void> {
  return move(ctx, group, "removeInstances", (members) => members.filter(leaves));
}

function move(ctx: Ctx, group: string, method: string, choose: (members: string[]) => string[]): Promise<void> {
  return change(ctx, async () => {
    const instances = choose(await membersOf(ctx, group)).map((id) => ({ instance: linkOf(id) }));
    return instances.length > 0 ? { method, path: group, body: { instances } } : undefined;
  });
}
