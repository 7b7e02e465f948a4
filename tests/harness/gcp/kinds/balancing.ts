import { type Doc, fillIn, fingerprint, valuesAt } from "../doc.ts";
import { ApiError, ensure, ensureFresh, ensureName, ensureUnique } from "../errors.ts";
import type { Context, Kind } from "../kind.ts";
import { expand, isGlobal, linkTo, pathOf, regionOf, scopeOf } from "../paths.ts";
import type { World } from "../world.ts";
import { claimExternalIp, claimInternalIp, ephemeralIp } from "./addresses.ts";
import { ensurePorts } from "./networking.ts";

function checkNamedPorts({ namedPorts = [] }: Doc): void {
  for (const { name, port } of namedPorts) {
    ensureName("namedPorts.name", name);
    ensure(port >= 1 && port <= 65535, "namedPorts.port", port, "Must be between 1 and 65535.");
  }
}

function namedInstances({ world, scope, body: { instances } }: Context): Doc[] {
  ensure(instances, "instances", instances, "At least one instance is required.");
  return instances.map(({ instance = "" }) => world.resolve("instances", instance, scope, "instances"));
}

/** That of its members, while it has any. */
function subnetworkOf({ members = [] }: Doc, world: World): string | undefined {
  return members[0] && world.get(members[0]).networkInterfaces[0].subnetwork;
}

export const instanceGroups: Kind = {
  type: "InstanceGroup",
  refs: { network: "networks" },
  concurrent: true,
  normalise: checkNamedPorts,
  view: (doc, world) => ({
    subnetwork: subnetworkOf(doc, world),
    size: doc.members?.length ?? 0,
    fingerprint: fingerprint(doc.namedPorts),
  }),
  verbs: {
    addInstances(doc, context) {
      const { world, scope, path } = context;
      for (const { selfLink, networkInterfaces: [nic] } of namedInstances(context)) {
        ensure(scopeOf(selfLink) === scope, "instances", selfLink, "Must be in the group's zone.");
        ensure((doc.network ??= nic.network) === nic.network, "instances", selfLink, "Must be in the group's network.");
        const subnetwork = subnetworkOf(doc, world) ?? nic.subnetwork;
        if (subnetwork !== nic.subnetwork) {
          throw new ApiError(400, "wrongSubnetwork", `'${pathOf(selfLink)}' must be in '${pathOf(subnetwork)}'.`);
        }
        if (doc.members?.includes(selfLink)) {
          throw new ApiError(400, "memberAlreadyExists", `'${pathOf(selfLink)}' is already a member of '${path}'.`);
        }
        doc.members = [...doc.members ?? [], selfLink].sort();
        // A new member has yet to pass its first health checks.
        if (world.unhealthy.get(selfLink) !== Infinity) world.unhealthy.set(selfLink, world.settings.polls);
      }
    },
    removeInstances(doc, context) {
      for (const { selfLink } of namedInstances(context)) {
        if (!doc.members?.includes(selfLink)) {
          throw new ApiError(400, "memberNotFound", `'${pathOf(selfLink)}' is not a member of '${context.path}'.`);
        }
        doc.members.splice(doc.members.indexOf(selfLink), 1);
      }
    },
    setNamedPorts(doc, { body }) {
      if (body.fingerprint) ensureFresh(body.fingerprint, fingerprint(doc.namedPorts));
      checkNamedPorts(body);
      doc.namedPorts = body.namedPorts;
    },
  },
  reads: {
    listInstances: ({ members = [], namedPorts }, { world, body }) => ({
      items: members.map((instance: string) => ({ instance, namedPorts, status: world.get(instance).status }))
        .filter(({ status }: Doc) => body.instanceState !== "RUNNING" || status === "RUNNING"),
    }),
  },
};

/** The defaults of each type's own settings. */
const PROBES: Record<string, Doc> = {
  httpHealthCheck: { port: 80, requestPath: "/", proxyHeader: "NONE" },
  httpsHealthCheck: { port: 443, requestPath: "/", proxyHeader: "NONE" },
  http2HealthCheck: { port: 443, requestPath: "/", proxyHeader: "NONE" },
  tcpHealthCheck: { port: 80, proxyHeader: "NONE" },
  sslHealthCheck: { port: 443, proxyHeader: "NONE" },
  grpcHealthCheck: {},
};
const TIMING = { checkIntervalSec: 5, timeoutSec: 5, healthyThreshold: 2, unhealthyThreshold: 2 };

export const healthChecks: Kind = {
  type: "HealthCheck",
  required: ["type"],
  defaults: TIMING,
  mutable: ["type", "description", "logConfig", ...Object.keys(TIMING), ...Object.keys(PROBES)],
  normalise(doc) {
    const key = `${doc.type.toLowerCase()}HealthCheck`, given = Object.keys(PROBES).filter((probe) => doc[probe]);
    ensure(given.join() === key, "type", doc.type, `Needs ${key} and no other type's settings.`);
    ensure(doc.timeoutSec <= doc.checkIntervalSec, "timeoutSec", doc.timeoutSec, "Must not exceed checkIntervalSec.");
    const probe = doc[key], { port, ...defaults } = PROBES[key];
    if (probe.portSpecification === "USE_SERVING_PORT") ensure(!probe.port, "port", probe.port, "Must not be set.");
    else if (!probe.portName) probe.port ??= port;
    fillIn(probe, defaults);
    ensure(probe.requestPath?.startsWith("/") ?? true, "requestPath", probe.requestPath, "Must start with a slash.");
  },
};

function normaliseBackends(doc: Doc, { world, scope, body }: Context): void {
  for (const group of valuesAt(body, "backends.group")) {
    ensure(String(group).startsWith("https://"), "backends.group", group, "Must be a fully-qualified URL.");
  }
  ensureUnique("backends.group", valuesAt(doc, "backends.group"));
  const passthrough = !isGlobal(scope) && ["EXTERNAL", "INTERNAL"].includes(doc.loadBalancingScheme);
  const { protocol } = fillIn(
    doc,
    passthrough ? { protocol: "TCP" } : { protocol: "HTTP", portName: "http", port: 80 },
  );
  const fits = passthrough ? /^(TCP|UDP|UNSPECIFIED)$/.test(protocol) : protocol !== "UDP";
  ensure(fits, "protocol", protocol, "Does not suit this kind of load balancer.");
  for (const backend of doc.backends ?? []) {
    const near = backend.group && (isGlobal(scope) || regionOf(scopeOf(backend.group)) === scope);
    ensure(near, "backends.group", backend.group, "Must be an instance group in the service's region.");
    ensure(world.get(backend.group).network, "backends.group", backend.group, "The group must have a network.");
    fillIn(
      backend,
      passthrough ? { balancingMode: "CONNECTION" } : { balancingMode: "UTILIZATION", capacityScaler: 1 },
    );
    const { balancingMode: mode } = backend;
    ensure(!passthrough || mode === "CONNECTION", "backends.balancingMode", mode, "Must be CONNECTION.");
  }
}

export const backendServices: Kind = {
  type: "BackendService",
  defaults: {
    description: "",
    loadBalancingScheme: "EXTERNAL",
    timeoutSec: 30,
    sessionAffinity: "NONE",
    connectionDraining: { drainingTimeoutSec: 0 },
  },
  refs: { "backends.group": "instanceGroups", healthChecks: "healthChecks", network: "networks" },
  mutable: [
    ...["description", "backends", "healthChecks", "timeoutSec", "protocol", "portName", "sessionAffinity"],
    ...["affinityCookieTtlSec", "connectionDraining", "enableCDN", "localityLbPolicy", "logConfig", "failoverPolicy"],
  ],
  fingerprint: true,
  normalise(doc, context) {
    normaliseBackends(doc, context);
    const { healthChecks: checks = [], loadBalancingScheme: scheme } = doc;
    const counted = checks.length === 1 || (checks.length === 0 && !doc.backends);
    ensure(counted, "healthChecks", checks, "A service with backends needs exactly one health check.");
    for (const check of checks) {
      const usable = scopeOf(check) === context.scope || (scheme === "INTERNAL" && isGlobal(scopeOf(check)));
      ensure(usable, "healthChecks", check, "Must be in the same scope as the backend service.");
    }
    ensure(!doc.network || scheme === "INTERNAL", "network", doc.network, "Only an internal service has a network.");
  },
  reads: {
    getHealth(doc, { world, scope, body }) {
      const group = world.resolve("group", body.group ?? "", scope, "instanceGroups");
      ensure(valuesAt(doc, "backends.group").includes(group.selfLink), "group", body.group, "Is not a backend.");
      const healthStatus = group.members?.map((instance: string) => {
        const { status, networkInterfaces } = world.get(instance), failures = world.unhealthy.get(instance) ?? 0;
        if (failures > 0) world.unhealthy.set(instance, failures - 1);
        const healthState = status === "RUNNING" && failures === 0 ? "HEALTHY" : "UNHEALTHY";
        return { instance, healthState, ipAddress: networkInterfaces[0].networkIP };
      });
      return { kind: "compute#backendServiceGroupHealth", healthStatus };
    },
  },
};

/** Proxies and pools are not modelled, so a target is only checked for its shape. */
const targetLink = (target: string, scope: string): string => linkTo(expand("target", target, scope, "target\\w+"));

function assignAddress(doc: Doc, { world, scope }: Context): void {
  let ip = doc.IPAddress;
  if (ip?.includes("/")) ip = world.resolve("IPAddress", ip, scope, "addresses").address;
  if (doc.loadBalancingScheme === "INTERNAL") {
    const network = doc.network && world.get(doc.network);
    ensure(doc.subnetwork || network?.autoCreateSubnetworks !== false, "subnetwork", "", "This field is required.");
    const subnetwork = world.get(doc.subnetwork ?? `${scope}/subnetworks/${network?.name ?? "default"}`);
    Object.assign(doc, { subnetwork: subnetwork.selfLink, network: subnetwork.network });
    doc.IPAddress = claimInternalIp(world, "IPAddress", doc.subnetwork, ip);
    return;
  }
  const networkless = doc.loadBalancingScheme !== "EXTERNAL" || !(doc.network ?? doc.subnetwork);
  ensure(networkless, "network", doc.network ?? doc.subnetwork, "An external forwarding rule has no network.");
  doc.IPAddress = ip ? claimExternalIp(world, "IPAddress", ip, doc.selfLink) : ephemeralIp(world);
}

export const forwardingRules: Kind = {
  type: "ForwardingRule",
  defaults: { description: "", IPProtocol: "TCP", loadBalancingScheme: "EXTERNAL", networkTier: "PREMIUM" },
  refs: { backendService: "backendServices", network: "networks", subnetwork: "subnetworks" },
  mutable: ["allowGlobalAccess"],
  labels: "afterInsert",
  fingerprint: true,
  normalise(doc, context) {
    const { world, scope, path } = context, { backendService, loadBalancingScheme: scheme } = doc;
    const internal = scheme === "INTERNAL";
    ensure(internal || !doc.allowGlobalAccess, "allowGlobalAccess", true, "Only for internal forwarding rules.");
    if (world.find(path)) return;

    doc.IPProtocol = doc.IPProtocol.toUpperCase();
    ensure(!backendService !== !doc.target, "target", doc.target, "Needs either a target or a backend service.");
    doc.target &&= targetLink(doc.target, scope);
    if (backendService) {
      const { loadBalancingScheme, protocol } = world.get(backendService);
      const regional = !isGlobal(scope) && scopeOf(backendService) === scope;
      ensure(regional, "backendService", backendService, "Only a regional rule can name one, in its own region.");
      ensure(loadBalancingScheme === scheme, "loadBalancingScheme", scheme, "Must match the backend service's.");
      ensure(
        [doc.IPProtocol, "UNSPECIFIED"].includes(protocol),
        "IPProtocol",
        doc.IPProtocol,
        "Must match the service's.",
      );
    }
    const given = ["ports", "portRange", "allPorts"].filter((key) => doc[key]);
    ensure(given.length <= 1, "ports", given, "These fields exclude each other.");
    ensure(!internal || !doc.portRange, "portRange", doc.portRange, "An internal rule takes ports or allPorts.");
    ensure((doc.ports?.length ?? 0) <= 5, "ports", doc.ports, "At most five ports are allowed.");
    for (const ports of [doc.ports ?? doc.portRange ?? []].flat()) ensurePorts("ports", ports);
    doc.portRange &&= doc.portRange.replace(/^\d+$/, "$&-$&");
    assignAddress(doc, context);
  },
  verbs: {
    setTarget(doc, { body, scope }) {
      ensure(doc.target, "target", body.target, "The rule forwards to a backend service.");
      doc.target = targetLink(body.target ?? "", scope);
    },
  },
};
