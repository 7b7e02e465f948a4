import * as aws from "davit/aws";
import { contract } from "davit/testing";
import * as read from "../read_back/network.ts";
import { hardAws as setUp } from "../support.ts";

const tags = { tags: { Team: "web" } };

function network() {
  const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  const subnet = (name: string, n: number) => aws.subnet(name, { vpc, cidrBlock: `10.0.${n}.0/24` });
  return { vpc, subnet };
}

const twoVpcs = () => [aws.vpc("a", { cidrBlock: "10.0.0.0/16" }), aws.vpc("b", { cidrBlock: "10.0.0.0/16" })];

export const networkContracts = [
  contract({
    type: aws.vpc,
    readBack: read.vpc,
    setUp,
    scenario: () => ({
      props: { cidrBlock: "10.0.0.0/16", instanceTenancy: "dedicated" as const },
      updates: [
        tags,
        { enableDnsHostnames: true },
        { enableDnsSupport: false, enableDnsHostnames: false },
        { secondaryCidrBlocks: ["10.2.0.0/16", "10.1.0.0/16"], amazonProvidedIpv6CidrBlock: true },
        { secondaryCidrBlocks: ["10.1.0.0/17"], amazonProvidedIpv6CidrBlock: undefined },
        { instanceTenancy: undefined },
      ],
      replacements: [{ cidrBlock: "10.9.0.0/16" }, { instanceTenancy: "dedicated" as const }],
    }),
  }),
  contract({
    type: aws.subnet,
    readBack: read.subnet,
    setUp,
    scenario() {
      const vpc = aws.vpc("a", { cidrBlock: "10.0.0.0/16", amazonProvidedIpv6CidrBlock: true });
      const other = aws.vpc("b", { cidrBlock: "10.0.0.0/16" });
      const block = (n: number) => vpc.ipv6CidrBlock.map((all) => all!.replace(/0?0::\/56$/, `0${n}::/64`));
      return {
        fixtures: [vpc, other],
        props: { vpc, cidrBlock: "10.0.1.0/24", availabilityZone: "us-east-1a" },
        updates: [
          { mapPublicIpOnLaunch: true, ...tags },
          { ipv6CidrBlock: block(1), assignIpv6AddressOnCreation: true, enableDns64: true },
          { ipv6CidrBlock: block(2) },
        ],
        replacements: [
          { cidrBlock: "10.0.1.0/25" },
          { availabilityZone: "us-east-1b" },
          { vpc: other, ipv6CidrBlock: undefined, assignIpv6AddressOnCreation: undefined, enableDns64: undefined },
        ],
      };
    },
  }),
  ...(["internetGateway", "routeTable"] as const).map((name) =>
    contract({
      type: aws[name] as typeof aws.routeTable,
      readBack: read[name],
      setUp,
      scenario() {
        const fixtures = twoVpcs();
        return { fixtures, props: { vpc: fixtures[0] }, updates: [tags], replacements: [{ vpc: fixtures[1] }] };
      },
    })
  ),
  contract({
    type: aws.route,
    readBack: read.route,
    setUp,
    scenario() {
      const { vpc, subnet } = network();
      const [routeTable, other] = ["a", "b"].map((name) => aws.routeTable(name, { vpc }));
      const gateway = aws.internetGateway("main", { vpc });
      const nat = aws.natGateway("main", { subnet: subnet("a", 1) });
      return {
        fixtures: [routeTable, other, gateway, nat],
        props: { routeTable, destination: "0.0.0.0/0", target: gateway },
        updates: [{ target: nat }],
        replacements: [{ routeTable: other }, { destination: "::/0", target: gateway }],
      };
    },
  }),
  contract({
    type: aws.routeTableAssociation,
    readBack: read.routeTableAssociation,
    setUp,
    scenario() {
      const { vpc, subnet } = network();
      const tables = ["a", "b"].map((name) => aws.routeTable(name, { vpc }));
      const subnets = ["a", "b"].map(subnet);
      return {
        fixtures: [tables, subnets],
        props: { subnet: subnets[0], routeTable: tables[0] },
        updates: [{ routeTable: tables[1] }],
        replacements: [{ subnet: subnets[1] }],
      };
    },
  }),
  contract({
    type: aws.securityGroup,
    readBack: read.securityGroup,
    setUp,
    scenario() {
      const [vpc, other] = twoVpcs();
      const group = aws.securityGroup("peer", { vpc });
      const https = { protocol: "tcp", port: 443, cidr: "0.0.0.0/0" };
      return {
        fixtures: [group, other],
        props: { vpc, ingress: [https] },
        updates: [
          {
            ingress: [{ ...https, description: "Web" }, { protocol: 17, fromPort: 1, toPort: 9, group }, {
              protocol: "-1",
              self: true,
            }],
          },
          { egress: [], ...tags },
          { egress: [{ protocol: "icmp", cidr: "10.0.0.0/8" }, { protocol: 50, cidr: "::/0" }] },
          { egress: undefined, ingress: [https] },
        ],
        drift: { ingress: [{ ...https, port: 22 }] },
        replacements: [{ groupName: "web" }, { description: "Serves the web", egress: [] }, { vpc: other }],
      };
    },
  }),
  contract({
    type: aws.securityGroupRule,
    readBack: read.securityGroupRule,
    setUp,
    scenario() {
      const { vpc } = network();
      const groups = ["a", "b"].map((name) => aws.securityGroup(name, { vpc, ingress: [] }));
      return {
        fixtures: groups,
        props: { securityGroup: groups[0], protocol: "tcp", port: 443, cidr: "10.0.0.0/8" },
        updates: [{ port: 8443 }, { protocol: "udp", port: undefined, fromPort: 1, toPort: 9 }, {
          description: "Low",
          ...tags,
        }],
        drift: { toPort: 10 },
        replacements: [
          { cidr: undefined, group: groups[1] },
          { group: undefined, self: true },
          { self: undefined, prefixList: "pl-63a5400a" },
          { direction: "egress" as const },
          { securityGroup: groups[1] },
        ],
      };
    },
  }),
  contract({
    type: aws.elasticIp,
    readBack: read.elasticIp,
    setUp,
    scenario: () => ({ props: {}, updates: [tags] }),
    exempt: {
      publicIpv4Pool: "The stand-in has no pools of a customer's addresses.",
      networkBorderGroup: "The stand-in has no local zones.",
    },
  }),
  contract({
    type: aws.natGateway,
    readBack: read.natGateway,
    setUp,
    scenario() {
      const { vpc, subnet } = network();
      const subnets = ["a", "b"].map(subnet);
      const elasticIp = aws.elasticIp("own", {});
      return {
        fixtures: [subnets, elasticIp, aws.internetGateway("main", { vpc })],
        props: { subnet: subnets[0] },
        updates: [tags],
        replacements: [
          { subnet: subnets[1] },
          { elasticIp },
          { privateIp: "10.0.1.9" },
          { connectivityType: "private" as const, elasticIp: undefined },
        ],
      };
    },
  }),
];
