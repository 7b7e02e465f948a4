import { assert } from "../../../harness/assert.ts";
import { listing, writeTree } from "../support.ts";
import { ROLLBACK, startReleases } from "./support.ts";

Deno.test("a shared folder takes over what the running release gathered, and outlives pruning and destroy", async () => {
  await using fleet = await startReleases(["a"]);
  const { project, at } = fleet;
  await project.apply(fleet.code());
  await writeTree(at("a", "app/current"), { "var/it's/photo": "kept" });
  const code = fleet.code(() => ({ shared: ["var/it's/"], keep: 2 }));

  await writeTree(project.folder.at("build"), { "var/it's/seed": "" });
  await assert.rejects(project.plan(code), /var\/it's\/seed is in the way of the shared folder/);
  await Deno.rename(project.folder.at("build/var/it's/seed"), project.folder.at("build/var/it's/.gitkeep"));
  for (const version of ["2", "3"]) {
    await fleet.build(version);
    await project.deploy(code);
  }
  assert.deepEqual([fleet.stored("a"), Deno.readTextFileSync(at("a", "app/current/var/it's/photo"))], ["23", "kept"]);
  await project.destroy();
  assert.deepEqual(listing(at("a", "app")).filter((name) => !name.endsWith("/")), ["shared/var/it's/photo"]);
});

Deno.test("a migration runs once for each release, stops it by failing, and has no part in a rollback", async () => {
  await using fleet = await startReleases(["a", "b"]);
  const { project, at } = fleet;
  const code = fleet.code(() => ({ migrate: "cat version >>~/migrated; ! grep 3 version" }));
  const seen = () => [Deno.readTextFileSync(at("a", "migrated")), fleet.running()];
  await project.apply(code);
  await fleet.build("2");
  await project.apply(code, { exclude: ["ssh.host.a"] });
  assert.deepEqual(seen(), ["1", "11"]);
  await project.apply(code);
  await project.apply(code, ROLLBACK);
  assert.deepEqual((await project.plan(code)).changes, []);
  assert.deepEqual(seen(), ["12", "11"]);

  await fleet.build("3");
  await assert.rejects(project.apply(code), /migrate exited with code 1/);
  assert.deepEqual(seen(), ["123", "11"]);
  await fleet.build("2");
  await project.apply(code);
  await project.apply(code, { ...ROLLBACK, exclude: ["ssh.host.a"] });
  assert.deepEqual(seen(), ["123", "21"]);
  assert.ok(!listing(at("b", "")).includes("migrated"));
});
