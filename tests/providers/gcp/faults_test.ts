import * as gcp from "davit/gcp";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { SMALL, start, ZONE } from "./support.ts";

const disk = (props = {}) => () => [gcp.disk("data", { name: "data", sizeGb: 10, ...props })];
const DISK = `${ZONE}/disks/data`;

Deno.test("an operation that ends in an error shows Google's message and records nothing as healthy", async () => {
  await using site = await start();
  const operationError = { code: "ZONE_RESOURCE_POOL_EXHAUSTED", message: "The zone has run out.", status: 503 };
  site.cloud.fault({ action: "insert", operationError });
  await assert.rejects(site.apply(disk()), /gcp.disk.data: disks.insert: The zone has run out\./);
  assert.deepEqual(site.sent(), ["insert disks"]);
  assert.deepEqual(actions(await site.deploy(disk())), ["create gcp.disk.data"]);

  site.cloud.fault({ action: "resize", operationError: { code: "QUOTA_EXCEEDED", message: "Quota exceeded." } });
  await assert.rejects(site.apply(disk({ sizeGb: 20 })), /disks.resize: Quota exceeded\./);
  assert.deepEqual(actions(await site.deploy(disk({ sizeGb: 20 }))), ["update gcp.disk.data"]);
});

Deno.test("an object that Google failed to make is replaced", async () => {
  await using site = await start();
  await site.deploy(disk());
  site.cloud.edit(DISK, { status: "FAILED" });
  assert.deepEqual(actions(await site.deploy(disk())), ["replace gcp.disk.data"]);
});

Deno.test("a stale fingerprint is read again, and what Google added meanwhile stays", async () => {
  await using site = await start();
  await site.deploy(disk());
  site.cloud.fault({ action: "setLabels", before: () => site.cloud.edit(DISK, { labels: { "goog-agent": "1" } }) });
  await site.deploy(disk({ labels: { team: "web" } }));
  assert.deepEqual(site.cloud.mutations().slice(1).map(({ status }) => status), [412, 200]);
  assert.partialDeepStrictEqual(site.cloud.get(DISK)!.labels, { team: "web", "goog-agent": "1" });
});

Deno.test("what is not ready and rate limits are waited out, in a reply or inside an operation", async () => {
  await using site = await start();
  const faults = [
    { action: "get", times: 2, error: { status: 403, reason: "rateLimitExceeded" } },
    { action: "insert", times: 2, error: { status: 400, reason: "resourceNotReady" } },
    { action: "insert", times: 2, error: { status: 403, reason: "rateLimitExceeded" } },
    { action: "insert", error: { status: 429, reason: "tooMany" } },
    { action: "insert", operationError: { code: "RESOURCE_NOT_READY", message: "Not yet." } },
    { action: "insert", error: { status: 409, reason: "operationInProgress" } },
    {
      action: "insert",
      error: { status: 400, reason: "badRequest", message: "There is a peering operation in progress" },
    },
    { path: "/operations/", error: { status: 503, reason: "backendError" } },
  ].map((fault) => site.cloud.fault(fault));
  await site.deploy(disk());
  assert.deepEqual(faults.map(({ hits }) => hits), [2, 2, 2, 1, 1, 1, 1, 1]);
  assert.deepEqual(Object.keys(site.cloud.inventory()), [DISK]);
});

Deno.test("a real 403 is not retried, and a forbidden read never means absent", async () => {
  await using site = await start();
  const error = { status: 403, reason: "forbidden", message: "Required 'compute.disks.create' permission" };
  const refusal = site.cloud.fault({ action: "insert", times: Infinity, error });
  await assert.rejects(site.apply(disk()), /disks.insert: Required 'compute.disks.create' permission$/);
  assert.equal(refusal.hits, 1);
  refusal.remove();

  await site.deploy(disk());
  for (const failure of [error, { status: 404, reason: "notFound", message: "No such project" }]) {
    site.cloud.fault({ action: "list", error: failure });
    await assert.rejects(site.plan(disk()), /disks.list: /);
  }
});

Deno.test("only an object's own not-found means that it is gone", async () => {
  await using site = await start();
  await site.deploy(disk());
  const missing = (path: string) => ({
    status: 404,
    reason: "notFound",
    message: `The resource '${path}' was not found`,
  });
  const faults = [
    { action: "get", error: missing("projects/davit-test") },
    { action: "delete", error: missing(`projects/davit-test/${DISK}-2`) },
    {
      action: "delete",
      operationError: { code: "RESOURCE_NOT_FOUND", message: missing("projects/p/global/x/y").message },
    },
  ];
  for (const fault of faults) {
    site.cloud.fault(fault);
    await assert.rejects(site.destroy(), /was not found/);
    assert.ok(await site.live("gcp.disk.data"));
  }
  site.cloud.fault({ action: "delete", before: () => site.cloud.remove(DISK) });
  await site.destroy();
});

Deno.test("a lost answer is asked for again under the same request id", async () => {
  await using site = await start();
  site.cloud.fault({ action: "insert", reply: "drop" });
  site.cloud.fault({ action: "insert", reply: { status: 502, reason: "badGateway" } });
  await site.deploy(disk());
  const ids = site.cloud.mutations().map(({ query }) => query.requestId);
  assert.deepEqual(ids, Array(3).fill(site.cloud.get(DISK)!.labels["davit-token"]));
});

Deno.test("an operation that Google has forgotten is settled by looking at the object", async () => {
  await using site = await start();
  site.cloud.fault({ action: "insert", after: site.cloud.expireOperations });
  await site.deploy(disk());
  site.cloud.fault({ action: "delete", after: site.cloud.expireOperations });
  await site.destroy();
  assert.deepEqual(site.sent(), ["insert disks", "delete disks"]);
  assert.deepEqual(site.cloud.inventory(), {});
});

Deno.test("a run that is stopped while an operation is under way is finished by the next", async () => {
  await using site = await start({ polls: 4 });
  const code = () => [gcp.instance("a", { ...SMALL, subnetwork: gcp.subnetwork("a", { ipCidrRange: "10.0.0.0/24" }) })];
  for (const path of ["/subnetworks", "/instances"]) {
    const stop = new AbortController();
    site.cloud.fault({ action: "insert", path, after: () => stop.abort() });
    await assert.rejects(site.apply(code, { signal: stop.signal }), { kind: "interrupted" });
  }
  await site.deploy(code);
  const accepted = site.cloud.mutations().filter(({ status }) => status === 200);
  assert.deepEqual(accepted.map(({ path }) => path.split("/").at(-1)), ["subnetworks", "instances"]);
});

Deno.test("a delete that somebody else's object blocks names that object", async () => {
  await using site = await start();
  await site.deploy(() => [gcp.network("main", { name: "main" })]);
  const rule = { name: "theirs", network: "global/networks/main", allowed: [{ IPProtocol: "tcp" }] };
  site.cloud.insert("global/firewalls", rule);
  await assert.rejects(site.destroy(), /already being used by '.*firewalls\/theirs'/);
  site.cloud.fault({ action: "delete", skip: 1, before: () => site.cloud.remove("global/firewalls/theirs") });
  await site.destroy();
  assert.deepEqual(site.cloud.inventory(), {});
});
