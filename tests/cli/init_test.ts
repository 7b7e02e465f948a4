import { pathToFileURL } from "node:url";
import { preview } from "davit/testing";
import config from "../../deno.json" with { type: "json" };
import { assert } from "../harness/assert.ts";
import { startCli, succeeded } from "../harness/cli.ts";
import { assertFails, startInProcess } from "./support.ts";

Deno.test("each template is a valid deployment", async () => {
  await using cli = await startInProcess();
  for (const name of ["local", "aws", "gcp", "ssh"]) {
    await cli.ok("init", name, "--template", name);
    const module = await import(pathToFileURL(cli.folder.at(name, "deploy.ts")).href);
    const { changes, warnings } = await preview(module, { vars: name === "ssh" ? { address: "a", user: "b" } : {} });
    assert.deepEqual([[...new Set(changes.map(({ type }) => type.split(".")[0]))], warnings], [[name], []]);
  }
  assertFails(await cli.run("init", "--template", "asw"), 1, /takes one of: local, aws, gcp, ssh/);
});

Deno.test("init overwrites nothing, and says what an existing configuration lacks", async () => {
  const files = { "deploy.ts": "// mine", "deno.jsonc": "{} // mine", ".gitignore": "build" };
  await using cli = await startInProcess(files);
  assert.match((await cli.ok("init")).stdout, /add this to deno\.jsonc:.*"davit\/aws"/s);
  await cli.ok("init");
  assert.deepEqual(Object.fromEntries(cli.folder.files().map((path) => [path, cli.read(path)])), {
    ...files,
    ".gitignore": "build\n.davit/\n",
  });
  assertFails(await cli.run("init", "deploy.ts"), 1, /Cannot start a project in .*deploy\.ts/);
});

Deno.test("on a full disk init leaves no part of a file, and the next run finishes", async () => {
  for (const room of [0, 1, 2, 3]) {
    await using cli = await startInProcess({ ".gitignore": "build" });
    const { write } = Deno.FsFile.prototype;
    let written = 0;
    Deno.FsFile.prototype.write = async function (data) {
      if (written++ < room) return await write.call(this, data);
      await write.call(this, data.subarray(0, 2));
      throw new Error("No space left on device");
    };
    assertFails(await cli.run("init").finally(() => Deno.FsFile.prototype.write = write), 1, /No space left/);
    assert.deepEqual([cli.folder.files().length, cli.read(".gitignore")], [room + 1, "build"]);
    await cli.ok("init");
    assert.deepEqual(cli.folder.files(), [".gitignore", "deno.json", "deno.lock", "deploy.ts"]);
  }
});

Deno.test("init adds no deployment to a project that is set up, and names the modules that it lacks", async () => {
  await using cli = await startInProcess();
  await cli.ok("init");
  Deno.renameSync(cli.folder.at("deploy.ts"), cli.folder.at("infra.ts"));
  assert.doesNotMatch((await cli.ok("init")).stdout, /add this/);
  cli.write("deno.json", cli.read("deno.json").replace(/.*"davit\/random".*\n/, ""));
  assert.match((await cli.ok("init")).stdout, /add this to deno\.json:.*"davit\/random"/s);
  assert.ok(!cli.exists("deploy.ts"));
});

Deno.test("a project made from the checkout resolves every module, and runs with no download", async () => {
  await using cli = await startCli();
  await cli.ok("init");
  const modules = Object.keys(config.exports).map((path) => `import "davit${path.slice(1)}";\n`);
  cli.write("deploy.ts", modules.join("") + cli.read("deploy.ts"));
  const program = [Deno.execPath(), "run", "--cached-only", "-RWES", "deploy.ts"];
  assert.match(succeeded(await cli.spawn(["plan"], { program }).result).stdout, /\+ local\.file\.note/);
});
