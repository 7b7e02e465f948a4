import { deployment, open, secret, secretEnv, text, z } from "davit";
import * as local from "davit/local";
import { assert } from "../../harness/assert.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { startProject } from "../../harness/project.ts";

const file = (word: string) => () => local.file("conf", { path: "conf", content: text`password=${secret(word)}` });

Deno.test("no plan, event, error, export, history or state file holds a secret, old, new, live or derived", async () => {
  await using project = await startProject();
  const shown: unknown[] = [];
  const code = (word: string, end = "") => () => {
    const conf = file(word)();
    const reversed = local.command("rev", {
      run: `echo "$W" | rev; echo "$W" >&2${end}`,
      environment: { W: secret(word) },
    });
    return { conf, digest: conf.sha256, copy: local.file("copy", { path: "copy", content: reversed.stdout }) };
  };
  await using keeper = await project.open();
  for (const version of [code("first-word"), code("second-word", "; exit 1"), code("second-word")]) {
    await using site = await project.open(version);
    const plan = await site.plan();
    shown.push(plan, await site.savePlan(plan));
    shown.push(
      await site.apply(plan, { onEvent: (event) => shown.push(event) }).catch((error) =>
        Deno.inspect(error, { depth: 9 })
      ),
    );
    await Deno.writeTextFile(project.folder.at("conf"), "drifted-word");
    shown.push(
      await site.check(),
      await site.exportState(),
      await site.history(),
      Deno.inspect(await site.outputs()),
      Deno.inspect(await site.show("local.file.conf")),
    );
    await keeper.list();
  }
  const files = project.folder.files().filter((name) => name.startsWith(".davit"));
  assert.ok(files.includes(".davit/state.db-wal"));
  const everything = JSON.stringify(shown) + files.map((name) => Deno.readTextFileSync(project.folder.at(name))).join();
  const { digest } = await project.outputs();
  assert.match(String(digest), /^[\da-f]{64}$/);
  for (const word of ["first-word", "second-word", "drifted-word", "drow-", String(digest)]) {
    assert.ok(!everything.includes(word), word);
  }
  assert.match(everything, /withheld/);
  assert.deepEqual([
    await Deno.readTextFile(project.folder.at("copy")),
    Deno.statSync(project.folder.at("copy")).mode! & 0o777,
  ], ["drow-dnoces", 0o600]);
});

Deno.test("a cloud's error that quotes a secret is masked", async () => {
  await using project = await startMemoryProject();
  project.cloud.watch = () => assert.fail('bad label "hunter2!"');
  const error = await project.apply(() => mem.net("a", { label: secret("hunter2!") })).catch((error) => error);
  assert.match(error.message, /bad label "\(secret\)"/);
  assert.doesNotMatch(Deno.inspect([error, project.events], { depth: 9 }), /hunter2/);
});

Deno.test("a missing or wrong key is a clear error that changes nothing, and reading state needs none", async () => {
  await using project = await startProject();
  await project.deploy(file("first-word"));
  const withKey = (secretKey?: string) =>
    project.open(file("other-word"), { secretKey, env: { HOME: project.folder.at("home") } });
  await using wrong = await withKey(new Uint8Array(32).toBase64());
  await assert.rejects(wrong.plan(), /encrypted with key \w{12}, but the secretKey option holds key \w{12}/);
  await using short = await withKey("c2hvcnQ=");
  await assert.rejects(short.destroy(), /not 32 bytes in base64/);
  await using none = await withKey();
  await assert.rejects(none.plan(), /which is not here. Set DAVIT_SECRET_KEY/);
  const { props, outputs } = await none.show("local.file.conf");
  assert.equal(Deno.inspect(props.content), "(secret)");
  assert.throws(() => `${props.content}`, /local\.file\.conf\.content is secret.*showSecrets/);
  assert.throws(() => JSON.stringify(outputs), /sha256 is secret/);
  assert.deepEqual(project.folder.files().filter((name) => !name.startsWith(".davit")), ["conf"]);
});

Deno.test("without a key, one is made in the config folder; with nowhere to keep it, nothing is changed", async () => {
  await using project = await startProject({ secretKey: undefined });
  await assert.rejects(
    project.apply(() => [file("word")(), local.file("plain", { path: "plain", content: "" })]),
    /need DAVIT_SECRET_KEY/,
  );
  assert.ok(project.folder.files().every((name) => name.startsWith(".davit")));
  await using site = await project.open(file("word"), { env: { XDG_CONFIG_HOME: project.folder.at("config") } });
  await site.apply(await site.plan());
  assert.equal(Deno.statSync(project.folder.at("config/davit/secret.key")).mode! & 0o777, 0o600);
});

Deno.test("a value that becomes secret is sealed, though it has not changed", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => mem.net("a", { label: "same-word" }));
  await project.deploy(() => mem.net("a", { label: secret("same-word") }));
  await using site = await project.open();
  assert.doesNotMatch(await site.exportState(), /same-word/);
});

Deno.test("a provider's secret settings are sealed, and still reach the object after its code is gone", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => mem.net("a", {}, { provider: mem.provider.config({ password: secret("open-sesame") }) }));
  await using site = await project.open();
  assert.doesNotMatch(await site.exportState(), /open-sesame/);
  await site.destroy();
  assert.equal(project.cloud.things.size, 0);
});

Deno.test("a secret is refused in a name or an id, and an empty variable is no secret", async () => {
  await using project = await startMemoryProject();
  await assert.rejects(project.plan(() => mem.net("a", { name: secret("word") })), /name: Cannot be secret/);
  await assert.rejects(
    project.plan(() => local.file("a", { path: secret("word"), content: "" })),
    /path: Cannot be secret/,
  );
  await assert.rejects(
    project.plan(() => mem.net("a", { label: secretEnv("DAVIT_TEST_UNSET") })),
    /DAVIT_TEST_UNSET is empty or not set/,
  );
});

Deno.test("the parts of a derived secret are masked, and the plain lines of a template are not", async () => {
  await using project = await startMemoryProject();
  project.cloud.fault = (call) => assert.fail(`${call}: "hunter2!" is not for production`);
  const code = () => [
    mem.hook("a", { key: "k", watches: secret('["hunter2!"]').map((json): string[] => JSON.parse(json)) }),
    local.file("b", { path: "b", content: text`production\n${secret("sesame")}` }),
  ];
  await assert.rejects(project.apply(code), /"\(secret\)" is not for production/);
});

Deno.test("output that happens to hold a secret is secret, and so is what is made of it", async () => {
  await using project = await startProject();
  await project.apply(() => {
    const { stdout } = local.command("cat", { run: "cat conf", triggers: [file("first-word")()] });
    return { stdout, copy: local.file("copy", { path: "copy", content: stdout }) };
  });
  await using site = await project.open();
  assert.doesNotMatch(await site.exportState(), /first-word/);
  assert.deepEqual(await project.outputs(), { stdout: "password=first-word" });
});

Deno.test("a saved plan hides its variables even if it leaves out the secret's user", async () => {
  await using project = await startMemoryProject();
  const module = deployment(
    { vars: { word: z.string() } },
    ({ vars }) => [mem.net("a", { label: secret(vars.word) }), mem.pool("a", {})],
  );
  await using site = await open(module, { ...project.options, vars: { word: "hunter2!" } });
  for (const selection of [{ target: ["mem.pool.a"] }, { destroy: true }]) {
    assert.doesNotMatch(await site.savePlan(await site.plan(selection)), /hunter2/);
  }
});

Deno.test("earlier values of a secret do not pile up in state", async () => {
  await using project = await startProject();
  const sizes = [];
  for (const letter of "abcd") {
    await project.deploy(file(letter.repeat(5000)));
    await using site = await project.open();
    sizes.push(JSON.parse(await site.exportState()).records[0].sealed.data.length);
  }
  assert.equal(new Set(sizes).size, 1, sizes.join());
});

Deno.test("a key that does not fit on the disk leaves no file, and nothing is changed", async () => {
  await using project = await startProject({ secretKey: undefined });
  await using site = await project.open(file("first-word"), { env: { HOME: project.folder.at("home") } });
  const { write } = Deno.FsFile.prototype;
  Deno.FsFile.prototype.write = function (bytes) {
    return write.call(this, bytes.subarray(0, 5));
  };
  const applying = site.apply(await site.plan()).finally(() => Deno.FsFile.prototype.write = write);
  await assert.rejects(applying, /Cannot make a key: the disk is full/);
  assert.deepEqual(project.folder.files().filter((name) => !name.startsWith(".davit")), []);
});
