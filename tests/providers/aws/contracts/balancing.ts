import * as aws from "davit/aws";
import { contract } from "davit/testing";
import * as read from "../read_back/balancing.ts";
import { hardAws as setUp } from "../support.ts";

const tags = { tags: { Team: "web" } };

/** A VPC with subnets in three zones. */
export function zones(name = "main") {
  const vpc = aws.vpc(name, { cidrBlock: "10.0.0.0/16" });
  const subnets = ["a", "b", "c"].map((zone, n) =>
    aws.subnet(`${name}-${zone}`, { vpc, cidrBlock: `10.0.${n}.0/24`, availabilityZone: `us-east-1${zone}` })
  );
  return { vpc, subnets };
}

function balanced(type: "application" | "network") {
  const { vpc, subnets } = zones();
  const protocol = type === "network" ? "TCP" : "HTTP";
  return {
    balancers: ["a", "b"].map((name) => aws.loadBalancer(name, { type, subnets })),
    groups: ["a", "b"].map((name) => aws.targetGroup(name, { vpc, protocol, port: 80 })),
  };
}

async function withCertificates() {
  const cloud = await setUp();
  const [main, extra] = await Promise.all(["example.com", "example.org", "example.net"].map(cloud.addCertificate));
  return { ...cloud, main, extra };
}

/** A type whose props depend on the kind of balancer has a contract for each kind. */
const inTheOther = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, "Its other contract tries it."]));

export const balancingContracts = [
  contract({
    type: aws.targetGroup,
    readBack: read.targetGroup,
    setUp,
    scenario() {
      const [vpc, other] = ["a", "b"].map((name) => aws.vpc(name, { cidrBlock: "10.0.0.0/16" }));
      return {
        fixtures: [vpc, other],
        props: {
          vpc,
          protocol: "HTTP" as const,
          port: 80,
          attributes: { "load_balancing.cross_zone.enabled": "true" },
        },
        updates: [
          { healthCheck: { path: "/health", port: 8081, interval: "5s", matcher: "200-299" }, ...tags },
          { deregistrationDelay: "30s", slowStart: "1m", stickiness: { type: "lb_cookie" as const } },
          {
            slowStart: undefined,
            algorithm: "least_outstanding_requests" as const,
            stickiness: { type: "app_cookie" as const, cookieName: "session", duration: "1h" },
            attributes: { "load_balancing.cross_zone.enabled": "false" },
          },
        ],
        replacements: [
          { port: 8080, name: "web" },
          { protocolVersion: "GRPC" as const, healthCheck: {} },
          { targetType: "ip" as const, ipAddressType: "ipv6" as const, name: undefined },
          { vpc: other },
        ],
      };
    },
    exempt: inTheOther("protocol", "proxyProtocolV2", "preserveClientIp"),
  }),
  contract({
    type: aws.targetGroup,
    readBack: read.targetGroup,
    setUp,
    scenario() {
      const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
      return {
        fixtures: vpc,
        props: { vpc, protocol: "TCP" as const, port: 443 },
        updates: [
          { proxyProtocolV2: true, preserveClientIp: false, stickiness: { type: "source_ip" as const }, ...tags },
          { healthCheck: { path: "/health" }, deregistrationDelay: 0 },
          { healthCheck: { healthyThreshold: 2 } },
        ],
        replacements: [{ protocol: "TCP_UDP" as const, preserveClientIp: undefined }],
      };
    },
    exempt: inTheOther(
      ...["vpc", "name", "port", "protocolVersion", "targetType", "ipAddressType"],
      ...["slowStart", "algorithm", "attributes"],
    ),
  }),
  contract({
    type: aws.loadBalancer,
    readBack: read.loadBalancer,
    setUp,
    scenario() {
      const { vpc, subnets: [a, b, c] } = zones();
      const group = aws.securityGroup("web", { vpc });
      return {
        fixtures: [a, b, c, group, aws.internetGateway("main", { vpc })],
        props: { subnets: [a, b], attributes: { "routing.http.desync_mitigation_mode": "monitor" } },
        updates: [
          { idleTimeout: "2m", http2: false, dropInvalidHeaders: true, preserveHostHeader: true, ...tags },
          { subnets: [c, a], securityGroups: [group], deletionProtection: true },
          { securityGroups: [], deletionProtection: undefined, ipAddressType: "dualstack" as const },
          { accessLogs: { bucket: "logs" }, attributes: { "routing.http.desync_mitigation_mode": "strictest" } },
        ],
        replacements: [{ name: "web" }, { scheme: "internet-facing" as const }],
      };
    },
    exempt: inTheOther("type", "crossZone"),
  }),
  contract({
    type: aws.loadBalancer,
    readBack: read.loadBalancer,
    setUp,
    scenario() {
      const { vpc, subnets: [a, b, c] } = zones();
      const securityGroups = [aws.securityGroup("web", { vpc })];
      const [first, second] = ["a", "b"].map((name) => aws.elasticIp(name, {}));
      return {
        fixtures: [a, b, c, securityGroups, first, second, aws.internetGateway("main", { vpc })],
        props: { type: "network" as const, scheme: "internet-facing" as const, subnets: [a] },
        updates: [
          { crossZone: true, ...tags },
          { subnets: [{ subnet: a }, { subnet: b, elasticIp: first }] },
          { subnets: [a, { subnet: b, elasticIp: second }] },
          { subnets: [c] },
        ],
        replacements: [
          { securityGroups },
          { scheme: "internal" as const, subnets: [{ subnet: a, privateIp: "10.0.0.9" }] },
          { type: "application" as const, subnets: [b, c] },
        ],
      };
    },
    exempt: inTheOther(
      ...["name", "securityGroups", "ipAddressType", "deletionProtection", "accessLogs", "attributes"],
      ...["idleTimeout", "http2", "dropInvalidHeaders", "preserveHostHeader"],
    ),
  }),
  contract({
    type: aws.listener,
    readBack: read.listener,
    setUp: withCertificates,
    scenario({ main, extra }) {
      const { balancers, groups } = balanced("application");
      const targetGroups = [{ targetGroup: groups[0], weight: 9 }, { targetGroup: groups[1] }];
      return {
        fixtures: [balancers, groups],
        props: { loadBalancer: balancers[0], protocol: "HTTP" as const, port: 80, targetGroup: groups[0] },
        updates: [
          { targetGroup: undefined, redirect: { protocol: "HTTPS" as const, port: 443, host: "#{host}" }, ...tags },
          { redirect: undefined, fixedResponse: { status: 503, body: "<b>Back & soon</b>" } },
          { protocol: "HTTPS" as const, port: 443, certificate: main, extraCertificates: [{ domain: "example.org" }] },
          { certificate: extra, extraCertificates: [main, { domain: "example.net" }] },
          { extraCertificates: [main], sslPolicy: "ELBSecurityPolicy-TLS13-1-3-2021-06" },
          { fixedResponse: undefined, forward: { targetGroups, stickiness: "1h" } },
        ],
        drift: { forward: undefined, fixedResponse: { status: 404 }, extraCertificates: [] },
        replacements: [{ loadBalancer: balancers[1] }],
      };
    },
    exempt: inTheOther("alpnPolicy"),
  }),
  contract({
    type: aws.listener,
    readBack: read.listener,
    setUp: withCertificates,
    scenario() {
      const { balancers: [loadBalancer], groups } = balanced("network");
      return {
        fixtures: [loadBalancer, groups],
        props: { loadBalancer, protocol: "TCP" as const, port: 443, targetGroup: groups[0] },
        updates: [
          { port: 8443, targetGroup: groups[1], ...tags },
          { protocol: "TLS" as const, certificate: { domain: "example.com" }, alpnPolicy: "HTTP2Only" as const },
        ],
        drift: { protocol: "TCP" as const, certificate: undefined, alpnPolicy: undefined },
      };
    },
    exempt: inTheOther("loadBalancer", "forward", "redirect", "fixedResponse", "sslPolicy"),
  }),
  contract({
    type: aws.listenerRule,
    readBack: read.listenerRule,
    setUp,
    scenario() {
      const { balancers: [loadBalancer], groups } = balanced("application");
      const listeners = [80, 8080].map((port) =>
        aws.listener(`${port}`, { loadBalancer, protocol: "HTTP", port, targetGroup: groups[0] })
      );
      return {
        fixtures: [listeners, groups],
        props: { listener: listeners[0], priority: 10, conditions: { paths: ["/b", "/a/*"] }, targetGroup: groups[0] },
        updates: [
          { priority: 20, conditions: { hosts: ["*.example.com"], methods: ["POST", "GET"] }, ...tags },
          { conditions: { headers: { "X-B": ["2", "1"], "X-A": ["*"] }, sourceIps: ["10.0.0.0/8"] } },
          { conditions: { query: [{ key: "v", value: "2" }, { value: "beta" }] } },
          { targetGroup: undefined, redirect: { path: "/new/#{path}", query: "", status: 302 as const } },
          { redirect: undefined, fixedResponse: { status: 204 } },
          { fixedResponse: undefined, forward: { targetGroups: [{ targetGroup: groups[1], weight: 5 }] } },
        ],
        replacements: [{ listener: listeners[1] }],
      };
    },
  }),
  contract({
    type: aws.targetAttachment,
    readBack: read.targetAttachment,
    setUp,
    scenario() {
      const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
      const groups = ["a", "b"].map((name) =>
        aws.targetGroup(name, { vpc, protocol: "TCP", port: 80, targetType: "ip" })
      );
      return {
        fixtures: groups,
        props: { targetGroup: groups[0], target: "10.0.0.9" },
        replacements: [
          { port: 8080 },
          { port: undefined },
          { target: "10.9.0.9", availabilityZone: "all" },
          { availabilityZone: "us-east-1a" },
          { targetGroup: groups[1] },
        ],
      };
    },
  }),
];
