/** Props that name other AWS objects, and what a plain id of each kind looks like. */
import { type Claim, type LinkOptions, type LinkSchema, type Lookup, parent, slot, use } from "davit/provider";

const elbArn = (kind: string): string => `arn:[\\w-]+:elasticloadbalancing:[^:]*:\\d*:${kind}/.+`;

const IDS = {
  customerGateway: "cgw-\\w+",
  dhcpOptions: "dopt-\\w+",
  egressOnlyInternetGateway: "eigw-\\w+",
  elasticIp: "eipalloc-\\w+",
  instance: "i-\\w+",
  internetGateway: "igw-\\w+",
  launchTemplate: "lt-\\w+",
  listener: elbArn("listener"),
  loadBalancer: elbArn("loadbalancer"),
  natGateway: "nat-\\w+",
  networkInterface: "eni-\\w+",
  routeTable: "rtb-\\w+",
  securityGroup: "sg-\\w+",
  subnet: "subnet-\\w+",
  targetGroup: elbArn("targetgroup"),
  volume: "vol-\\w+",
  vpc: "vpc-\\w+",
  vpcEndpoint: "vpce-\\w+",
  vpcPeering: "pcx-\\w+",
  vpnGateway: "vgw-\\w+",
};

type Kind = keyof typeof IDS;
type Linker = <const K extends Kind>(kinds: K | readonly K[], options?: LinkOptions) => LinkSchema<`aws.${K}`>;

function linker(link: typeof parent): Linker {
  return <K extends Kind>(kinds: K | readonly K[], options?: LinkOptions) => {
    const list: readonly K[] = typeof kinds === "string" ? [kinds] : kinds;
    const pattern = new RegExp(`^(${list.map((kind) => IDS[kind]).join("|")})$`);
    return link(list.map((kind) => `aws.${kind}` as const), { pattern, by: ["id", "arn"], ...options });
  };
}

/** The ids that have the form of this type's, such as "aws.vpc". None for a type that nothing links to by id. */
export function idsOfType(type: string, ids: readonly string[]): string[] {
  const form = IDS[type.slice("aws.".length) as Kind];
  return form ? ids.filter((id) => new RegExp(`^${form}$`).test(id)) : [];
}

/** The object that this one lives in. */
export const inside: Linker = linker(parent);

/** An object that this one uses. */
export const uses: Linker = linker(use);

/** A VPC has one internet gateway. Public resources are created after it, and deleted before it. */
export function internetOf(vpc: unknown): Claim {
  return slot("VPC's internet gateway", vpc);
}

/** For `needs`: the gateways of the VPCs that these declared subnets are in. */
export function internetFor(subnets: readonly unknown[], lookup: Lookup): Claim[] {
  return subnets.flatMap((subnet) => lookup(subnet)?.vpc ?? []).map(internetOf);
}

/** An address serves one NAT gateway, interface or balancer at a time. */
export function addressInUse(elasticIp: unknown): Claim {
  return slot("elastic IP", elasticIp);
}

export function privateAddress(subnet: unknown, address: unknown): Claim {
  return slot("private address", subnet, address);
}
