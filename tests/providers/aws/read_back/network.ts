import { type Doc, fields, pluck, protocolName, type Reader } from "./fields.ts";

const associated = (blocks: Doc[] = [], key: string) =>
  pluck(blocks.filter((block) => block[`${key}State`].state === "associated"), key)!;

export const vpc: Reader = async ({ ec2 }, VpcId) => {
  const vpc = fields((await ec2.describeVpcs({ VpcIds: [VpcId] })).Vpcs);
  const support = await ec2.describeVpcAttribute({ VpcId, Attribute: "enableDnsSupport" });
  const hostnames = await ec2.describeVpcAttribute({ VpcId, Attribute: "enableDnsHostnames" });
  return {
    ...vpc,
    enableDnsSupport: support.EnableDnsSupport?.Value,
    enableDnsHostnames: hostnames.EnableDnsHostnames?.Value,
    secondaryCidrBlocks: associated(vpc.cidrBlockAssociationSet, "cidrBlock").filter((each) => each !== vpc.cidrBlock),
    amazonProvidedIpv6CidrBlock: associated(vpc.ipv6CidrBlockAssociationSet, "ipv6CidrBlock").length > 0,
  };
};

export const subnet: Reader = async ({ ec2 }, id) => {
  const subnet = fields((await ec2.describeSubnets({ SubnetIds: [id] })).Subnets);
  return { ...subnet, ipv6CidrBlock: associated(subnet.ipv6CidrBlockAssociationSet, "ipv6CidrBlock")[0] };
};

export const internetGateway: Reader = async ({ ec2 }, id) => {
  const gateway = fields((await ec2.describeInternetGateways({ InternetGatewayIds: [id] })).InternetGateways);
  return { ...gateway, ...gateway.attachments[0] };
};

export const routeTable: Reader = async ({ ec2 }, id) =>
  fields((await ec2.describeRouteTables({ RouteTableIds: [id] })).RouteTables);

export const route: Reader = async (cloud, id) => {
  const [tableId, wanted] = id.split("_");
  const table = await routeTable(cloud, tableId);
  const route = table.routes
    .map((each: Doc) => ({ ...each, destination: each.destinationCidrBlock ?? each.destinationIpv6CidrBlock }))
    .find(({ destination }: Doc) => destination === wanted);
  return { ...table, ...route, target: route.gateway ?? route.natGateway };
};

export const routeTableAssociation: Reader = async ({ ec2 }, id) => {
  const associations = (await ec2.describeRouteTables()).RouteTables!.flatMap((table) => table.Associations ?? []);
  return fields(associations.find((each) => each.RouteTableAssociationId === id));
};

function ruleOf(item: object): Doc {
  const rule = fields(item), group = rule.referencedGroupInfo?.group, self = group === rule.group;
  return {
    ...rule,
    securityGroup: rule.group,
    direction: rule.isEgress ? "egress" : "ingress",
    protocol: protocolName(rule.ipProtocol),
    cidr: rule.cidrIpv4 ?? rule.cidrIpv6,
    group: self ? undefined : group,
    self,
  };
}

export const securityGroup: Reader = async ({ ec2 }, id) => {
  const answer = await ec2.describeSecurityGroupRules({ Filters: [{ Name: "group-id", Values: [id] }] });
  const rules = Object.groupBy(answer.SecurityGroupRules!.map(ruleOf), ({ direction }) => direction);
  return { ...fields((await ec2.describeSecurityGroups({ GroupIds: [id] })).SecurityGroups), ...rules };
};

export const securityGroupRule: Reader = async ({ ec2 }, id) =>
  ruleOf((await ec2.describeSecurityGroupRules({ SecurityGroupRuleIds: [id] })).SecurityGroupRules!);

export const elasticIp: Reader = async ({ ec2 }, id) =>
  fields((await ec2.describeAddresses({ AllocationIds: [id] })).Addresses);

export const natGateway: Reader = async ({ ec2 }, id) => {
  const gateway = fields((await ec2.describeNatGateways({ NatGatewayIds: [id] })).NatGateways);
  const [{ allocation, privateIp }] = gateway.natGatewayAddresses;
  return { ...gateway, elasticIp: allocation, privateIp };
};
