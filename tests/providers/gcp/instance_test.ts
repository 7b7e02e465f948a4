import { secret } from "davit";
import * as gcp from "davit/gcp";
import { guard } from "../../../lib/plan/guard.ts";
import { assert } from "../../harness/assert.ts";
import { actions, assertOrder } from "../../harness/project.ts";
import { SMALL, start, ZONE } from "./support.ts";

const VM = `${ZONE}/instances/a`;
const machine = (props: Partial<Parameters<typeof gcp.instance>[1]> = {}) => () => {
  const { publicIp, privateIp } = gcp.instance("a", { ...SMALL, name: "a", ...props });
  return { publicIp, privateIp };
};

Deno.test("an instance has no public address and no service account unless it asks", async () => {
  await using site = await start();
  await site.deploy(machine());
  const { networkInterfaces: [nic], serviceAccounts } = site.cloud.get(VM)!;
  assert.deepEqual([nic.accessConfigs, serviceAccounts], [undefined, undefined]);
  assert.equal((await site.outputs()).privateIp, nic.networkIP);
});

Deno.test("a new machine type needs leave to reboot, stops once, and passes on the new address", async () => {
  await using site = await start();
  await site.deploy(machine({ publicIp: true }));
  const before = await site.outputs();
  site.sent();

  const serviceAccount = { email: "app@davit-test.iam.gserviceaccount.com" };
  await using opened = await site.open(machine({ publicIp: true, machineType: "e2-medium", serviceAccount }));
  const plan = await opened.plan();
  assert.throws(() => guard(plan, {}), { kind: "refused", message: /--allow-reboot/ });
  guard(plan, { reboot: true });
  await opened.apply(plan);
  assert.deepEqual(site.sent().map((call) => call.split(" ")[0]), [
    "stop",
    "setMachineType",
    "setServiceAccount",
    "start",
  ]);
  const { publicIp } = await site.outputs();
  assert.notEqual(publicIp, before.publicIp);
  assert.equal(publicIp, site.cloud.get(VM)!.networkInterfaces[0].accessConfigs[0].natIP);
});

Deno.test("an instance is started again after a failed or interrupted change, unless it was stopped", async () => {
  await using site = await start({ polls: 3 });
  await site.deploy(machine());
  await assert.rejects(site.apply(machine({ machineType: "e2-huge" })), /No such machine type/);
  assert.equal(site.cloud.get(VM)!.status, "RUNNING");

  const stop = new AbortController();
  site.cloud.fault({ action: "stop", after: () => stop.abort() });
  await assert.rejects(site.apply(machine({ machineType: "e2-medium" }), { signal: stop.signal }));
  await site.deploy(machine());
  site.cloud.settle();
  assert.equal(site.cloud.get(VM)!.status, "RUNNING");

  site.cloud.edit(VM, { status: "TERMINATED" });
  await site.deploy(machine({ machineType: "e2-medium" }));
  assert.equal(site.cloud.get(VM)!.status, "TERMINATED");
});

Deno.test("disks grow in place, and shrinking is refused", async () => {
  await using site = await start();
  const code = (boot: number, data: number) => () => [
    gcp.instance("a", { ...SMALL, diskSizeGb: boot, disks: [gcp.disk("data", { sizeGb: data })] }),
  ];
  await site.deploy(code(20, 20));
  site.sent();
  await site.deploy(code(30, 40));
  assert.deepEqual(site.sent(), ["resize disks", "resize disks"]);
  await assert.rejects(site.plan(code(20, 40)), /instance.a: diskSizeGb: A disk cannot shrink from 30 to 20 GB/);
  await assert.rejects(site.plan(code(30, 20)), /disk.data: sizeGb: A disk cannot shrink from 40 to 20 GB/);
});

Deno.test("a size that is only known during apply never costs the disk", async () => {
  await using site = await start();
  await site.deploy(() => [gcp.disk("data", { sizeGb: 20 })]);
  const late = (sizeGb: number) => () => [
    gcp.disk("data", { sizeGb: gcp.network(`n${sizeGb}`, {}).uid.map(() => sizeGb) }),
  ];
  await assert.rejects(site.apply(late(10)), /cannot shrink/);
  await site.deploy(late(30));
  assert.deepEqual(site.sent().filter((call) => call.endsWith("disks")), ["insert disks", "resize disks"]);
});

Deno.test("a data disk and a reserved address pass to the instance's successor, and can be replaced under it", async () => {
  await using site = await start();
  const code = (spot: boolean, description = "") => () => {
    const disks = [gcp.disk("data", { name: "data", sizeGb: 10, description })];
    return [gcp.instance("a", { ...SMALL, spot, disks, publicIp: gcp.address("a", { name: "a", description }) })];
  };
  await site.deploy(code(false));
  const { changes } = await site.deploy(code(true));
  assert.deepEqual(changes.map(({ address, order }) => [address, order]), [["gcp.instance.a", "delete-first"]]);
  assert.deepEqual(actions(await site.deploy(code(true, "Anew"))), [
    "replace gcp.address.a",
    "replace gcp.disk.data",
    "update gcp.instance.a",
  ]);
  assert.deepEqual(site.cloud.mutations().filter(({ status }) => status !== 200), []);
});

Deno.test("a successor joins the group before the old instance leaves it", async () => {
  await using site = await start();
  const code =
    (spot: boolean) => () => [gcp.instanceGroup("web", { instances: [gcp.instance("a", { ...SMALL, spot })] })];
  await site.deploy(code(false));
  site.sent();
  await site.deploy(code(true));
  const order = [
    "insert instances",
    "addInstances instanceGroups",
    "removeInstances instanceGroups",
    "delete instances",
  ];
  assertOrder(site.sent(), order);
});

Deno.test("a group that names no instances leaves its members alone", async () => {
  await using site = await start();
  const code = (manages: boolean) => () => {
    const instance = gcp.instance("a", SMALL);
    return [instance, gcp.instanceGroup("web", { instances: manages ? [instance] : undefined })];
  };
  await site.deploy(code(true));
  site.sent();
  await site.deploy(code(false));
  assert.deepEqual(site.sent(), []);
  assert.equal((await site.live("gcp.instanceGroup.web")).members.length, 1);
  await site.plan(code(false));
  assert.deepEqual(site.cloud.calls.map(({ action }) => action), ["list", "list"]);
});

Deno.test("secret metadata reaches the instance and not the plan", async () => {
  await using site = await start();
  const plan = await site.deploy(machine({ metadata: { password: secret("open-sesame") } }));
  assert.deepEqual(site.cloud.get(VM)!.metadata.items, [{ key: "password", value: "open-sesame" }]);
  assert.doesNotMatch(JSON.stringify([plan, site.events]), /open-sesame/);
});

Deno.test("a disk that has the instance's name is neither booted from nor deleted with it", async () => {
  await using site = await start();
  site.cloud.insert(`${ZONE}/disks`, { name: "a", sizeGb: "50" });
  const disk = () => gcp.disk("b", { name: "b", sizeGb: 50 });
  await site.deploy(() => [machine()(), disk(), gcp.instance("b", { ...SMALL, name: "b" })]);
  for (const name of ["a", "b"]) {
    assert.match(site.cloud.get((await site.live(`gcp.instance.${name}`)).disks[0].source)!.sourceImage, /debian/);
  }
  await site.deploy(() => [disk()]);
  assert.deepEqual(Object.keys(site.cloud.inventory()), [`${ZONE}/disks/a`, `${ZONE}/disks/b`]);
});

Deno.test("aliases of scopes become their URLs, and a stop keeps the data on a local SSD", async () => {
  await using site = await start();
  await site.deploy(machine());
  site.cloud.edit(VM, (doc) => doc.disks.push({ type: "SCRATCH", deviceName: "local-ssd-0", index: 1 }));
  const scopes = ["storage-ro", "logging.write", "https://www.googleapis.com/auth/pubsub"];
  await site.deploy(machine({ serviceAccount: { email: "app@davit-test.iam.gserviceaccount.com", scopes } }));
  assert.deepEqual(
    site.cloud.get(VM)!.serviceAccounts[0].scopes,
    ["devstorage.read_only", "logging.write", "pubsub"].map((end) => `https://www.googleapis.com/auth/${end}`),
  );
  assert.equal(site.cloud.calls.find(({ action }) => action === "stop")!.query.discardLocalSsd, "false");
});

Deno.test("members move to another subnetwork together, and none leaves for a move that cannot work", async () => {
  await using site = await start({ polls: 0 });
  const code = (...homes: number[]) => () => {
    const subnetworks = [0, 1].map((n) => gcp.subnetwork(`s${n}`, { ipCidrRange: `10.0.${n}.0/24` }));
    const instances = homes.map((home, n) => gcp.instance(`m${n}`, { ...SMALL, subnetwork: subnetworks[home] }));
    return [subnetworks, gcp.instanceGroup("web", { instances })];
  };
  await site.deploy(code(0, 0));
  site.sent();
  await site.deploy(code(1, 1));
  assertOrder(site.sent(), ["removeInstances instanceGroups", "addInstances instanceGroups"]);
  await assert.rejects(
    site.plan(code(0, 1)),
    /m0 is in gcp.subnetwork.s0, and gcp.instance.m1 is in gcp.subnetwork.s1/,
  );
  const byReference = () => {
    const subnetworks = [0, 1].map((n) => gcp.subnetwork(`s${n}`, { ipCidrRange: `10.0.${n}.0/24` }));
    const instances = subnetworks.map(({ id }, n) => gcp.instance(`m${n}`, { ...SMALL, subnetwork: id }));
    return gcp.instanceGroup("web", { instances });
  };
  await assert.rejects(site.apply(byReference), /Give each subnetwork a group of its own/);
  assert.equal((await site.live("gcp.instanceGroup.web")).members.length, 2);
});

Deno.test("a group with no members can back a service, and a service drains by default", async () => {
  await using site = await start();
  await site.deploy(() => [
    gcp.backendService("a", {
      backends: [gcp.instanceGroup("a", {})],
      healthCheck: gcp.healthCheck("a", { port: 80 }),
    }),
  ]);
  assert.equal((await site.live("gcp.backendService.a")).connectionDraining.drainingTimeoutSec, 30);
});

Deno.test("deletion protection refuses a plan, and is lifted by the edit that replaces the instance", async () => {
  await using site = await start();
  await site.deploy(machine({ deletionProtection: true }));
  await assert.rejects(site.destroy(), { kind: "refused", message: /has deletion protection/ });
  await site.deploy(machine({ name: "b" }));
  assert.equal(site.cloud.get(VM), undefined);
});

Deno.test("an attached disk outlives its instance, even if it was set to be deleted with it", async () => {
  await using site = await start();
  const code = (spot: boolean) => () => [
    gcp.instance("a", { ...SMALL, name: "a", spot, disks: [gcp.disk("data", { name: "data", sizeGb: 20 })] }),
  ];
  await site.deploy(code(false));
  const { id } = await site.live("gcp.disk.data");
  // As `gcloud compute instances create --create-disk` leaves it.
  site.cloud.edit(VM, { disks: site.cloud.get(VM)!.disks.map((disk: object) => ({ ...disk, autoDelete: true })) });

  assert.deepEqual(actions(await site.deploy(code(true))), ["replace gcp.instance.a"]);
  assert.equal((await site.live("gcp.disk.data")).id, id);
  await site.deploy(() => [gcp.disk("data", { name: "data", sizeGb: 20 })]);
  assert.equal(site.cloud.get(`${ZONE}/disks/a`), undefined);
});
