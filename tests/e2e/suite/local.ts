import config from "../../../deno.json" with { type: "json" };
import { assert } from "../../harness/assert.ts";
import { run } from "../../harness/install.ts";
import { example, startMachine } from "../machine.ts";

const MODULES = Object.keys(config.exports).map((path) => `davit${path.slice(1)}`);

Deno.test("it loads TypeScript, relative imports and every module, and takes a saved plan to its end", async () => {
  await using cli = await startMachine({
    "é #1/deploy.ts": `${MODULES.map((name) => `import "${name}";`).join("\n")}
      import { deployment, secret, z } from "davit";
      import { note } from "./parts/note.ts";
      export default deployment({ vars: { word: z.string() } }, ({ vars }) => [note(secret(vars.word))]);`,
    "é #1/parts/note.ts": `import type { Ref } from "davit";
      import * as local from "davit/local";
      export const note = (content: Ref<string>) => local.file("note", { path: "note.txt", content });`,
    "vars.yaml": "word: swordfish",
  });
  const flags = ["-f", "é #1/deploy.ts", "--vars", "vars.yaml"];
  assert.equal((await cli.ok("--version")).stdout, `davit ${config.version}\n`);
  assert.match((await cli.ok("graph", "--format", "html", ...flags)).stdout, /<svg.*\+ local\.file\.note/s);
  await cli.ok("plan", "--out", "plan", ...flags);
  assert.doesNotMatch(cli.read("plan"), /swordfish/);
  await cli.ok("apply", "--plan", "plan", "--yes", ...flags);
  assert.equal(cli.read("é #1/note.txt"), "swordfish");
  await cli.ok("destroy", "--yes", ...flags);
  assert.throws(() => cli.read("é #1/note.txt"), Deno.errors.NotFound);
});

Deno.test("an error names the user's line, not the bundle's", async () => {
  await using cli = await startMachine({
    "deploy.ts":
      'import * as local from "davit/local";\n\nexport const a = local.file("a", { path: "a", content: 1 });',
  });
  const { code, stderr } = await cli.run("plan");
  assert.match(stderr, /content: Takes string.*\(deploy\.ts:3\)/);
  assert.equal(code, 1);
});

Deno.test("a syntax error names the file and the line, in the parser's words", async () => {
  await using cli = await startMachine({ "deploy.ts": 'import "./part.ts";', "part.ts": "// é\nconst = 1;\n" });
  const { code, stderr } = await cli.run("plan");
  assert.match(stderr, /^Error: Syntax error: Unexpected token `=`.* \(part\.ts:2\)\n$/);
  assert.equal(code, 1);
});

Deno.test("a package is fetched under Deno, and an import that cannot be served says what to do", async () => {
  await using cli = await startMachine({
    "build.ts": "export const compiled = Deno.build.standalone;",
    "npm.ts": 'export { default as word } from "npm:greeting@1";',
    "mapped.ts": 'export { default as word } from "greeting";',
  });
  const mapped = await cli.run("plan", "mapped.ts");
  assert.match(mapped.stderr, /Cannot import "greeting".*deno run -A/);
  assert.equal(mapped.code, 1);
  const { stdout, stderr } = await cli.run("plan", "npm.ts");
  if (/compiled +false/.test((await cli.ok("plan", "build.ts")).stdout)) assert.match(stdout, /hello from npm/, stderr);
  else assert.match(stderr, /Cannot import "npm:greeting@1".*deno run -A/);
});

Deno.test("init makes a project that type-checks offline, and whose .davit git ignores", async () => {
  const samples = ["gcp/deploy.ts", "two-clouds/deploy.ts", "custom-type/flags.ts", "custom-type/server.ts"];
  await using cli = await startMachine({
    ...Object.fromEntries(samples.map((path) => [path, example(path)])),
    "strict.ts": `import * as aws from "davit/aws";
      import * as gcp from "davit/gcp";
      import { preview } from "davit/testing";
      // @ts-expect-error: it is not a VPC.
      aws.subnet("a", { vpc: aws.elasticIp("a", {}), cidrBlock: "10.0.0.0/24" });
      // @ts-expect-error: it is not a number.
      gcp.disk("a", { sizeGb: "10" });
      // @ts-expect-error: there is no such field.
      (await preview({})).change;`,
  });
  for (const name of ["aws", "gcp", "ssh"]) {
    await cli.ok("init", name, "--template", name);
    cli.write(`${name}.ts`, cli.read(`${name}/deploy.ts`));
    await Deno.remove(cli.folder.at(name), { recursive: true });
  }
  await cli.ok("init");
  await cli.deno("check");

  const git = (...args: string[]) => run("git", args, { cwd: cli.folder.path });
  await git("init");
  const untracked = await git("status", "--porcelain");
  assert.match(untracked, /deploy\.ts/);
  assert.doesNotMatch(untracked, /\.davit/);
});

Deno.test("a script is a full command, with its own import map and narrow permissions", async () => {
  await using cli = await startMachine({
    "deploy.ts": `import { run, secret } from "davit";
      import * as local from "davit/local";
      import content from "greeting";
      export const note = local.file("note", { path: "out/note.txt", content: secret(content) });
      if (import.meta.main) run(import.meta);`,
  }, { DAVIT_SECRET_KEY: new Uint8Array(32).toBase64() });
  await cli.ok("init");
  await cli.deno("add", "npm:greeting");
  await cli.script({ write: "out" }, "deploy.ts", "apply", "--yes");
  assert.equal(cli.read("out/note.txt"), "hello from npm");
  assert.match(cli.read("deno.lock"), /greeting@1\.0\.0/);
  await cli.script({ write: "out" }, "deploy.ts", "destroy", "--yes");
  assert.ok(!cli.exists("out/note.txt"));
});

Deno.test("a program uses the library, in a clone where init has put it back", async () => {
  await using cli = await startMachine({
    "deploy.ts": example("previews/deploy.ts"),
    "previews.ts": example("previews/previews.ts"),
  });
  await cli.ok("init");
  await Deno.remove(cli.folder.at(".davit"), { recursive: true });
  await cli.ok("init");
  await cli.script({ write: "public" }, "previews.ts", "up", "pr-1=a", "pr-2=b");
  assert.equal((await cli.ok("output", "path", "--stage", "pr-2")).stdout, "public/pr-2.txt\n");
});

Deno.test("the manual's tests pass in a user's project", async () => {
  const tests = ["library", "custom-types"].map((page) => {
    const manual = Deno.readTextFileSync(new URL(`../../../docs/${page}.md`, import.meta.url));
    const samples = Array.from(manual.matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code);
    return [`${page}_test.ts`, samples.find((code) => code.includes("Deno.test"))!];
  });
  await using cli = await startMachine(Object.fromEntries(tests));
  await cli.ok("init");
  assert.match((await cli.deno("test", "--no-check", "library_test.ts")).stdout, /2 passed/);
  assert.match((await cli.deno("test", "--no-check", "-RWES", "custom-types_test.ts")).stdout, /1 passed/);
});
