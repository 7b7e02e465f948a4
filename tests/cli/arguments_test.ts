import config from "../../deno.json" with { type: "json" };
import { parseCommandLine } from "../../lib/cli/arguments.ts";
import { ROLLOUT_FLAGS } from "../../lib/cli/flags.ts";
import type { Command } from "../../lib/cli/plugin.ts";
import { assert } from "../harness/assert.ts";
import { assertFails, filesOf, program, startInProcess } from "./support.ts";

Deno.test("a mistake on the command line is named, with its fix", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }) });
  const cases: [string[], RegExp][] = [
    [["aply"], /no command "aply". Did you mean "apply"\?/],
    [["export"], /Did you mean "state export"\?/],
    [["state"], /takes one of: export, import, recover, rekey, move, forget/],
    [["state", "mvoe"], /Did you mean "move"\?/],
    [["--verison"], /Did you mean "--version"\?/],
    [["plan", "--traget", "x"], /no flag --traget. Did you mean "--target"\?/],
    [["plan", "-stage", "x"], /no flag -stage. Did you mean "--stage"\?/],
    [["plan", "--format", "markdwon"], /Did you mean "markdown"\?/],
    [["plan", "--json", "--format", "text"], /not both/],
    [["plan", "--stage"], /--stage needs a value/],
    [["apply", "--stage", "--yes"], /--stage needs a value/],
    [["apply", "--stage", "a", "--stage", "b"], /given twice/],
    [["apply", "--yes=false"], /--yes takes no value/],
    [["apply", "--allow-delete="], /--allow-delete is empty/],
    [["apply", "--allow-delete", "ssh.*"], /Write --allow-delete='ssh\.\*'/],
    [["destroy", "--target", ""], /--target is empty/],
    [["plan", "--state", ""], /--state is empty/],
    [["apply", "--lock-timeout", "soon"], /takes a duration/],
    [["plan", "a.ts", "-f", "b.ts"], /Two deployment files/],
    [["plan", "--target", "local.file.b"], /Did you mean "local.file.a"\?/],
    [["show"], /ADDRESS is missing. Usage: davit show ADDRESS/],
    [["list", "extra"], /Too many arguments/],
    [["history", "--limit", "0"], /whole number/],
    [["completions", "zhs"], /one of: bash, zsh, fish/],
  ];
  for (const [args, message] of cases) assertFails(await cli.call(args), 1, message);
  assertFails(await cli.call(["plan"], { env: { DAVIT_STATE: "" } }), 1, /DAVIT_STATE\) is empty/);
  assert.deepEqual(cli.folder.files(), ["deploy.ts"]);
});

Deno.test("flags may come before the command, and a value may be a command's name", async () => {
  await using cli = await startInProcess({ "site.ts": filesOf({ a: "1" }) });
  assert.match((await cli.ok("--stage", "apply", "-f", "site.ts", "plan")).stdout, /^site · stage apply/);
});

Deno.test("every command has help, with an example that it accepts", async () => {
  await using cli = await startInProcess();
  const overview = (await cli.ok("--help")).stdout;
  for (const { name, example } of program.commands) {
    assert.ok(overview.includes(`  ${name} `), name);
    const { stdout } = await cli.ok(...name.split(" "), "--help");
    assert.ok(stdout.includes(`Example:\n  ${example}\n`), name);
    assert.equal((await cli.ok("help", ...name.split(" "))).stdout, stdout);
    const words = example.match(/davit ([^|>)]*)/)![1].match(/(?:'[^']*'|\S)+/g)!.map((w) => w.replaceAll("'", ""));
    const request = parseCommandLine(words, program.commands);
    assert.equal(request.kind === "run" && request.command.name, name);
  }
  assert.doesNotMatch((await cli.ok("state", "--help")).stdout, /^ {2}apply/m);
  assert.equal((await cli.ok("--version")).stdout, `davit ${config.version}\n`);
});

Deno.test("a command from outside lib gets its flags, the words after --, and the rollout", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }) });
  const redo: Command = {
    ...{ name: "redo", summary: "", example: "", operands: ["ADDRESS…"], rest: "[WORDS]" },
    flags: [{ name: "batch", value: "N", help: "" }, ...ROLLOUT_FLAGS],
    load: () =>
      Promise.resolve(async ({ operands, rest, flags, out, rollOut }) => {
        out.note([`${flags.value("batch")} ${rest}`]);
        await rollOut({ selection: { replace: operands }, allow: ["replace"] });
        return 7;
      }),
  };
  await cli.ok("apply", "--yes");
  const args = ["redo", "local.file.a", "--batch=2", "-y", "--", "--help", "-x"];
  const { code, stdout, stderr } = await cli.call(args, { program: { commands: [redo] } });
  assert.match(stderr, /^2 --help,-x\n/);
  assert.match(stdout, /1 to replace[^]*Done: 2 steps/);
  assert.equal(code, 7);
});
