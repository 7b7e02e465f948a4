import { symlinkSync } from "node:fs";
import * as local from "davit/local";
import * as ssh from "davit/ssh";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { AWKWARD, listing, startScene, writeTree } from "./support.ts";

Deno.test("folders and links keep awkward names as text, and what was there or was put there stays", async () => {
  await using scene = await startScene();
  await writeTree(scene.server.home, { "theirs/data": "", tool: "their tool" });
  await Deno.chmod(scene.at("theirs"), 0o751);
  const before = listing(scene.server.home);
  const code = (overwrite: boolean) => () => {
    const host = scene.host();
    return [
      ...AWKWARD.map((path, n) => ssh.link(`l${n}`, { host, path: `${path}/link`, target: path, overwrite })),
      ...AWKWARD.map((path, n) => ssh.folder(`f${n}`, { host, path, overwrite })),
      ssh.folder("full", { host, path: "full" }),
      ssh.folder("theirs", { host, path: "theirs", mode: 0o700, overwrite }),
      ssh.link("tool", { host, path: "tool", target: "theirs", overwrite }),
    ];
  };
  await scene.project.deploy(code(true));
  assert.deepEqual([scene.modeOf("theirs"), Deno.readLinkSync(scene.at("tool"))], [0o700, "theirs"]);
  await writeTree(scene.at("full"), { work: "" });
  await scene.project.destroy();
  assert.deepEqual(listing(scene.server.home), ["full/", "full/work", ...before]);
  assert.deepEqual([scene.modeOf("theirs"), scene.read("tool")], [0o751, "their tool"]);
});

Deno.test("a file that fails `validate` never replaces the good one", async () => {
  await using scene = await startScene();
  await writeTree(scene.server.home, { "it's/beside": "" });
  const code = (content: string, validate: string | string[]) => () => [
    ssh.file("conf", { host: scene.host(), path: "it's/app.conf", content, validate }),
  ];
  await scene.project.apply(code("good", `grep good '%s' && test -e "$(dirname %s)/beside"`));
  await assert.rejects(scene.project.apply(code("bad", ["grep", "-c", "good", "%s"])), /0\n.*did not pass validate/);
  assert.equal(scene.read("it's/app.conf"), "good");
  assert.deepEqual(listing(scene.at("it's")), ["app.conf", "beside"]);
  await assert.rejects(scene.project.plan(code("bad", "nginx -t")), /%s for the new file/);
});

Deno.test("`creates` skips a run whose result is there, here and on a host", async () => {
  await using scene = await startScene();
  const folders = [scene.server.home, scene.project.folder.path];
  const code = (creates: string) => () => {
    const props = { run: "echo ran >>out; echo done", creates, onDelete: "rm out" };
    return [ssh.command("make", { host: scene.host(), ...props }), local.command("make", props)];
  };
  const results = () => folders.map((folder) => Deno.readTextFileSync(`${folder}/out`));
  for (const folder of folders) await writeTree(folder, { out: "theirs" });
  await scene.project.apply(code("out"));
  await scene.project.apply(() => [scene.host()]);
  assert.deepEqual(results(), ["theirs", "theirs"]);

  await scene.project.apply(code("out"));
  for (const folder of folders) await Deno.remove(`${folder}/out`);
  assert.deepEqual(actions(await scene.project.deploy(code("out"))), [
    "update local.command.make",
    "update ssh.command.make",
  ]);
  assert.deepEqual(results(), ["ran\n", "ran\n"]);
  await assert.rejects(scene.project.apply(code("typo")), /did not make typo[^]*did not make typo/);
  await scene.project.destroy();
  assert.ok(folders.every((folder) => !listing(folder).includes("out")));
});

Deno.test("a link can become a folder, and a link in a folder's place is never followed", async () => {
  await using scene = await startScene();
  await writeTree(scene.server.home, { "private/key": "" });
  await Deno.chmod(scene.at("private"), 0o700);
  const code = () => [ssh.folder("data", { host: scene.host(), path: "data", mode: 0o777, overwrite: true })];
  await scene.project.apply(() => [ssh.link("data", { host: scene.host(), path: "data", target: "private" })]);
  await scene.project.apply(code);
  await Deno.remove(scene.at("data"));
  await Deno.symlink("private", scene.at("data"));
  await assert.rejects(scene.project.apply(code), /is a file or a link/);
  assert.equal(scene.modeOf("private"), 0o700);
});

Deno.test("a file that overwrote nothing is not taken for the original once its record is lost", async () => {
  await using scene = await startScene();
  const code = () => [ssh.file("conf", { host: scene.host(), path: "conf", content: "ours", overwrite: true })];
  await scene.project.apply(code);
  await using site = await scene.project.open(code, { state: scene.project.folder.at("other.db") });
  await site.apply(await site.plan());
  await site.destroy();
  assert.deepEqual(listing(scene.server.home), []);
});

Deno.test("a create that failed does not take what the user puts in its place later", async () => {
  await using scene = await startScene();
  await writeTree(scene.server.home, { srv: "in the way" });
  const code = () => {
    const host = scene.host();
    return [
      ssh.file("a", { host, path: "srv/file", content: "same" }),
      ssh.folder("a", { host, path: "srv/folder" }),
      ssh.link("a", { host, path: "srv/link", target: "file" }),
    ];
  };
  await assert.rejects(scene.project.apply(code), /ssh\.folder\.a/);
  await Deno.remove(scene.at("srv"));
  await writeTree(scene.server.home, { "srv/file": "same" });
  await Deno.mkdir(scene.at("srv/folder"));
  symlinkSync("file", scene.at("srv/link"));
  await scene.project.destroy();
  assert.deepEqual(listing(scene.at("srv")), ["file", "folder/", "link"]);
});
