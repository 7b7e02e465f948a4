/** What a command prints, and what a program or a child process is handed. */
import { all, secret, text } from "davit";
import * as local from "davit/local";
import { defineResource, sensitive, z } from "davit/provider";
import { Redactor } from "../../../lib/model/redactor.ts";
import { assert } from "../../harness/assert.ts";
import { startCli, succeeded } from "../../harness/cli.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { type Code, type Project, SECRET_KEY, startProject } from "../../harness/project.ts";

/** All that an apply shows and stores. */
async function traces(project: Project, code: Code, target?: string[]): Promise<string> {
  const result = await project.apply(code, { target }).catch((error) => [error.message, error.cause?.cause]);
  await using site = await project.open();
  return JSON.stringify([result, project.events, await site.exportState(), await site.history()]);
}

Deno.test("each line of a secret is masked, though it holds another, and base64 at any offset", () => {
  const redactor = new Redactor();
  redactor.learn(["inner-word", "first line\r\ninner-word\nlast line\n"]);
  assert.equal(redactor.clean("> first line; last line"), "> (secret); (secret)");
  for (const before of ["", "a", "ab", "user:"]) {
    for (const after of ["", "\n", "@host"]) {
      const rest = redactor.clean(btoa(`${before}inner-word${after}`)).replace("(secret)", "");
      assert.ok(rest.length <= btoa(before + after).length + 5, `${before} ${after}: ${rest}`);
    }
  }
  const long = "0123456789abcdef".repeat(9);
  redactor.learn([long]);
  for (const line of btoa(`${long}\n`).match(/.{1,76}/g)!) assert.equal(redactor.clean(line), "(secret)");
});

Deno.test("a secret is masked however a URL or a form encodes it", () => {
  const redactor = new Redactor();
  redactor.learn(["p@ss w'd*~!"]);
  // By encodeURIComponent, by RFC 3986, by a browser's form, and by curl's or Python's.
  for (const form of ["p%40ss%20w'd*~!", "p%40ss%20w%27d%2A~%21", "p%40ss+w%27d*%7E%21", "p%40ss+w%27d%2A~%21"]) {
    assert.equal(redactor.clean(`?q=${form}&`), "?q=(secret)&");
  }
});

const wrapped = (base64: string, width: number) => base64.match(new RegExp(`.{1,${width}}`, "g"))!;

Deno.test("base64 is masked wherever it is wrapped, in whole texts and line by line", () => {
  for (const word of ["hunter2-pass", Array.from({ length: 70 }, (_, n) => `w${n}`).join("")]) {
    const redactor = new Redactor();
    redactor.learn([word]);
    for (const width of [64, 76]) {
      for (let offset = 0; offset < 120; offset++) {
        const base64 = btoa(`${"#".repeat(offset)}${word}${"#".repeat(offset % 7)}`);
        const own = base64.slice(Math.ceil(offset * 4 / 3), Math.floor((offset + word.length) * 4 / 3));
        const lines = wrapped(base64, width);
        const shown = [
          lines.map((line) => redactor.clean(`  ${line}`)).join("\n"),
          ...["\n", "\r\n", " ", "\\n"].map((gap) => redactor.clean(`"${lines.join(gap)}"`)),
        ];
        for (const text of shown) {
          for (let at = 0; at + 4 <= own.length; at++) assert.ok(!text.includes(own.slice(at, at + 4)), text);
        }
        assert.ok(redactor.holdsSecret(lines.join("\n")));
      }
    }
    const plain = wrapped(btoa("nothing to hide here. ".repeat(40)), 76).join("\n");
    assert.deepEqual([redactor.clean(plain), redactor.holdsSecret(plain)], [plain, false]);
  }
});

Deno.test("a secret that is base64 itself is masked when it is printed as PEM", () => {
  const key = btoa(Array.from({ length: 70 }, (_, n) => `k${n}`).join(""));
  const redactor = new Redactor();
  redactor.learn([key]);
  for (const line of wrapped(key, 64)) assert.equal(redactor.clean(line), "(secret)");
});

Deno.test("a command that prints a file through base64 shows and stores none of the secret in it", async () => {
  await using project = await startProject();
  // The first line of base64 ends after "correct-h".
  await Deno.writeTextFile(project.folder.at("f"), `${"#".repeat(44)}\nPW=correct-horse-battery-staple\n`);
  const seen = await traces(project, () => ({
    word: secret("correct-horse-battery-staple"),
    dump: local.command("c", { run: "base64 f" }),
  }));
  assert.match(seen, /\(secret\)/);
  for (const half of ["correct-h", "orse-battery"]) assert.ok(!seen.includes(btoa(half)), half);
});

Deno.test("the cut in a check's huge output shows no half of a secret", async () => {
  await using project = await startProject();
  const word = "correct-horse-battery-staple";
  // Wherever the cut falls, it is all but sure to be inside a secret.
  await Deno.writeTextFile(project.folder.at("f"), `${word.repeat(620_000)}\n${"the end\n".repeat(2000)}`);
  const code = () => ({ word: secret(word), c: local.command("c", { run: "true", check: "cat f; false" }) });
  await project.apply(code);
  assert.match((await project.plan(code)).changes[0].output!, /^…\n….*the end$/s);
});

Deno.test("a long secret is masked before a failure's output is cut short", async () => {
  await using project = await startProject();
  const long = Array.from({ length: 20_000 }, (_, n) => `s${n}`).join("");
  const seen = await traces(project, () => {
    const file = local.file("f", { path: "f", content: secret(long) });
    return local.command("c", { run: "seq 9000; cat f; exit 1" }, { dependsOn: [file] });
  });
  assert.doesNotMatch(seen, /(s\d+){5}/);
  const { error } = project.events.find((event) => event.type === "step-failed")!;
  assert.match(error, /exited with code 1.\n….*9000\n\(secret\)$/s);
  assert.ok(error.length < 3000);
});

Deno.test("a narrowed run masks the secrets of the whole deployment", async () => {
  await using project = await startMemoryProject();
  await Deno.writeTextFile(project.folder.at("words"), "in-a-prop in-an-export in-a-setting");
  const seen = await traces(project, () => ({
    cat: local.command("cat", { run: "cat words" }),
    net: mem.net("a", { label: secret("in-a-prop") }, {
      provider: mem.provider.config({ password: secret("in-a-setting") }),
    }),
    word: secret("in-an-export"),
  }), ["local.command.cat"]);
  assert.doesNotMatch(seen, /in-an?-/);
  assert.match(seen, /\(secret\) \(secret\) \(secret\)/);
});

Deno.test("output inside secret() is not shown by the step that makes it, even if that fails", async () => {
  await using project = await startProject();
  const code = (end: string) => () => {
    const { stdout } = local.command("draw", { run: `echo drawn-$((6 * 7))${end}` });
    return { header: secret(text`Bearer ${stdout}`), copy: local.file("copy", { path: "copy", content: stdout }) };
  };
  for (const end of ["; exit 1", ""]) assert.doesNotMatch(await traces(project, code(end)), /drawn-42/);
  assert.deepEqual(await project.outputs(), { header: "Bearer drawn-42" });
  assert.partialDeepStrictEqual(await project.plan(code("")), { changes: [], outputs: [] });
});

Deno.test("a value that becomes secret is erased from the database's files", async () => {
  await using project = await startProject();
  await using keeper = await project.open();
  const code = (mark: typeof secret) => () => {
    const { stdout } = local.command("draw", { run: "echo drawn-$((6 * 7))" });
    const content = mark("given-word ".repeat(9000));
    return { drawn: mark(stdout), file: local.file("f", { path: "f", content }) };
  };
  const stored = () =>
    project.folder.files().filter((name) => name.startsWith(".davit"))
      .map((name) => Deno.readTextFileSync(project.folder.at(name))).join().match(/drawn-42|given-word/g) ?? [];
  await assert.rejects(project.apply(() => local.command("draw", { run: "echo drawn-$((6 * 7)); exit 1" })));
  await project.deploy(code((value) => all([value]).map(([it]) => it)));
  assert.equal((await keeper.list()).length, 2);
  assert.equal(new Set(stored()).size, 2);
  await project.deploy(code(secret));
  assert.equal(stored().length, 0);
  assert.equal((await keeper.list()).length, 2);
});

Deno.test("a secret output that was not asked for prints as masked, and cannot be used", async () => {
  await using project = await startProject();
  await project.deploy(() => ({ word: secret("hunter2!") }));
  await using site = await project.open();
  const { word } = await site.outputs();
  assert.equal(Deno.inspect({ word }), "{ word: (secret) }");
  for (const use of [() => `${word}`, () => "a" + word, () => JSON.stringify({ word })]) {
    assert.throws(use, /The output word is secret.*showSecrets/);
  }
  await assert.rejects(project.plan(() => local.file("f", { path: "f", content: word as string })), /showSecrets/);
  await assert.rejects(project.plan(() => ({ word })), /showSecrets/);
});

Deno.test("what is sensitive in a resource is secret in its parts, and its plain neighbours are not masked", async () => {
  const login = defineResource({
    type: "test.login",
    props: z.strictObject({
      logins: z.record(z.string(), z.tuple([z.string(), sensitive(z.string())])),
      file: z.string().optional(),
    }),
    expand: ({ logins }, part) => {
      const [, content] = (logins as Record<string, string[]>).main;
      return { file: part("file", local.file, { path: "f", content }).id };
    },
    create: () => assert.fail("admin may not use hunter2!"),
  });
  await using project = await startProject();
  const seen = await traces(project, () => login("a", { logins: { main: ["admin", "hunter2!"] } }));
  assert.doesNotMatch(seen, /hunter2/);
  assert.match(seen, /admin may not use \(secret\)/);
});

Deno.test("a secret is refused where it would name the place of an object", async () => {
  await using project = await startMemoryProject();
  const provider = mem.provider.config({ cloud: secret(project.options.env.MEMORY_CLOUD!) });
  await assert.rejects(project.plan(() => mem.net("a", {}, { provider })), /cloud: Cannot be secret/);
});

Deno.test("the key and the token reach no child process, whoever starts it, and no output", async () => {
  const env = { DAVIT_SECRET_KEY: SECRET_KEY, DENO_KV_ACCESS_TOKEN: "token-of-the-state" };
  const source = `
    import { secret } from "davit";
    import * as local from "davit/local";
    import { execSync } from "node:child_process";
    execSync("env >loading");
    export const word = secret("hunter2!");
    export const c = local.command("c", { run: "env >running; cat copied" });`;
  await using cli = await startCli({ files: { "deploy.ts": source, copied: Object.values(env).join("\n") }, env });
  const results = [succeeded(await cli.run("apply", "--yes", "--verbose")), await cli.run("state", "export")];
  const children = ["loading", "running"].map((name) => Deno.readTextFileSync(cli.folder.at(name)));
  for (const each of children) assert.match(each, /^PATH=/m);
  for (const value of Object.values(env)) assert.ok(!JSON.stringify([results, children]).includes(value));
});
