import { existsSync, readdirSync } from "node:fs";
import * as ssh from "davit/ssh";
import { assert } from "../../../harness/assert.ts";
import { assertOrder } from "../../../harness/project.ts";
import { until } from "../../../harness/ssh/mod.ts";
import { listing, writeTree } from "../support.ts";
import { failed, ROLLBACK, startReleases } from "./support.ts";

Deno.test("a host's file is written in its batch, and goes back if the check fails", async () => {
  await using site = await startReleases(["a", "b"]);
  const { project } = site;
  const code = (content: string, more: { extra?: boolean; then?: string } = {}) =>
    site.code(() => {
      const hosts = site.hosts();
      const triggers = hosts.flatMap((host, n) => {
        const conf = ssh.file(`conf${n}`, { host, path: "etc/conf", content, mode: content === "bad" ? 0o644 : 0o600 });
        const extra = more.extra ? [ssh.file(`extra${n}`, { host, path: "etc/extra", content })] : [];
        const then = ssh.command(`then${n}`, { host, run: more.then ?? "true", triggers: [conf] });
        return [conf, ...extra, then];
      });
      const activate = "cp ~/etc/conf ~/running";
      return { hosts, triggers, activate, healthCheck: { run: "! grep bad ~/running", timeout: "5s" } };
    });
  const files = () =>
    ["a", "b"].map((name) => `${listing(site.at(name, "etc"))}=${Deno.readTextFileSync(site.at(name, "etc/conf"))}`);
  await project.deploy(code("1"));
  await project.deploy(code("2"));
  assertOrder(project.done(), [
    ...["drain ssh.release.app[a]", "update content ssh.file.conf0", "restore ssh.release.app[a]"],
    ...["drain ssh.release.app[b]", "update content ssh.file.conf1", "restore ssh.release.app[b]"],
  ]);

  const { message } = await failed(project.apply(code("bad", { extra: true })));
  assert.match(message, /The host is back on \w+, with etc\/conf, etc\/extra as before/);
  assert.deepEqual([files(), site.running(), site.members.size], [["conf=2", "conf=2"], "22", 2]);
  assert.equal(Deno.statSync(site.at("a", "etc/conf")).mode! & 0o777, 0o600);
  const again = (await project.plan(code("bad"))).changes.find(({ address }) => address === "ssh.file.conf0")!;
  assert.deepEqual([again.reason, again.props.some(({ drifted }) => drifted)], [
    "an earlier run did not finish",
    false,
  ]);

  // The switch never comes, so the file is not left for the next restart to find.
  await failed(project.apply(code("3", { then: "! grep 3 etc/conf" })));
  assert.deepEqual([files(), site.members.size], [["conf=2", "conf=2"], 2]);
  await project.deploy(code("4"));
  assert.deepEqual([files(), site.running()], [["conf=4", "conf=4"], "44"]);
});

Deno.test("a directory and a deleted file go back too, and are still Davit's afterwards", async () => {
  await using site = await startReleases(["a"]);
  const { project } = site;
  const source = project.folder.at("conf");
  const code = (extra: boolean) =>
    site.code(() => {
      const [host] = site.hosts();
      const triggers = [
        ssh.directory("conf", { host, path: "etc/conf", source, overwrite: true }),
        ...extra ? [ssh.file("extra", { host, path: "etc/extra", content: "ours", overwrite: true })] : [],
      ];
      return { hosts: [host], triggers, healthCheck: { run: "! grep -s bad ~/etc/conf/main", timeout: "1s" } };
    });
  const build = async (files: Record<string, string>) => {
    await Deno.remove(source, { recursive: true }).catch(() => {});
    await writeTree(source, files);
  };
  const tree = () =>
    listing(site.at("a", "etc")).map((name) =>
      name.endsWith("/") ? name : `${name}=${Deno.readTextFileSync(site.at("a", `etc/${name}`))}`
    );
  await writeTree(site.at("a", "etc"), { extra: "theirs", "conf/default": "theirs", "conf/foreign": "theirs" });
  const found = tree();
  const good = { main: "good", default: "ours", "old/line\nbreak\n": "1", turns: "file" };
  await build(good);
  await project.deploy(code(true));
  const healthy = tree();

  for (const next of [() => build(good), () => build({ main: "better" })]) {
    await build({ main: "bad", "new/file": "2", "turns/into": "folder" });
    assert.match(
      (await failed(project.apply(code(false)))).message,
      /back on \w+, with etc\/conf, etc\/extra as before/,
    );
    assert.deepEqual([tree(), site.members.size], [healthy, 1]);
    await next();
    await project.deploy(code(existsSync(`${source}/default`)));
  }
  assert.deepEqual(tree(), [...found, "conf/main=better"].sort());
  await project.destroy();
  assert.deepEqual(tree(), found);
});

Deno.test("a file that moves to another path goes back to the old one", async () => {
  await using site = await startReleases(["a"]);
  const code = (name: string) =>
    site.code(() => {
      const hosts = site.hosts();
      const triggers = [ssh.file("conf", { host: hosts[0], path: `etc/${name}`, content: name })];
      return { hosts, triggers, healthCheck: { run: "! grep bad ~/etc/*", timeout: "1s" } };
    });
  await site.project.apply(code("old"));
  await failed(site.project.apply(code("bad")));
  assert.deepEqual(listing(site.at("a", "etc")), ["old"]);
  await site.project.deploy(code("new"));
  await site.project.apply(code("new"), { replace: ["ssh.file.conf"] });
  assert.deepEqual(listing(site.at("a", "etc")), ["new"]);
});

Deno.test("no host reboots while another host of its release is unhealthy", async () => {
  await using site = await startReleases(["a", "b"]);
  await site.project.apply(site.code());
  site.breaks("b", "1");
  const { message } = await failed(site.project.apply(() => {
    const hosts = site.hosts();
    return [site.release({ hosts }), ssh.reboot("kernel", { host: hosts[0] })];
  }));
  assert.match(message, /ssh.host.b: Not healthy[^]*was left in service/);
  assert.deepEqual([site.servers.a.reboots, site.members.size], [0, 2]);
});

Deno.test("a release whose path comes to lead elsewhere leaves no old folder", async () => {
  await using site = await startReleases(["a"]);
  const code = site.code(() => ({ path: "home/app", deactivate: "touch ~/stopped" }));
  await writeTree(site.at("a", "."), { "one/.keep": "", "two/.keep": "" });
  Deno.symlinkSync("one", site.at("a", "home"));
  await site.project.deploy(code);
  Deno.removeSync(site.at("a", "home"));
  Deno.symlinkSync("two", site.at("a", "home"));
  await site.project.deploy(code);
  assert.deepEqual(listing(site.at("a", "one")), [".keep", "app/"]);
  assert.deepEqual([existsSync(site.at("a", "two/app/current/version")), existsSync(site.at("a", "stopped"))], [
    true,
    false,
  ]);
});

Deno.test("the plan warns of a file that an earlier batch depends on", async () => {
  await using site = await startReleases(["a", "b"]);
  const code = (content: string) =>
    site.code(() => {
      const hosts = site.hosts();
      const triggers = hosts.map((host, n) => ssh.file(`conf${n}`, { host, path: "conf", content }));
      return { hosts, triggers, environment: { SUM: triggers[1].sha256 } };
    });
  await site.project.apply(code("1"));
  const { warnings } = await site.project.plan(code("2"));
  assert.deepEqual(warnings.map((each) => each.split(",")[0]), [
    "ssh.file.conf1 changes before the turn of ssh.release.app[b]",
  ]);
});

Deno.test("only releases that Davit made are removed, those that failed included", async () => {
  await using site = await startReleases(["a"]);
  const code = site.code(() => ({ keep: 2 }));
  await writeTree(site.at("a", "app/releases"), { "202611301405/version": "x", "3f9a1c07be21/version": "y" });
  Deno.symlinkSync("releases/3f9a1c07be21", site.at("a", "app/current"));
  site.breaks("a", "2");
  for (const version of "1234") {
    await site.build(version);
    await (version === "2" ? failed(site.project.apply(code)) : site.project.apply(code));
  }
  assert.equal(site.stored("a"), "34xy");
  await site.project.destroy();
  assert.deepEqual([site.stored("a"), readdirSync(site.at("a", "app")).sort()], ["xy", ["current", "releases"]]);
  assert.equal(Deno.readTextFileSync(site.at("a", "app/current/version")), "y");
});

Deno.test("--replace sends a damaged release again, under a rollback from a host whose copy is whole", async () => {
  await using site = await startReleases(["a", "b"]);
  const { project } = site;
  const replace = () => project.apply(site.code(), { replace: ["ssh.release.app"] });
  const live = (name: string) => site.at(name, "app/current/lib/code");
  await writeTree(project.folder.at("build"), { "lib/code": "whole" });
  await project.apply(site.code());
  Deno.removeSync(site.at("a", "app/current/lib"), { recursive: true });
  Deno.writeTextFileSync(live("b"), "damaged");
  await replace();
  assert.deepEqual(["a", "b"].map((name) => Deno.readTextFileSync(live(name))), ["whole", "whole"]);

  await site.build("2");
  await project.apply(site.code());
  await project.apply(site.code(), ROLLBACK);
  Deno.removeSync(live("a"));
  await replace();
  assert.deepEqual([site.running(), Deno.readTextFileSync(live("a"))], ["11", "whole"]);
  for (const name of "ab") Deno.removeSync(live(name));
  await assert.rejects(replace(), /no host has an unchanged copy/);
});

Deno.test("an activate that times out is ended before the host goes back, and one that may run on is not undone", async () => {
  await using site = await startReleases(["a"]);
  const activate =
    '[ "$(cat version)" != 2 ] || { echo $$ >~/pid; sleep 60; }; ! ps -o stat= -p $(cat ~/pid) | grep -v Z && cp version ~/running';
  await site.project.apply(site.code(() => ({ activate })));
  await site.build("2");
  const { message } = await failed(site.project.apply(site.code(() => ({ activate, timeout: "2s" }))));
  assert.match(message, /was ended[^]*The host is back on/);

  const cut = failed(
    site.project.apply(site.code(() => ({ activate: "touch ~/started; while echo; do sleep 0.1; done" }))),
  );
  await until(() => existsSync(site.at("a", "started")));
  site.servers.a.relay.drop();
  assert.match((await cut).message, /not switched back while that may be running/);
  assert.equal(site.members.size, 0);
});
