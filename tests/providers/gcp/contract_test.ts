import * as gcp from "davit/gcp";
import { contract, nameOf, unenrolled, verifyContract } from "davit/testing";
import { importer } from "../../../providers/gcp/import.ts";
import { assert } from "../../harness/assert.ts";
import { startGcp } from "../../harness/gcp/mod.ts";
import * as read from "./read_back.ts";
import { DEBIAN } from "./support.ts";

async function setUp() {
  const cloud = await startGcp({ polls: 0, keepAlive: true });
  return {
    cloud,
    importer,
    options: { env: cloud.env },
    inventory: () => Object.keys(cloud.inventory()),
    [Symbol.asyncDispose]: cloud[Symbol.asyncDispose],
  };
}

const REGION = "us-east1", ZONE = "us-east1-b";
const described = { description: "Second thoughts" }, named = { name: "chosen" };
const labelled = { labels: { team: "web" } };
const account = (name: string) => `${name}@davit-test.iam.gserviceaccount.com`;
const machine = (name: string) => gcp.instance(name, { machineType: "e2-small", image: DEBIAN });

const contracts = [
  contract({
    type: gcp.network,
    readBack: read.network,
    setUp,
    scenario: () => ({
      props: { autoCreateSubnetworks: true },
      updates: [{ mtu: 1500 }, { routingMode: "GLOBAL" as const }],
      replacements: [named, described, { autoCreateSubnetworks: false }],
    }),
  }),
  contract({
    type: gcp.subnetwork,
    readBack: read.subnetwork,
    setUp,
    scenario() {
      const [a, b] = [gcp.network("a", {}), gcp.network("b", {})];
      return {
        fixtures: [a, b],
        props: { network: a, ipCidrRange: "10.0.0.0/24" },
        updates: [
          { privateIpGoogleAccess: true },
          { ipCidrRange: "10.0.0.0/22", flowLogs: true },
          { secondaryIpRanges: [{ rangeName: "pods", ipCidrRange: "10.1.0.0/20" }] },
          { secondaryIpRanges: [{ rangeName: "pods", ipCidrRange: "10.2.0.0/20" }] },
          { secondaryIpRanges: [] },
        ],
        replacements: [{ ipCidrRange: "10.0.0.0/25" }, named, described, { network: b }, { region: REGION }],
      };
    },
  }),
  contract({
    type: gcp.firewall,
    readBack: read.firewall,
    setUp,
    scenario() {
      const network = gcp.network("a", {});
      return {
        fixtures: network,
        props: { allowed: [{ protocol: "TCP", ports: [443, "8000-8100"] }], sourceRanges: ["10.0.0.0/8"] },
        updates: [
          { priority: 0, disabled: true, logging: true, ...described },
          { allowed: [{ protocol: "icmp" }], denied: [], destinationRanges: ["10.1.0.0/16"] },
          { sourceRanges: undefined, sourceTags: ["lb"], targetTags: ["web"] },
          {
            sourceTags: [],
            targetTags: [],
            sourceServiceAccounts: [account("a")],
            targetServiceAccounts: [account("b")],
          },
        ],
        replacements: [
          { allowed: undefined, denied: [{ protocol: "all" }] },
          { direction: "EGRESS" as const, sourceServiceAccounts: undefined, destinationRanges: undefined },
          named,
          { network },
        ],
      };
    },
  }),
  contract({
    type: gcp.route,
    readBack: read.route,
    setUp,
    scenario() {
      const [network, hop] = [gcp.network("a", {}), machine("hop")];
      return {
        fixtures: [network, hop],
        props: { destRange: "192.168.0.0/16", nextHopInstance: hop },
        replacements: [
          { nextHopInstance: undefined, nextHopIp: "10.128.0.9" },
          { nextHopIp: undefined, nextHopGateway: "global/gateways/default-internet-gateway" },
          ...[{ destRange: "0.0.0.0/0" }, { priority: 0 }, { networkTags: ["out"] }, { network }, named, described],
        ],
      };
    },
  }),
  contract({
    type: gcp.router,
    readBack: read.router,
    setUp,
    scenario() {
      const [network, ip] = [gcp.network("a", {}), gcp.address("nat", {})];
      return {
        fixtures: [network, ip],
        props: { nats: [{}] },
        updates: [
          {
            nats: [{
              name: "some",
              subnetworks: ["default"],
              natIps: [ip],
              minPortsPerVm: 128,
              logging: "ALL" as const,
            }],
          },
          { asn: 64512, ...described },
          { asn: undefined, nats: [{}] },
        ],
        drift: { nats: [] },
        replacements: [named, { network }, { region: REGION }],
      };
    },
  }),
  contract({
    type: gcp.address,
    readBack: read.address,
    setUp,
    scenario() {
      const subnetwork = gcp.subnetwork("a", { ipCidrRange: "10.0.0.0/24" });
      return {
        fixtures: subnetwork,
        props: { labels: { team: "ops" } },
        updates: [labelled],
        replacements: [
          ...[{ region: REGION }, { region: "us-central1", addressType: "INTERNAL" } as const],
          ...[{ subnetwork }, { address: "10.0.0.77" }, named, described],
        ],
      };
    },
  }),
  contract({
    type: gcp.disk,
    readBack: read.disk,
    setUp,
    scenario() {
      const snapshot = gcp.snapshot("a", { disk: gcp.disk("a", { sizeGb: 5 }) });
      return {
        fixtures: snapshot,
        props: { sizeGb: 10 },
        updates: [labelled, { sizeGb: 20 }],
        replacements: [{ type: "pd-ssd" }, { image: DEBIAN }, { image: undefined, snapshot }, named, described, {
          zone: ZONE,
        }],
      };
    },
  }),
  contract({
    type: gcp.snapshot,
    readBack: read.snapshot,
    setUp,
    scenario() {
      const [a, b] = [gcp.disk("a", { sizeGb: 5 }), gcp.disk("b", { sizeGb: 5 })];
      return {
        fixtures: [a, b],
        props: { disk: a },
        updates: [labelled],
        replacements: [{ disk: b }, { snapshotType: "ARCHIVE" as const }, named, described],
      };
    },
  }),
  contract({
    type: gcp.image,
    readBack: read.image,
    setUp,
    scenario() {
      const disk = gcp.disk("a", { image: DEBIAN });
      return {
        fixtures: disk,
        props: { source: "gs://images/one.tar.gz" },
        updates: [{ family: "app" }, described, labelled],
        replacements: [
          { source: "gs://images/two.tar.gz" },
          { source: undefined, disk },
          { disk: undefined, image: DEBIAN },
          { guestOsFeatures: ["GVNIC"] },
          named,
        ],
      };
    },
    exempt: {
      "read back source": "Google does not give an archive's address back.",
      "import source": "For the same reason, it comes from Terraform's state.",
    },
  }),
  contract({
    type: gcp.instance,
    readBack: read.instance,
    setUp,
    scenario() {
      const network = gcp.network("a", { autoCreateSubnetworks: true });
      const subnetwork = gcp.subnetwork("a", { network, ipCidrRange: "10.0.0.0/24" });
      const [disk, ip] = [gcp.disk("data", { sizeGb: 5 }), gcp.address("a", {})];
      return {
        fixtures: [subnetwork, disk, ip],
        props: { machineType: "e2-small", image: DEBIAN, deletionProtection: true },
        updates: [
          { networkTags: ["web"], metadata: { "startup-script": "echo 'hi'", _key: "key" }, labels: { team: "web" } },
          { publicIp: true, deletionProtection: false, canIpForward: true, ...described },
          { machineType: "e2-medium", serviceAccount: { email: account("a") } },
          { publicIp: ip, disks: [disk], diskSizeGb: 20 },
          { disks: [{ disk, deviceName: "data" }], serviceAccount: undefined },
        ],
        replacements: [
          { image: { family: "debian-13", project: "debian-cloud" } },
          ...[{ diskType: "pd-ssd" }, { network }, { subnetwork }, { privateIp: "10.0.0.9" }, { spot: true }, named],
          { zone: "us-central1-b", disks: [] },
        ],
      };
    },
  }),
  contract({
    type: gcp.instanceGroup,
    readBack: read.instanceGroup,
    setUp,
    scenario() {
      const [a, b, network] = [machine("a"), machine("b"), gcp.network("a", {})];
      return {
        fixtures: [a, b, network],
        props: { instances: [a] },
        updates: [{ instances: [b] }, { namedPorts: [{ name: "http", port: 80 }] }, { namedPorts: [] }],
        replacements: [named, described, { network, instances: [] }, { zone: ZONE }],
      };
    },
  }),
  contract({
    type: gcp.healthCheck,
    readBack: read.healthCheck,
    setUp,
    scenario: () => ({
      props: { port: 80 },
      updates: [
        { port: 8080 },
        { type: "HTTP" as const, ...described },
        { requestPath: "/health", checkInterval: "10s", timeout: 7000, healthyThreshold: 1, unhealthyThreshold: 5 },
        { type: "SSL" as const, requestPath: undefined },
      ],
      replacements: [named, { region: REGION }],
    }),
  }),
  contract({
    type: gcp.backendService,
    readBack: read.backendService,
    setUp,
    scenario() {
      const [a, b] = [gcp.healthCheck("a", { port: 80 }), gcp.healthCheck("b", { port: 81 })];
      const [group, far] = [gcp.instanceGroup("a", {}), gcp.healthCheck("far", { port: 80, region: REGION })];
      return {
        fixtures: [a, b, far, group],
        props: { healthCheck: a, backends: [group] },
        updates: [{ healthCheck: b }, { sessionAffinity: "CLIENT_IP" as const, drainingTimeout: "1m", ...described }, {
          backends: [],
        }],
        replacements: [{ loadBalancingScheme: "EXTERNAL" as const }, { protocol: "UDP" as const }, named, {
          region: REGION,
          healthCheck: far,
        }],
      };
    },
  }),
  contract({
    type: gcp.forwardingRule,
    readBack: read.forwardingRule,
    setUp,
    scenario() {
      const service = (name: string, loadBalancingScheme: "INTERNAL" | "EXTERNAL", region?: string) => {
        const healthCheck = gcp.healthCheck(name, { port: 80, region });
        return gcp.backendService(name, { healthCheck, region, loadBalancingScheme, protocol: "UNSPECIFIED" });
      };
      const [inner, outer, far] = [
        service("a", "INTERNAL"),
        service("b", "EXTERNAL"),
        service("c", "EXTERNAL", REGION),
      ];
      const network = gcp.network("a", { autoCreateSubnetworks: true });
      const [subnetwork, ip] = [gcp.subnetwork("a", { network, ipCidrRange: "10.0.0.0/24" }), gcp.address("a", {})];
      return {
        fixtures: [inner, outer, far, subnetwork, ip],
        props: { backendService: inner, ports: [80, 443] },
        updates: [{ allowGlobalAccess: true }, labelled],
        replacements: [
          ...[{ network }, { subnetwork }, { ipAddress: "10.0.0.9" }, { ports: undefined, allPorts: true }],
          {
            ...{ backendService: outer, loadBalancingScheme: "EXTERNAL" as const, ipAddress: ip },
            ...{ network: undefined, subnetwork: undefined, allowGlobalAccess: undefined },
          },
          ...[{ allPorts: undefined, portRange: 80 }, { ipProtocol: "udp" }, named, described],
          { region: REGION, backendService: far, ipAddress: undefined },
        ],
      };
    },
  }),
  contract({
    type: gcp.drain.resource,
    setUp,
    scenario() {
      const groups = ["a", "b"].map((name) => gcp.instanceGroup(name, {}));
      return {
        fixtures: groups,
        props: { instanceGroups: groups[0] },
        updates: [{ instanceGroups: groups, timeout: "1m" }],
      };
    },
    exempt: { "read back": "A drain is only a record. Its own tests follow the hosts in and out." },
  }),
];

for (const each of contracts) {
  Deno.test(`${nameOf(each)} passes the contract`, async () => void await verifyContract(each));
}

Deno.test("every Google type has a contract", () => assert.deepEqual(unenrolled(gcp, contracts), []));
