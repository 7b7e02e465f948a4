import { assert } from "../harness/assert.ts";
import { assertFails, filesOf, source, startInProcess } from "./support.ts";

Deno.test("a whole life: plan, apply, drift, repair, destroy", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }, "export const where = a.path;") });
  assert.equal((await cli.run("plan", "--detailed-exitcode")).code, 2);
  assert.match((await cli.ok("apply", "--plan-only")).stdout, /Plan: 1 to create\.\n$/);
  assert.deepEqual(cli.folder.files(), ["deploy.ts"]);

  const applied = await cli.ok("apply", "--yes");
  assert.match(applied.stdout, /Done: 1 step in .*\n\nOutputs:\n +where +"a.txt"\n$/);
  assert.match(applied.stderr, /create local.file.a: started\n✓ create local.file.a: done in .* \(1\/1\)\n$/);
  assert.match((await cli.ok("plan", "--detailed-exitcode")).stdout, /No changes\./);
  assert.equal((await cli.ok("check")).stdout, "No drift in 1 object.\n");

  cli.write("a.txt", "by hand");
  const checked = await cli.run("check");
  assert.equal(checked.code, 2);
  assert.match(checked.stdout, /content +"1" → "by hand"/);
  assert.match((await cli.ok("apply", "--yes")).stdout, /"by hand" → "1" +changed outside Davit/);
  assert.equal(cli.read("a.txt"), "1");

  await cli.ok("destroy", "--yes");
  assert.ok(!cli.exists("a.txt"));
  assert.match((await cli.ok("destroy", "--yes")).stdout, /Nothing to destroy/);
});

Deno.test("without --yes it asks, and only a yes on a terminal goes ahead", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }) });
  assertFails(await cli.call(["apply"], { stdin: "yes\n" }), 3, /no terminal.*Pass --yes/);
  for (const stdin of ["no\n", "\n", "yesterday\n", undefined]) {
    assertFails(await cli.call(["apply"], { terminal: true, stdin }), 3, /Apply this plan\?[^]*Nothing was changed/);
  }
  assert.ok(!cli.exists("a.txt"));
  const asked = await cli.call(["apply", "--json"], { terminal: true, stdin: "Y\n" });
  assert.match(asked.stderr, /1 to create[^]*Apply this plan\?/);
  assertFails(await cli.run("destroy"), 3, /Pass --yes/);
  assert.ok(cli.exists("a.txt"));

  // Whoever reads the plan and agrees needs no --allow flag.
  cli.write("deploy.ts", filesOf({}));
  assert.equal((await cli.call(["apply"], { terminal: true, stdin: "yes\n" })).code, 0);
  assert.ok(!cli.exists("a.txt"));
});

Deno.test("under --yes a plan is refused whole unless each loss is allowed", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1", b: "1", c: "1" }) });
  await cli.ok("apply", "--yes");
  cli.write("deploy.ts", filesOf({ c: "1", d: "1" }));
  const apply = (...flags: string[]) => cli.run("apply", "--yes", "--replace", "local.file.c", ...flags);
  assertFails(await apply(), 3, /--allow-replace[^]*--allow-delete/);
  assertFails(await apply("--allow-delete"), 3, /^Refused: local.file.c: [^\n]*\n$/);
  assertFails(await apply("--allow-replace", "--allow-delete=*.a"), 3, /^Refused: local.file.b: [^\n]*\n$/);
  assert.deepEqual([cli.exists("a.txt"), cli.exists("d.txt")], [true, false]);
  assert.equal((await apply("--allow-replace", "--allow-delete=*.a", "--allow-delete=*.b")).code, 0);
  assert.deepEqual([cli.exists("a.txt"), cli.exists("d.txt")], [false, true]);
});

Deno.test("changed outputs are pending, and are recorded with no question", async () => {
  await using cli = await startInProcess({ "deploy.ts": source("export const n = 1;") });
  const planned = await cli.run("plan", "--detailed-exitcode");
  assert.deepEqual([planned.code, planned.stdout.split("\n").at(-2)], [2, "Plan: 1 output to change."]);
  await cli.ok("apply");
  assert.equal((await cli.ok("output", "n")).stdout, "1\n");
});

Deno.test("--target, --exclude and --force-reboot make the selection", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1", b: "1", c: "1" }) });
  await cli.ok("apply", "--yes", "--target", "*.a", "--target", "*.b");
  await cli.ok("destroy", "--yes", "--exclude", "*.a");
  assert.deepEqual(["a", "b", "c"].map((name) => cli.exists(`${name}.txt`)), [true, false, false]);
  assert.deepEqual((await cli.json("plan", "--force-reboot", "--target", "*.a")).selection.requests, {
    reboot: ["*.a"],
  });
  assert.match(
    (await cli.run("plan", "--force-reboot")).stderr,
    /reboot of "ssh.host.\*" matches no resource. An address/,
  );
  assert.match((await cli.ok("plan", "--destroy")).stdout, /Plan: 1 to delete/);
});

const FAILING = source(`
  const bad = local.command("bad", { run: "echo why >&2; exit 3" });
  export const after = local.command("after", { run: "true", triggers: [bad] });
  export const fine = local.file("fine", { path: "fine.txt", content: "" });`);

Deno.test("a failure is summed up with what was done and skipped", async () => {
  await using cli = await startInProcess({ "deploy.ts": FAILING });
  const result = await cli.run("apply", "--yes");
  assertFails(result, 1, /Error: local.command.bad: .*code 3.*\n +why/);
  assert.match(result.stdout, /1 step done, 1 failed, 1 skipped/);
  assert.match(result.stdout, /skipped +create local.command.after +local.command.bad failed/);
});

Deno.test("--json gives one event a line, from the plan to the summary", async () => {
  await using cli = await startInProcess({ "deploy.ts": FAILING });
  const { code, stdout } = await cli.run("apply", "--yes", "--json");
  const events = stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
  assert.equal(code, 1);
  assert.ok(events.every(({ version, time }) => version === 1 && time));
  assert.deepEqual([events[0].type, events[0].changes.length, events.at(-1).summary.result], ["plan", 3, "failed"]);
});

const STAGED = source(`import "./lib/one.ts"; // import "./not-there.ts"
  export default deployment({ vars: { word: z.string() } }, ({ stage, vars }) => ({
    a: local.file("a", { path: stage + ".txt", content: vars.word }),
  }));`);

Deno.test("a saved plan brings its stage and variables, and holds only for the same code and state", async () => {
  await using cli = await startInProcess({
    "deploy.ts": STAGED,
    "lib/one.ts": 'export * from "../two.ts";',
    "two.ts": "",
  });
  await cli.ok("plan", "--stage", "prod", "--var", "word=hi", "--out", "p.plan");
  assert.equal(Deno.statSync(cli.folder.at("p.plan")).mode! & 0o777, 0o600);
  const apply = (...flags: string[]) => cli.run("apply", "--plan", "p.plan", "--yes", ...flags);

  cli.write("two.ts", "// edited");
  assertFails(await apply(), 3, /code has changed/);
  cli.write("two.ts", "");
  assertFails(await apply("--stage", "test"), 3, /plan is for deploy \(stage prod\)/);
  assertFails(await apply("--var", "word=other"), 3, /another value of word/);
  assertFails(await apply("--target", "*"), 1, /runs as it was made/);
  assertFails(await cli.run("apply", "--plan", "p.plan"), 3, /Pass --yes/);
  assertFails(await cli.run("apply", "--plan", "deploy.ts"), 1, /not a whole saved plan/);
  assert.equal((await apply()).code, 0);
  assert.equal(cli.read("prod.txt"), "hi");
  assertFails(await apply(), 3, /state has changed/);
});

Deno.test("--out overwrites an earlier plan, and no other file", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }) });
  await cli.ok("plan", "--out", "p.plan");
  await cli.ok("plan", "--out", "p.plan");
  assertFails(await cli.run("plan", "--out", "deploy.ts"), 1, /Davit did not write it/);
  assertFails(await cli.run("plan", "--out", "no/p.plan"), 1, /Cannot write no\/p.plan/);
  assert.equal(cli.read("deploy.ts"), filesOf({ a: "1" }));
});

Deno.test("default state gets a warning in CI", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({}) });
  assert.match((await cli.call(["plan"], { env: { CI: "true" } })).stderr, /CI is set/);
  assert.equal((await cli.call(["plan"], { env: { CI: "false" } })).stderr, "");
  assert.equal((await cli.call(["plan"], { env: { CI: "true", DAVIT_STATE: "s.db" } })).stderr, "");
});
