import { assert } from "../harness/assert.ts";
import { assertFails, filesOf, source, startInProcess } from "./support.ts";

const SHARED = ["--state", "shared.db"];

Deno.test("two unnamed projects in one database stay apart, and one that moves keeps its state", async () => {
  await using cli = await startInProcess({ "a/deploy.ts": filesOf({ a: "1" }), "b/deploy.ts": filesOf({ b: "1" }) });
  await cli.ok("apply", "a/deploy.ts", "--yes", ...SHARED);
  for (const command of [["apply", "--yes"], ["destroy", "--yes"], ["output"], ["state", "forget", "local.file.a"]]) {
    assertFails(await cli.run(...command, "-f", "b/deploy.ts", ...SHARED), 3, /belongs to .*a.deploy.ts.*name/);
  }
  Deno.renameSync(cli.folder.at("a"), cli.folder.at("c"));
  assertFails(await cli.run("destroy", "b/deploy.ts", "--yes", ...SHARED), 3, /belongs to/);
  await cli.ok("plan", "c/deploy.ts", "--detailed-exitcode", ...SHARED);
  await cli.ok("destroy", "c/deploy.ts", "--yes", ...SHARED);
  assert.ok(!cli.exists("c/a.txt"));
});

Deno.test("a folder that is copied with its state keeps working", async () => {
  await using cli = await startInProcess({ "a/deploy.ts": filesOf({ a: "1" }) });
  await cli.ok("apply", "a/deploy.ts", "--yes");
  const { cpSync } = await import("node:fs");
  cpSync(cli.folder.at("a"), cli.folder.at("b"), { recursive: true });
  for (const folder of ["a", "b"]) await cli.ok("plan", `${folder}/deploy.ts`, "--detailed-exitcode");
});

Deno.test("renaming an unnamed deployment's file, or naming it, builds nothing again", async () => {
  const named = (name: string) => filesOf({ a: "1" }, `export default deployment({ name: "${name}" });`);
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }) });
  await cli.ok("apply", "--yes");
  cli.write("deploy.ts", named("shop"));
  assertFails(await cli.run("plan"), 3, /deployed as "deploy".*name: "deploy"/);
  Deno.removeSync(cli.folder.at("deploy.ts"));
  cli.write("infra.ts", filesOf({ a: "1" }));
  assertFails(await cli.run("plan", "infra.ts"), 3, /deployed as "deploy"/);
  cli.write("infra.ts", named("deploy"));
  await cli.ok("plan", "infra.ts", "--detailed-exitcode");
});

Deno.test("init gives each project a name of its own", async () => {
  await using cli = await startInProcess();
  const names = [];
  for (const folder of ["a/My Infra", "b/My Infra"]) {
    await cli.ok("init", folder);
    names.push((await cli.json("plan", `${folder}/deploy.ts`)).name);
  }
  assert.match(names[0], /^my-infra-\w{6}$/);
  assert.notEqual(names[0], names[1]);
});

Deno.test("a create that failed claims no file that is written later", async () => {
  const code = source(`export const f = local.file("f", { path: "conf/app.ini", content: "generated" });`);
  await using cli = await startInProcess({ "deploy.ts": code, conf: "in the way" });
  assert.equal((await cli.run("apply", "--yes")).code, 1);
  Deno.removeSync(cli.folder.at("conf"));
  cli.write("conf/app.ini", "mine");
  assertFails(await cli.run("apply", "--yes"), 1, /exists already/);
  assert.match((await cli.ok("state", "recover")).stdout, /local.file.f.*not recovered.*adopt: true/);
  await cli.ok("destroy", "--yes");
  assert.equal(cli.read("conf/app.ini"), "mine");
});
