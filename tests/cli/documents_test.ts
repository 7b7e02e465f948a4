import { assert } from "../harness/assert.ts";
import { assertFails, filesOf, startInProcess } from "./support.ts";

const EXPORT = ["state", "export", "--out", "backup.json"];

Deno.test("a backup gives way only to an export of the same state", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }) });
  await cli.ok("apply", "--yes");
  await cli.ok(...EXPORT);
  cli.write("deploy.ts", filesOf({ a: "2" }));
  await cli.ok("apply", "--yes");
  await cli.ok(...EXPORT);
  const backup = cli.read("backup.json");
  assert.match(backup, /"content": "2"/);

  assertFails(await cli.run(...EXPORT, "--state", "lost.db"), 1, /There is no state of .* at .*lost.db/);
  assertFails(await cli.run("state", "export", "--stage", "defualt"), 1, /There is no state of/);
  assertFails(await cli.run("plan", "--out", "backup.json"), 1, /backup.json is a backup of/);
  cli.write("deploy.ts", filesOf({ b: "1" }));
  await cli.ok("apply", "--yes", "--state", "lost.db");
  assertFails(await cli.run(...EXPORT, "--state", "lost.db"), 1, /does not descend/);
  assert.equal(cli.read("backup.json"), backup);
});

Deno.test("--out replaces a plan, through a link too, and no file of the user's", async () => {
  const own = '{"version": 1, "name": "app", "stage": "beta"}';
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }), "app.json": own });
  assertFails(await cli.run("plan", "--out", "app.json"), 1, /Davit did not write it/);
  assert.equal(cli.read("app.json"), own);

  await cli.ok("plan", "--out", "real.plan");
  await Deno.symlink("real.plan", `${cli.folder.path}/link.plan`);
  cli.write("deploy.ts", filesOf({ a: "second" }));
  await cli.ok("plan", "--out", "link.plan");
  assert.match(cli.read("real.plan"), /second/);

  await Deno.remove(cli.folder.at("real.plan"));
  await cli.ok("plan", "--out", "link.plan");
  assert.equal(Deno.readLinkSync(cli.folder.at("link.plan")), "real.plan");
  assert.match(cli.read("real.plan"), /second/);
});

Deno.test("a write that fails keeps the old file, and leaves no draft", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }) });
  await cli.ok("apply", "--yes");
  await cli.ok(...EXPORT);
  const look = () => [Array.from(Deno.readDirSync(cli.folder.path), ({ name }) => name).sort(), cli.read("a.txt")];
  const [before, backup] = [look(), cli.read("backup.json")];
  cli.write("deploy.ts", filesOf({ a: "2" }));

  const { write } = Deno.FsFile.prototype;
  Deno.FsFile.prototype.write = async function (data) {
    await write.call(this, data.subarray(0, 1));
    throw new Error("No space left on device (os error 28)");
  };
  try {
    assertFails(await cli.run(...EXPORT), 1, /Cannot write backup.json: No space left/);
    assertFails(await cli.run("apply", "--yes"), 1, /No space left/);
  } finally {
    Deno.FsFile.prototype.write = write;
  }
  assert.deepEqual([look(), cli.read("backup.json")], [before, backup]);
});

Deno.test("an export or a plan past its limits is refused before it is parsed", async () => {
  await using cli = await startInProcess({
    "deploy.ts": filesOf({}),
    "deep.json": `{"format": 1, "records": ${"[".repeat(50_000)}${"]".repeat(50_000)}}`,
    "huge.json": "",
  });
  await Deno.truncate(`${cli.folder.path}/huge.json`, 2 ** 30);
  for (const command of [["state", "import"], ["apply", "--plan"]]) {
    assertFails(await cli.run(...command, "deep.json"), 1, /nested too deeply/);
    assertFails(await cli.run(...command, "huge.json"), 1, /larger than 256 MB/);
  }
});

Deno.test("a saved plan that is given as the deployment is recognised", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }) });
  await cli.ok("plan", "--out", "prod.plan");
  assertFails(await cli.run("apply", "prod.plan", "--yes"), 1, /is a saved plan.*`davit apply --plan prod.plan`/);
  await cli.ok("apply", "--plan", "prod.plan", "--yes");
});
