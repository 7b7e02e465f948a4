import { lazy, type OpenOptions, type Resource } from "davit";
import { assert } from "../../harness/assert.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { actions, type Code, type Project } from "../../harness/project.ts";

const refused = (message: RegExp) => ({ kind: "refused", message });
const net = (props = {}, options = {}, name = "main") => () => [mem.net(name, props, options)];
const loseState = ({ folder }: Project) => Deno.remove(folder.at(".davit"), { recursive: true });

function site(flavour = 0) {
  return () => {
    const net = mem.net("main", { flavour });
    const sub = mem.sub("a", { net, cidr: "10.0.0.0/24", label: "a" });
    const one: Resource<"mem.group"> = mem.group("one", { peers: lazy(() => [two]) });
    const two = mem.group("two", { peers: [one] });
    const box = mem.box("web", { sub, groups: [one], password: "write-only" });
    const cluster = mem.cluster("c", { workers: 2, release: 1 });
    return { cluster, route: mem.route("out", { net, to: "all", target: box }), ip: box.ip };
  };
}

async function recover(project: Project, code: Code) {
  await using opened = await project.open(code);
  return await opened.recoverState();
}

async function exported(project: Project) {
  await using opened = await project.open();
  return await opened.exportState();
}

async function restore(project: Project, text: string, options?: OpenOptions) {
  await using opened = await project.open(undefined, options);
  await opened.importState(text, { force: true });
}

Deno.test("lost state refuses every plan, and recovery leaves nothing to do", async () => {
  await using project = await startMemoryProject();
  await project.deploy(site());
  const [things, outputs] = [structuredClone(project.cloud.things), await project.outputs()];
  await loseState(project);
  await assert.rejects(project.plan(site()), refused(/mem.net.main: net-\d+ carries.*state recover/s));
  await assert.rejects(project.destroy(site()), refused(/mem.box.web/));
  await assert.rejects(project.plan(net({}, {}, "other")), refused(/mem.net.main/));
  assert.equal((await project.check(site())).unrecorded.length, things.size - 1);

  const { recovered, unrecovered } = await recover(project, site());
  assert.deepEqual([recovered.length, unrecovered], [things.size, []]);
  const plan = await project.apply(site());
  assert.deepEqual([plan.changes, plan.outputs, plan.warnings, await project.outputs()], [[], [], [], outputs]);
  assert.deepEqual(project.cloud.things, things);
  await project.destroy();
  assert.equal(project.cloud.things.size, 0);
});

Deno.test("lost state also refuses a plan that only adopts", async () => {
  await using project = await startMemoryProject();
  await project.deploy(net());
  await loseState(project);
  const adopt = project.cloud.create("net", { flavour: 0 });
  await assert.rejects(project.plan(net({}, { adopt }, "other")), refused(/mem.net.main: net-\d+ carries/));
});

Deno.test("an older export is refused where it would duplicate, and recovery brings it up to date", async () => {
  await using project = await startMemoryProject();
  await project.deploy(site());
  const old = await exported(project);
  await project.deploy(site(1));
  await restore(project, old);
  await assert.rejects(project.plan(site(1)), refused(/mem.net.main/));
  await recover(project, site(1));
  assert.deepEqual((await project.plan(site(1))).changes, []);
});

Deno.test("an object that is not in the way is reported, and recovery says what it leaves", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => [net()(), net({}, {}, "old")()]);
  {
    await using opened = await project.open();
    await opened.forget(["mem.net.old"]);
  }
  const code = () => [net()(), net({ flavour: 1 }, {}, "new")(), mem.hook("h", { key: "h" })];
  assert.match((await project.plan(code)).warnings[0], /mem.net.old: net-\d carries this deployment's mark/);
  const { recovered, unrecovered } = await recover(project, code);
  assert.deepEqual([recovered, unrecovered.map(({ address }) => address).sort()], [[], [
    "mem.hook.h",
    "mem.net.new",
    "mem.net.old",
  ]]);

  await project.apply(net());
  project.cloud.calls.length = 0;
  await project.plan(net());
  assert.deepEqual(project.cloud.calls, ["read net"]);
});

Deno.test("recovery finds both halves of an interrupted replacement", async () => {
  await using project = await startMemoryProject();
  await project.deploy(site());
  project.cloud.fault = (call) => call === "create box" ? "deny" : undefined;
  await assert.rejects(project.apply(site(1)), /Denied/);
  project.cloud.fault = () => undefined;
  await loseState(project);
  const { recovered } = await recover(project, site(1));
  assert.deepEqual(recovered.filter(({ leftover }) => leftover).map(({ address }) => address), [
    "mem.net.main",
    "mem.sub.a",
  ]);
  await project.deploy(site(1));
  assert.deepEqual(["net", "sub", "box", "route"].map((kind) => project.cloud.all(kind).length), [1, 1, 1, 1]);
});

Deno.test("recovery says that an old parent may have a child, if the child's type cannot list them", async () => {
  await using project = await startMemoryProject();
  const code = (flavour: number, to: string) => () => {
    const net = mem.net("main", { flavour });
    const target = mem.box("web", { sub: mem.sub("a", { net: mem.net("other", {}), cidr: "10.0.0.0/24" }) });
    return [mem.route("out", { net, to, target })];
  };
  await project.deploy(code(0, "all"));
  project.cloud.fault = (call) => call === "delete route" ? "deny" : undefined;
  await assert.rejects(project.apply(code(1, "some")), /Denied/);
  await loseState(project);
  const [{ address, reason }, ...rest] = (await recover(project, code(1, "some"))).unrecovered;
  assert.deepEqual([address, rest], ["mem.route.out", []]);
  assert.match(reason, /the old mem.net.main .* may have another/);
});

Deno.test("the mark follows a rename, so that recovery does", async () => {
  await using project = await startMemoryProject();
  await project.deploy(net());
  assert.deepEqual(actions(await project.deploy(net({}, { movedFrom: "main" }, "core"))), ["move mem.net.core"]);
  assert.equal(project.cloud.all("net")[0].mark!.address, "mem.net.core");
});

Deno.test("a retained object stops only a second create at its address", async () => {
  await using project = await startMemoryProject();
  for (const flavour of [0, 1, 2]) await project.deploy(net({ flavour }, { retain: true }));
  await loseState(project);
  assert.deepEqual((await recover(project, net({ flavour: 2 }, { retain: true }))).recovered.map(({ id }) => id), [
    "net-3",
  ]);
  await project.destroy();
  await assert.rejects(project.plan(net()), refused(/net-3 was retained/));
  assert.match((await project.plan(net({}, {}, "other"))).warnings[0], /net-1 was retained/);
  await project.deploy(net({ flavour: 2 }, { adopt: "net-3" }));
});

Deno.test("another owner's mark stops a plan, and one that was made before the mark changed", async () => {
  await using project = await startMemoryProject();
  await project.deploy(site());
  const [thing] = project.cloud.all("net");
  for (const mark of [{ owner: "blog:default" }, { owner: "test:default", state: "other", token: "other" }]) {
    await using opened = await project.open();
    const [plan, ours] = [await opened.plan({ destroy: true }), thing.mark];
    thing.mark = mark;
    await assert.rejects(
      opened.apply(plan),
      refused(/carries the mark of another.*forget mem.net.main mem.route.out`/),
    );
    await assert.rejects(project.plan(site(), { target: ["mem.route.out"] }), refused(/carries the mark of another/));
    assert.deepEqual((await project.check()).drift.map(({ status }) => status), ["foreign"]);
    thing.mark = ours;
  }
});

Deno.test("a namesake with other state neither adopts nor recovers our objects", async () => {
  await using project = await startMemoryProject();
  await using namesake = await startMemoryProject({ env: project.options.env });
  await namesake.deploy(() => [mem.pool("own", {})]);
  await assert.rejects(project.plan(net()), refused(/mem.pool.own/));
  // As if both had been applied at the same moment.
  const [pool] = project.cloud.all("pool");
  project.cloud.things.delete(pool.id);
  await project.deploy(net());
  project.cloud.things.set(pool.id, pool);
  const code = (options = {}) => () => [mem.pool("own", {}), net({}, options)()];
  await assert.rejects(
    namesake.plan(code({ adopt: project.cloud.all("net")[0].id })),
    refused(/another state of test/),
  );
  assert.match((await recover(namesake, code())).unrecovered.at(-1)!.reason, /another state/);
});

Deno.test("a mark that was stripped, whole or in part, is drift and is put back", async () => {
  await using project = await startMemoryProject();
  await project.deploy(net());
  const [thing] = project.cloud.all("net");
  const mark = thing.mark;
  for (const rest of [undefined, { ...mark, address: undefined }]) {
    thing.mark = rest;
    assert.equal((await project.check()).drift[0].props[0].path, "(ownership mark)");
    assert.deepEqual(actions(await project.deploy(net())), ["update mem.net.main"]);
    assert.deepEqual(thing.mark, mark);
  }
});

Deno.test("another stage's export gives no power even over what carries no mark", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => [mem.hook("h", { key: "h" })]);
  await restore(project, await exported(project), { stage: "dev" });
  await using dev = await project.open(undefined, { stage: "dev" });
  await assert.rejects(dev.destroy(), refused(/mem.hook.h from an export of another.*test:default/));
  await restore(project, await dev.exportState());
  assert.deepEqual(actions(await project.destroy()), ["delete mem.hook.h"]);
});

Deno.test("a deployment that is given a name takes its objects along, and the old state loses them", async () => {
  await using project = await startMemoryProject({ name: "deploy" });
  await project.deploy(net());
  await restore(project, await exported(project), { name: "shop" });
  await using named = await project.open(net(), { name: "shop" });
  const plan = await named.plan();
  await named.apply(plan);
  assert.deepEqual([plan.changes, project.cloud.all("net")[0].mark!.owner], [[], "shop:default"]);
  await assert.rejects(project.destroy(), refused(/another deployment \(shop:default\)/));
});

Deno.test("a young object that a refresh missed is taken back, or deleted if it was made again", async () => {
  for (const isRemade of [false, true]) {
    await using project = await startMemoryProject();
    const { cloud, clock } = project;
    await project.deploy(net());
    Object.assign(cloud.all("net")[0], { visibleAt: clock.now() + 120_000 });
    const startedAt = clock.now();
    cloud.fault = (call) => call === "create net" && !isRemade ? "deny" : undefined;
    await project.apply(net()).catch((error) => assert.ok(!isRemade, error));
    assert.ok(clock.now() - startedAt < 60_000);
    cloud.fault = () => undefined;
    await clock.sleep(120_000, new AbortController().signal);
    assert.deepEqual(actions(await project.deploy(net())), isRemade ? ["delete mem.net.main"] : []);
    assert.deepEqual(cloud.all("net").map(({ id }) => id), [isRemade ? "net-2" : "net-1"]);
  }
});

Deno.test("under CI, cloud objects are not made into a new default state file", async () => {
  await using project = await startMemoryProject();
  const apply = async (code: Code, options: OpenOptions = {}) => {
    await using opened = await project.open(code, { env: { ...project.options.env, CI: "true" }, ...options });
    await opened.apply(await opened.plan());
  };
  await assert.rejects(apply(net()), refused(/CI is set.*--state/));
  assert.equal(project.cloud.things.size, 0);
  await apply(net(), { state: project.folder.at(".davit", "state.db") });
  await apply(() => [net()(), mem.pool("p", {})]);
});
