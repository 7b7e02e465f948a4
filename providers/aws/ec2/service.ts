import type * as Sdk from "../core/ec2_sdk.ts";
import { defineService, type Service } from "../core/service.ts";

/** Whose absence means that a call's object is gone, besides what the call is named after. */
const ALSO_GONE: Readonly<Record<string, string>> = {
  AssociateDhcpOptions: "Vpc",
  DeleteEgressOnlyInternetGateway: "Gateway",
  DeleteNetworkAclEntry: "NetworkAcl",
  DeleteRoute: "RouteTable",
  DeleteSecurityGroup: "Group",
  DeleteVpnConnectionRoute: "VpnConnection|Route",
  DescribeAddresses: "Allocation",
  DescribeSecurityGroupRules: "Group",
  DescribeSecurityGroups: "Group",
  DetachInternetGateway: "Vpc",
  DetachNetworkInterface: "Attachment",
  DetachVolume: "Attachment|Instance",
  DetachVpnGateway: "VpnGatewayAttachment|Vpc",
  DisableVgwRoutePropagation: "RouteTable|Gateway|VpnGateway",
  DisassociateAddress: "Association",
  DisassociateIamInstanceProfile: "Association|Instance",
  DisassociateRouteTable: "Association",
  DisassociateSubnetCidrBlock: "SubnetCidrBlockAssociation|Subnet",
  DisassociateVpcCidrBlock: "VpcCidrBlockAssociation|Vpc",
  ReleaseAddress: "Allocation",
  RevokeSecurityGroupEgress: "Group|Permission|SecurityGroupRule",
  RevokeSecurityGroupIngress: "Group|Permission|SecurityGroupRule",
};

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
  load: () => import("../core/ec2_sdk.ts"),
  client: "EC2Client",
  repeatable: /Tags$|^Modify\w+(Attribute|MetadataOptions)$|^(Start|Stop|Terminate|Monitor|Unmonitor)Instances$/,
  absent: /^[\w.]*NotFound/i,
  gone(action): RegExp {
    const noun = action.replace(/^[A-Z][a-z]+/, "").replace(/(?<=ss)es$|(?<!s)s$/, "");
    return new RegExp(`^(Invalid)?(${noun}|${ALSO_GONE[action] ?? noun})s?(Id)?\\.?NotFound`, "i");
  },
  rateLimit: "action",
  // Large accounts refuse a listing that asks for no page size. A call that follows pages has the key `NextToken`.
  complete: (action, input) => "NextToken" in input ? { MaxResults: PAGE_SIZES[action] ?? 1000, ...input } : input,
});
