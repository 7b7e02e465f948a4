import { secret } from "davit";
import * as ssh from "davit/ssh";
import { assert } from "../../harness/assert.ts";
import { actions, startProject } from "../../harness/project.ts";
import { startServer, until } from "../../harness/ssh/mod.ts";
import { briskClock, hostFor, listing, machines, startScene, writeTree } from "./support.ts";

const note = (host: ReturnType<typeof ssh.host>, name = "note") => ssh.file(name, { host, path: name, content: "hi" });

Deno.test("a bastion and the machine behind it are made in one apply, with one connection each", async () => {
  await using scene = await startScene();
  await using inner = await startServer({ behind: scene.server });
  const machine = machines(new Map());
  await scene.project.apply(() => {
    const via = hostFor("bastion", scene.server, { address: undefined, machine: machine("outer", { key: "m-1" }) });
    const app = hostFor("app", inner, {
      address: undefined,
      machine: machine("inner", { key: "m-2", offers: "privateIp" }),
      via,
      ready: "true",
    });
    const { address, machine: id, privateIp } = app;
    return { notes: [note(app, "a"), note(app, "b")], address, id, privateIp, outer: via.address };
  });
  assert.deepEqual(listing(inner.home), ["a", "b"]);
  assert.deepEqual([scene.server.connections, inner.connections, inner.rejected], [1, 1, 0]);
  const outputs = { address: "127.0.0.1", id: "m-2", privateIp: "127.0.0.1", outer: "127.0.0.1" };
  assert.deepEqual(await scene.project.outputs(), outputs);
});

Deno.test("a new host is awaited until it takes logins and is ready, but not for ever", async () => {
  await using scene = await startScene();
  const { server, project } = scene;
  server.relay.refuse();
  await assert.rejects(project.apply(() => [scene.host({ bootTimeout: 200 })]), /was not ready within 0.2 s/);

  project.events.length = 0;
  const applying = project.apply(() => [note(scene.host({ ready: "test -e booted" }))]);
  await until(() => JSON.stringify(project.events).includes("could not connect"));
  server.relay.resume();
  await until(() => JSON.stringify(project.events).includes("the ready command failed"));
  assert.deepEqual(listing(server.home), []);
  await Deno.writeTextFile(scene.at("booted"), "");
  await applying;
  assert.equal(scene.read("note"), "hi");
});

Deno.test("a changed host key stops everything until hostKey accepts it, and is then pinned", async () => {
  await using scene = await startScene();
  const { server, project } = scene;
  await project.deploy(() => [note(scene.host())]);
  await server.changeHostKey();
  const { logins } = server;
  await assert.rejects(project.plan(() => [note(scene.host())]), /pinned at first contact.*set hostKey/s);
  assert.equal(server.logins, logins);

  await project.deploy(() => [note(scene.host({ hostKey: server.hostKey }))]);
  await project.deploy(() => [note(scene.host())]);
  await server.changeHostKey();
  await assert.rejects(project.plan(() => [note(scene.host())]), /pinned at first contact/);
});

Deno.test("a bastion's key is pinned too", async () => {
  await using scene = await startScene();
  await using inner = await startServer({ behind: scene.server });
  const code = () => [note(hostFor("inner", inner, { via: scene.host() }))];
  await scene.project.apply(code);
  await scene.server.changeHostKey();
  await assert.rejects(scene.project.plan(code), new RegExp(`:${scene.server.port}: the host key is`));
});

Deno.test("things on a machine that is gone are made again on its successor, under a new pin", async () => {
  await using scene = await startScene();
  const { server, project } = scene;
  const running = new Map();
  const machine = machines(running);
  const code = () => {
    const host = scene.host({ address: undefined, machine: machine("a", { key: "m-1" }) });
    return [note(host), ssh.command("once", { host, run: "echo >> ran", onDelete: "touch undone" })];
  };
  await project.deploy(code);

  running.set("m-1", {});
  await assert.rejects(project.plan(code), /m-1 has no public address. Start it/);

  running.clear();
  await server.changeHostKey();
  await Deno.remove(scene.at("note"));
  const all = ["ssh.command.once", "ssh.file.note", "ssh.host.app", "test.machine.a"];
  assert.deepEqual(actions(await project.deploy(code)), all.map((address) => `create ${address}`));
  assert.deepEqual(listing(server.home), ["note", "ran"]);
  assert.equal(scene.read("ran"), "\n\n");
});

Deno.test("a machine is replaced although its address passes to its successor", async () => {
  await using scene = await startScene();
  const running = new Map();
  const machine = machines(running);
  const code = (key: string) => () => {
    const host = scene.host({ machine: machine("a", { key }) });
    return [note(host), ssh.command("once", { host, run: "true", onDelete: "touch undone" })];
  };
  await scene.project.apply(code("m-1"));
  await using site = await scene.project.open(code("m-2"));
  const plan = await site.plan();
  await scene.server.changeHostKey();
  await Deno.remove(scene.at("note"));
  await site.apply(plan);
  assert.deepEqual([[...running.keys()], listing(scene.server.home)], [["m-2"], ["note"]]);
});

Deno.test("an unreachable host is an error that --exclude works around", async () => {
  await using scene = await startScene();
  await using other = await startServer();
  const code = (name: string) => () => [note(scene.host(), name), note(hostFor("other", other), "far")];
  await scene.project.apply(code("a"));
  other.relay.refuse();
  await assert.rejects(scene.project.plan(code("b")), /ssh.file.far: .*could not connect.*--exclude/s);
  const plan = await scene.project.apply(code("b"), { exclude: ["ssh.host.other"] });
  assert.deepEqual(actions(plan), ["create ssh.file.b", "delete ssh.file.a"]);
});

Deno.test("a rotated key works at once, and state holds its path as it was written", async () => {
  await using scene = await startScene();
  const { server, project } = scene;
  await Deno.copyFile(server.key.path, project.folder.at("old"));
  await project.deploy(() => [note(scene.host({ identityFile: "./old" }))]);
  await Deno.rename(project.folder.at("old"), project.folder.at("new"));
  const plan = await project.deploy(() => [note(scene.host({ identityFile: "./new" }))]);
  assert.deepEqual(actions(plan), ["update ssh.host.app"]);
  {
    await using site = await project.open();
    assert.ok(!(await site.exportState()).includes(project.folder.path));
  }
  await project.destroy();
  assert.deepEqual(listing(server.home), []);
});

Deno.test("a private key stays out of plans and state, and makes nothing else secret", async () => {
  await using scene = await startScene();
  const key = await Deno.readTextFile(scene.server.key.path);
  const code = () => {
    const host = scene.host({ identityFile: undefined, privateKey: key });
    const behind = hostFor("behind", scene.server, { via: host });
    const { stdout } = ssh.command("say", { host: behind, run: "echo plain" });
    return { stdout, address: host.address, file: note(host), hidden: secret("value") };
  };
  const plan = await scene.project.deploy(code);
  await using site = await scene.project.open(code);
  const shown = [
    plan,
    scene.project.events,
    await site.exportState(),
    Deno.inspect(await site.show("ssh.file.note"), { depth: 9 }),
  ];
  assert.ok(!JSON.stringify(shown).includes(key.split("\n")[2]));
  const { stdout, address, hidden } = await site.outputs();
  assert.deepEqual([stdout, address], ["plain", "127.0.0.1"]);
  assert.notEqual(hidden, "value");
});

Deno.test("a plan with no changes costs one command a host", async () => {
  await using scene = await startScene();
  const { server, project } = scene;
  await writeTree(project.folder.path, { "site/a": "a", "site/b/c": "c" });
  const code = () => {
    const host = scene.host();
    return [
      Array.from({ length: 12 }, (_, i) => ssh.file(`f${i}`, { host, path: `f${i}`, content: "", sudo: i % 2 === 0 })),
      ssh.directory("site", { host, source: "site", path: "www" }),
      ssh.command("checked", { host, run: "true", check: "true", sudo: server.user }),
    ];
  };
  await project.apply(code);
  const [commands, connections] = [server.commands.length, server.connections];
  assert.deepEqual((await project.plan(code)).changes, []);
  assert.deepEqual([server.commands.length - commands, server.connections - connections], [1, 1]);
});

Deno.test("a host that is renamed without movedFrom never costs its files", async () => {
  await using scene = await startScene();
  const code = (name: string) => () => [
    ssh.file("note", { host: hostFor(name, scene.server), path: "note", content: "hi", overwrite: true }),
  ];
  await scene.project.deploy(code("old"));
  await scene.project.deploy(code("new"));
  assert.equal(scene.read("note"), "hi");
});

Deno.test("a host that is replaced by itself keeps its files", async () => {
  await using scene = await startScene();
  const code = (machine?: string) => () => [
    ssh.file("note", { host: scene.host({ machine }), path: "note", content: "hi", overwrite: true }),
  ];
  await scene.project.deploy(code());
  assert.deepEqual(actions(await scene.project.deploy(code("i-1"))), ["replace ssh.file.note", "replace ssh.host.app"]);
  assert.equal(scene.read("note"), "hi");
});

Deno.test("a host that cannot be followed is refused before any connection", async () => {
  await using scene = await startScene();
  await using project = await startProject({ clock: briskClock });
  await assert.rejects(project.plan(() => [ssh.host("a", {})]), /address: Missing.*unless `machine`/);
  await assert.rejects(project.apply(() => [scene.host({ via: "host-1" })]), /Give `via` the ssh.host itself/);
  await assert.rejects(project.apply(() => [ssh.command("a", { host: "host-1", run: "true" })]), /ssh.host itself/);
  assert.equal(scene.server.connections, 0);
});
