import { type Plan, scope, type ScopeOptions } from "davit";
import * as ssh from "davit/ssh";
import { preview } from "davit/testing";
import { toDot, toMermaid } from "../../../lib/cli/render/diagram.ts";
import { layOut } from "../../../lib/cli/render/layout.ts";
import { renderPlan } from "../../../lib/cli/render/plan.ts";
import { paint } from "../../../lib/cli/text.ts";
import { assert } from "../../harness/assert.ts";
import { mem, startCloud, startMemoryProject } from "../../harness/memory/mod.ts";
import { provider } from "../../harness/memory/provider.ts";
import { actions } from "../../harness/project.ts";

function network(name = "main") {
  const net = mem.net(name, {});
  mem.sub("a", { net, cidr: "10.0.1.0/24" });
  scope("edge", () => mem.sub("a", { net, cidr: "10.0.2.0/24" }));
  return net;
}

const within = (name: string, options?: ScopeOptions) => () => scope(name, network, options);
const kinds = ({ changes }: Pick<Plan, "changes">) => [...new Set(changes.map(({ action }) => action))];

Deno.test("a scope prefixes its names, nests, and is deployed whole once any of it is reached", async () => {
  await using project = await startMemoryProject();
  const plan = await project.deploy(() => {
    scope("unreached", network);
    return scope("core", () => (network(), scope("inner", () => mem.pool("p", {}).id)));
  });
  assert.deepEqual(actions(plan), [
    "create mem.net.core/main",
    "create mem.pool.core/inner/p",
    "create mem.sub.core/a",
    "create mem.sub.core/edge/a",
  ]);
  assert.match(plan.warnings.join("\n"), /mem.net.unreached\/main.*no export reaches it/);
});

Deno.test("async builders that run side by side keep their own scopes", async () => {
  await using project = await startMemoryProject();
  const slow = (name: string) =>
    scope(name, async () => {
      await new Promise((resolve) => setTimeout(resolve));
      return mem.pool("p", {});
    });
  const plan = await project.plan(() => Promise.all([slow("a"), slow("b"), mem.pool("p", {})]));
  assert.deepEqual(actions(plan), ["create mem.pool.a/p", "create mem.pool.b/p", "create mem.pool.p"]);
});

Deno.test("movedFrom takes resources into, between and out of scopes, and keeps every object", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => {
    const net = mem.net("main", {});
    return [
      mem.sub("a", { net, cidr: "10.0.1.0/24" }),
      scope("edge", () => mem.sub("a", { net, cidr: "10.0.2.0/24" })),
    ];
  });
  const ids = [...project.cloud.things.keys()];
  const out = () => {
    const net = mem.net("main", {}, { movedFrom: "top/main" });
    const own = scope("s", () => mem.sub("b", { net, cidr: "10.0.1.0/24" }, { movedFrom: "mem.sub.top/a" }));
    return [own, scope("edge", () => mem.sub("a", { net, cidr: "10.0.2.0/24" }), { movedFrom: "top/edge" })];
  };
  for (
    const code of [
      within("app", { movedFrom: "" }),
      within("core", { movedFrom: ["", "app"] }),
      () => scope("eu", within("net", { movedFrom: "/core" })),
      () => scope("us", within("lan", { movedFrom: "net" }), { movedFrom: "eu" }),
      within("top", { movedFrom: "us/lan" }),
      out,
    ]
  ) assert.deepEqual(kinds(await project.deploy(code)), ["move"]);
  assert.deepEqual([...project.cloud.things.keys()], ids);
});

Deno.test("the parts of a resource move with its scope, also those that are named after its hosts", async () => {
  const site = (name: string, options?: ScopeOptions) => ({
    app: scope(name, () => {
      const hosts = [ssh.host("web", { address: "127.0.0.1" })];
      return ssh.release("app", { hosts, source: ".", path: "/srv/app", activate: "true" });
    }, options),
  });
  const plan = await preview(site("new", { movedFrom: "old" }), { from: site("old") });
  assert.ok(plan.changes.some(({ address }) => address === "ssh.release.new/app[new/web]"));
  assert.deepEqual(plan.steps.flatMap(({ does }) => does ?? []), []);
});

Deno.test("a scope's options reach all of it, and a resource's own win", async () => {
  await using project = await startMemoryProject();
  using other = startCloud(project.clock);
  const plan = await project.deploy(() => {
    const options = { protect: true, dependsOn: [mem.pool("first", {})] };
    return [
      scope("s", () => [mem.pool("free", {}, { protect: false }), scope("in", () => mem.pool("kept", {}))], options),
      scope("far", () => mem.pool("p", {}), { retain: true, provider: provider.config({ cloud: other.name }) }),
    ];
  });
  const step = (name: string) => plan.steps.find(({ address }) => address === `mem.pool.${name}`)!;
  assert.deepEqual(step("s/in/kept").after, [step("first").id]);
  assert.equal(other.cloud.things.size, 1);
  await assert.rejects(
    project.destroy(),
    (error: Error) => /s\/in\/kept/.test(error.message) && !/free/.test(error.message),
  );
  const far = await project.plan(() => ({}), { destroy: true, target: ["*.far/*"] });
  assert.deepEqual(actions(far), ["forget mem.pool.far/p"]);
});

Deno.test("a wrong scope is refused with the fix", () => {
  assert.throws(() => scope("a.b", network), /A name holds letters/);
  assert.throws(() => scope("a/", network), /only between two words/);
  assert.throws(() => scope("a", {} as never), /takes a name and a function/);
  assert.throws(() => scope("a", network, { protct: true } as never), /Did you mean "?protect/);
  assert.throws(() => scope("a", network, { movedFrom: "mem.net.a" }), /movedFrom/);
});

Deno.test("a plan that looks like a rename suggests the line that spares it, and the line works", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => scope("eu", within("app")));
  const hints = async (code: () => unknown) =>
    (await project.plan(code)).warnings.flatMap((line) => line.match(/(?<=exists, give ).*/) ?? []);
  assert.deepEqual(await hints(() => scope("eu", within("core"))), [
    'the scope "eu/core" the option movedFrom: "app".',
  ]);
  assert.deepEqual(await hints(() => scope("us", within("app"))), ['the scope "us" the option movedFrom: "eu".']);
  assert.deepEqual(await hints(() => scope("eu/app", () => network("lan"))), [
    'it the option movedFrom: "mem.net.eu/app/main".',
  ]);
  assert.deepEqual(await hints(() => mem.net("other", { flavour: 1 })), []);
  assert.deepEqual(await hints(() => scope("eu", within("core", { movedFrom: "app" }))), []);
});

Deno.test("a rename that protection refuses gets the suggestion too", async () => {
  await using project = await startMemoryProject();
  await project.deploy(within("app", { protect: true }));
  await assert.rejects(project.plan(within("core")), /It is protected.*the scope "core" the option movedFrom: "app"/s);
});

Deno.test("plans and graphs group by scope", async () => {
  await using project = await startMemoryProject();
  const plan = await project.plan(() => [scope("core", network), mem.pool("p", {})]);
  const lines = renderPlan(plan, { cwd: "/", whole: false }).map((line) => paint(line));
  assert.deepEqual(lines.filter((line) => /^(\+|Scope)/.test(line)), [
    "+ mem.pool.p",
    "Scope core:",
    "+ mem.net.core/main",
    "+ mem.sub.core/a",
    "Scope core/edge:",
    "+ mem.sub.core/edge/a",
  ]);
  await using site = await project.open(() => scope("core", network));
  const { nodes, edges } = await site.dependencies([]);
  const diagram = { name: "n", stage: "s", edges, nodes: nodes.map((node) => ({ ...node, changes: [] })) };
  assert.match(toMermaid(diagram), /subgraph s1\["core\/edge"\]\n {4}n\d\["mem.sub.core\/edge\/a"\].*\n {2}end/);
  assert.match(toDot(diagram), /subgraph cluster_1 \{\n {4}label="core\/edge";\n {4}"mem.sub.core\/edge\/a"/);
  const { frames, boxes } = layOut(diagram);
  const held = frames.map((frame) =>
    boxes.filter(({ x, y }) => x > frame.x && x < frame.x + frame.width && y > frame.y && y < frame.y + frame.height)
  );
  assert.deepEqual(held.map(({ length }) => length), [2, 1]);
});

Deno.test("a drawn name keeps the end of a long address", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => scope("production-europe/payments", () => mem.pool("web-blue", {})));
  await using site = await project.open();
  assert.match(await site.exportState(), /"payments-web-blue-[0-9a-f]{8}"/);
});
