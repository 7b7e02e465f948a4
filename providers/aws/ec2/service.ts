import { defineService, type Service } from "../core/service.ts";
import type * as Sdk from "./ec2_sdk.ts";

/** What not-found codes call the object of an action, where the action has another name for it. */
const OTHER_NAMES: Readonly<Record<string, string>> = {
  DeleteEgressOnlyInternetGateway: "Gateway",
  DeleteSecurityGroup: "Group",
  DeleteVpnConnectionRoute: "Route",
  DescribeAddresses: "Allocation",
  DescribeSecurityGroups: "Group",
  DetachNetworkInterface: "Attachment",
  DetachVolume: "Attachment",
  DetachVpnGateway: "VpnGatewayAttachment",
  DisassociateAddress: "Association",
  DisassociateIamInstanceProfile: "Association",
  DisassociateRouteTable: "Association",
  DisassociateSubnetCidrBlock: "SubnetCidrBlockAssociation",
  DisassociateVpcCidrBlock: "VpcCidrBlockAssociation",
  ReleaseAddress: "Allocation",
  RevokeSecurityGroupEgress: "Permission|SecurityGroupRule",
  RevokeSecurityGroupIngress: "Permission|SecurityGroupRule",
};

/** The parent that each action removes something from. If the parent is gone, so is the child. */
const PARENTS: Readonly<Record<string, string>> = {
  AssociateDhcpOptions: "Vpc",
  DeleteNetworkAclEntry: "NetworkAcl",
  DeleteRoute: "RouteTable",
  DeleteVpnConnectionRoute: "VpnConnection",
  DescribeSecurityGroupRules: "Group",
  DetachInternetGateway: "Vpc",
  DetachVolume: "Instance",
  DetachVpnGateway: "Vpc",
  DisableVgwRoutePropagation: "RouteTable|Gateway|VpnGateway",
  RevokeSecurityGroupEgress: "Group",
  RevokeSecurityGroupIngress: "Group",
};

/** EC2 spells them in many ways: InvalidVpcID.NotFound, InvalidVolume.NotFound, NatGatewayNotFound. */
function notFound(...nouns: (string | undefined)[]): RegExp {
  return new RegExp(`^(Invalid)?(${nouns.filter(Boolean).join("|")})s?(Id)?\\.?NotFound`, "i");
}

/** The listings whose pages hold fewer than 1,000. */
const PAGE_SIZES: Readonly<Record<string, number>> = {
  DescribeEgressOnlyInternetGateways: 255,
  DescribeLaunchTemplates: 200,
  DescribeLaunchTemplateVersions: 200,
  DescribeRouteTables: 100,
  DescribeVolumes: 500,
};

export const ec2: Service<typeof Sdk> = defineService({
  name: "ec2",
  id: "EC2",
  load: () => import("./ec2_sdk.ts"),
  client: "EC2Client",
  repeatable: /Tags$|^Modify\w+(Attribute|MetadataOptions)$|^(Start|Stop|Terminate|Monitor|Unmonitor)Instances$/,
  absent: /^[\w.]*NotFound/i,
  gone(action): RegExp {
    const noun = action.replace(/^[A-Z][a-z]+/, "").replace(/(?<=ss)es$|(?<!s)s$/, "");
    return notFound(noun, OTHER_NAMES[action], PARENTS[action]);
  },
  parentGone: (action) => action in PARENTS ? notFound(PARENTS[action]) : undefined,
  rateLimit: "action",
  // Large accounts refuse a listing that asks for no page size. A call that follows pages has the key `NextToken`.
  complete: (action, input) => "NextToken" in input ? { MaxResults: PAGE_SIZES[action] ?? 1000, ...input } : input,
});
