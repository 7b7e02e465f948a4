import * as ssh from "davit/ssh";
import { assert } from "../../../harness/assert.ts";
import { actions } from "../../../harness/project.ts";
import { startSystemScene, unitRunning } from "./machine.ts";

Deno.test("a trigger reloads a packaged service, also if the run was cut off, and its state comes back", async () => {
  await using scene = await startSystemScene();
  await scene.root("echo '[Service]' >vendor/web.service; systemctl start web.service");
  const code = (version: number) => () => [
    ssh.service("web", { host: scene.host(), name: "web.service", triggers: [version], onChange: "reload" }),
  ];

  await scene.root("cp vendor/web.service good; echo /bin/false >>vendor/web.service");
  await assert.rejects(scene.project.apply(code(1)), /Job for web.service failed[^]*Failed with result/);
  await scene.root("cp good vendor/web.service; systemctl start web.service");
  await scene.project.deploy(code(1));
  await scene.project.apply(code(2));
  assert.deepEqual(scene.calls(/restart/).map((call) => call.split(" ")[2]), Array(3).fill("reload-or-restart"));

  await scene.project.destroy();
  assert.match(await scene.root("systemctl show web.service"), /=disabled\nActiveState=active/);
});

Deno.test("a unit that dies at once fails, and another's unit file is kept and comes back", async () => {
  await using scene = await startSystemScene();
  await scene.root("echo '[Service] theirs' >etc/systemd/system/web.service; systemctl daemon-reload");
  const code = (overwrite: boolean) => () => [
    ssh.service("web", { host: scene.host(), name: "web", unit: unitRunning("/bin/sleep 0"), overwrite }),
  ];
  await assert.rejects(scene.project.apply(code(false)), /exists already. Set `overwrite: true`/);
  await assert.rejects(scene.project.apply(code(true)), /stopped right after it was started[^]*Started web.service/);
  await scene.project.destroy();
  assert.equal(await scene.root("cd etc/systemd/system; ls -A; cat *"), "web.service\n[Service] theirs\n");
});

Deno.test("a whole machine is set up in order, is planned with one command, and shows a stopped service", async () => {
  await using scene = await startSystemScene();
  const code = () => {
    const host = scene.host();
    const path = `${scene.scratch}/data`;
    return [
      ssh.service("app", { host, name: "app", unit: unitRunning("/bin/app", "User=app") }),
      ssh.link("link", { host, path: `${path}/link`, target: "/tmp" }),
      ssh.command("seed", { host, run: "touch seeded", creates: "seeded" }),
      ssh.folder("data", { host, path }),
      ssh.user("app", { host, name: "app", groups: ["crew"] }),
      ssh.group("crew", { host, name: "crew" }),
      ssh.package("app", { host, names: ["sample-one"] }),
    ];
  };
  const changes = () =>
    scene.calls(/^(user|group)(add|del)|--remove| (restart|stop) /).map((call) => call.split(" ")[0]);
  await scene.project.apply(code);
  assert.deepEqual(changes(), ["groupadd", "useradd", "systemctl"]);

  const sent = scene.server.commands.length;
  assert.deepEqual(actions(await scene.project.plan(code)), []);
  assert.equal(scene.server.commands.length, sent + 1);
  await scene.root("rm units/app.service.run");
  assert.deepEqual(actions(await scene.project.plan(code)), ["update ssh.service.app"]);

  await scene.project.destroy();
  assert.deepEqual(changes().slice(3, 5), ["systemctl", "userdel"]);
  assert.equal(await scene.root("ls -A scratch"), "");
});

Deno.test("a service waits for the path in `onceExists`", async () => {
  await using scene = await startSystemScene();
  const props = { name: "app", unit: unitRunning("/bin/app"), onceExists: `${scene.scratch}/current` };
  const code = () => [ssh.service("app", { host: scene.host(), ...props })];
  await scene.project.deploy(code);
  assert.deepEqual(scene.calls(/restart/), []);
  await scene.root("mkdir scratch/current");
  await scene.project.apply(code);
  assert.equal(scene.calls(/restart/).length, 1);
});

Deno.test("a service that was running before is reloaded once its configuration is back", async () => {
  await using scene = await startSystemScene();
  await scene.root("echo '[Service] theirs' >vendor/web.service; systemctl start web.service");
  const path = `${scene.scratch}/web.conf`;
  await Deno.writeTextFile(path, "[Service] theirs\n");
  // The stand-in loads unit files on daemon-reload, so this link shows what the file held at that moment.
  await scene.root(`ln -s ${path} etc/systemd/system/web.service`);
  await scene.project.apply(() => {
    const host = scene.host();
    const conf = ssh.file("conf", { host, path, content: "[Service] ours\n", overwrite: true });
    return [ssh.service("web", { host, name: "web", triggers: [conf], onChange: "reload" })];
  });
  assert.equal(await scene.root("cat units/web.service.loaded"), "[Service] ours\n");
  await scene.project.destroy();
  assert.equal(await scene.root("cat units/web.service.loaded"), "[Service] theirs\n");
  assert.deepEqual(scene.calls(/restart/).map((call) => call.split(" ")[2]), Array(2).fill("reload-or-restart"));
});
