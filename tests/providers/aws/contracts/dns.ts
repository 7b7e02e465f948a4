import * as aws from "davit/aws";
import { contract } from "davit/testing";
import { IMAGE } from "../../../harness/aws/mod.ts";
import * as read from "../read_back/dns.ts";
import { hardAws as setUp } from "../support.ts";
import { zones } from "./balancing.ts";

const tags = { tags: { Team: "web" } };
const alias = { dnsName: "D111.CloudFront.net.", hostedZoneId: "Z2FDTNDATAQYW2" };
const twins = () => ["a", "b"].map((name) => aws.hostedZone(name, { name: "shop.example" }));

export const dnsContracts = [
  contract({
    type: aws.hostedZone,
    readBack: read.hostedZone,
    setUp,
    scenario() {
      const [a, b] = ["a", "b"].map((name) => aws.vpc(name, { cidrBlock: "10.0.0.0/16" }));
      return {
        fixtures: [a, b],
        props: { name: "Shop.Example.", vpcs: [a], tags: { A: "b" } },
        updates: [{ comment: "Inner", vpcs: [a, { vpc: "vpc-0123", region: "eu-west-1" }], ...tags }, { vpcs: [b] }],
        replacements: [{ vpcs: [] }, { name: "shop.test" }],
      };
    },
  }),
  contract({
    type: aws.dnsRecord,
    readBack: read.dnsRecord,
    setUp,
    scenario() {
      const [zone, other] = twins();
      return {
        fixtures: [zone, other],
        props: { zone, name: "*.shop.example", type: "CNAME" as const, values: ["old.example"] },
        updates: [
          { values: ["new.example"], ttl: "1m" },
          { type: undefined, values: undefined, ttl: undefined, alias, evaluateTargetHealth: true },
          { setIdentifier: "blue", weight: 0 },
          { weight: 10, alias: undefined, evaluateTargetHealth: undefined, values: ["192.0.2.2", "192.0.2.1"] },
        ],
        drift: { values: ["192.0.2.9"], weight: 1 },
        replacements: [
          { setIdentifier: "green" },
          { type: "TXT" as const, values: ["v=spf1 -all"] },
          { name: "shop.example" },
          { zone: other },
        ],
      };
    },
    exempt: { "read back zoneName": "It is the zone's." } as object,
  }),
  contract({
    type: aws.certificate,
    readBack: read.certificate,
    setUp,
    scenario() {
      const [zone, other] = twins();
      const [extra, moved] = ["c", "d"].map((name) => aws.hostedZone(name, { name: "shop.test" }));
      return {
        fixtures: [zone, other, extra, moved],
        props: { domain: "shop.example", alternativeNames: ["shop.test"], zone, extraZones: [extra] },
        updates: [tags, { zone: other, extraZones: [moved] }],
        replacements: [
          { alternativeNames: ["*.shop.example", "shop.test"] },
          { domain: "www.shop.example", keyAlgorithm: "EC_prime256v1" as const },
        ],
      };
    },
    exempt: {
      "drift zone": "A certificate does not know its zones. A record that is missing shows as `validated`.",
      "drift extraZones": "As for zone.",
    },
  }),
  contract({
    type: aws.scalingPolicy,
    readBack: read.scalingPolicy,
    setUp,
    scenario() {
      const { vpc, subnets } = zones();
      const launchTemplate = aws.launchTemplate("web", { image: IMAGE, instanceType: "t3.micro" });
      const groups = ["a", "b"].map((name) =>
        aws.autoScalingGroup(name, { launchTemplate, subnets, minSize: 0, maxSize: 2 })
      );
      const routed = {
        loadBalancer: aws.loadBalancer("web", { subnets }),
        targetGroup: aws.targetGroup("web", { vpc, protocol: "HTTP", port: 80 }),
      };
      const metric = { namespace: "Shop", metricName: "Backlog", dimensions: { Queue: "jobs" }, unit: "Count" };
      return {
        fixtures: [groups, routed],
        props: { autoScalingGroup: groups[0], targetValue: 50 },
        updates: [
          { targetValue: 62.5, disableScaleIn: true, estimatedInstanceWarmup: "2m", enabled: false },
          { metric: "ALBRequestCountPerTarget" as const, ...routed },
          { metric, loadBalancer: undefined, targetGroup: undefined },
        ],
        replacements: [{ policyName: "backlog" }, { autoScalingGroup: groups[1] }],
      };
    },
  }),
];
