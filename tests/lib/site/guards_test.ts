import { all, deployment, lazy, open, secret, z } from "davit";
import * as local from "davit/local";
import { assert } from "../../harness/assert.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { startProject } from "../../harness/project.ts";

Deno.test("apply loses data only where allow says so, and a destroy needs nothing", async () => {
  await using project = await startMemoryProject();
  const code = (cidr: string, ...names: string[]) => () => {
    const sub = mem.sub("a", { net: mem.net("a", {}), cidr });
    return names.map((name) => mem.box(name, { sub }));
  };
  await project.deploy(code("10.0.0.0/24", "a", "b"));
  await using site = await project.open(code("10.0.1.0/24", "a"));
  const plan = await site.plan();
  const refused = (message: RegExp) => ({ kind: "refused", message });
  await assert.rejects(site.apply(plan), refused(/^mem.box.a: .*replace it, and lose its disk.*\nmem.box.b: .*delete/));
  await assert.rejects(site.apply(plan, { allow: { replace: true, delete: ["*.a"] } }), refused(/^mem.box.b: .*$/));
  await site.apply(plan, { allow: { replace: ["mem.box.a"], delete: true } });
  await site.destroy();
  assert.deepEqual(await site.list(), []);
});

Deno.test("a saved plan runs only with the variables that were reviewed, however they are spelt", async () => {
  await using project = await startMemoryProject();
  const vars = { count: z.number(), word: z.string().default("a") };
  const module = deployment({ vars }, ({ vars }) => mem.net("b", { label: mem.net("a", {}).id.map(() => vars.word) }));
  await using planner = await open(module, { ...project.options, vars: { count: 1 } });
  const saved = await planner.savePlan(await planner.plan());
  async function restore(vars: Record<string, unknown>) {
    await using site = await open(module, { ...project.options, vars });
    return await site.restorePlan(saved);
  }
  await assert.rejects(restore({ word: "b" }), { kind: "refused", message: /another value of word/ });
  await assert.rejects(restore({ count: 2 }), { kind: "refused", message: /another value of count/ });
  assert.equal((await restore({ count: "1", word: "a" })).changes.length, 2);
});

Deno.test("a run stops when its state file disappears", async () => {
  await using project = await startProject();
  const code = () =>
    local.file("a", { path: "a", content: "" }, { dependsOn: [local.command("clean", { run: "rm -r .davit" })] });
  await assert.rejects(project.apply(code), /state file .* was removed or replaced during this run/);
  assert.deepEqual([...Deno.readDirSync(project.folder.path)], []);
});

Deno.test("a resource that no export reaches is kept at every open()", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => mem.sub("b", { net: mem.net("a", {}), cidr: "10.0.0.0/24" }));
  const net = mem.net("a", {});
  mem.sub("b", { net, cidr: "10.0.0.0/24" });
  await (await open({}, { ...project.options, name: "other" })).close();
  for (const _ of [1, 2]) {
    await using site = await open({ net }, project.options);
    await assert.rejects(site.plan(), /mem.sub.b: It is declared, but no export reaches it/);
  }
});

Deno.test("a deep or cyclic value is refused with its resource and its prop", async () => {
  await using project = await startMemoryProject();
  const cyclic: unknown[] = [];
  cyclic.push(cyclic, cyclic);
  let deep: unknown[] = [];
  for (let level = 0; level < 100_000; level++) deep = [deep];
  for (const bad of [cyclic, deep]) {
    for (const value of [bad, secret(bad), all([bad]), lazy(() => bad), all([]).map(() => bad)]) {
      const plan = project.plan(() => mem.hook("a", { key: "a", triggers: [value] }));
      await assert.rejects(plan, /mem.hook.a: triggers\S*: It is nested more than 100 deep, or it contains itself/);
    }
  }
  await assert.rejects(project.plan(() => ({ deep })), /export deep: It is nested/);
});

Deno.test("a value that is huge because it repeats its parts is refused with its resource and its prop", async () => {
  await using project = await startMemoryProject();
  let wide: unknown[] = [1];
  for (let level = 0; level < 30; level++) wide = [wide, wide];
  for (const value of [wide, secret(wide), all([]).map(() => wide)]) {
    const plan = project.plan(() => mem.hook("a", { key: "a", triggers: [value] }));
    await assert.rejects(plan, /mem.hook.a: triggers\S*: It holds more than a million values/);
  }
  await assert.rejects(project.plan(() => ({ wide })), /export wide: It holds more than a million values/);
});
