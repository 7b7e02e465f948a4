import { secret } from "davit";
import * as ssh from "davit/ssh";
import { assert } from "../../harness/assert.ts";
import { AWKWARD, listing, startScene, writeTree } from "./support.ts";

/** Only root may give a file away. */
const OWNER = Deno.uid() === 0 ? 4242 : Deno.uid()!;

async function startOccupied(files: Record<string, string>) {
  const scene = await startScene();
  await writeTree(scene.server.home, files);
  for (const name of Object.keys(files)) {
    await Deno.chown(scene.at(name), OWNER, null);
    await Deno.chmod(scene.at(name), 0o640);
  }
  const before = listing(scene.server.home);
  const stateOf = (name: string) => [scene.read(name), scene.modeOf(name), Deno.statSync(scene.at(name)).uid];
  const assertAsFound = () => {
    assert.deepEqual(listing(scene.server.home), before);
    for (const [name, content] of Object.entries(files)) assert.deepEqual(stateOf(name), [content, 0o640, OWNER]);
  };
  return { ...scene, stateOf, assertAsFound };
}

Deno.test("a file that is overwritten or adopted keeps its mode and owner, and comes back", async () => {
  const names = [...AWKWARD.slice(1, 5), "adopted", "same"];
  await using scene = await startOccupied(Object.fromEntries(names.map((name) => [name, "theirs"])));
  const code = (content: string) => () => {
    const host = scene.host();
    return [
      names.slice(0, 4).map((path, i) => ssh.file(`f${i}`, { host, path, content: secret(content), overwrite: true })),
      ssh.file("adopted", { host, path: "adopted", content }, { adopt: true }),
      ssh.file("same", { host, path: "same", content: "theirs" }, { adopt: true }),
    ];
  };
  await scene.project.deploy(code("first-text"));
  await Deno.remove(scene.at(names[0]));
  await scene.project.deploy(code("second-text"));
  for (const name of names.slice(1, 5)) assert.deepEqual(scene.stateOf(name), ["second-text", 0o640, OWNER]);

  await Deno.remove(scene.at(names[1]));
  await scene.project.destroy();
  scene.assertAsFound();
});

Deno.test("a secret in an adopted file keeps a private mode, and closes one that anyone may read", async () => {
  await using scene = await startOccupied({ shared: "theirs", open: "theirs", late: "theirs" });
  for (const name of ["open", "late"]) await Deno.chmod(scene.at(name), 0o644);
  const code = (isSecret: boolean) => () => {
    const [host, content] = [scene.host(), secret("a-password")];
    return [
      ["shared", "open"].map((path) => ssh.file(path, { host, path, content }, { adopt: true })),
      ssh.file("late", { host, path: "late", content: isSecret ? content : "plain", overwrite: true }),
    ];
  };
  await scene.project.deploy(code(false));
  await scene.project.deploy(code(true));
  assert.deepEqual(["shared", "open", "late"].map(scene.modeOf), [0o640, 0o600, 0o600]);
});

Deno.test("a link that is overwritten comes back as a link", async () => {
  await using scene = await startOccupied({ target: "theirs" });
  await Deno.symlink("target", scene.at("conf"));
  await scene.project.deploy(
    () => [ssh.file("conf", { host: scene.host(), path: "conf", content: "", overwrite: true })],
  );
  await scene.project.destroy();
  assert.deepEqual([Deno.readLinkSync(scene.at("conf")), scene.read("target")], ["target", "theirs"]);
});

Deno.test("a delete that is run again does not remove the original that it has put back", async () => {
  await using scene = await startOccupied({ conf: "theirs", "www/index": "theirs" });
  await writeTree(scene.project.folder.path, { "site/index": "ours" });
  await scene.project.apply(() => {
    const host = scene.host();
    return [
      ssh.file("conf", { host, path: "conf", content: "ours", overwrite: true }),
      ssh.directory("site", { host, path: "www", source: "site", overwrite: true }),
    ];
  });
  scene.standIn("rm", '/bin/rm "$@"; case $2 in *original) exit 1 ;; esac');
  await assert.rejects(scene.project.destroy(), /exited with code 1/);
  await Deno.remove(`${scene.server.folder}/bin/rm`);
  await scene.project.destroy();
  scene.assertAsFound();
});

Deno.test("a directory gives back each file that it wrote over, when that leaves the source or the directory goes", async () => {
  await using scene = await startOccupied({ "www/a": "theirs", "www/b": "theirs", "www/sub/c": "theirs" });
  const source = scene.project.folder.at("site");
  const code = () => [ssh.directory("site", { host: scene.host(), path: "www", source, overwrite: true })];
  await writeTree(source, { a: "1", b: "1", "sub/c": "1", own: "1" });
  await scene.project.deploy(code);
  await writeTree(source, { a: "2", own: "2" });
  await Promise.all([Deno.remove(`${source}/b`), Deno.remove(scene.at("www/b"))]);
  await scene.project.deploy(code);
  assert.deepEqual([scene.stateOf("www/a"), scene.stateOf("www/b")], [["2", 0o640, OWNER], ["theirs", 0o640, OWNER]]);

  await Promise.all(["a", "own", "sub/c"].map((name) => Deno.remove(`${source}/${name}`)));
  await assert.rejects(scene.project.plan(code), /site has no files to send. Build it first/);
  await scene.project.destroy();
  scene.assertAsFound();
});

Deno.test("a private source arrives private, and the plan shows each mode", async () => {
  await using scene = await startOccupied({ closed: "", open: "" });
  await Deno.chmod(scene.at("open"), 0o644);
  await writeTree(scene.project.folder.path, { key: "k", plain: "p" });
  await Deno.chmod(scene.project.folder.at("key"), 0o600);
  await Deno.chmod(scene.project.folder.at("plain"), 0o664);
  await scene.project.apply(() => [scene.host()]);
  const sources = { closed: "plain", key: "key", open: "key", plain: "plain" };
  const code = () => {
    const host = scene.host();
    return Object.entries(sources).map(([path, source]) => ssh.file(path, { host, path, source, overwrite: true }));
  };
  const { changes } = await scene.project.deploy(code);
  const modes = [0o640, 0o600, 0o600, 0o644];
  assert.deepEqual(changes.map(({ props }) => props.find(({ path }) => path === "mode")?.after), modes);
  assert.deepEqual(Object.keys(sources).map(scene.modeOf), modes);
});

Deno.test("a file that anyone may read is closed when it is given a private source", async () => {
  await using scene = await startOccupied({ adopted: "theirs" });
  await Deno.chmod(scene.at("adopted"), 0o644);
  await writeTree(scene.project.folder.path, { key: "k", plain: "p" });
  await Deno.chmod(scene.project.folder.at("key"), 0o600);
  await Deno.chmod(scene.project.folder.at("plain"), 0o644);
  const code = (source: string) => () => {
    const host = scene.host();
    return [
      ssh.file("edited", { host, path: "edited", source }),
      ssh.file("given", { host, path: "given", source, mode: 0o644 }),
      ssh.file("adopted", { host, path: "adopted", source: "key" }, { adopt: true }),
    ];
  };
  await scene.project.apply(() => [scene.host()]);
  await scene.project.deploy(code("plain"));
  assert.deepEqual(["edited", "given", "adopted"].map(scene.modeOf), [0o644, 0o644, 0o600]);
  await scene.project.deploy(code("key"));
  assert.deepEqual(["edited", "given", "adopted"].map(scene.modeOf), [0o600, 0o644, 0o600]);
});
