import { existsSync } from "node:fs";
import * as ssh from "davit/ssh";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { ROLLBACK, startReleases } from "./release/support.ts";
import { listing, startScene, writeTree } from "./support.ts";

interface Choice {
  source?: string;
  exclude?: string[];
  include?: string[];
}

const TYPES = {
  "a directory": (host: ReturnType<typeof ssh.host>, choice: Choice) =>
    ssh.directory("site", { host, path: "app/current", source: "site", ...choice }),
  "a release": (host: ReturnType<typeof ssh.host>, choice: Choice) =>
    ssh.release("site", { hosts: [host], path: "app", source: "site", ...choice }),
};

async function start(type: keyof typeof TYPES, files: Record<string, string>) {
  const scene = await startScene();
  const { folder } = scene.project;
  await writeTree(folder.at("."), files);
  return {
    ...scene,
    code: (choice: Choice = {}) => () => [TYPES[type](scene.host(), choice)],
    chmod: (path: string, mode: number) => Deno.chmodSync(folder.at(`site/${path}`), mode),
    has: (...paths: string[]) => paths.filter((path) => existsSync(scene.at(`app/current/${path}`))),
    modes: (...paths: string[]) => paths.map((path) => scene.modeOf(`app/current/${path}`).toString(8)).join(" "),
  };
}

for (const type of ["a directory", "a release"] as const) {
  Deno.test(`${type} leaves out state and history, and sends a build's own .env`, async () => {
    const names = [".davit/state.db", "sub/.davit/state.db", ".git/HEAD", "sub/.git", ".env", ".gitignore"];
    await using site = await start(type, Object.fromEntries(names.map((name) => [`site/${name}`, "1"])));
    await site.project.deploy(site.code());
    assert.deepEqual(site.has(".davit", ".git", ...names), [".env", ".gitignore"]);

    await site.project.deploy(site.code({ include: [".git"] }));
    assert.deepEqual(site.has(...names), names.slice(2));
    await assert.rejects(site.project.plan(site.code()), /\.git, which was deployed.*`include`.*`exclude`/s);
    await site.project.deploy(site.code({ exclude: [".git"] }));
    assert.deepEqual(site.has(".git"), []);
    await assert.rejects(site.project.plan(site.code({ include: [".davit"] })), /include/);
  });

  Deno.test(`${type} sends the project's own .env only when told to`, async () => {
    const names = [".env", ".env.local", ".env.example"];
    await using site = await start(type, Object.fromEntries(names.map((name) => [name, "KEY=1"])));
    // The test's state lies beside the files, and changes.
    const code = (include: string[], ...exclude: string[]) =>
      site.code({ source: ".", include, exclude: ["*.db*", ...exclude] });
    await assert.rejects(site.project.plan(code([])), /\.env, which may hold.*`include`.*`exclude`/s);
    await assert.rejects(site.project.plan(code([".env"])), /\.env\.local, which may hold/);
    await site.project.apply(code([".env"], ".env.local"));
    assert.deepEqual(site.has(...names, ".davit"), [".env", ".env.example"]);
  });

  Deno.test(`${type} keeps private folders private`, async () => {
    await using site = await start(type, { "site/keys/deep/key": "1", "site/team/file": "1" });
    await Deno.mkdir(site.project.folder.at("site/empty"), { mode: 0o700 });
    site.chmod("keys", 0o700);
    site.chmod("team", 0o770);
    await site.project.deploy(site.code());
    assert.equal(site.modes("keys", "keys/deep", "keys/deep/key", "team", "empty"), "700 755 644 750 700");
    site.chmod("keys", 0o755);
    await site.project.deploy(site.code());
    assert.equal(site.modes("keys"), "755");
  });

  // 0.1.0 recorded and sent every folder as it does one of 0755 now.
  Deno.test(`${type} that was deployed with open folders changes only if they expose a file`, async () => {
    await using site = await start(type, { "site/safe/key": "1", "site/exposed/deep/key": "1" });
    site.chmod("safe/key", 0o600);
    await site.project.deploy(site.code());
    site.chmod("safe", 0o700);
    assert.deepEqual(actions(await site.project.plan(site.code())), []);
    site.chmod("exposed", 0o700);
    await site.project.deploy(site.code());
    assert.equal(site.modes("exposed"), "700");
  });
}

Deno.test("a directory closes a private folder that was opened on the host", async () => {
  await using site = await start("a directory", { "site/keys/key": "1", "site/open/file": "1" });
  site.chmod("keys", 0o700);
  await site.project.deploy(site.code());
  Deno.chmodSync(site.at("app/current/keys"), 0o755);
  Deno.chmodSync(site.at("app/current/open"), 0o750);
  await site.project.deploy(site.code());
  assert.equal(site.modes("keys", "open"), "700 750");
});

Deno.test("a folder that was on the host keeps its mode, and what is sent into it is private instead", async () => {
  await using site = await start("a directory", { "site/keys/key": "1", "site/keys/deep/key": "1" });
  await writeTree(site.at("app/current"), { "keys/theirs": "1" });
  const modes = () => site.modes("keys", "keys/theirs", "keys/key", "keys/deep");
  for (const [mode, expected] of [[0o700, "600 700"], [0o755, "644 755"], [0o750, "640 750"]] as const) {
    site.chmod("keys", mode);
    await site.project.deploy(site.code());
    assert.equal(modes(), `755 644 ${expected}`);
  }
  await site.project.destroy();
  assert.deepEqual(listing(site.at("app/current")), ["keys/", "keys/theirs"]);
});

Deno.test("a rollback outlasts the closing of a folder, and its copy for a new host is private", async () => {
  await using site = await startReleases(["a", "b"]);
  const { project } = site;
  const code = (...names: string[]) => site.code(() => ({ hosts: site.hosts(names) }));
  const keys = project.folder.at("build/keys");
  await writeTree(keys, { key: "1" });
  Deno.chmodSync(keys, 0o700);
  await project.deploy(code("a"));
  Deno.chmodSync(keys, 0o755);
  await site.build("2");
  await project.deploy(code("a"));
  await project.apply(code("a"), ROLLBACK);
  Deno.chmodSync(keys, 0o700);
  await project.deploy(code("a", "b"));
  assert.deepEqual([site.running(), Deno.statSync(site.at("b", "app/current/keys")).mode! & 0o777], ["11", 0o700]);
});

Deno.test("a private folder that a failed release puts back is private again", async () => {
  await using site = await startReleases(["a"]);
  const source = site.project.folder.at("conf");
  await writeTree(source, { main: "1", "gone/key": "1", "opened/key": "1" });
  for (const name of ["gone", "opened"]) Deno.chmodSync(`${source}/${name}`, 0o700);
  const code = site.code(() => {
    const hosts = site.hosts();
    const triggers = [ssh.directory("conf", { host: hosts[0], source: "conf", path: "conf" })];
    return { hosts, triggers, healthCheck: { run: "test -e ~/conf/gone/key", timeout: "2s" } };
  });
  await site.project.deploy(code);
  Deno.removeSync(`${source}/gone`, { recursive: true });
  Deno.chmodSync(`${source}/opened`, 0o755);
  await assert.rejects(site.project.apply(code), /with conf as before/);
  const modes = ["gone", "opened"].map((name) => Deno.statSync(site.at("a", `conf/${name}`)).mode! & 0o777);
  assert.deepEqual(modes, [0o700, 0o700]);
});
