import { secret } from "davit";
import * as ssh from "davit/ssh";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { until } from "../../harness/ssh/mod.ts";
import { AWKWARD, listing, startScene, writeTree } from "./support.ts";

Deno.test("awkward paths and contents stay text", async () => {
  await using scene = await startScene();
  await scene.project.deploy(() => {
    const host = scene.host();
    return AWKWARD.map((text, i) =>
      ssh.file(`f${i}`, { host, path: `${text}/${text}`, content: text, sudo: i % 2 === 0 })
    );
  });
  assert.deepEqual(listing(scene.server.home), AWKWARD.flatMap((text) => [`${text}/`, `${text}/${text}`]).sort());
  for (const text of AWKWARD) assert.equal(scene.read(`${text}/${text}`), text);
  await scene.project.destroy();
  assert.deepEqual(listing(scene.server.home), AWKWARD.map((text) => `${text}/`).sort());
});

Deno.test("a secret is private to its owner, and on no command line", async () => {
  await using scene = await startScene();
  const { server, project } = scene;
  const plan = await project.deploy(() => [
    ssh.file("key", { host: scene.host(), path: "~/key", content: secret("hunter2-hunter2"), sudo: true }),
  ]);
  assert.deepEqual([scene.read("key"), scene.modeOf("key")], ["hunter2-hunter2", 0o600]);
  assert.ok(server.calls.some((call) => call.startsWith("sudo -n -- sh -c")));
  const { sha256 } = (await project.show("ssh.file.key")).outputs;
  assert.doesNotMatch(JSON.stringify([server.commands, server.calls, plan]), new RegExp(`hunter2|${sha256}`));
});

Deno.test("an edit on the host is repaired, and a mode that Davit does not manage is kept", async () => {
  await using scene = await startScene();
  const code = () => [ssh.file("conf", { host: scene.host(), path: scene.at("conf"), content: "ours" })];
  await scene.project.deploy(code);
  await Deno.writeTextFile(scene.at("conf"), "edit");
  await Deno.chmod(scene.at("conf"), 0o640);
  assert.deepEqual(actions(await scene.project.deploy(code)), ["update ssh.file.conf"]);
  assert.deepEqual([scene.read("conf"), scene.modeOf("conf")], ["ours", 0o640]);

  await Deno.mkdir(scene.at("elsewhere"));
  await Deno.remove(scene.at("conf"));
  await Deno.symlink("elsewhere", scene.at("conf"));
  await scene.project.deploy(code);
  assert.deepEqual(listing(scene.server.home), ["conf", "elsewhere/"]);
  assert.equal(scene.read("conf"), "ours");
});

Deno.test("somebody else's file is taken over only when asked", async () => {
  await using scene = await startScene();
  await Deno.writeTextFile(scene.at("conf"), "theirs");
  const code =
    (overwrite: boolean) => () => [ssh.file("conf", { host: scene.host(), path: "conf", content: "ours", overwrite })];
  await assert.rejects(scene.project.apply(code(false)), /conf exists already/);
  assert.equal(scene.read("conf"), "theirs");
  await scene.project.deploy(code(true));
  assert.equal(scene.read("conf"), "ours");
});

Deno.test("a link that drops in mid-upload leaves the old file whole, and the upload is sent again", async () => {
  await using scene = await startScene();
  const { server, project } = scene;
  const code = () => [ssh.file("blob", { host: scene.host(), path: "blob", source: "blob" })];
  await writeTree(project.folder.path, { blob: "old" });
  await project.deploy(code);

  const bytes = Uint8Array.from({ length: 3_000_000 }, (_, i) => i % 251);
  await writeTree(project.folder.path, { blob: bytes });
  server.relay.uploadRate = 50_000;
  const applying = project.apply(code);
  await until(() => listing(server.home).some((name) => name.endsWith("/blob")));
  assert.equal(scene.read("blob"), "old");
  server.relay.drop();
  server.relay.uploadRate = Infinity;
  await applying;
  assert.ok(
    Deno.readFileSync(scene.at("blob")).every((byte, i, all) => byte === bytes[i] && all.length === bytes.length),
  );
  await until(() => listing(server.home).length === 1);
});

Deno.test("a source that changes after the plan is not put in place", async () => {
  await using scene = await startScene();
  const code = () => [ssh.file("conf", { host: scene.host(), path: "conf", source: "conf" })];
  await assert.rejects(scene.project.plan(code), /conf: it does not exist/);
  await writeTree(scene.project.folder.path, { conf: "planned" });
  await using site = await scene.project.open(code);
  const plan = await site.plan();
  await writeTree(scene.project.folder.path, { conf: "changed" });
  await assert.rejects(site.apply(plan), /not what was planned/);
  assert.deepEqual(listing(scene.server.home), []);
});

Deno.test("a read that fails never means that the file is gone", async () => {
  await using scene = await startScene();
  const code = () => [ssh.file("conf", { host: scene.host(), path: "conf", content: "", sudo: true })];
  await scene.project.deploy(code);
  scene.standIn("sha256sum", "echo 'sha256sum: ./conf: Permission denied' >&2; exit 1");
  await assert.rejects(scene.project.plan(code), /Cannot read: sha256sum: .\/conf: Permission denied/);
  scene.standIn("sudo", "echo 'sudo: a password is required' >&2; exit 1");
  await assert.rejects(scene.project.plan(code), /sudo without a password.*a password is required/s);
});

Deno.test("a file in a folder that may not be entered is not taken for gone", async () => {
  await using scene = await startScene();
  const code = () => [ssh.file("conf", { host: scene.host(), path: "closed/inner/conf", content: "", sudo: "nobody" })];
  await scene.project.apply(code);
  // Root may enter anything, so there the stand-in for sudo does change the user.
  if (Deno.uid() === 0) scene.standIn("sudo", 'shift 4; PATH=/usr/bin:/bin exec setpriv --reuid=65534 "$@"');
  await Deno.chmod(scene.at("closed"), 0);
  await assert.rejects(scene.project.plan(code), /Cannot read: .\/closed: Permission denied/)
    .finally(() => Deno.chmod(scene.at("closed"), 0o755));
});

Deno.test("bad props are refused by the plan", async () => {
  await using scene = await startScene();
  const plan = (...all: Omit<Parameters<typeof ssh.file>[1], "host">[]) =>
    scene.project.plan(() => {
      const host = scene.host();
      return all.map((props, i) => ssh.file(`f${i}`, { host, ...props }));
    });
  await assert.rejects(plan({ path: "a" }), /either `content` or `source`/);
  await assert.rejects(plan({ path: "a\0", content: "" }), /NUL/);
  await assert.rejects(plan({ path: "/etc/", content: "" }), /path: .*a file, not of a folder/);
  await assert.rejects(plan({ path: "a", content: "", owner: "-R" }), /owner: Takes a name/);
  await assert.rejects(plan({ path: "/a/b", content: "" }, { path: "/a/.//b", content: "" }), /same path/);
});

Deno.test("a small text file shows a line diff, unless either side may hold a secret", async () => {
  await using scene = await startScene();
  const { project } = scene;
  const source = project.folder.at("app.conf");
  const code = (more = {}) => () => ssh.file("conf", { host: scene.host(), path: "app.conf", source, ...more });
  const shown = async (more = {}) => (await project.plan(code(more))).changes[0].contents;
  Deno.writeTextFileSync(source, "workers 8\n");
  await project.deploy(code());
  Deno.writeTextFileSync(source, "workers 0\n");
  assert.deepEqual(await shown(), [{ path: "(text)", before: "workers 8\n", after: "workers 0\n" }]);

  assert.equal(await shown({ mode: 0o640 }), undefined);
  assert.equal(await shown({ source: undefined, content: secret("workers 1\n"), mode: 0o644 }), undefined);
  for (const content of ["a\0b", "x".repeat(40_000)]) {
    Deno.writeTextFileSync(source, content);
    assert.equal(await shown(), undefined);
  }
  await project.deploy(code({ source: undefined, content: secret("hunter2-hunter2"), mode: 0o644 }));
  Deno.writeTextFileSync(source, "workers 0\n");
  assert.equal(await shown(), undefined);
});
