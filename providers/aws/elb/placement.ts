/** Where a load balancer sits: its subnets, and the fixed addresses that a network balancer may have in them. */
import type { AvailabilityZone, SubnetMapping } from "@aws-sdk/client-elastic-load-balancing-v2";
import { type Claim, DavitError, derived, difference, isUnknown, set, setting, sorted, z } from "davit/provider";
import type { Patience } from "../core/errors.ts";
import { addressInUse, privateAddress, uses } from "../core/links.ts";
import type { Ctx } from "../core/service.ts";
import { withLateArrivals } from "../core/sets.ts";
import { addresses } from "../ec2/network/elastic_ip.ts";
import { subnets } from "../ec2/network/subnet.ts";
import { balancers } from "./catalog.ts";
import { elb } from "./service.ts";

const mapping = z.strictObject({
  subnet: uses("subnet"),
  elasticIp: uses("elasticIp").optional(),
  privateIp: z.ipv4().optional(),
});

type Mapping = z.output<typeof mapping>;

/** A subnet with no fixed address is just its id. */
export type Place = string | Mapping;

const simplest = (place: Mapping): Place => place.elasticIp || place.privateIp ? place : place.subnet;

export const places = set(
  z.union([uses("subnet"), mapping.transform(simplest)], "Takes a subnet, or { subnet, elasticIp, privateIp }"),
).min(1);

export function mappingsOf(list: readonly Place[]): Mapping[] {
  return list.map((place) => typeof place === "string" || isUnknown(place) ? { subnet: place as string } : place);
}

export function mappingsInput(list: readonly Place[]): SubnetMapping[] {
  return mappingsOf(list).map((each) => ({
    SubnetId: each.subnet,
    AllocationId: each.elasticIp,
    PrivateIPv4Address: each.privateIp,
  }));
}

/** A private address that AWS chose is left out. */
export function readPlaces(zones: readonly AvailabilityZone[] = [], declared: readonly Place[]): Place[] {
  const fixed = mappingsOf(declared).filter(({ privateIp }) => privateIp).map(({ subnet }) => subnet);
  return sorted(zones.map(({ SubnetId: subnet = "", LoadBalancerAddresses: [address] = [] }) =>
    simplest({
      subnet,
      elasticIp: address?.AllocationId,
      privateIp: fixed.includes(subnet) ? address?.PrivateIPv4Address : undefined,
    })
  ));
}

export function addressClaims(list: readonly Place[]): Claim[] {
  return mappingsOf(Array.isArray(list) ? list : []).flatMap(({ subnet, elasticIp, privateIp }) => [
    ...elasticIp ? [addressInUse(elasticIp)] : [],
    ...privateIp ? [privateAddress(subnet, privateIp)] : [],
  ]);
}

const vpcAndZones = z.object({ vpc: z.string(), zones: z.array(z.string()) });

/** Hidden props that tell a plan whether new subnets are in the balancer's VPC, even before they exist. */
export const moveShape = {
  origin: derived(setting(vpcAndZones)),
  declaredVpc: derived(setting(z.string())),
  declaredZone: derived(setting(z.string())),
  destination: derived(setting(vpcAndZones)),
};

type Moving = Partial<z.output<z.ZodObject<typeof moveShape>>> & { type?: string; subnets?: readonly Place[] };

/** For `expand`: the VPC and zone of a subnet that is given as a resource. */
export function declaredDestination(written: unknown): { declaredVpc?: unknown; declaredZone?: unknown } {
  const subnet = [written].flat().map((place) => Object(Object(place).subnet ?? place)).find(({ vpc }) => vpc);
  return { declaredVpc: subnet?.vpc, declaredZone: subnet?.availabilityZone };
}

/** The VPC and zone of subnets that are given by id. */
export async function findDestination(ctx: Ctx, p: Moving): Promise<z.output<typeof vpcAndZones>> {
  if (p.declaredVpc) return { vpc: p.declaredVpc, zones: [] };
  const { VpcId, AvailabilityZone } = await subnets.existing(ctx, mappingsOf(p.subnets!)[0].subnet);
  return { vpc: VpcId!, zones: [AvailabilityZone!] };
}

/** A balancer cannot leave its VPC. A network balancer must hold on to one zone while it changes another. */
export function canMove({ origin, subnets: before = [] }: Moving, next: Moving): boolean {
  const { subnets: after = [], declaredVpc, declaredZone, destination } = next;
  if (difference(before, after).removed.length < before.length) return true;
  if (!origin || (declaredVpc ?? destination?.vpc) !== origin.vpc) return false;
  if (next.type !== "network" || before.length > 1) return true;
  const [{ elasticIp }] = mappingsOf(before);
  if (elasticIp && mappingsOf(after).some((each) => each.elasticIp === elasticIp)) return false;
  const zone = declaredZone ?? destination?.zones?.[0];
  return after.length > 1 || (typeof zone === "string" && !origin.zones.includes(zone));
}

const ZONE_STILL_TAKEN: Patience = {
  on: /^(InvalidConfigurationRequest|ResourceInUse)/,
  minutes: 5,
  why: "the balancer to leave its old subnet",
};

export async function move(
  ctx: Ctx,
  LoadBalancerArn: string,
  { isNetwork, before, after }: { isNetwork: boolean; before: readonly Place[]; after: readonly Place[] },
): Promise<void> {
  let held = readPlaces((await balancers.get(ctx, LoadBalancerArn))?.AvailabilityZones, before);
  const wanted = withLateArrivals(held, before, after);
  const goTo = async (next: Place[], retry: Patience[]): Promise<void> => {
    await elb(ctx, "SetSubnets", { LoadBalancerArn, SubnetMappings: mappingsInput(next) }, { retry });
    await untilReleased(ctx, difference(held, next).removed);
    held = next;
  };
  if (!isNetwork) return await goTo(wanted, []);

  // A balancer must leave a zone before it takes another subnet or address there. It leaves one at a time, as needed.
  const clash = await clashTest(ctx, [...held, ...wanted]);
  let retry: Patience[] = [];
  for (let change = difference(held, wanted); change.added.length > 0; change = difference(held, wanted)) {
    const free = change.added.filter((place) => !held.some((other) => clash(place, other)));
    const inTheWay = change.removed.find((place) => change.added.some((other) => clash(place, other)));
    if (free.length > 0) await goTo([...held, ...free], retry);
    else if (inTheWay && held.length > 1) {
      await goTo(held.filter((place) => place !== inTheWay), retry);
      retry = [ZONE_STILL_TAKEN];
    } else {
      throw new DavitError(
        "A network balancer takes one subnet in a zone, and cannot give up its last one. " +
          "Check the zones of `subnets`, or add a subnet in another zone for this move.",
      );
    }
  }
  if (held.length > wanted.length) await goTo(wanted, retry);
}

/** Tells whether two of these places share a zone or an address. */
async function clashTest(ctx: Ctx, all: readonly Place[]): Promise<(a: Place, b: Place) => boolean> {
  const found = await Promise.all(mappingsOf(all).map(({ subnet }) => subnets.existing(ctx, subnet)));
  const zones = new Map(found.map(({ SubnetId, AvailabilityZone }) => [SubnetId, AvailabilityZone]));
  return (...pair) => {
    const [a, b] = mappingsOf(pair);
    return zones.get(a.subnet) === zones.get(b.subnet) || (a.elasticIp !== undefined && a.elasticIp === b.elasticIp);
  };
}

/** A balancer's interfaces outlive it, and hold its elastic IPs meanwhile. */
export async function untilReleased(ctx: Ctx, left: readonly Place[]): Promise<void> {
  const held = mappingsOf(left).flatMap(({ elasticIp }) => elasticIp ?? []);
  await Promise.all(
    held.map((id) => ctx.poll(`${id} to be released`, async () => !(await addresses.get(ctx, id))?.AssociationId)),
  );
}
