import { deployment, outputsOf, type OutputsOfOptions, secret, z } from "davit";
import { preview } from "davit/testing";
import { renderPlan } from "../../../lib/cli/render/plan.ts";
import { paint } from "../../../lib/cli/text.ts";
import { openCopy } from "../../../lib/state/read_only.ts";
import { Store } from "../../../lib/state/store.ts";
import { assert } from "../../harness/assert.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import type { Project } from "../../harness/project.ts";

const OTHER_KEY = new Uint8Array(32).fill(9).toBase64();
const outputs = { colour: z.string() };

async function publish(project: Project, values: object, options: Parameters<Project["open"]>[1] = {}) {
  await using site = await project.open(() => values, { name: "platform", ...options });
  await site.apply(await site.plan());
}

const user = (options: Partial<OutputsOfOptions<typeof outputs>> = {}, name = "platform") => () =>
  mem.net("n", { label: outputsOf(name, { outputs, ...options }).colour });

Deno.test("a changed output shows in the plan with its source, and voids a saved plan", async () => {
  await using project = await startMemoryProject();
  await publish(project, { colour: "red", other: 1 });
  await project.deploy(user());
  await using site = await project.open(user());
  const saved = await site.savePlan(await site.plan());
  await publish(project, { colour: "red", other: 2 });
  await site.restorePlan(saved);
  await publish(project, { colour: "blue" });
  await assert.rejects(site.restorePlan(saved), /no longer holds for outputsOf\("platform"\).colour/);
  const text = renderPlan(await site.plan(), { cwd: "/", whole: false }).map((line) => paint(line)).join("\n");
  assert.match(text, /label +"red" → "blue" +from outputsOf\("platform"\).colour/);
});

Deno.test("a missing deployment, stage or output is an error with the nearest name", async () => {
  await using project = await startMemoryProject();
  await publish(project, { color: "red" });
  await publish(project, { colour: 5 }, { stage: "prod" });
  const refused = (code: () => unknown, message: RegExp) => assert.rejects(project.plan(code), message);
  await refused(user({}, "platfrom"), /holds no platfrom \(stage default\). Did you mean "platform"/);
  await refused(user({ stage: "prd" }), /Did you mean "prod"/);
  await refused(user(), /outputsOf\("platform"\): It has no output "colour". Did you mean "color"/);
  await refused(user({ stage: "prod" }), /colour: .*5/);
  await refused(user({}, "test"), /That is this deployment/);
  await refused(user({ state: "typo.db" }), /typo.db holds no platform/);
  assert.throws(() => Deno.statSync(project.folder.at("typo.db")), Deno.errors.NotFound);
  await refused(user({ stag: "prod" } as never), /Did you mean "?stage/);
  assert.throws(() => outputsOf("platform", { colour: z.string() } as never), /a schema for each output/);
  await project.deploy(() => ({ size: outputsOf("platform", { outputs: { size: z.int().default(3) } }).size }));
  assert.deepEqual(await project.outputs(), { size: 3 });
});

Deno.test("secrets of another state stay secret, need their key only when used, and are sealed with ours", async () => {
  await using project = await startMemoryProject();
  const state = "platform.db";
  const theirs = { state: project.folder.at(state), secretKey: OTHER_KEY };
  await publish(project, { colour: "red", login: secret({ password: "hunter2-hunter2" }) }, theirs);
  const shape = { ...outputs, login: z.object({ password: z.string() }) };
  await project.deploy(() => mem.net("n", { label: outputsOf("platform", { outputs: shape, state }).colour }));

  const code = (secretKey?: string) => () => {
    const { login } = outputsOf("platform", { outputs: shape, state, secretKey });
    return mem.net("n", { label: login.map(({ password }) => password) });
  };
  await assert.rejects(project.plan(code()), /output login.*Give that deployment's key to outputsOf/);
  const plan = await project.deploy(code(OTHER_KEY));
  assert.equal((await project.show("mem.net.n")).props.label, "hunter2-hunter2");
  await using site = await project.open();
  const shown = JSON.stringify(plan) + await site.exportState();
  assert.ok(!shown.includes("hunter2") && !shown.includes(OTHER_KEY));
  const misfit = () => outputsOf("platform", { outputs: { login: z.string() }, state, secretKey: OTHER_KEY }).login;
  await assert.rejects(project.plan(misfit), /login: This secret output does not fit its schema/);
});

Deno.test("it reads while the other deployment is locked, and a destroy needs it no more", async () => {
  await using project = await startMemoryProject();
  await publish(project, { colour: "red" });
  {
    await using platform = await project.open(undefined, { name: "platform" });
    await using _ = await platform.lock();
    await project.deploy(user());
  }
  await publish(project, {});
  await assert.rejects(project.plan(user()), /It has none at all/);
  assert.equal((await project.destroy(user())).changes.length, 1);
});

Deno.test("the copy of a read-only state holds what is still in its log", async () => {
  await using project = await startMemoryProject();
  await using site = await project.open(() => ({ colour: "red" }));
  await site.apply(await site.plan());
  assert.ok(Deno.statSync(`${site.state}-wal`).size > 0);
  const copy = await openCopy(site.state);
  const { outputs } = await new Store(copy, site.name, site.stage).load().finally(copy.close);
  assert.deepEqual([copy.label, outputs], [site.state, { colour: { value: "red" } }]);
});

Deno.test("a preview takes another deployment's outputs", async () => {
  const lookups = { 'outputsOf("platform")': { colour: "red" } };
  const { changes } = await preview(deployment({}, user()), { lookups });
  assert.equal(changes[0].props[0].after, "red");
});
