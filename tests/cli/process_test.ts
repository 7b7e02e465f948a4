/** What only a real process can show: signals, locks, pipes and terminals. */
import { Buffer } from "node:buffer";
import { assert } from "../harness/assert.ts";
import { DAVIT, DENO_RUN, shellQuote, startCli, succeeded } from "../harness/cli.ts";
import { assertFails, filesOf, source } from "./support.ts";

/** Its first step does not end until the file `go` exists, whatever signal comes. */
const HELD = source(`
  import { defineResource } from "davit";
  const exists = (path) => Deno.stat(path).then(() => true, () => false);
  const gate = defineResource({
    type: "test.gate",
    props: z.strictObject({}),
    lag: 0,
    read: (_, all) => Promise.resolve(all.map(() => ({ props: {} }))),
    find: async () => await exists("made") ? ["made"] : [],
    async create() {
      await Deno.writeTextFile("made", "x", { append: true });
      console.error("holding");
      while (!await exists("go")) await new Promise((resolve) => setTimeout(resolve, 20));
      return { id: "made" };
    },
    delete: () => Deno.remove("made"),
  });
  export const a = local.file("a", { path: "a.txt", content: "" }, { dependsOn: [gate("g", {})] });`);

async function startHeld() {
  const cli = await startCli({ files: { "deploy.ts": HELD } });
  const child = cli.spawn(["apply", "--yes"]);
  await child.waitFor("holding");
  const results = async () =>
    JSON.parse((await cli.ok("history", "--json")).stdout).history.map(({ result }: { result: string }) => result);
  return { ...cli, child, results };
}

for (const signal of ["SIGINT", "SIGTERM"] as const) {
  Deno.test(`${signal} starts nothing new, records what is in flight and frees the lock`, async () => {
    await using cli = await startHeld();
    cli.child.kill(signal);
    await cli.child.waitFor("Stopping");
    cli.write("go", "");
    assertFails(await cli.child.result, 130, /next apply goes on/);
    assert.ok(!cli.exists("a.txt"));
    assert.match((await cli.ok("unlock")).stdout, /not locked/);
    assert.match((await cli.ok("list")).stdout, /^test.gate.g +made/);
  });
}

Deno.test("a second signal exits at once", async () => {
  await using cli = await startHeld();
  cli.child.kill("SIGINT");
  await cli.child.waitFor("Stopping");
  cli.child.kill("SIGINT");
  assert.equal((await cli.child.result).code, 130);
});

Deno.test("after kill -9 the next apply finishes the job, with no duplicate and no unlock", async () => {
  await using cli = await startHeld();
  cli.child.kill("SIGKILL");
  await cli.child.result;
  cli.write("go", "");
  await cli.ok("apply", "--yes");
  assert.deepEqual([cli.read("made"), cli.exists("a.txt"), await cli.results()], ["x", true, ["done", "killed"]]);
});

Deno.test("of two applies at once, one is told who holds the lock, or waits; reading goes on", async () => {
  await using cli = await startHeld();
  assertFails(await cli.run("apply", "--yes"), 4, new RegExp(`locked by tester on .*process ${cli.child.pid}`));
  await cli.ok("plan");
  const patient = cli.spawn(["apply", "--yes", "--lock-timeout", "10m"]);
  await patient.waitFor("Waiting for the lock of tester");
  cli.write("go", "");
  succeeded(await cli.child.result);
  assert.match(succeeded(await patient.result).stdout, /No changes/);
  assert.equal(cli.read("made"), "x");
});

Deno.test("on a terminal it asks with the lock held, and Ctrl-C there frees it", async () => {
  await using cli = await startCli({ files: { "deploy.ts": filesOf({ a: "1" }) } });
  const first = cli.spawn(["apply"], { terminal: true });
  await first.waitFor("[y/N]");
  assertFails(await cli.run("apply", "--yes"), 4, /locked/);
  await first.type("\x03");
  assert.equal((await first.result).code, 130);
  assert.match((await cli.ok("unlock")).stdout, /not locked/);

  const second = cli.spawn(["apply"], { terminal: true });
  await second.waitFor("[y/N]");
  await second.type("yes\n");
  assert.ok(succeeded(await second.result).stdout.includes("\x1b[32m✓"));
  assert.ok(cli.exists("a.txt"));
});

Deno.test("a closed pipe is quiet, and does not stop an apply", async () => {
  await using cli = await startCli({ files: { "deploy.ts": filesOf({ a: "line\n".repeat(50_000) }) } });
  const shell = async (line: string) => await cli.spawn([], { program: ["sh", "-c", line] }).result;
  const davit = shellQuote(DAVIT);
  assert.deepEqual(await shell(`(${davit} plan -v; echo $? >&2) | true`), { code: 0, stdout: "", stderr: "0\n" });
  assert.equal((await shell(`(${davit} apply --yes -v 2>&1; echo $? >&2) | true`)).stderr, "0\n");
  assert.ok(cli.exists("a.txt"));
  // A slow reader gets all of it.
  assert.equal((await shell(`${davit} show local.file.a | grep -c '| line'`)).stdout, "50000\n");
  if (Deno.build.os === "linux") assertFails(await shell(`${davit} state export >/dev/full`), 1, /Cannot write/);
});

Deno.test("what a deployment logs or leaves running spoils neither the JSON nor the exit", async () => {
  const noisy = filesOf({ a: "1" }, `console.log("hello"); setInterval(() => {}, 1000);`);
  const stray = filesOf({}, `Promise.reject(new Error("stray")); await new Promise((r) => setTimeout(r, 60_000));`);
  await using cli = await startCli({ files: { "deploy.ts": noisy, "stray.ts": stray } });
  const { stdout, stderr } = await cli.ok("plan", "--json");
  assert.deepEqual([JSON.parse(stdout).changes[0].action, stderr], ["create", "hello\n"]);
  assertFails(await cli.run("plan", "stray.ts"), 1, /^Error: stray/);
});

for (const call of ["run(import.meta)", "await run(import.meta)"]) {
  Deno.test(`a deployment that ends in ${call} is a command`, async () => {
    const script = filesOf({ a: "1" }, `local.file("z", { path: "z", content: "" }); if (import.meta.main) ${call};`);
    await using cli = await startCli({ files: { "é #%/site.ts": script } });
    const run = (...args: string[]) => cli.spawn(args, { program: [...DENO_RUN, "é #%/site.ts"] }).result;
    assert.match(succeeded(await run("apply", "--yes")).stdout, /^site · [^]*Warning: local.file.z/);
    assert.ok(cli.exists("é #%/a.txt"));
    assertFails(await run("destroy"), 3, /--yes/);
    await cli.ok("plan", "é #%/site.ts", "--detailed-exitcode");
  });
}

Deno.test("a secret is in no file and no stream", async () => {
  const SECRET = "s3cr3t-Tr0ub4dor";
  const code = source(`export default deployment({ vars: { key: z.string() } }, ({ vars }) => {
    const [token, key] = [secretEnv("TOKEN"), secret(vars.key)];
    const echo = local.command("echo", { run: 'echo "$T"', environment: { T: token } });
    const bad = local.command("bad", { run: 'echo "$T" >&2; exit 1', environment: { T: key }, triggers: [echo] });
    return { bad, said: echo.stdout, file: local.file("f", { path: "wanted.txt", content: text\`t=\${token}\` }) };
  });`);
  await using cli = await startCli({ files: { "deploy.ts": code }, env: { TOKEN: SECRET } });
  const forms = [Buffer.from(SECRET), Buffer.from(SECRET, "utf16le"), Buffer.from(btoa(SECRET).slice(0, 20))];
  const assertClean = (what: string, bytes: Uint8Array | string) =>
    assert.ok(!forms.some((form) => Buffer.from(bytes).includes(form)), `The secret is in ${what}.`);
  const sweep = () => {
    for (const file of cli.folder.files()) {
      if (file !== "wanted.txt") assertClean(file, Deno.readFileSync(cli.folder.at(file)));
    }
  };
  // While another process has the database open, its write-ahead log stays.
  const holder = `await Deno.openKv("s.db"); console.log("open"); setInterval(() => {}, 1000);`;
  await cli.spawn([], { program: [...DENO_RUN, "-"], stdin: holder }).waitFor("open");

  const runs: [number, string][] = [
    [0, "plan --out p.plan --format markdown"],
    [1, "apply --plan p.plan --yes --json --verbose"],
    [1, "apply --yes --verbose"],
    [0, "state export"],
    [0, "history --json"],
    [0, "show local.command.echo"],
    [0, "output"],
    [0, "graph --json"],
  ];
  for (const [expected, line] of runs) {
    const { code, stdout, stderr } = await cli.run(...line.split(" "), "--state=s.db", `--var=key=${SECRET}-2`);
    assert.equal(code, expected, stderr);
    assertClean(line, stdout + stderr);
    sweep();
  }
  assert.ok(Deno.statSync(cli.folder.at("s.db-wal")).size > 0);
  assert.equal((await cli.ok("output", "said", "--show-secrets", "--state=s.db")).stdout, `${SECRET}\n`);
});

Deno.test("--help and --version load neither the engine nor a package", async () => {
  const main = new URL("../../main.ts", import.meta.url);
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["info", "--json", main.href] }).output();
  type Module = { specifier: string; dependencies?: { isDynamic?: boolean; code?: { specifier: string } }[] };
  const modules: Module[] = JSON.parse(new TextDecoder().decode(stdout)).modules;
  const loaded = new Set([main.href]);
  for (const specifier of loaded) {
    for (const { code, isDynamic } of modules.find((m) => m.specifier === specifier)?.dependencies ?? []) {
      if (code && !isDynamic) loaded.add(code.specifier);
    }
  }
  assert.ok(loaded.has(new URL("lib/cli/help.ts", main).href));
  assert.deepEqual(
    [...loaded].filter((url) => /^npm:|\/providers\/|\/lib\/(site|state|runtime|apply)\//.test(url)),
    [],
  );
});
