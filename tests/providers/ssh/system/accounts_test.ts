import * as ssh from "davit/ssh";
import { assert } from "../../../harness/assert.ts";
import { publicKey, startSystemScene } from "./machine.ts";

type UserProps = Omit<Parameters<typeof ssh.user>[1], "host" | "name">;

const ACCOUNTS = "cat etc/passwd etc/group";

Deno.test("a user that is renamed in the code stays, and one that is deleted leaves its home and its group", async () => {
  await using scene = await startSystemScene();
  const key = `${publicKey("a")} it's $(touch pwned)`;
  const code = (...names: string[]) => () => {
    const host = scene.host();
    const group = ssh.group("app", { host, name: "app" });
    return [group, names.map((name) => ssh.user(name, { host, name: "app", group, authorizedKeys: [key] }))];
  };
  await assert.rejects(scene.project.plan(code("one", "two")), /the same user/);
  await scene.project.apply(code("one"));
  await scene.project.deploy(code("two"));
  assert.equal(await scene.root("cat home/app/.ssh/authorized_keys; touch home/app/work"), `${key}\n`);
  assert.equal(scene.calls(/^user(add|del)/).length, 1);

  await scene.project.deploy(code());
  assert.equal(await scene.root("ls -A home/app; grep -h ^app etc/passwd etc/group"), "work\napp:x:1001:\n");
});

Deno.test("the login is never locked out, and gets back what it had", async () => {
  await using scene = await startSystemScene();
  const file = "home/admin/.ssh/authorized_keys";
  await scene.root(`mkdir home/admin/.ssh; echo ${publicKey("theirs")} >${file}`);
  const before = await scene.root(ACCOUNTS);
  const code = (props: UserProps, adopt = true) => () => [
    ssh.user("admin", { host: scene.host(), name: "admin", ...props }, { adopt }),
  ];
  await assert.rejects(scene.project.apply(code({}, false)), /exists already/);
  await scene.project.apply(code({ authorizedKeys: [publicKey("old")], groups: ["adm"] }));

  const kept = { authorizedKeys: [publicKey("old")] };
  for (const props of [{ ...kept, shell: "/usr/sbin/nologin" }, { ...kept, home: scene.scratch }, {}]) {
    await assert.rejects(scene.project.plan(code(props)), /could be locked out/);
  }
  await scene.root(`echo ${scene.server.key.publicKey} >>${file}`);
  await scene.project.destroy();
  assert.equal(await scene.root(ACCOUNTS), before);
  assert.equal(await scene.root(`cat ${file}`), `${publicKey("theirs")}\n${scene.server.key.publicKey}\n`);
});

Deno.test("a user that Davit made, and as whom it now logs in, outlives its resource", async () => {
  await using scene = await startSystemScene();
  await scene.project.apply(() => [ssh.user("deploy", { host: scene.host(), name: "deploy" })]);
  scene.server.aroundCommands("export SUDO_USER=deploy");
  await scene.project.destroy();
  assert.match(await scene.root(ACCOUNTS), /^deploy:x:1001:1001:/m);
});

Deno.test("a delete that is cut off after userdel is finished by the next run", async () => {
  await using scene = await startSystemScene();
  await scene.project.apply(() => [ssh.user("app", { host: scene.host(), name: "app" })]);
  await scene.root("echo 'kill -9 $PPID' >>../bin/userdel");
  await assert.rejects(scene.project.destroy(), /Deleting the user app/);
  await scene.project.destroy();
  assert.equal(await scene.root("ls var/lib"), "dpkg\n");
});

Deno.test("a key that Davit added can still be taken away once its user is adopted again", async () => {
  await using scene = await startSystemScene();
  const [stays, leaves] = [publicKey("stays"), publicKey("leaves")];
  const code = (authorizedKeys: string[], adopt: boolean) => () => [
    ssh.user("app", { host: scene.host(), name: "app", authorizedKeys }, { adopt }),
  ];
  await scene.project.deploy(code([stays, leaves], false));
  {
    await using site = await scene.project.open();
    await site.forget(["ssh.user.app"]);
  }
  await scene.project.deploy(code([stays, leaves], true));
  await scene.project.deploy(code([stays, publicKey("late")], true));
  assert.doesNotMatch(await scene.root("cat home/app/.ssh/authorized_keys"), /leaves/);

  await scene.project.destroy();
  assert.equal(await scene.root("cat home/app/.ssh/authorized_keys"), `${stays}\n`);
});

Deno.test("a login that is adopted again keeps the groups that it had then", async () => {
  await using scene = await startSystemScene();
  const code = (groups: string[], adopt: boolean) => () => [
    ssh.user("deploy", { host: scene.host(), name: "deploy", groups }, { adopt }),
  ];
  await scene.project.deploy(code(["adm"], false));
  {
    await using site = await scene.project.open();
    await site.forget(["ssh.user.deploy"]);
  }
  scene.server.aroundCommands("export SUDO_USER=deploy");
  await scene.project.deploy(code(["adm"], true));
  await assert.rejects(scene.project.plan(code([], true)), /would leave the group adm/);
});

Deno.test("a key or group from before the adoption goes when the code drops it, and comes back at the end", async () => {
  await using scene = await startSystemScene();
  const [listed, unlisted] = [publicKey("listed"), publicKey("unlisted")];
  const file = "home/app/.ssh/authorized_keys";
  await scene.root(`groupadd brief; useradd --create-home --user-group app; usermod --append --groups adm,brief app
mkdir home/app/.ssh; printf '%s\\n' '${unlisted}' '${listed}' >${file}`);
  const code = (props: UserProps) => () => [
    ssh.user("app", { host: scene.host(), name: "app", ...props }, { adopt: true }),
  ];
  const access = () => scene.root(`cat ${file}; grep ':app$' etc/group | cut -d: -f1`);
  await scene.project.deploy(code({ authorizedKeys: [listed], groups: ["adm", "brief"] }));
  await scene.project.deploy(code({}));
  assert.equal(await access(), `${unlisted}\n`);

  await scene.root("groupdel brief");
  await scene.project.destroy();
  assert.equal(await access(), `${unlisted}\n${listed}\nadm\n`);
});

Deno.test("the plan refuses to drop the login's own key or group from before the adoption", async () => {
  await using scene = await startSystemScene();
  const authorizedKeys = [scene.server.key.publicKey];
  await scene.root(`usermod --append --groups adm admin
mkdir home/admin/.ssh; echo ${authorizedKeys[0]} >home/admin/.ssh/authorized_keys`);
  const code = (props: UserProps) => () => [
    ssh.user("admin", { host: scene.host(), name: "admin", ...props }, { adopt: true }),
  ];
  await scene.project.deploy(code({ authorizedKeys, groups: ["adm"] }));
  await assert.rejects(scene.project.plan(code({ groups: ["adm"] })), /none of the keys that would remain/);
  await assert.rejects(scene.project.plan(code({ authorizedKeys })), /would leave the group adm/);
});
