import { deployment, lazy, scope, text } from "davit";
import { access, defineLookup, defineResource, sensitive, use, z } from "davit/provider";
import { preview, type PreviewOptions } from "davit/testing";
import { assert } from "../../harness/assert.ts";
import { type Cloud, mem, startCloud, startMemoryProject } from "../../harness/memory/mod.ts";
import { call, type Ctx, provider } from "../../harness/memory/provider.ts";
import { actions } from "../../harness/project.ts";

const nets = (ctx: Ctx) => ctx.shared("nets", () => call(ctx, "find nets", (cloud) => cloud.all("net")));

const findNet = defineLookup({
  type: "mem.lookup.net",
  standsFor: "mem.net",
  provider,
  query: z.strictObject({ label: z.string().optional(), id: use("mem.net").optional() }),
  outputs: z.object({ label: z.string(), key: sensitive(z.string()) }),
  find: async (ctx, { label, id }) =>
    (await nets(ctx)).filter((net) => id ? net.id === id && ctx.client.visible(id) : net.props.label === label)
      .map(({ id, props }) => ({ id, outputs: { label: String(props.label), key: `key-of-${props.name}` } })),
  candidates: async (ctx) => (await nets(ctx)).map(({ props }) => String(props.label)),
});

const theirs = (cloud: Cloud, label: string, name = "one") => cloud.create("net", { label, name });
const inShared = (label = "shared") => () => mem.sub("a", { net: findNet({ label }), cidr: "10.0.1.0/24" });

Deno.test("a look-up is known in the plan with its source, and is never stored, changed or deleted", async () => {
  await using project = await startMemoryProject();
  const id = theirs(project.cloud, "shared");
  const code = () => ({ sub: inShared()(), id: findNet({ label: "shared" }).id });
  const plan = await project.apply(code);
  const source = 'mem.lookup.net({ label: "shared" }).id';
  assert.deepEqual(actions(plan), ["create mem.sub.a"]);
  assert.deepEqual(plan.changes[0].props[0], { path: "net", after: id, source });
  assert.deepEqual(plan.outputs.map(({ after, source }) => [after, source]), [[id, source]]);
  assert.equal(project.cloud.calls.filter((name) => name === "find nets").length, 1);
  assert.deepEqual(await project.outputs(), { id });
  await using site = await project.open(code);
  assert.deepEqual((await site.list()).map(({ address }) => address), ["mem.sub.a"]);
  assert.deepEqual((await site.dependencies()).edges, [{ from: "mem.sub.a", to: source.slice(0, -3) }]);
  await project.destroy(code);
  assert.deepEqual([...project.cloud.things.values()].map(({ id, mark }) => [id, mark]), [[id, undefined]]);
});

Deno.test("none or several matches fail the plan, and list the candidates", async () => {
  await using project = await startMemoryProject();
  const ids = [theirs(project.cloud, "shared"), theirs(project.cloud, "shared", "two")];
  await assert.rejects(project.plan(inShared()), new RegExp(`"shared" }\\): 2 match in .*\\n *${ids.join("\\n *")}`));
  await assert.rejects(project.plan(inShared("shard")), /"shard" }\): Nothing matches in .* are there:\n *shared/);
});

Deno.test("a look-up that fails stops only the work that needs it", async () => {
  await using project = await startMemoryProject();
  const id = theirs(project.cloud, "shared");
  const code = () => ({ sub: inShared()(), pool: mem.pool("p", {}), id: findNet({ label: "shared" }).id });
  await project.deploy(code);
  project.cloud.get(id).props.label = "renamed";
  await assert.rejects(project.plan(code), /Nothing matches/);
  await assert.rejects(project.plan(code, { target: ["mem.sub.a"] }), /Nothing matches/);
  await project.apply(code, { target: ["mem.pool.p"] });
  await project.apply(code, { exclude: ["mem.sub.a"] });
  assert.deepEqual(await project.outputs(), { id });
  assert.deepEqual((await project.check(code)).drift, []);
  assert.equal((await project.destroy(code)).changes.length, 2);
});

Deno.test("a look-up of what the plan makes waits for it, also under --target, and is known the next time", async () => {
  await using project = await startMemoryProject();
  const code = (flavour: number) => () => {
    const found = findNet({ id: mem.net("n", { label: `v${flavour}`, flavour }) });
    const again = findNet({ label: found.label });
    return { pool: mem.pool("p", {}), user: mem.net("user", { label: text`${again.id}!` }), label: found.label };
  };
  const plan = await project.apply(code(0), { target: ["mem.net.user"] });
  assert.deepEqual(actions(plan), ["create mem.net.n", "create mem.net.user"]);
  assert.match(JSON.stringify(plan.changes[1].props), /"\$unknown":"mem.lookup.net\(/);
  for (const flavour of [0, 1]) {
    await project.deploy(code(flavour));
    assert.equal((await project.show("mem.net.user")).props.label, `${(await project.show("mem.net.n")).id}!`);
    assert.deepEqual(await project.outputs(), { label: `v${flavour}` });
  }
});

Deno.test("look-ups that read alike keep their own answers, and lend their provider to their children", async () => {
  await using project = await startMemoryProject();
  using far = startCloud(project.clock);
  const ids = ["a", "b"].map((label) => theirs(project.cloud, label, label));
  theirs(far.cloud, "a");
  await project.deploy(() => {
    const first = findNet({ label: "a" });
    const net = scope("far", () => findNet({ label: "a" }), { provider: provider.config({ cloud: far.name }) });
    const ids = ["a", "b"].map((label) => findNet({ label: first.id.map(() => label) }).id);
    return { ids, sub: mem.sub("s", { net, cidr: "10.0.0.0/24" }) };
  });
  assert.deepEqual(await project.outputs(), { ids });
  assert.equal(far.cloud.all("sub").length, 1);
});

Deno.test("a looked-up secret is in no plan, saved plan or state, and a change to it voids a saved plan", async () => {
  await using project = await startMemoryProject();
  const id = theirs(project.cloud, "shared");
  const code = () => {
    const { key } = findNet({ label: "shared" });
    return { net: mem.net("n", { label: text`uses ${key}` }), key };
  };
  await using site = await project.open(code);
  const saved = await site.savePlan(await site.plan());
  project.cloud.get(id).props.name = "two";
  await assert.rejects(site.restorePlan(saved), /no longer holds for mem.lookup.net\({ label: "shared" }\).key/);
  project.cloud.get(id).props.name = "one";
  await using later = await project.open(code);
  await later.apply(await later.restorePlan(saved));
  assert.equal(project.cloud.all("net")[1].props.label, "uses key-of-one");
  assert.doesNotMatch(saved + await later.exportState(), /key-of-one/);
  assert.equal(later.mask("key-of-one"), "(secret)");
});

Deno.test("a read uses the newest looked-up access, and the recorded one once the look-up fails", async () => {
  const seen: string[] = [];
  const login = defineResource({
    type: "t.login",
    props: z.strictObject({ key: access(z.string()) }),
    read: (_, subjects) => subjects.map(({ props }) => (seen.push(props.key), { props: {} })),
    create: () => ({ id: "login", outputs: {} }),
  });
  await using project = await startMemoryProject();
  const id = theirs(project.cloud, "shared");
  const code = () => login("l", { key: findNet({ label: "shared" }).key });
  await project.apply(code);
  project.cloud.get(id).props.name = "two";
  await project.check(code);
  project.cloud.things.delete(id);
  await project.destroy(code);
  assert.deepEqual(seen.slice(-2), ["key-of-two", "key-of-one"]);
});

Deno.test("recovery finds what lies in a looked-up parent, and records no look-up", async () => {
  await using project = await startMemoryProject();
  const id = theirs(project.cloud, "shared");
  const code = () => ({ sub: inShared()(), id: findNet({ label: "shared" }).id });
  await project.deploy(code);
  await using site = await project.open(code, { state: project.folder.at("new.db") });
  assert.deepEqual((await site.recoverState()).recovered.map(({ address }) => address), ["mem.sub.a"]);
  assert.deepEqual(await site.outputs(), { id });
  assert.deepEqual((await site.plan()).changes, []);
});

Deno.test("turning a resource into a look-up never deletes it by surprise", async () => {
  await using project = await startMemoryProject();
  const owned = (retain: boolean) => () =>
    mem.sub("a", { net: mem.net("n", { label: "shared" }, { retain }), cidr: "10.0.1.0/24" });
  await project.deploy(owned(false));
  await assert.rejects(project.plan(inShared()), /which this plan deletes as mem.net.n/);
  await project.deploy(owned(true));
  assert.deepEqual(actions(await project.deploy(inShared())), ["forget mem.net.n"]);
});

Deno.test("a look-up that is used wrongly is refused before any call", async () => {
  const refused = (code: () => unknown, message: RegExp) => assert.rejects(preview(deployment({}, code)), message);
  await refused(() => findNet({ lable: "x" } as never), /lable.*Did you mean "?label/);
  await refused(() => findNet("shared" as never), /It has no name/);
  await refused(() => mem.box("b", { sub: findNet() as never }), /Takes mem.sub, but was given mem.lookup.net\(\)/);
  await refused(() => mem.hook("h", { key: "k", triggers: [findNet()] }), /is a look-up. Name one of its outputs/);
  await refused(() => {
    const net: ReturnType<typeof findNet> = findNet({ label: lazy(() => net.label) });
    return net;
  }, /depend on each other/);
  assert.throws(() => defineLookup({ type: "t.x", serch: 1 } as never), /no entry "serch"/);
});

Deno.test("a preview takes values for look-ups, and leaves the others unknown", async () => {
  const module = deployment({}, inShared());
  const netIn = async (lookups?: PreviewOptions["lookups"]) =>
    (await preview(module, { lookups })).changes[0].props[0].after;
  assert.deepEqual(await netIn(), { $unknown: 'mem.lookup.net({ label: "shared" }).id' });
  assert.equal(await netIn({ "mem.lookup.net": { id: "net-7" } }), "net-7");
  assert.equal(await netIn({ "mem.lookup.net": ({ label }) => ({ id: label }) }), "shared");
  await assert.rejects(netIn({ "mem.lookup.nett": {} }), /Did you mean "mem.lookup.net"/);
  await assert.rejects(netIn({ "mem.lookup.net": { label: 1 } }), /label/);
  assert.deepEqual((await preview(module, { from: deployment({}, inShared()) })).changes, []);
  const moved = await preview(module, { from: deployment({}, inShared("old")) });
  assert.deepEqual(moved.changes.map(({ action }) => action), ["replace"]);
});
