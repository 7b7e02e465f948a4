import { assert } from "../harness/assert.ts";
import { DENO_RUN, startCli, succeeded } from "../harness/cli.ts";
import { assertFails, source, startInProcess } from "./support.ts";

const withPlugin = (plugin: string, more = "") =>
  source(`
const note = local.file("note", { path: "note.txt", content: secret("hunter2-hunter2") });
${more}
export default deployment({ plugins: [${plugin}] }, () => ({ note }));`);

const REDO = `{
  commands: [{
    name: "acme redo", summary: "Make it again.", example: "davit acme redo local.file.note",
    operands: ["ADDRESS"], uses: ["rollOut"],
    load: () => async ({ operands, open, out, rollOut }) => {
      out.print([(await open("code")).stage]);
      await rollOut({ selection: { replace: operands }, allow: ["replace"] });
    },
  }],
  flags: [{ name: "flush", help: "Flush.", request: "flush", targets: ["local.file.*"] }],
}`;

Deno.test("a deployment's own plugin adds a command and a flag", async () => {
  await using cli = await startInProcess({ "site.ts": withPlugin(REDO) });
  await cli.ok("apply", "site.ts", "--yes", "--stage=qa");
  const { stdout } = await cli.ok("acme", "redo", "local.file.note", "-f", "site.ts", "--stage=qa", "--yes");
  assert.match(stdout, /^qa\n[^]*1 to replace/);
  assert.match((await cli.ok("acme", "redo", "-f", "site.ts", "--help")).stdout, /^Make it again[^]*--allow-delete/);
  assert.deepEqual((await cli.json("plan", "--flush", "site.ts", "--stage=qa")).selection.requests, {
    flush: ["local.file.*"],
  });
  assertFails(await cli.run("plan", "--flsh", "site.ts"), 1, /Did you mean "--flush"\?/);
  assertFails(await cli.run("acme", "redo"), 1, /There is no command "acme"/);
});

Deno.test("a plugin's command fails without the secrets that the site has seen", async () => {
  const body = `async ({ open }) => { await (await open()).plan(); throw new Error("Refused hunter2-hunter2"); }`;
  const plugin = `{ commands: [{ name: "leak", summary: "", example: "", load: () => ${body} }] }`;
  await using cli = await startInProcess({ "deploy.ts": withPlugin(plugin) });
  assertFails(await cli.run("leak"), 1, /Refused \(secret\)/);
});

Deno.test("a plugin that is malformed, takes a name or does not load is reported", async () => {
  await using cli = await startInProcess({
    "typo.ts": withPlugin(`{ comands: [] }`),
    "taken.ts": withPlugin(`{ commands: [{ name: "plan", summary: "", example: "", load() {} }] }`),
    "flag.ts": withPlugin(`{ flags: [{ name: "stage", help: "", request: "x", targets: [] }] }`),
    "broken.ts": withPlugin(REDO, `throw new Error("Oops");`),
  });
  assertFails(await cli.run("acme", "-f", "typo.ts"), 1, /comands.*Did you mean "commands"\?/);
  assertFails(await cli.run("acme", "-f", "taken.ts"), 1, /adds the command "plan", and that name is taken/);
  assertFails(await cli.run("acme", "-f", "flag.ts"), 1, /adds --stage to "plan"/);
  assertFails(await cli.run("acme", "-f", "broken.ts"), 1, /There is no command "acme"[^]*Oops/);
});

Deno.test("--help lists a deployment's commands and flags, and runs its code only when it is named", async () => {
  await using cli = await startInProcess({
    "deploy.ts": withPlugin(REDO, `throw new Error("It ran");`),
    "site.ts": withPlugin(REDO),
  });
  const plain = (await cli.ok("--help")).stdout;
  assert.match(plain, /`davit --help -f FILE` runs/);
  assert.doesNotMatch(plain, /acme|flush/);
  await cli.ok("apply", "-f", "deploy.ts", "--help");
  await cli.ok("state", "-f", "deploy.ts", "--help");

  const { stdout } = await cli.ok("--help", "-f", "site.ts");
  assert.match(stdout, /^ {2}acme redo +Make it again\.$[^]*flags for plan, apply, graph:\n +--flush +Flush\.\n\n/m);
  assert.doesNotMatch(stdout, /--help -f FILE/);
  assertFails(await cli.run("help", "-f", "deploy.ts"), 1, /It ran/);
  assertFails(await cli.run("--help", "-f", "sight.ts"), 1, /There is no sight\.ts/);
});

Deno.test("a script's --help lists its own commands", async () => {
  const script = `import { deployment, run } from "davit";
export default deployment({ plugins: [${REDO}] });
if (import.meta.main) run(import.meta);`;
  await using cli = await startCli({ files: { "deploy.ts": script } });
  const { stdout } = succeeded(await cli.spawn(["--help"], { program: [...DENO_RUN, "deploy.ts"] }).result);
  assert.match(stdout, /^ {2}acme redo +Make it again\.$/m);
});
