import { secret } from "davit";
import * as ssh from "davit/ssh";
import { assert } from "../../../harness/assert.ts";
import { failed, ROLLBACK, startReleases } from "./support.ts";

Deno.test("a rollback passes over a release that failed, goes on backwards, and holds until the source changes", async () => {
  await using site = await startReleases(["a", "b"]);
  const { project } = site;
  for (const version of "1234") {
    await site.build(version);
    if (version === "3") site.breaks("b", "3");
    await (version === "3" ? failed(project.apply(site.code())) : project.apply(site.code()));
  }
  // It needs no build, and holds against the one that was released.
  Deno.removeSync(project.folder.at("build"), { recursive: true });
  site.moved();
  await project.apply(site.code(), ROLLBACK);
  assert.deepEqual([site.running(), site.moved()], ["22", "-lb/a +lb/a -lb/b +lb/b"]);
  await site.build("4");
  assert.deepEqual((await project.plan(site.code())).changes, []);

  await project.apply(site.code(), ROLLBACK);
  assert.equal(site.running(), "11");
  await assert.rejects(project.plan(site.code(), ROLLBACK), /no earlier release/);
  await site.build("5");
  await project.deploy(site.code());
  assert.deepEqual([site.running(), site.stored("a")], ["55", "15"]);
});

Deno.test("a rollback undoes half a release, and one that broke off is finished, not reversed", async () => {
  await using site = await startReleases(["a", "b"]);
  const { project } = site;
  await project.apply(site.code());
  await site.build("2");
  site.breaks("b", "2");
  await failed(project.apply(site.code()));
  await project.apply(site.code(), ROLLBACK);
  assert.equal(site.running(), "11");
  assert.deepEqual((await project.plan(site.code())).changes, []);

  await site.build("3");
  await project.apply(site.code());
  const stop = new AbortController();
  site.hooks.onMove = (move) => move === "-lb/b" && stop.abort();
  await failed(project.apply(site.code(), { ...ROLLBACK, signal: stop.signal }));
  assert.equal(site.running(), "13");
  await project.apply(site.code(), ROLLBACK);
  assert.deepEqual([site.running(), site.members.size], ["11", 2]);
});

Deno.test("under a rollback, a new host gets the release from another", async () => {
  await using site = await startReleases(["a", "b", "c"]);
  const code = (...names: string[]) => site.code(() => ({ hosts: site.hosts(names) }));
  await site.project.apply(code("a"));
  await site.build("2");
  await site.project.apply(code("a"));
  await site.project.apply(code("a"), ROLLBACK);
  await site.project.deploy(code("b"));
  assert.deepEqual([site.stored("b"), [...site.members]], ["1", ["lb/b"]]);

  Deno.removeSync(site.at("b", "app"), { recursive: true });
  await assert.rejects(site.project.apply(code("c", "b")), /no other could supply. Put the source back/);
});

Deno.test("a rollback can go round a host that is down, which catches up later", async () => {
  await using site = await startReleases(["a", "b", "c"]);
  await site.project.apply(site.code());
  await site.build("2");
  await site.project.apply(site.code());
  site.moved();
  const { connections } = site.servers.b;
  await site.project.apply(site.code(), { ...ROLLBACK, exclude: ["ssh.host.b"] });
  assert.deepEqual([site.running(), site.moved()], ["121", "-lb/a +lb/a -lb/c +lb/c"]);
  assert.equal(site.servers.b.connections, connections);
  await site.project.deploy(site.code());
  assert.deepEqual([site.running(), site.moved()], ["111", "-lb/b +lb/b"]);
});

Deno.test("a rollback ships no edit, and says or refuses when it would pass over a host", async () => {
  await using site = await startReleases(["a", "b", "c"]);
  const { project } = site;
  const code = (word: string, names = ["a", "b"]) =>
    site.code(() => {
      const hosts = site.hosts(names);
      const conf = ssh.file("conf", { host: hosts[0], path: "conf", content: word });
      const migrate = ssh.command(`migrate-${word}`, { host: hosts[0], run: `echo ${word} >>log` });
      const activate = `cp version ~/running; echo ${word} "$WORD" >>~/log`;
      return {
        hosts,
        triggers: [conf, migrate],
        activate,
        environment: { WORD: secret(word) },
        drain: site.drain(word),
      };
    });
  for (const version of "123") {
    await site.build(version);
    await project.apply(code("reviewed"));
  }
  const edited = code("unfinished", ["a", "b", "c"]);
  const { warnings } = await project.plan(edited, ROLLBACK);
  assert.match(warnings.join(), /app\[c\] is not deployed/);
  await project.apply(edited, { ...ROLLBACK, exclude: ["ssh.file.conf"] });
  assert.deepEqual([site.running(), [...site.members].sort()], ["22-", ["reviewed/a", "reviewed/b"]]);
  assert.doesNotMatch(["conf", "log"].map((name) => Deno.readTextFileSync(site.at("a", name))).join(), /unfinished/);
  assert.deepEqual((await project.plan(code("reviewed"))).changes, []);

  const plan = (names: string[], exclude: string[]) => project.plan(code("reviewed", names), { ...ROLLBACK, exclude });
  await assert.rejects(plan(["a"], []), /app\[b\].*no longer in the code/);
  await assert.rejects(plan(["a", "b"], ["ssh.host.*"]), /would do nothing/);
  assert.match((await plan(["a", "b"], ["ssh.host.b"])).warnings.join(), /app\[b\] is excluded from the rollback/);
});
