import type { AwsView } from "../../../harness/aws/mod.ts";
import { type Doc, fields, pluck, protocolName, type Reader } from "./fields.ts";

export const dhcpOptions: Reader = async ({ ec2 }, id) => {
  const { tags, dhcpConfigurations } = fields((await ec2.describeDhcpOptions({ DhcpOptionsIds: [id] })).DhcpOptions);
  const option = (name: string) => pluck(dhcpConfigurations.find(({ key }: Doc) => key === name)?.values, "value");
  return {
    tags,
    domainName: option("domain-name")?.[0],
    domainNameServers: option("domain-name-servers"),
    ntpServers: option("ntp-servers"),
    netbiosNameServers: option("netbios-name-servers"),
    netbiosNodeType: option("netbios-node-type")?.[0],
    ipv6AddressPreferredLeaseTime: option("ipv6-address-preferred-lease-time")?.[0],
    vpcs: pluck((await ec2.describeVpcs()).Vpcs!.filter((vpc) => vpc.DhcpOptionsId === id), "VpcId"),
  };
};

export const networkAcl: Reader = async ({ ec2 }, id) => {
  const acl = fields((await ec2.describeNetworkAcls({ NetworkAclIds: [id] })).NetworkAcls);
  const entries = acl.entries.filter(({ ruleNumber }: Doc) => ruleNumber < 32767).map((entry: Doc) => ({
    ...entry,
    action: entry.ruleAction,
    protocol: protocolName(entry.protocol),
    cidr: entry.cidrBlock ?? entry.ipv6CidrBlock,
    fromPort: entry.icmpTypeCode?.type ?? entry.portRange?.from,
    toPort: entry.icmpTypeCode?.code ?? entry.portRange?.to,
  }));
  const directions = Object.groupBy<string, Doc>(entries, ({ egress }) => egress ? "egress" : "ingress");
  return { ...acl, ...directions, subnets: pluck(acl.associations, "subnet") };
};

export const egressOnlyInternetGateway: Reader = async ({ ec2 }, id) => {
  const answer = await ec2.describeEgressOnlyInternetGateways({ EgressOnlyInternetGatewayIds: [id] });
  const gateway = fields(answer.EgressOnlyInternetGateways);
  return { ...gateway, ...gateway.attachments[0] };
};

export const vpcEndpoint: Reader = async ({ ec2 }, id) => {
  const endpoint = fields((await ec2.describeVpcEndpoints({ VpcEndpointIds: [id] })).VpcEndpoints);
  return {
    ...endpoint,
    ...endpoint.dnsOptions,
    type: endpoint.vpcEndpointType,
    securityGroups: pluck(endpoint.groups, "group"),
    policy: endpoint.policyDocument && JSON.parse(endpoint.policyDocument),
  };
};

export const customerGateway: Reader = async ({ ec2 }, id) => {
  const gateway = fields((await ec2.describeCustomerGateways({ CustomerGatewayIds: [id] })).CustomerGateways);
  return { ...gateway, bgpAsn: gateway.bgpAsnExtended ?? gateway.bgpAsn };
};

export const vpnGateway: Reader = async ({ ec2 }, id) => {
  const gateway = fields((await ec2.describeVpnGateways({ VpnGatewayIds: [id] })).VpnGateways);
  const { RouteTables = [] } = await ec2.describeRouteTables();
  const propagating = RouteTables.filter((table) => pluck(table.PropagatingVgws, "GatewayId")?.includes(id));
  return {
    ...gateway,
    vpc: gateway.vpcAttachments.find(({ state }: Doc) => state === "attached")?.vpc,
    propagateTo: pluck(propagating, "RouteTableId"),
  };
};

export const vpnConnection: Reader = async ({ ec2 }, id, recorded) => {
  const connection = fields((await ec2.describeVpnConnections({ VpnConnectionIds: [id] })).VpnConnections);
  const tunnels: Doc[] = connection.options.tunnelOptions.map((tunnel: Doc) => ({
    ...tunnel,
    insideCidr: tunnel.tunnelInsideCidr,
    ikeVersions: pluck(tunnel.ikeVersions, "value"),
    phase1DhGroupNumbers: pluck(tunnel.phase1DHGroupNumbers, "value"),
  }));
  // AWS lists them in no fixed order.
  const [tunnel1, tunnel2] = tunnels[0].outsideIpAddress === recorded!.outputs.tunnel1Address
    ? tunnels
    : tunnels.reverse();
  return {
    ...connection,
    ...connection.options,
    staticRoutes: pluck(connection.routes?.filter(({ state }: Doc) => state !== "deleted"), "destinationCidrBlock"),
    tunnel1,
    tunnel2,
    tunnel1PreSharedKey: tunnel1.preSharedKey,
    tunnel2PreSharedKey: tunnel2.preSharedKey,
  };
};

export const vpcPeering: Reader = async (cloud, id) => {
  const seenFrom = async ({ ec2 }: AwsView) =>
    fields((await ec2.describeVpcPeeringConnections({ VpcPeeringConnectionIds: [id] })).VpcPeeringConnections);
  const { tags, status, requesterVpcInfo: own, accepterVpcInfo: { region } } = await seenFrom(cloud);
  // Each side's options show only in its own region.
  const { accepterVpcInfo: peer } = await seenFrom(cloud.at({ region }));
  return {
    tags,
    vpc: own.vpc,
    peerVpc: peer.vpc,
    peerRegion: peer.region,
    peerOwnerId: peer.owner,
    allowDnsResolution: own.peeringOptions?.allowDnsResolutionFromRemoteVpc,
    peerAllowDnsResolution: peer.peeringOptions?.allowDnsResolutionFromRemoteVpc,
    acceptedByDavit: status.code === "active",
  };
};
