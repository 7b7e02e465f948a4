import { assert } from "../../harness/assert.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { actions } from "../../harness/project.ts";

const isRead = (call: string) => call.startsWith("read");

Deno.test("movedFrom changes only the mark, and nothing that depends on the object", async () => {
  await using project = await startMemoryProject();
  const code = (name: string, movedFrom?: string) => () =>
    mem.sub("a", { net: mem.net(name, {}, { movedFrom }), cidr: "10.0.0.0/24" });
  await project.deploy(code("old"));
  project.cloud.calls.length = 0;
  const { changes } = await project.deploy(code("new", "old"));
  assert.deepEqual(changes.map(({ action, from, address }) => [action, from, address]), [[
    "move",
    "mem.net.old",
    "mem.net.new",
  ]]);
  assert.ok(project.cloud.calls.every((call) => isRead(call) || call.startsWith("mark")));
  await assert.rejects(
    project.plan(() => [code("newer", "new")(), mem.net("new", {})]),
    /mem.net.new is still declared/,
  );
});

Deno.test("state move and state forget change only state", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => [mem.net("a", {}), mem.net("b", {})]);
  await using site = await project.open(() => mem.net("c", {}));
  await assert.rejects(site.move("mem.net.a", "b"), /already holds mem.net.b/);
  await assert.rejects(site.move("mem.net.a", "mem.pool.a"), /a move only renames/);
  await assert.rejects(site.forget(["mem.net.b", "mem.nte.a"]), /holds no mem.nte.a. Did you mean "mem.net.a"/);
  assert.deepEqual([await site.move("mem.net.a", "c"), await site.forget(["mem.net.b"])], [["mem.net.c"], [
    "mem.net.b",
  ]]);
  assert.deepEqual([(await site.plan()).changes, project.cloud.things.size], [[], 2]);
  assert.deepEqual((await site.history()).map(({ command }) => command).sort(), [
    "apply",
    "state forget",
    "state move",
  ]);
});

Deno.test("adoption shows its diff, keeps what was not declared, and marks the object", async () => {
  await using project = await startMemoryProject();
  const adopt = project.cloud.create("net", { name: "legacy", flavour: 3, label: "old" });
  const plan = await project.deploy(() => mem.net("a", { label: "new" }, { adopt }));
  assert.deepEqual(plan.changes.map(({ action, props }) => [action, props]), [["adopt", [{
    path: "label",
    before: "old",
    after: "new",
  }]]]);
  const { props, mark } = project.cloud.get(adopt);
  assert.deepEqual([props, mark?.owner], [{ name: "legacy", flavour: 3, label: "new" }, "test:default"]);
});

Deno.test("adoption never replaces, and refuses what is missing, taken or another deployment's", async () => {
  await using project = await startMemoryProject();
  const [free, theirs] = [
    project.cloud.create("net", { flavour: 3 }),
    project.cloud.create("net", {}, { mark: { owner: "shop:prod" } }),
  ];
  const adopt = (id: string, props = {}) => project.plan(() => mem.net("a", props, { adopt: id }));
  await assert.rejects(adopt(free, { flavour: 4 }), /would replace it.*its flavour is 3/);
  await assert.rejects(adopt(theirs), /carries the mark of another deployment \(shop:prod\)/);
  await assert.rejects(adopt("net-99"), /There is no net-99 to adopt/);
  await assert.rejects(
    project.plan(() => ["a", "b"].map((name) => mem.net(name, {}, { adopt: free }))),
    /already belongs to mem.net.a/,
  );
});

Deno.test("a parent that is forgotten and adopted again keeps its children", async () => {
  await using project = await startMemoryProject();
  const code = (adopt?: string) => () => mem.sub("a", { net: mem.net("a", {}, { adopt }), cidr: "10.0.0.0/24" });
  await project.deploy(code());
  await using site = await project.open();
  await site.forget(["mem.net.a"]);
  assert.deepEqual(actions(await project.deploy(code(project.cloud.all("net")[0].id))), ["adopt mem.net.a"]);
  await project.destroy();
});

Deno.test("empty state mentions the other deployments in its database", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => mem.net("a", {}));
  await using site = await project.open(undefined, { stage: "defualt" });
  assert.match(
    (await site.plan()).warnings[0],
    /test \(stage defualt\) has no state yet.*holds test \(stage default\)/,
  );
});

Deno.test("a saved plan runs as reviewed, and is refused once the code, the state or its objects have changed", async () => {
  await using project = await startMemoryProject();
  const code = (label: string) => () => [mem.net("a", { label }), mem.net("bystander", { label: "same" })];
  await project.deploy(code("one"));
  await using first = await project.open(code("two"));
  const saved = await first.savePlan(await first.plan(), { code: "abc" });
  const restore = async (label: string, digest = "abc", text = saved) => {
    await using site = await project.open(code(label));
    await site.apply(await site.restorePlan(text, { code: digest }));
  };
  await assert.rejects(restore("two", "def"), { kind: "refused", message: /The code has changed/ });
  await assert.rejects(restore("three"), /no longer holds for mem.net.a/);
  await assert.rejects(
    restore("two", "abc", saved.replace('"after": "two"', '"after": "harmless"')),
    /no longer shows/,
  );
  await assert.rejects(restore("two", "abc", saved.slice(0, 200)), /not a whole saved plan/);
  const { props } = project.cloud.all("net")[0];
  props.label = "meddled";
  await assert.rejects(restore("two"), /no longer holds for mem.net.a/);
  props.label = "one";
  await restore("two");
  assert.equal(project.cloud.all("net")[0].props.label, "two");
  await assert.rejects(restore("two"), /The state has changed/);
});

Deno.test("a plan is refused once another run has written, and runs only once", async () => {
  await using project = await startMemoryProject();
  await using site = await project.open(() => mem.net("a", {}));
  const [first, second] = [await site.plan(), await site.plan()];
  await site.apply(first);
  await assert.rejects(site.apply(first), /applied already/);
  await assert.rejects(site.apply(second), { kind: "refused", message: /state has changed/ });
  assert.equal(project.cloud.things.size, 1);
});

Deno.test("an adopted resource whose replacement failed half way is made by the next apply", async () => {
  await using project = await startMemoryProject();
  const adopt = project.cloud.create("net", { name: "fixed", flavour: 0 });
  const code = (flavour: number) => () => mem.net("a", { name: "fixed", flavour }, { adopt });
  await project.deploy(code(0));
  project.cloud.fault = (call) => call === "create net" ? "deny" : undefined;
  for (const _ of [1, 2]) await assert.rejects(project.apply(code(1)), /Denied/);
  project.cloud.fault = () => undefined;
  assert.deepEqual(actions(await project.deploy(code(1))), ["create mem.net.a"]);
});

Deno.test("a saved plan holds across processes with adoptions and derived unknowns in it", async () => {
  await using project = await startMemoryProject();
  const adopt = project.cloud.create("net", { flavour: 0 });
  const code = () =>
    mem.hook("a", { key: mem.pool("a", {}).id.map((id) => `${id}!`), triggers: [mem.net("a", {}, { adopt })] });
  await using first = await project.open(code);
  const saved = await first.savePlan(await first.plan());
  await using second = await project.open(code);
  assert.equal((await second.apply(await second.restorePlan(saved))).result, "done");
});

Deno.test("a move outside the scope is shown", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => mem.net("old", {}));
  const plan = await project.plan(() => [mem.net("new", {}, { movedFrom: "old" }), mem.pool("a", {})], {
    target: ["mem.pool.a"],
  });
  assert.deepEqual(actions(plan), ["create mem.pool.a", "move mem.net.new"]);
});
