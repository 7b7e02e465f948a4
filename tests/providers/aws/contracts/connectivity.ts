import { secret } from "davit";
import * as aws from "davit/aws";
import { contract } from "davit/testing";
import * as read from "../read_back/connectivity.ts";
import { hardAws as setUp } from "../support.ts";

const tags = { tags: { Team: "web" } };

const network = (name: string, n: number) => aws.vpc(name, { cidrBlock: `10.${n}.0.0/16`, enableDnsHostnames: true });
const twoVpcs = () => [network("a", 0), network("b", 1)];
const twoSubnets = (vpc: ReturnType<typeof network>) =>
  ["a", "b"].map((zone, n) =>
    aws.subnet(zone, { vpc, cidrBlock: `10.0.${n}.0/24`, availabilityZone: `us-east-1${zone}` })
  );
const twoTables = (vpc: ReturnType<typeof network>) => ["a", "b"].map((name) => aws.routeTable(name, { vpc }));

export const connectivityContracts = [
  contract({
    type: aws.dhcpOptions,
    readBack: read.dhcpOptions,
    setUp,
    scenario() {
      const vpcs = twoVpcs();
      return {
        fixtures: vpcs,
        props: { domainName: "example.test", domainNameServers: ["10.0.0.9", "10.0.0.2"], vpcs: [vpcs[0]] },
        updates: [{ vpcs: [vpcs[1]] }, { vpcs, ...tags }],
        replacements: [
          { domainNameServers: ["10.0.0.2", "10.0.0.9", "AmazonProvidedDNS"] },
          { domainName: undefined, ntpServers: ["169.254.169.123"], ipv6AddressPreferredLeaseTime: 600 },
          { netbiosNameServers: ["10.0.0.7"], netbiosNodeType: 2 as const },
        ],
      };
    },
  }),
  contract({
    type: aws.networkAcl,
    readBack: read.networkAcl,
    setUp,
    scenario() {
      const [vpc, other] = twoVpcs();
      const subnets = twoSubnets(vpc);
      const allow = { ruleNumber: 100, action: "allow" as const, cidr: "0.0.0.0/0" };
      const https = { ...allow, protocol: "tcp", port: 443 };
      return {
        fixtures: [subnets, other],
        props: { vpc, ingress: [https], subnets: [subnets[0]] },
        updates: [
          {
            ingress: [
              { ...https, action: "deny" as const },
              { ...allow, ruleNumber: 20, protocol: 17, fromPort: 1, toPort: 9 },
              { ...allow, ruleNumber: 30, protocol: "icmp", fromPort: 3, toPort: 4 },
              { ...allow, ruleNumber: 40, protocol: "icmpv6", cidr: "2001:DB8:0::/48" },
            ],
          },
          { egress: [{ ...allow, protocol: "all" }, { ...allow, ruleNumber: 32766, protocol: 50 }], ...tags },
          { subnets: [subnets[1]], egress: undefined },
        ],
        replacements: [{ vpc: other, subnets: undefined }],
      };
    },
  }),
  contract({
    type: aws.egressOnlyInternetGateway,
    readBack: read.egressOnlyInternetGateway,
    setUp,
    scenario() {
      const fixtures = twoVpcs();
      return { fixtures, props: { vpc: fixtures[0] }, updates: [tags], replacements: [{ vpc: fixtures[1] }] };
    },
  }),
  contract({
    type: aws.vpcEndpoint,
    readBack: read.vpcEndpoint,
    setUp,
    scenario() {
      const [vpc, other] = twoVpcs();
      const [subnets, group] = [twoSubnets(vpc), aws.securityGroup("own", { vpc })];
      return {
        fixtures: [subnets, group, other, aws.vpcEndpoint("gateway", { vpc, serviceName: "s3" })],
        props: { vpc, serviceName: "s3", type: "Interface" as const, subnets: [subnets[0]] },
        updates: [
          { subnets, ipAddressType: "dualstack" as const },
          { securityGroups: [group], privateDnsEnabled: true, ...tags },
          { privateDnsOnlyForInboundResolverEndpoint: true, securityGroups: undefined },
          { policy: { Statement: { Effect: "Allow", Principal: "*", Action: ["s3:GetObject"], Resource: "*" } } },
        ],
        replacements: [
          { serviceName: "ecr.dkr", privateDnsOnlyForInboundResolverEndpoint: undefined },
          { vpc: other, subnets: undefined },
        ],
      };
    },
    exempt: { routeTables: "Tried on a gateway endpoint.", type: "Tried on a gateway endpoint." },
  }),
  contract({
    type: aws.vpcEndpoint,
    readBack: read.vpcEndpoint,
    setUp,
    scenario() {
      const vpc = network("a", 0);
      const tables = twoTables(vpc);
      const policy = '{ "Statement": [{ "Effect": "Deny", "Principal": "*", "Action": "*", "Resource": "*" }] }';
      return {
        fixtures: tables,
        props: { vpc, serviceName: "com.amazonaws.us-east-1.dynamodb", routeTables: [tables[0]], policy },
        updates: [{ routeTables: [tables[1]] }, { policy: undefined, ...tags }],
        replacements: [{ serviceName: "s3" }, { type: "Interface" as const, routeTables: undefined }],
      };
    },
    exempt: Object.fromEntries(
      [
        "vpc",
        "subnets",
        "securityGroups",
        "privateDnsEnabled",
        "privateDnsOnlyForInboundResolverEndpoint",
        "ipAddressType",
      ]
        .map((key) => [key, "Tried on an interface endpoint."]),
    ),
  }),
  contract({
    type: aws.customerGateway,
    readBack: read.customerGateway,
    setUp,
    scenario: () => ({
      props: { ipAddress: "192.0.2.1" },
      updates: [tags],
      replacements: [
        { bgpAsn: 4_200_000_000 },
        { deviceName: "office" },
        { certificate: "arn:aws:acm:us-east-1:123456789012:certificate/office" },
        { ipAddress: undefined },
      ],
    }),
  }),
  contract({
    type: aws.vpnGateway,
    readBack: read.vpnGateway,
    setUp,
    scenario() {
      const [vpc, other] = twoVpcs();
      const tables = twoTables(vpc);
      return {
        fixtures: [tables, other],
        props: { vpc, propagateTo: [tables[0]] },
        updates: [{ propagateTo: [tables[1]] }, tags],
        replacements: [{ amazonSideAsn: 64600 }, { availabilityZone: "us-east-1a" }, { vpc: other, propagateTo: [] }],
      };
    },
  }),
  contract({
    type: aws.vpnConnection,
    readBack: read.vpnConnection,
    setUp,
    scenario() {
      const gateways = twoVpcs().map((vpc, n) => aws.vpnGateway(`g${n}`, { vpc }));
      const offices = [1, 2].map((n) => aws.customerGateway(`c${n}`, { ipAddress: `192.0.2.${n}` }));
      return {
        fixtures: [gateways, offices],
        props: {
          customerGateway: offices[0],
          vpnGateway: gateways[0],
          staticRoutesOnly: true,
          staticRoutes: ["192.168.0.0/24"],
          tunnel2: { ikeVersions: ["ikev2" as const], insideCidr: "169.254.10.0/30" },
          tunnel1PreSharedKey: "early_key",
          tunnel2PreSharedKey: "other_key",
        },
        updates: [
          { staticRoutes: ["192.168.2.0/24", "192.168.1.0/24"], ...tags },
          { localIpv4NetworkCidr: "192.168.0.0/16", remoteIpv4NetworkCidr: "10.0.0.0/16" },
          {
            tunnel1: { phase1DhGroupNumbers: [20, 14], dpdTimeoutSeconds: 45 },
            tunnel2: { insideCidr: "169.254.10.0/30" },
          },
          { tunnel1PreSharedKey: secret("first_key"), tunnel2PreSharedKey: "second_key" },
          { customerGateway: offices[1], vpnGateway: gateways[1] },
        ],
        drift: { tunnel1PreSharedKey: "stolen_key" },
        replacements: [{ staticRoutesOnly: undefined, staticRoutes: undefined }],
      };
    },
    exempt: { transitGateway: "It needs a gateway that no resource makes, and has a test of its own." },
  }),
  contract({
    type: aws.vpcPeering,
    readBack: read.vpcPeering,
    setUp,
    scenario() {
      const [a, b] = twoVpcs();
      const provider = aws.config({ region: "eu-west-1" });
      const far = aws.vpc("far", { cidrBlock: "10.2.0.0/16", enableDnsHostnames: true }, { provider });
      return {
        fixtures: [a, b, far],
        props: { vpc: a, peerVpc: far },
        updates: [{ peerAllowDnsResolution: true }, { allowDnsResolution: true, ...tags }],
        replacements: [{ peerVpc: b }, { vpc: b, peerVpc: a }],
      };
    },
    exempt: {
      peerRegion: "It follows from the peer, and has a test of its own.",
      peerOwnerId: "It follows from the peer, and has a test of its own.",
    },
  }),
];
