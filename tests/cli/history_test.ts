import { assert } from "../harness/assert.ts";
import { assertFails, filesOf, source, startInProcess } from "./support.ts";

Deno.test("history shows a run's values before and after, with what only the apply could tell", async () => {
  const derived =
    `export const b = local.file("b", { path: "b.txt", content: a.sha256.map((sum) => sum.slice(0, 4)) });`;
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "one" }, derived) });
  await cli.ok("apply", "--yes");
  cli.write("deploy.ts", filesOf({ a: "two" }, derived));
  await cli.ok("apply", "--yes");
  const { stdout } = await cli.ok("history", "show", "last");
  assert.match(stdout, /~ local.file.a\n +content +"one" → "two"\n~ local.file.b\n +content +"7692" → "3fc4"/);

  const [, first] = (await cli.ok("history")).stdout.split("\n");
  const id = first.split(" ")[0];
  assert.match((await cli.ok("history", "show", id)).stdout, /\+ local.file.a\n.*\n +content +"one"/);
  assertFails(await cli.run("history", "show", "nope"), 1, /There is no run "nope".*`davit history` lists/);

  await cli.ok("state", "export", "--out", "backup.json");
  await cli.ok("state", "import", "backup.json", "--state", "other.db");
  assert.match((await cli.ok("history", "show", id, "--state", "other.db")).stdout, /content +"one"/);
});

Deno.test("history finds the runs that touched a resource, however many others they changed", async () => {
  const many = Object.fromEntries(Array.from({ length: 210 }, (_, n) => [`f${n}`, "x"]));
  await using cli = await startInProcess({ "deploy.ts": filesOf(many) });
  await cli.ok("apply", "--yes");
  cli.write("deploy.ts", filesOf({ ...many, f0: "y" }));
  await cli.ok("apply", "--yes");
  const actionsOn = async (glob: string) =>
    (await cli.json("history", "--target", glob)).history.map(({ changes }: { changes: { action: string }[] }) =>
      changes.map(({ action }) => action).join()
    );
  assert.deepEqual(await actionsOn("local.file.f0"), ["update", "create"]);
  for (const name of ["f99", "f209"]) assert.deepEqual(await actionsOn(`*.${name}`), ["create"]);
  assert.deepEqual(await actionsOn("local.command.*"), []);
});

Deno.test("history keeps the git commit, and whether the tree was dirty", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "one" }), ".gitignore": "*.txt\n" });
  const git = async (...args: string[]) => {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    const { stdout } = await new Deno.Command("git", { args: [...identity, ...args], cwd: cli.folder.path }).output();
    return new TextDecoder().decode(stdout).trim();
  };
  for (const args of [["init"], ["add", "."], ["commit", "-m", "First"]]) await git(...args);
  await cli.ok("apply", "--yes");
  cli.write("deploy.ts", filesOf({ a: "two" }));
  await cli.ok("apply", "--yes");
  const head = await git("rev-parse", "HEAD");
  const { history } = await cli.json("history");
  assert.deepEqual(history.map(({ commit, dirty }: Record<string, unknown>) => [commit, dirty]), [[head, true], [
    head,
    false,
  ]]);
});

Deno.test("a value that becomes secret is masked in the runs that showed it", async () => {
  const file = (content: string) => source(`export const a = local.file("a", { path: "a.txt", content: ${content} });`);
  await using cli = await startInProcess();
  for (const content of ['"old-password"', '"new-password"', 'secret("new-password")']) {
    cli.write("deploy.ts", file(content));
    await cli.ok("apply", "--yes");
  }
  const { history } = await cli.json("history");
  assert.equal(history.length, 3);
  for (const { id } of history) {
    assert.doesNotMatch((await cli.ok("history", "show", id, "--json")).stdout, /-password/);
  }
});

Deno.test("history keeps what a deleted object was but its secrets, and durations keep their units", async () => {
  const command = `export const c = local.command("c", { run: "true", timeout: "90m" });`;
  const key = `export const k = local.file("k", { path: "k.txt", content: secret("hunter2!") });`;
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "one" }, command + key) });
  await cli.ok("apply", "--yes");
  assert.match((await cli.ok("show", "local.command.c")).stdout, /timeout +(90m|1h ?30m)\n/);
  await cli.ok("destroy", "--yes");
  const { stdout } = await cli.ok("history", "show", "last");
  assert.match(stdout, /- local.file.a .*\n.*\n +content +"one" → \(none\)/);
  assert.match(stdout, /timeout +(90m|1h ?30m) → /);
  assert.match(stdout, /- local.file.k .*\n.*\n +content +\(secret\)/);
  assert.doesNotMatch((await cli.ok("history", "show", "last", "--json")).stdout, /hunter/);
});
