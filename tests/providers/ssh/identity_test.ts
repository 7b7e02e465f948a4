import * as ssh from "davit/ssh";
import { Pool, type Route } from "../../../providers/ssh/transport/mod.ts";
import { assert } from "../../harness/assert.ts";
import { actions, startProject } from "../../harness/project.ts";
import { keygen, makeKey, type Server, startServer, testEnv } from "../../harness/ssh/mod.ts";
import { briskClock, hostFor, listing, startScene, writeTree } from "./support.ts";

type Host = ReturnType<typeof ssh.host>;

const filesOf = (server: Server) => listing(server.home).filter((name) => !name.endsWith("/"));
const things = (host: Host) => [
  ssh.file("conf", { host, path: "conf", content: "ours" }),
  ssh.command("role", { host, run: "touch role", onDelete: "rm role" }),
];

/** All test servers share this machine's id, so a stand-in gives one another. */
function setMachineId(server: Server, id: string) {
  const body = `#!/bin/sh\n[ "$1" != /etc/machine-id ] || exec echo ${id}\nexec /bin/cat "$@"\n`;
  Deno.writeTextFileSync(`${server.folder}/bin/cat`, body, { mode: 0o755 });
}

Deno.test("another name, address or spelling for the same place loses nothing", async () => {
  await using scene = await startScene();
  const { project, server } = scene;
  await writeTree(project.folder.path, { "site/index": "ours", "site/sub/page": "ours" });
  await writeTree(server.home, { "real/conf": "theirs" });
  await Deno.symlink("real", scene.at("link"));
  const code = (name: string, address: string, folder: string, suffix = "") => () => {
    const host = hostFor(name, server, { address });
    const [activate, deactivate] = [`touch ${server.home}/up`, `touch ${server.home}/stopped`];
    return [
      ssh.file(`conf${suffix}`, { host, path: `${folder}/conf`, content: "ours", overwrite: name === "a" }),
      ssh.directory(`site${suffix}`, { host, path: `${folder}/www`, source: "site" }),
      ssh.release(`app${suffix}`, { hosts: [host], path: `${folder}/app`, source: "site", activate, deactivate }),
      ssh.command("role", { host, run: "touch role", onDelete: "rm role" }),
    ];
  };
  await project.deploy(code("a", "127.0.0.1", "~/real"));
  const deployed = listing(server.home);
  for (const edit of [code("b", "localhost", scene.at("real")), code("b", "localhost", "link", "2")]) {
    await project.deploy(edit);
    assert.deepEqual([listing(server.home), scene.read("real/conf")], [deployed, "ours"]);
  }
  await project.destroy();
  assert.deepEqual(filesOf(server), ["link", "real/conf", "stopped", "up"]);
  assert.deepEqual([scene.read("real/conf"), listing(server.home).includes("real/www/")], ["theirs", false]);
});

Deno.test("a file that passes to a directory stays, and one place cannot be declared twice", async () => {
  await using scene = await startScene();
  const { project } = scene;
  await writeTree(project.folder.path, { "site/index": "new" });
  const file = (host: Host, name: string, path: string) => ssh.file(name, { host, path, content: "", overwrite: true });
  await project.deploy(() => [file(scene.host(), "index", "www/index")]);
  const site = (host: Host) => ssh.directory("site", { host, path: "www", source: "site" });
  await project.deploy(() => [site(scene.host())]);
  const twice = () => {
    const host = scene.host();
    return [site(host), file(host, "again", scene.at("www/index"))];
  };
  await assert.rejects(project.apply(twice), /the same thing as ssh.directory.site/);
  assert.equal(scene.read("www/index"), "new");
  await project.destroy();
  assert.deepEqual(filesOf(scene.server), []);
});

Deno.test("what a path has come to lead to is not taken for ours", async () => {
  await using scene = await startScene();
  await writeTree(scene.server.home, { "one/.keep": "", "two/conf": "theirs" });
  await Deno.symlink("one", scene.at("link"));
  const code = () => [ssh.file("conf", { host: scene.host(), path: "link/conf", content: "ours" })];
  await scene.project.deploy(code);
  await Deno.remove(scene.at("link"));
  await Deno.symlink("two", scene.at("link"));
  assert.deepEqual(actions(await scene.project.plan(code)), ["replace ssh.file.conf"]);
  await scene.project.destroy();
  assert.deepEqual([filesOf(scene.server), scene.read("two/conf")], [["link", "one/.keep", "two/conf"], "theirs"]);
});

/** Each gives two servers something in common that must not make them one, and returns what a host needs for it. */
const LIKENESSES: Record<string, (a: Server, b: Server) => Promise<Parameters<typeof ssh.host>[1]>> = {
  async "known_hosts lists both"(a, b) {
    const knownHosts = `${a.folder}/known_hosts`;
    await Deno.writeTextFile(
      knownHosts,
      [a, b].map(({ port, hostKey }) => `[127.0.0.1]:${port} ${hostKey}\n`).join(""),
    );
    return { knownHosts };
  },
  async "one authority certifies both"(a, b) {
    const [authority, knownHosts] = [await makeKey(`${a.folder}/ca`), `${a.folder}/known_hosts`];
    await Deno.writeTextFile(knownHosts, `@cert-authority * ${authority.publicKey}\n`);
    for (const { folder, config } of [a, b]) {
      await keygen("-s", authority.path, "-h", "-I", "host", "-n", "127.0.0.1", `${folder}/host-key.pub`);
      config.push(`HostCertificate ${folder}/host-key-cert.pub`);
    }
    return { knownHosts };
  },
  async "the key is cloned"(a, b) {
    for (const name of ["host-key", "host-key.pub"]) await Deno.copyFile(`${a.folder}/${name}`, `${b.folder}/${name}`);
    setMachineId(a, "aaaa");
    setMachineId(b, "bbbb");
    return {};
  },
};

for (const [likeness, arrange] of Object.entries(LIKENESSES)) {
  Deno.test(`an address that leads to another machine needs --replace, though ${likeness}`, async () => {
    await using a = await startServer();
    await using b = await startServer();
    await using project = await startProject({ clock: briskClock, env: { PATH: testEnv()("PATH")! } });
    const props = await arrange(a, b);
    const on = (server: Server) => () => things(hostFor("web", server, props));
    await project.apply(on(a));
    await assert.rejects(project.plan(on(b)), /ssh.host.web.*another machine.*--replace/s);
    await project.apply(on(b), { replace: ["ssh.host.web"] });
    assert.deepEqual([filesOf(a), filesOf(b)], [[], ["conf", "role"]]);
  });
}

Deno.test("--replace sets up a reinstalled machine from the start, and deletes nothing there", async () => {
  await using scene = await startScene();
  const code = () => things(scene.host());
  await scene.project.apply(code);
  await scene.server.changeHostKey();
  await Deno.remove(scene.at("conf"));
  await assert.rejects(scene.project.destroy(), /pinned at first contact/);
  assert.equal((await scene.project.check(code)).drift[0].address, "ssh.host.app");
  await scene.project.apply(code, { replace: ["ssh.host.app"] });
  assert.deepEqual([filesOf(scene.server), (await scene.project.plan(code)).changes], [["conf", "role"], []]);
});

Deno.test("a changed machine id behind the same address and key stops every script until it is accepted", async () => {
  await using scene = await startScene();
  setMachineId(scene.server, "aaaa");
  await scene.project.apply(() => things(scene.host()));
  setMachineId(scene.server, "bbbb");
  await assert.rejects(scene.project.plan(() => things(scene.host())), /"bbbb", but aaaa is pinned.*machineId/);
  await scene.project.apply(() => things(scene.host({ machineId: "bbbb" })));
  assert.deepEqual(actions(await scene.project.plan(() => things(scene.host()))), ["update ssh.host.app"]);
});

Deno.test("machine and address change in one edit", async () => {
  await using scene = await startScene();
  await using next = await startServer();
  await scene.project.apply(() => things(scene.host({ machine: "i-1" })));
  await scene.project.deploy(() => things(hostFor("app", next, { machine: "i-2" })));
  assert.deepEqual([filesOf(scene.server), filesOf(next)], [[], ["conf", "role"]]);
});

Deno.test("a hop that is added to the configuration is pinned by the next apply, and unused until then", async () => {
  await using app = await startServer();
  await using gate = await startServer();
  await using project = await startProject({ clock: briskClock, env: { PATH: testEnv()("PATH")! } });
  const configFile = project.folder.at("config");
  const configure = (...lines: string[]) =>
    Deno.writeTextFile(configFile, gate.hostBlock("gate") + app.hostBlock("app", ...lines));
  const code = () => things(ssh.host("app", { address: "app", configFile }));
  await configure();
  await project.apply(code);

  await configure("ProxyJump gate");
  await using pool = new Pool(testEnv());
  const { route } = (await project.show("ssh.host.app")).outputs;
  await assert.rejects(pool.link(route as unknown as Route), /gate: the host key .* is unknown/);
  await project.apply(code);
  await gate.changeHostKey();
  await assert.rejects(project.plan(code), /gate: the host key is .*pinned/);
});
