import * as gcp from "davit/gcp";
import { assert } from "../../harness/assert.ts";
import type { Doc } from "../../harness/gcp/doc.ts";
import { actions, type Code } from "../../harness/project.ts";
import { REGION, SMALL, start, ZONE } from "./support.ts";

const VM = `${ZONE}/instances/a`, RULE = "global/firewalls/a", ROUTER = `${REGION}/routers/a`;
const allowed = [{ protocol: "tcp" }];
const each = (items: Doc[], key: string) => items.map((item) => item[key].split("/").at(-1)).sort();

async function applyAfter(site: Awaited<ReturnType<typeof start>>, code: Code, meanwhile: () => void) {
  await using opened = await site.open(code);
  const plan = await opened.plan();
  meanwhile();
  await opened.apply(plan);
}

Deno.test("what arrives between the plan and the write is kept, and the next plan shows it", async () => {
  await using site = await start({ polls: 0 });
  const { cloud } = site;
  const code = (word: "old" | "new") => () => {
    const n = word === "old" ? 1 : 2;
    const [old, fresh, late] = ["old", "new", "late"].map((name) => ({
      instance: gcp.instance(`vm-${name}`, { ...SMALL, name: `vm-${name}` }),
      group: gcp.instanceGroup(name, { name }),
      disk: gcp.disk(name, { name, sizeGb: 1 }),
    }));
    const { instance, group, disk } = word === "old" ? old : fresh;
    const maps = { labels: { [word]: "1" }, metadata: { [word]: "1", "ssh-keys": "ours" } };
    const secondaryIpRanges = [{ rangeName: word, ipCidrRange: `10.${n}.0.0/24` }];
    return [
      [old, fresh, late],
      gcp.instance("a", { ...SMALL, name: "a", ...maps, networkTags: [word], disks: [disk], description: word }),
      gcp.firewall("a", { name: "a", allowed, sourceTags: [word] }),
      gcp.subnetwork("a", { name: "a", ipCidrRange: "10.0.0.0/24", secondaryIpRanges }),
      gcp.instanceGroup("a", { name: "a", instances: [instance], namedPorts: [{ name: word, port: 80 }] }),
      gcp.backendService("a", { name: "a", backends: [group], healthCheck: gcp.healthCheck("a", { port: 80 }) }),
      gcp.router("a", { name: "a", nats: [{ name: word, subnetworks: ["default"] }] }),
    ];
  };
  const [SUBNET, GROUP, SERVICE] = [
    `${REGION}/subnetworks/a`,
    `${ZONE}/instanceGroups/a`,
    `${REGION}/backendServices/a`,
  ];
  const link = (path: string) => cloud.get(path)!.selfLink;
  await site.apply(code("old"));
  // A handler that is run again, after a fresh read, still goes by the plan.
  cloud.fault({ action: "setMetadata", operationError: { code: "X", message: "" }, after: cloud.expireOperations });
  await applyAfter(site, code("new"), () => {
    cloud.edit(VM, (doc) => {
      doc.labels.late = "1";
      doc.canIpForward = true;
      doc.tags.items.push("late");
      doc.metadata.items.push({ key: "late", value: "1" });
      doc.metadata.items.find(({ key }: Doc) => key === "ssh-keys").value = "ours and theirs";
      doc.disks.push({ source: link(`${ZONE}/disks/late`), deviceName: "late", mode: "READ_WRITE", index: 9 });
    });
    cloud.edit(RULE, { sourceTags: ["late", "old"], disabled: true });
    cloud.edit(SUBNET, (doc) => doc.secondaryIpRanges.push({ rangeName: "late", ipCidrRange: "10.9.0.0/24" }));
    cloud.edit(GROUP, (doc) => {
      doc.members.push(link(`${ZONE}/instances/vm-late`));
      doc.namedPorts.push({ name: "late", port: 81 });
    });
    cloud.edit(SERVICE, (doc) => doc.backends.push({ group: link(`${ZONE}/instanceGroups/late`) }));
    cloud.edit(ROUTER, (doc) => doc.nats.push({ ...doc.nats[0], name: "late", subnetworks: [{ name: link(SUBNET) }] }));
  });

  const [vm, rule, subnet, group, service, router] = [VM, RULE, SUBNET, GROUP, SERVICE, ROUTER].map((p) =>
    cloud.get(p)!
  );
  const lists = [
    Object.keys(vm.labels).filter((key) => !key.startsWith("davit-")),
    each(vm.metadata.items, "key").slice(0, -1),
    vm.tags.items,
    each(vm.disks.slice(1), "source"),
    rule.sourceTags,
    each(subnet.secondaryIpRanges, "rangeName"),
    group.members.map((member: string) => member.split("-").at(-1)),
    each(group.namedPorts, "name"),
    each(service.backends, "group"),
    each(router.nats, "name"),
  ];
  assert.deepEqual(lists, lists.map(() => ["late", "new"]));
  assert.deepEqual([vm.canIpForward, rule.disabled], [true, true]);
  assert.match(JSON.stringify(vm.metadata), /ours and theirs/);
  assert.equal((await site.deploy(code("new"))).changes.length, 6);
});

Deno.test("a firewall rule is never left without a source by an edit that crossed ours", async () => {
  await using site = await start();
  const code =
    (sourceRanges: string[]) => () => [gcp.firewall("a", { name: "a", allowed, sourceTags: ["lb"], sourceRanges })];
  await site.deploy(code(["10.0.0.0/8"]));
  await assert.rejects(applyAfter(site, code([]), () => site.cloud.edit(RULE, { sourceTags: null })), /Plan again/);
  assert.deepEqual(site.cloud.get(RULE)!.sourceRanges, ["10.0.0.0/8"]);
});

Deno.test("settings that have no prop outlast changes to NATs, backends and health checks", async () => {
  await using site = await start({ polls: 0 });
  const code = (changed: boolean, ipCidrRange = "10.0.0.0/24") => () => {
    const subnetwork = gcp.subnetwork("a", { name: "a", ipCidrRange });
    const groups = ["a", "b"].map((name) => gcp.instanceGroup(name, { name }));
    const healthCheck = gcp.healthCheck("a", { name: "a", type: changed ? "HTTPS" : "HTTP", port: 80 });
    return [
      groups,
      gcp.router("a", {
        name: "a",
        nats: [{ subnetworks: ["default", subnetwork], minPortsPerVm: changed ? 128 : 64 }],
      }),
      gcp.backendService("a", { name: "a", healthCheck, backends: groups.slice(0, changed ? 2 : 1) }),
    ];
  };
  await site.deploy(code(false));
  site.cloud.edit(ROUTER, ({ nats: [nat] }) => {
    nat.udpIdleTimeoutSec = 99;
    nat.subnetworks[1].sourceIpRangesToNat = ["PRIMARY_IP_RANGE"];
  });
  site.cloud.edit(`${REGION}/backendServices/a`, (doc) => doc.backends[0].failover = true);
  site.cloud.edit(`${REGION}/healthChecks/a`, { httpHealthCheck: { host: "shop.example" } });
  await site.deploy(code(true));
  // The NAT lets go of a subnetwork that is deleted first.
  assert.ok(actions(await site.deploy(code(true, "10.0.0.0/25"))).includes("replace gcp.subnetwork.a"));

  const [nat] = site.cloud.get(ROUTER)!.nats;
  assert.deepEqual([nat.minPortsPerVm, nat.udpIdleTimeoutSec], [128, 99]);
  assert.deepEqual(nat.subnetworks.flatMap((one: Doc) => one.sourceIpRangesToNat), [
    "ALL_IP_RANGES",
    "PRIMARY_IP_RANGE",
  ]);
  assert.deepEqual((await site.live("gcp.backendService.a")).backends.map((one: Doc) => one.failover), [
    true,
    undefined,
  ]);
  assert.equal((await site.live("gcp.healthCheck.a")).httpsHealthCheck.host, "shop.example");
});
