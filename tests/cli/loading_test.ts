import { pathToFileURL } from "node:url";
import { assert } from "../harness/assert.ts";
import { assertFails, filesOf, source, startInProcess } from "./support.ts";

Deno.test("a file that does not load gets one line, with its place", async () => {
  await using cli = await startInProcess({ "a b#é%/helper.ts": "\nexport const x = {;" });
  const cases: [string, RegExp][] = [
    ['throw new Error("boom");', /threw while it loaded: boom \(a b#é%\/d.ts:3\)/],
    ['throw "text";', /threw while it loaded: text \(a b#é%\/d.ts\)/],
    ['const password = "hunter2" +;', /Syntax error: .* \(a b#é%\/d.ts:3\)/],
    ['import "./helper.ts";', /Syntax error: .* \(a b#é%\/helper.ts:2\)/],
    ['import "./gone.ts";', /Cannot import a b#é%\/gone.ts: there is no such file.*d.ts:3/],
    ['import "lodash";', /Cannot import "lodash".*deno run.*d.ts:3/],
    ['import "davit/awz";', /Did you mean "davit\/aws"\?.*d.ts:3/],
    ['import { nope } from "davit"; nope;', /export named 'nope'.*d.ts:3/],
    ['export default deployment({ nmae: "x" });', /nmae: .*d.ts:3/],
    ['`${local.file("a", { path: "a", content: "" }).path}`;', /text`.*d.ts:3/],
  ];
  for (const [code, message] of cases) {
    cli.write("a b#é%/d.ts", source(code));
    const result = await cli.run("plan", "a b#é%/d.ts");
    assertFails(result, 1, message);
    assert.equal(result.stderr.split("\n").length, 2, result.stderr);
    assert.doesNotMatch(result.stderr, /hunter2|u001b/);
  }
  assert.match((await cli.run("plan", "a b#é%/d.ts", "--verbose")).stderr, /^\s+at /m);
  assertFails(await cli.run("plan"), 1, /There is no deploy.ts. Name the deployment with -f/);
  assertFails(await cli.run("list"), 1, /^Error: There is no deploy.ts[^\n]*\n$/);
  assertFails(await cli.run("plan", "a b#é%/helpr.ts"), 1, /Did you mean "helper.ts"\?/);
  assertFails(await cli.run("plan", "a b#é%"), 1, /is a folder/);
});

Deno.test("in the binary, a syntax error gets its file, its line and the parser's words", async () => {
  // Offsets count bytes, and leave out the byte order mark.
  const text = "// ééééééé\r\nconst\n= 'hunter2';\n\nimport 'npm:chalk';";
  await using cli = await startInProcess({ "deploy.ts": 'import "./a é/s.ts";', "a é/s.ts": `\ufeff${text}` });
  const offset = new TextEncoder().encode(text.split("=")[0]).length;
  const dump = (kind: string) =>
    'JsErrorBox { inner: ParseDiagnostic(ParseDiagnosticInner { specifier: Url { scheme: "file", host: None, ' +
    `path: "${pathToFileURL(cli.folder.at("a é/s.ts")).pathname}", query: None, fragment: None }, ` +
    `range: SourceRange { start: SourcePos(${offset}), end: SourcePos(${offset + 1}) }, kind: ${kind}, ` +
    `source: SourceTextInfo { start_pos: SourcePos(0), text: ${JSON.stringify(text)} } }) }`;
  const cases = [
    [
      'Unexpected { got: "=", expected: "yield, an identifier, [ or {" }',
      "Unexpected token `=`. Expected yield, an identifier, [ or {",
    ],
    ['Expected(",", "}")', "Expected ',', got '}'"],
    ['WithLabel { inner: Error { error: (26..27, TS1109) }, span: 20..25, note: "In here" }', "Expression expected"],
    ["UnterminatedBlockComment", "Unterminated block comment"],
    ["TS1164", "TS1164"],
  ];
  for (const [kind, words] of cases) {
    const system = { isCompiled: true, import: () => Promise.reject(new TypeError(dump(kind))) };
    const { code, stderr } = await cli.call(["plan"], { system });
    assert.deepEqual([code, stderr], [1, `Error: Syntax error: ${words}. (a é/s.ts:3)\n`]);
    assert.doesNotMatch((await cli.call(["plan", "--verbose"], { system })).stderr, /hunter2/);
  }
});

Deno.test("all validation problems come at once, and a forgotten export is pointed out", async () => {
  await using cli = await startInProcess({
    "deploy.ts": source(`export const a = local.file("a", { path: "a", content: 1 });
      export const b = local.command("b", { run: "true", trigers: [] });`),
    "stray.ts": source(`local.file("a", { path: "a", content: "" });`),
  });
  assertFails(await cli.run("plan"), 1, /file.a: content: .*\(deploy.ts:3\)\n.*command.b: trigers.*\(deploy.ts:4\)/);
  assert.match((await cli.ok("plan", "stray.ts")).stdout, /Warning: local.file.a: .*no export.*\(stray.ts:3\)/);
});

Deno.test("paths may hold spaces, #, % and accents, and start at the deployment's folder", async () => {
  await using cli = await startInProcess({ "é #1 100%/dé ploy#%41.ts": filesOf({ a: "1" }) });
  await cli.ok("plan", "-f", "é #1 100%/dé ploy#%41.ts", "--out", "p #%é");
  await cli.ok("apply", "é #1 100%/dé ploy#%41.ts", "--plan", "p #%é", "--yes");
  assert.ok(cli.exists("é #1 100%/a.txt") && cli.exists("é #1 100%/.davit/state.db"));
});

Deno.test("destroy works from state alone when the file is broken or gone", async () => {
  await using cli = await startInProcess({ "one.ts": filesOf({ a: "1" }), "two.ts": filesOf({ b: "1" }) });
  for (const file of ["one.ts", "two.ts"]) await cli.ok("apply", file, "--yes");
  cli.write("one.ts", "}");
  assert.match((await cli.ok("destroy", "one.ts", "--yes")).stderr, /state of one .* alone.*Syntax error/);
  assert.deepEqual([cli.exists("a.txt"), cli.exists("b.txt")], [false, true]);
  Deno.removeSync(cli.folder.at("two.ts"));
  assertFails(await cli.run("destroy", "two.ts", "--yes", "--stage", "prd"), 1, /has no state.*two \(stage default\)/);
  await cli.ok("destroy", "two.ts", "--yes");
  assert.ok(!cli.exists("b.txt"));
});

Deno.test("a broken file leads to the state that remembers it, and never to another", async () => {
  const named = (name: string) => filesOf({ [name]: "1" }, `export default deployment({ name: "${name}" + "" });`);
  await using cli = await startInProcess({ "deploy.ts": named("shop"), "other.ts": filesOf({ a: "1" }) });
  for (const file of ["deploy.ts", "other.ts"]) await cli.ok("apply", file, "--yes");
  cli.write("deploy.ts", "}");
  assert.match((await cli.ok("list")).stdout, /^local.file.shop /);

  cli.write("deploy.ts", named("blog"));
  await cli.ok("apply", "--yes");
  cli.write("deploy.ts", "}");
  assertFails(await cli.run("destroy", "--yes"), 1, /not certain.*holds blog \(stage default\), .*--name/);
  assertFails(await cli.run("destroy", "--yes", "--name", "shpo"), 1, /shpo .* has no state/);
  await cli.ok("destroy", "--yes", "--name", "shop");
  assert.deepEqual(["a", "blog", "shop"].map((name) => cli.exists(`${name}.txt`)), [true, true, false]);
});

Deno.test("a broken file that placed its state never leads to other state", async () => {
  const placed = filesOf({ b: "1" }, `export default deployment({ state: "own.db" });`);
  await using cli = await startInProcess({ "deploy.ts": placed });
  await cli.ok("apply", "--yes");
  cli.write("deploy.ts", "}");
  assertFails(await cli.run("destroy", "--yes"), 1, /no state at .davit\/state.db.*--state/);

  for (const code of [filesOf({ a: "1" }), placed]) {
    cli.write("deploy.ts", code);
    await cli.ok("apply", "--yes");
  }
  cli.write("deploy.ts", "}");
  assertFails(await cli.run("destroy", "--yes"), 1, /not certain.*--state/);
  await cli.ok("destroy", "--yes", "--state", "own.db");
  assert.deepEqual([cli.exists("a.txt"), cli.exists("b.txt")], [true, false]);
});

Deno.test("the compiled binary says what to do about a package, however its runtime words the failure", async () => {
  await using cli = await startInProcess({
    "deploy.ts": source('import "./names.ts";'),
    "names.ts": 'import slug from "npm:slugify@1";',
    "plain.ts": source(""),
  });
  const system = { isCompiled: true, import: () => Promise.reject(new TypeError("Not in the list.")) };
  assertFails(await cli.call(["plan"], { system }), 1, /Cannot import "npm:slugify@1".*compiled binary.*deno run -A/);
  assertFails(await cli.call(["plan", "plain.ts"], { system }), 1, /threw while it loaded: Not in the list/);
});
