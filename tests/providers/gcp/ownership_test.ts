import * as gcp from "davit/gcp";
import { assert } from "../../harness/assert.ts";
import { actions, startProject } from "../../harness/project.ts";
import { start, ZONE } from "./support.ts";

const DISK = `${ZONE}/disks/data`;
const disk = (options = {}) => () => [gcp.disk("data", { name: "data", sizeGb: 10 }, options)];
const theirs = { name: "data", sizeGb: "10", labels: { team: "other" } };

Deno.test("an object of the same name is not taken over, even if it appears at the last moment", async () => {
  await using site = await start();
  site.cloud.fault({ action: "insert", before: () => site.cloud.insert(`${ZONE}/disks`, theirs) });
  await assert.rejects(site.apply(disk()), /already exists/);
  await assert.rejects(site.apply(disk()), /disks\/data exists already.*adopt: true/);
  await site.destroy();
  assert.deepEqual(site.cloud.get(DISK)!.labels, theirs.labels);
});

Deno.test("an object that took the name of ours is neither changed nor deleted", async () => {
  await using site = await start();
  const swap = () => {
    site.cloud.remove(DISK);
    site.cloud.insert(`${ZONE}/disks`, theirs);
  };
  await site.deploy(disk());
  swap();
  await assert.rejects(site.apply(disk()), /exists already/);
  await site.destroy();
  assert.deepEqual(site.sent(), ["insert disks"]);

  // The same between a plan and its apply.
  for (const code of [() => [], () => [gcp.disk("data", { name: "data", sizeGb: 20, labels: { a: "b" } })]]) {
    site.cloud.remove(DISK);
    await site.deploy(disk());
    await using opened = await site.open(code);
    const plan = await opened.plan();
    swap();
    const outcome = await opened.apply(plan, { allow: { replace: true, delete: true } }).then(
      () => "done",
      ({ message }) => message,
    );
    assert.match(outcome, plan.changes[0].action === "delete" ? /^done$/ : /another object has taken its name/);
    assert.deepEqual(site.sent(), ["insert disks"]);
  }
});

Deno.test("adoption by name marks the object, keeps the rest, and shuts other deployments out", async () => {
  await using site = await start();
  site.cloud.insert(`${ZONE}/disks`, theirs);
  const rule = { allowed: [{ IPProtocol: "tcp" }], sourceRanges: ["10.0.0.1"], priority: 7, description: "By hand" };
  site.cloud.insert("global/firewalls", { name: "web", ...rule });
  const firewall = () => [
    gcp.firewall("web", { allowed: [{ protocol: "tcp" }], sourceRanges: ["10.0.0.1/32"] }, { adopt: "web" }),
  ];
  const plan = await site.deploy(() => [disk({ adopt: true })(), firewall()]);
  assert.deepEqual(actions(plan), ["adopt gcp.disk.data", "adopt gcp.firewall.web"]);
  assert.equal(site.cloud.get(DISK)!.labels.team, "other");
  assert.equal(site.cloud.get("global/firewalls/web")!.priority, 7);
  assert.match(
    site.cloud.get("global/firewalls/web")!.description,
    /^By hand \[davit test_default_\w+ [\w-]+ [\w-]+ gcp_firewall_web_\w+\]$/,
  );

  await using other = await startProject({ name: "other", env: site.cloud.env });
  for (const code of [disk({ adopt: true }), firewall]) {
    await assert.rejects(other.plan(code), /carries the mark of another deployment \(test_default_/);
  }
  await assert.rejects(other.plan(disk({ adopt: "global/firewalls/web" })), /no name or link of a gcp.disk/);
  await assert.rejects(other.plan(disk({ adopt: `projects/else/${DISK}` })), /is not in davit-test/);
});

Deno.test("lost state refuses code that declares only other types", async () => {
  await using site = await start();
  await site.deploy(disk());
  await Deno.remove(site.folder.at(".davit"), { recursive: true });
  await assert.rejects(site.plan(() => [gcp.network("main", {})]), { kind: "refused", message: /gcp.disk.data/ });
});
