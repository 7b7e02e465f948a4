import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { assert } from "../assert.ts";
import { type Doc, type Gcp, startGcp } from "./mod.ts";

// Loaded by name, so that the type checker need not read the client's declarations.
const protos = fileURLToPath(import.meta.resolve("@google-cloud/compute/build/protos/protos.json"));
const require = createRequire(protos);
const ZONE = "zones/us-central1-a", REGION = "regions/us-central1";
const DEBIAN = "projects/debian-cloud/global/images/family/debian-12";
const OPTIONS = { retry: null, timeout: Infinity };

/** The real clients, authenticated by the real library. */
function connect(gcp: Gcp) {
  const { project, region, zone, port } = gcp, clients: Doc = {};
  const authClient = new (require("google-gax").googleAuthLibrary.IdentityPoolClient)(gcp.credentials);
  const settings = { apiEndpoint: "127.0.0.1", port, protocol: "http", projectId: project, authClient };

  async function call(service: string, method: string, request: Doc = {}, options: Doc = {}) {
    const file = `../src/v1/${service.replace(/(?<!^)[A-Z]/g, "_$&").toLowerCase()}_client.js`;
    clients[service] ??= new (require(file)[`${service}Client`])(settings);
    const location = /^(Region|Sub|Routers|Addresses|Forwarding)/.test(service) ? { region } : { zone };
    const [reply] = await clients[service][method]({ project, ...location, ...request }, { ...OPTIONS, ...options });
    return reply.latestResponse ?? reply;
  }

  async function finish(operation: Doc) {
    const service = `${operation.zone ? "Zone" : operation.region ? "Region" : "Global"}Operations`;
    while (operation.status !== "DONE") operation = await call(service, "wait", { operation: operation.name });
    return operation;
  }

  async function change(service: string, method: string, request: Doc) {
    assert.equal((await finish(await call(service, method, request))).error, undefined);
  }

  return { call, finish, change };
}

/** For what the client cannot send. Resolves to the error's reason, or to "ok" once the change is made. */
async function raw(gcp: Gcp, method: string, path: string, body?: Doc, token = gcp.token) {
  const url = `${gcp.endpoint}/compute/v1/projects/${gcp.project}/${path}`;
  const response = await fetch(url, {
    method,
    body: JSON.stringify(body),
    headers: { authorization: `Bearer ${token}` },
  });
  const { error } = await response.json();
  gcp.settle();
  return error ? `${error.errors[0].reason}: ${error.message}` : "ok";
}

const machine = (name: string, nic: Doc = {}) => ({
  name,
  machineType: `${ZONE}/machineTypes/e2-small`,
  disks: [{ boot: true, autoDelete: true, initializeParams: { sourceImage: DEBIAN } }],
  networkInterfaces: [nic],
});

Deno.test("operations take polls, replay by request id and can fail inside", async () => {
  await using gcp = await startGcp({ polls: 2, pageSize: 2 });
  const { call, finish } = connect(gcp);
  const requestId = crypto.randomUUID(), networkResource = { name: "net", autoCreateSubnetworks: false };
  const firewallResource = { name: "web", network: "global/networks/net", allowed: [{ IPProtocol: "TCP" }] };

  const first = await call("Networks", "insert", { networkResource, requestId });
  assert.equal(first.status, "PENDING");
  await assert.rejects(call("Firewalls", "insert", { firewallResource }), /is not ready/);
  assert.equal((await call("Networks", "insert", { networkResource, requestId })).name, first.name);
  await assert.rejects(call("Networks", "insert", { networkResource }), { httpStatusCode: 409 });
  assert.equal((await finish(first)).targetId, gcp.get("global/networks/net")!.id);

  await finish(await call("Firewalls", "insert", { firewallResource }));
  const found = await call("GlobalOperations", "list", { filter: `clientOperationId = "${requestId}"` });
  assert.deepEqual(found.map((operation: Doc) => operation.name), [first.name]);
  const firewall = await call("Firewalls", "get", { firewall: "web" });
  assert.deepEqual([firewall.network, firewall.sourceRanges], [first.targetLink, ["0.0.0.0/0"]]);

  const failed = await finish(await call("Networks", "delete", { network: "net" }));
  assert.equal(failed.error.errors[0].code, "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE");
  gcp.calls.length = 0;
  assert.deepEqual([(await call("Routes", "list")).length, gcp.calls.length], [6, 3]);

  gcp.remove("global/firewalls/web");
  await finish(await call("Networks", "delete", { network: "net" }));
  assert.deepEqual(gcp.inventory(), {});
  gcp.expireOperations();
  await assert.rejects(call("GlobalOperations", "get", { operation: first.name }), { httpStatusCode: 404 });
});

Deno.test("an instance lives by Google's rules", async () => {
  await using gcp = await startGcp();
  const { call, change } = connect(gcp), instance = "web", path = `${ZONE}/instances/web`;
  const read = () => call("Instances", "get", { instance });
  const ip = async () => (await read()).networkInterfaces[0].accessConfigs[0].natIP;

  gcp.publishImage({ family: "debian-12" });
  await change("Instances", "insert", { instanceResource: machine("web", { accessConfigs: [{}] }) });
  assert.match(gcp.get(`${ZONE}/disks/web`)!.sourceImage, /debian-cloud\/global\/images\/debian-12-v2$/);
  assert.match(await raw(gcp, "DELETE", `${ZONE}/disks/web`), /^resourceInUseByAnotherResource.*instances\/web/);

  const { labelFingerprint, tags } = await read(), before = await ip();
  gcp.edit(path, { labels: { by: "hand" } });
  const instancesSetLabelsRequestResource = { labelFingerprint, labels: { a: "b" } };
  await assert.rejects(call("Instances", "setLabels", { instance, instancesSetLabelsRequestResource }), { code: 9 });
  await change("Instances", "setTags", { instance, tagsResource: { ...tags, items: ["http"] } });
  await change("Instances", "update", { instance, instanceResource: { ...await read(), description: "new" } });
  const { description, labels, tags: { items } } = gcp.get(path)!;
  assert.deepEqual([description, labels, items], ["new", { by: "hand" }, ["http"]]);

  const machineType = `${ZONE}/machineTypes/e2-medium`;
  const resize = { instance, instancesSetMachineTypeRequestResource: { machineType } };
  await assert.rejects(call("Instances", "setMachineType", resize), /must be stopped/);
  await change("Instances", "stop", { instance });
  await change("Instances", "setMachineType", resize);
  await change("Instances", "start", { instance });
  assert.match(await ip(), /^203\.0\.113\./);
  assert.notEqual(await ip(), before);

  await change("Instances", "setDeletionProtection", { resource: instance, deletionProtection: true });
  await assert.rejects(call("Instances", "delete", { instance }), /protected/);
  await change("Instances", "setDeletionProtection", { resource: instance, deletionProtection: false });
  await change("Instances", "delete", { instance });
  assert.deepEqual(gcp.inventory(), {});
});

Deno.test("a balancer reports its members' health and holds its parts", async () => {
  await using gcp = await startGcp();
  const { call, change } = connect(gcp);
  const { selfLink: instance } = gcp.insert(`${ZONE}/instances`, machine("web"));
  const { selfLink: group } = gcp.insert(`${ZONE}/instanceGroups`, { name: "web", network: "global/networks/default" });
  const { address } = gcp.insert(`${REGION}/addresses`, { name: "web" });
  const check = gcp.insert(`${REGION}/healthChecks`, { name: "web", type: "HTTP", httpHealthCheck: {} });
  const backendServiceResource = { name: "web", backends: [{ group }], healthChecks: [check.selfLink] };
  await change("RegionBackendServices", "insert", { backendServiceResource });
  const backendService = `${REGION}/backendServices/web`;
  const rule = gcp.insert(`${REGION}/forwardingRules`, {
    name: "web",
    backendService,
    portRange: "80",
    IPAddress: address,
  });
  assert.deepEqual([rule.portRange, gcp.get(`${REGION}/addresses/web`)!.status], ["80-80", "IN_USE"]);

  const add = { instanceGroup: "web", instanceGroupsAddInstancesRequestResource: { instances: [{ instance }] } };
  await change("InstanceGroups", "addInstances", add);
  await assert.rejects(call("InstanceGroups", "addInstances", add), /already a member/);
  const ask = { backendService: "web", resourceGroupReferenceResource: { group } };
  const health = async () => (await call("RegionBackendServices", "getHealth", ask)).healthStatus[0]?.healthState;
  assert.deepEqual([await health(), await health()], ["UNHEALTHY", "HEALTHY"]);
  gcp.setHealth(instance, false);
  assert.equal(await health(), "UNHEALTHY");
  const list = { instanceGroup: "web", instanceGroupsListInstancesRequestResource: {} };
  assert.equal((await call("InstanceGroups", "listInstances", list))[0].instance, instance);
  gcp.remove(instance);
  assert.equal(await health(), undefined);

  for (const path of [group, check.selfLink, backendService, `${REGION}/addresses/web`]) {
    assert.throws(() => gcp.remove(path), /already being used/);
  }
});

Deno.test("each request is accepted or refused as at Google", async () => {
  await using gcp = await startGcp();
  const network = "global/networks/default", allowed = [{ IPProtocol: "tcp" }], vm = `${ZONE}/instances/vm`;
  const nat = {
    name: "n",
    natIpAllocateOption: "AUTO_ONLY",
    sourceSubnetworkIpRangesToNat: "ALL_SUBNETWORKS_ALL_IP_RANGES",
  };
  const steps: [string, string, Doc | undefined, RegExp?][] = [
    ["POST", "global/firewalls", { name: "Bad", allowed }, /must be a match/i],
    ["POST", "global/firewalls", { name: "f", allowed: [{ ipProtocol: "tcp" }] }, /no such field/],
    ["POST", "global/firewalls", { name: "f", allowed, priority: "1" }, /type int32/],
    ["POST", "global/firewalls", { name: "f", allowed, direction: "UP" }, /one of EGRESS, INGRESS/],
    ["POST", "global/firewalls", { name: "f", allowed, network: "default" }, /malformed/],
    ["POST", "global/firewalls", { name: "f", allowed, network: "global/networks/no" }, /^notFound/],
    ["POST", "global/firewalls?requestId=1", { name: "f", allowed }, /UUID/],
    ["POST", "global/firewalls", { name: "f", allowed, targetTags: ["a"], disabled: true }],
    ["PATCH", "global/firewalls/f", { direction: "EGRESS" }, /cannot be modified/],
    ["PATCH", "global/firewalls/f", { targetTags: [] }],
    ["POST", `${REGION}/routers`, { name: "r", network, description: "d", nats: [nat] }],
    ["POST", `${REGION}/routers`, { name: "r2", network, nats: [nat] }, /only one/],
    ["PUT", `${REGION}/routers/r`, { name: "r", network }],
    ["POST", `${REGION}/subnetworks`, { name: "s", network, ipCidrRange: "10.128.1.0/24" }, /Conflicts/],
    ["POST", `${REGION}/subnetworks`, { name: "s", network, ipCidrRange: "10.0.0.0/24" }],
    ["PATCH", `${REGION}/subnetworks/s`, { stackType: "IPV4_ONLY" }, /^conditionNotMet/],
    ["POST", `${REGION}/subnetworks/s/expandIpCidrRange`, { ipCidrRange: "10.0.0.0/25" }, /superset/],
    ["POST", `${REGION}/subnetworks/s/expandIpCidrRange`, { ipCidrRange: "10.0.0.0/23" }],
    ["POST", `${REGION}/addresses`, { name: "a", addressType: "INTERNAL", subnetwork: `${REGION}/subnetworks/s` }],
    ["DELETE", `${REGION}/subnetworks/s`, undefined, /^resourceInUse/],
    ["POST", "global/addresses", { name: "g" }],
    ["POST", "global/forwardingRules", {
      name: "g",
      target: "global/targetTcpProxies/p",
      IPAddress: "global/addresses/g",
    }],
    ["POST", "global/routes", { name: "r", network, destRange: "10.9.0.0/16" }, /one next hop/],
    ["POST", `${ZONE}/disks`, { name: "d", labels: { Upper: "x" } }, /label key/],
    ["POST", `${ZONE}/disks`, { name: "d", sourceImage: "projects/stranger/global/images/i" }, /^forbidden/],
    ["POST", `${ZONE}/disks`, { name: "d", sourceImage: DEBIAN, sizeGb: "20" }],
    ["POST", `${ZONE}/disks/d/resize`, { sizeGb: "15" }, /must be larger/],
    ["POST", `${ZONE}/disks/d/resize`, { sizeGb: "30" }],
    ["POST", `${ZONE}/disks/d/createSnapshot`, { name: "s" }],
    ["POST", "global/images", { name: "i", family: "app", sourceSnapshot: "global/snapshots/s" }],
    ["GET", "global/images/family/app", undefined],
    ["POST", "global/images/i/deprecate", { state: "OBSOLETE" }],
    ["GET", `${ZONE}/imageFamilyViews/app`, undefined, /^notFound/],
    ["POST", `${ZONE}/disks`, { name: "e", sourceImage: "global/images/i" }, /obsolete/],
    ["POST", `${ZONE}/instances`, machine("vm")],
    ["POST", `${vm}/attachDisk`, { source: `${ZONE}/disks/d`, deviceName: "data" }],
    ["POST", "global/images", { name: "j", sourceDisk: `${ZONE}/disks/d` }, /^resourceInUse/],
    ["POST", `${vm}/detachDisk?deviceName=data`, undefined],
    ["POST", `${vm}/addAccessConfig`, {}, /^required/],
    ["POST", `${vm}/addAccessConfig?networkInterface=nic0`, { natIP: "192.0.2.1" }, /not found in this region/],
    ["POST", `${vm}/addAccessConfig?networkInterface=nic0`, {}],
    ["POST", `${vm}/deleteAccessConfig?networkInterface=nic0&accessConfig=External%20NAT`, undefined],
    ["GET", "aggregated/disks?filter=name eq 'd|e'", undefined],
    ["GET", "zones/nowhere-a/disks", undefined, /Unknown zone/],
    ["POST", `${vm}/suspend`, undefined, /^notImplemented/],
  ];
  for (const [method, path, body, expected = /^ok$/] of steps) {
    const outcome = await raw(gcp, method, path, body);
    assert.match(outcome, expected, `${method} ${path}: ${outcome}`);
  }
  const { targetTags, disabled } = gcp.get("global/firewalls/f")!, router = gcp.get(`${REGION}/routers/r`)!;
  assert.deepEqual([targetTags, disabled, router.nats, router.description], [undefined, true, undefined, undefined]);
  assert.equal(gcp.get("global/images/i")!.diskSizeGb, "30");
  assert.match(await raw(gcp, "GET", network, undefined, "wrong"), /^authError/);
});

Deno.test("faults refuse calls, fail operations and lose replies", async () => {
  await using gcp = await startGcp();
  const { call, finish } = connect(gcp);
  const insert = (name: string, options?: Doc) => call("Disks", "insert", { diskResource: { name } }, options);

  const limit = gcp.fault({ path: "/disks", times: 2, error: { status: 403, reason: "rateLimitExceeded" } });
  for (const name of ["a", "a"]) await assert.rejects(insert(name), { httpStatusCode: 403 });
  gcp.fault({ operationError: { code: "QUOTA_EXCEEDED", message: "No room" } });
  const { code, message } = (await finish(await insert("a"))).error.errors[0];
  assert.deepEqual([limit.hits, code, message, gcp.inventory()], [2, "QUOTA_EXCEEDED", "No room", {}]);

  gcp.fault({ action: "insert", reply: "drop" });
  await assert.rejects(insert("b"), { code: 14 });
  const abort = new AbortController();
  gcp.fault({ action: "insert", reply: "withhold", after: () => abort.abort() });
  await assert.rejects(insert("c", { signal: abort.signal }), { code: 1 });
  assert.deepEqual(gcp.pending(), [`${ZONE}/disks/b`, `${ZONE}/disks/c`]);
  const status = async () => (await call("Disks", "get", { disk: "b" })).status;
  assert.deepEqual([await status(), await status()], ["CREATING", "READY"]);

  gcp.revokeCredentials();
  await assert.rejects(status(), { httpStatusCode: 401 });
});

Deno.test("a child process authenticates with nothing but the environment", async () => {
  await using gcp = await startGcp();
  const script = `
    import { NetworksClient } from "@google-cloud/compute/build/src/v1/networks_client.js";
    const client = new NetworksClient({ apiEndpoint: "127.0.0.1", port: ${gcp.port}, protocol: "http" });
    const request = { project: await client.getProjectId(), network: "default" };
    console.log((await client.get(request, { retry: null, timeout: Infinity }))[0].id);`;
  const file = `${gcp.credentialsFile}.mjs`, config = fileURLToPath(new URL("../../../deno.json", import.meta.url));
  await Deno.writeTextFile(file, script);
  const args = ["run", "--config", config, "--allow-net=127.0.0.1", "--allow-read", "--allow-env", "--allow-sys", file];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, env: gcp.env, stderr: "inherit" }).output();
  assert.equal(new TextDecoder().decode(stdout), `${gcp.get("global/networks/default")!.id}\n`);
});

Deno.test("with keepAlive, a request whose reply is dropped arrives twice", async () => {
  await using gcp = await startGcp({ keepAlive: true });
  gcp.fault({ skip: 1, reply: "drop" });
  assert.equal(await raw(gcp, "POST", `${ZONE}/disks`, { name: "a" }), "ok");
  assert.match(await raw(gcp, "POST", `${ZONE}/disks`, { name: "b" }), /^alreadyExists/);
});
