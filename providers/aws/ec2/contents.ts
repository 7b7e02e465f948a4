/** What `davit import` finds inside a VPC, a subnet, a route table or an instance. */
import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { Instance, NetworkInterface, RouteTable } from "@aws-sdk/client-ec2";
import type { Candidate, Skipped } from "davit/provider";
import { listGroups } from "../autoscaling/scaling.ts";
import { failedWith } from "../core/errors.ts";
import { candidates } from "../core/import.ts";
import type { Ctx } from "../core/service.ts";
import { balancers, targetGroups } from "../elb/catalog.ts";
import { instances as databases } from "../rds/catalogs.ts";
import { listAll } from "../rds/define.ts";
import { instances, isEnding, rootVolumeId } from "./compute/instances.ts";
import { interfaces } from "./compute/interfaces.ts";
import type { Listing } from "./listing.ts";
import { gateways as egressOnlyGateways } from "./network/egress_only_internet_gateway.ts";
import { addressesOn } from "./network/elastic_ip.ts";
import { gateways as internetGateways } from "./network/internet_gateway.ts";
import { gateways as natGateways } from "./network/nat_gateway.ts";
import { acls } from "./network/network_acl.ts";
import { destinationOf, ownRoutes, routeTables } from "./network/route_table.ts";
import { groups } from "./network/security_group.ts";
import { subnets } from "./network/subnet.ts";
import { vpcs } from "./network/vpc.ts";
import { endpoints } from "./network/vpc_endpoint.ts";
import { peerings } from "./network/vpc_peering.ts";
import { gateways as vpnGateways } from "./network/vpn_gateway.ts";

type Contents = (Candidate | Skipped)[];
type Lister = (ctx: Ctx, id: string) => Promise<Contents>;

/** The objects of one kind in a VPC or a subnet. One call serves all that are imported together. */
function within<Item>(
  type: string,
  listing: Listing<Item>,
  filter: string | undefined,
  placesOf: (item: Item) => (string | undefined)[],
  instead: (item: Item) => Contents | false | undefined = () => undefined,
): Lister {
  const find = listing.finder(filter, placesOf);
  return async (ctx, id) =>
    (await find(ctx, id)).flatMap((item) => instead(item) || candidates(type, [listing.spec.id(item)]));
}

const own = ({ VpcId }: { VpcId?: string }): (string | undefined)[] => [VpcId];

function attached(list: readonly { VpcId?: string; State?: string }[] = []): (string | undefined)[] {
  return list.filter(({ State }) => State !== "detached").flatMap(own);
}

function builtIn(id: string | undefined): Skipped {
  return { source: id!, reason: "It comes and goes with its VPC. To manage it all the same, name its id." };
}

const IN_VPC: readonly Lister[] = [
  within("subnet", subnets, "vpc-id", own),
  within("internetGateway", internetGateways, "attachment.vpc-id", (each) => attached(each.Attachments)),
  within("egressOnlyInternetGateway", egressOnlyGateways, undefined, (each) => attached(each.Attachments)),
  within("vpnGateway", vpnGateways, "attachment.vpc-id", (each) => attached(each.VpcAttachments)),
  within("vpcEndpoint", endpoints, "vpc-id", own, (each) => each.RequesterManaged && []),
  within("vpcPeering", peerings, "requester-vpc-info.vpc-id", (each) => [each.RequesterVpcInfo?.VpcId]),
  within("networkAcl", acls, "vpc-id", own, (acl) => acl.IsDefault && [builtIn(acl.NetworkAclId)]),
  within("securityGroup", groups, "vpc-id", own, (each) => each.GroupName === "default" && [builtIn(each.GroupId)]),
  within("routeTable", routeTables, "vpc-id", own, (table) => {
    const isMain = table.Associations?.some(({ Main }) => Main);
    return isMain && [builtIn(table.RouteTableId), ...routesOf(table)];
  }),
  ofService("load balancers", async (ctx, vpc) => {
    const [all, groups] = await Promise.all([balancers.list(ctx, ""), targetGroups.list(ctx, "")]);
    return [
      ...candidates("loadBalancer", all.filter(({ VpcId }) => VpcId === vpc).map(balancers.spec.arn)),
      ...candidates("targetGroup", groups.filter(({ VpcId }) => VpcId === vpc).map(targetGroups.spec.arn)),
    ];
  }),
  ofService("databases", async (ctx, vpc) => {
    const inside = (await listAll(ctx, databases)).filter(({ DBSubnetGroup }) => DBSubnetGroup?.VpcId === vpc);
    return candidates("dbInstance", inside.map(databases.nameOf));
  }),
  async (ctx, vpc) => {
    const { DhcpOptionsId: source = "default" } = await vpcs.get(ctx, vpc) ?? {};
    return source === "default" ? [] : [{ source, reason: "Other VPCs may share it. To manage it, name its id." }];
  },
];

const subnetOf = ({ SubnetId }: { SubnetId?: string }): (string | undefined)[] => [SubnetId];

const IN_SUBNET: readonly Lister[] = [
  within("natGateway", natGateways, "subnet-id", subnetOf),
  within("networkInterface", interfaces, "subnet-id", subnetOf, (each) => !isStandalone(each) && []),
  within("instance", instances, "subnet-id", subnetOf, (each) => (isEnding(each) || Boolean(groupOf(each))) && []),
  ofService("auto scaling groups", async (ctx, subnet) => {
    const inside = (await scalingGroups(ctx)).filter(({ VPCZoneIdentifier = "" }) =>
      VPCZoneIdentifier.includes(subnet)
    );
    return candidates("autoScalingGroup", inside.map(({ AutoScalingGroupName }) => AutoScalingGroupName));
  }),
];

/** Permission to read a network does not imply permission to read every service in it. */
function ofService(kinds: string, list: Lister): Lister {
  return (ctx, id) =>
    list(ctx, id).catch((error) => {
      if (!failedWith(error, /^AccessDenied/)) throw error;
      return [{ source: `any ${kinds}`, reason: "The credentials may not list them." }];
    });
}

function scalingGroups(ctx: Ctx): Promise<AutoScalingGroup[]> {
  return ctx.shared("all auto scaling groups", () => listGroups(ctx));
}

/** The auto scaling group that has launched an instance. */
export function groupOf(instance: Instance | undefined): string | undefined {
  return instance?.Tags?.find(({ Key }) => Key === "aws:autoscaling:groupName")?.Value;
}

const contentsBy = (listers: readonly Lister[]): Lister => async (ctx, id) =>
  (await Promise.all(listers.map((list) => list(ctx, id)))).flat();

export const contentsOfVpc: Lister = contentsBy(IN_VPC);
export const contentsOfSubnet: Lister = contentsBy(IN_SUBNET);

/** A table's own routes, and its subnets' associations. */
export function routesOf(table: RouteTable): Candidate[] {
  const { RouteTableId, Associations = [] } = table;
  return [
    ...candidates("route", ownRoutes(table).map((route) => `${RouteTableId}_${destinationOf(route)}`)),
    ...Associations.filter(({ SubnetId }) => SubnetId).map(({ RouteTableAssociationId: id, SubnetId: subnet }) => (
      { type: "aws.routeTableAssociation", id: id!, props: { subnet } }
    )),
  ];
}

/** Neither an instance's first interface, nor one that a service has made for itself. */
export function isStandalone({ RequesterManaged, InterfaceType = "interface", Attachment }: NetworkInterface): boolean {
  return !RequesterManaged && InterfaceType === "interface" && !(Attachment?.InstanceId && !Attachment.DeviceIndex);
}

/** Its elastic IPs, and its attachment if it is not an instance's first. */
export async function contentsOfInterface(ctx: Ctx, id: string): Promise<Candidate[]> {
  const [{ Attachment } = {}, held] = await Promise.all([interfaces.get(ctx, id), addressesOn(ctx, id)]);
  return [
    ...candidates("networkInterfaceAttachment", [Attachment?.DeviceIndex ? Attachment.AttachmentId : undefined]),
    ...candidates("elasticIp", held.map(({ AllocationId }) => AllocationId)),
    ...candidates("elasticIpAssociation", held.map(({ AssociationId }) => AssociationId)),
  ];
}

/** Its interfaces, and its volumes besides the root. */
export async function contentsOfInstance(ctx: Ctx, id: string): Promise<Candidate[]> {
  const instance = (await instances.get(ctx, id))!;
  const volumes = (instance.BlockDeviceMappings ?? []).map(({ Ebs }) => Ebs?.VolumeId)
    .filter((volume) => volume !== rootVolumeId(instance));
  const attached = await Promise.all(
    (instance.NetworkInterfaces ?? []).map(({ NetworkInterfaceId: each, Attachment }) =>
      Attachment?.DeviceIndex ? candidates("networkInterface", [each]) : contentsOfInterface(ctx, each!)
    ),
  );
  return [
    ...candidates("volume", volumes),
    ...candidates("volumeAttachment", volumes.map((volume) => `${volume}_${id}`)),
    ...attached.flat(),
  ];
}
