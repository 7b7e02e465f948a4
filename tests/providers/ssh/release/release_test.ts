import { secret } from "davit";
import * as ssh from "davit/ssh";
import { assert } from "../../../harness/assert.ts";
import { actions, assertOrder, startProject } from "../../../harness/project.ts";
import { AWKWARD, hostFor, listing, writeTree } from "../support.ts";
import { failed, startReleases } from "./support.ts";

Deno.test("hosts switch in batches after their uploads, and old releases are removed", async () => {
  await using site = await startReleases(["a", "b", "c", "d"]);
  const code = site.code(() => ({ batch: "50%", keep: 2 }));
  await site.project.deploy(code);
  await site.build("2");
  site.moved();
  const { steps } = await site.project.deploy(code);
  const moves = site.moved().split(" ");
  assert.deepEqual([moves.slice(0, 4).sort(), moves.slice(4).sort()].map((some) => some.join(" ")), [
    "+lb/a +lb/b -lb/a -lb/b",
    "+lb/c +lb/d -lb/c -lb/d",
  ]);
  const upload = steps.find(({ address }) => address === "ssh.release.app[d:upload]")!;
  assert.deepEqual(upload.after.map((id) => steps[id].address), ["ssh.release.app[source]"]);

  Deno.mkdirSync(site.at("a", "app/releases/20240101"));
  Deno.writeTextFileSync(site.at("a", "app/releases/20240101/version"), "x");
  await site.build("3");
  await site.project.deploy(code);
  assert.deepEqual([site.running(), site.stored("a"), site.stored("d")], ["3333", "23x", "23"]);
  await site.project.destroy();
  assert.deepEqual([...site.members], []);
  assert.deepEqual(listing(site.at("a", "app")), ["releases/", "releases/20240101/", "releases/20240101/version"]);
});

Deno.test("only the hosts that a change concerns are touched, and still one at a time", async () => {
  await using site = await startReleases(["a", "b", "c"]);
  const code = (contents: Record<string, string>) =>
    site.code(() => {
      const hosts = site.hosts(Object.keys(contents));
      const files = Object.entries(contents)
        .map(([name, content], index) => ssh.file(name, { host: hosts[index], path: "conf", content }));
      return { hosts, triggers: files };
    });
  await site.project.deploy(code({ a: "1", c: "1" }));
  site.moved();
  await site.project.deploy(code({ a: "1", b: "1", c: "1" }));
  assert.equal(site.moved(), "-lb/b +lb/b");
  await site.project.deploy(code({ a: "2", b: "1", c: "2" }));
  assert.equal(site.moved(), "-lb/a +lb/a -lb/c +lb/c");

  Deno.removeSync(site.at("b", "app"), { recursive: true });
  await site.project.deploy(code({ a: "2", b: "1", c: "2" }));
  assert.deepEqual([site.moved(), site.stored("b")], ["-lb/b +lb/b", "1"]);
});

Deno.test("a host that fails goes back, later batches never start, and the summary tells", async () => {
  await using site = await startReleases(["a", "b", "c"]);
  await site.project.deploy(site.code());
  const { release: good } = (await site.project.show("ssh.release.app")).outputs;
  await site.build("2");
  site.breaks("b", "2");
  site.moved();
  const { message, summary } = await failed(site.project.apply(site.code()));
  assert.match(message, new RegExp(`Not healthy after 20s.*code 1.\nno database\nThe host is back on ${good}`));
  assert.deepEqual([site.running(), site.moved()], ["211", "-lb/a +lb/a -lb/b +lb/b"]);
  const states = ["a", "b", "c"].map((name) => summary.states.find(({ address }) => address.endsWith(`[${name}]`))!);
  assert.deepEqual(states.map(({ state }) => state === `runs ${good}`), [false, true, true]);

  // An `activate` that is wrong is not used for going back either.
  await site.build("1");
  await site.project.deploy(site.code());
  const wrong = await failed(site.project.apply(site.code(() => ({ activate: "rm ~/running; exit 7" }))));
  assert.match(wrong.message, /activate exited with code 7.\nThe host is back on/);
  assert.deepEqual([site.running(), site.members.size], ["111", 3]);
});

Deno.test("a host that cannot get well stays out, and no other leaves until it is back", async () => {
  await using site = await startReleases(["a", "b", "c"]);
  await site.project.deploy(site.code());
  await site.build("2");
  site.breaks("b", "1");
  site.breaks("b", "2");
  const { message, summary } = await failed(site.project.apply(site.code()));
  assert.match(message, /Going back failed too[^]*stays out of the load balancer/);
  assert.match(summary.states.find(({ address }) => address.endsWith("[b]"))!.state, /not known to be healthy/);

  await site.build("3");
  site.breaks("b", "3");
  site.moved();
  await failed(site.project.apply(site.code()));
  assert.equal(site.moved(), "-lb/b");

  await site.build("4");
  await site.project.deploy(site.code());
  assert.deepEqual([site.running(), site.moved()], ["444", "-lb/b +lb/b -lb/a +lb/a -lb/c +lb/c"]);
});

Deno.test("a drain that changes or goes takes no host out, and leaves none out", async () => {
  await using site = await startReleases(["a"]);
  const leftOutBy = async (version: string, balancer: string) => {
    site.hooks.onMove = (move) => assert.ok(move.startsWith("-"), "The balancer takes nobody back.");
    await site.build(version);
    await failed(site.project.apply(site.code(() => ({ drain: site.drain(balancer) }))));
    site.hooks.onMove = () => {};
    assert.ok(!site.members.has(`${balancer}/a`));
  };
  await site.project.deploy(site.code());
  site.moved();
  await site.project.deploy(site.code(() => ({ drain: site.drain("second") })));
  assert.equal(site.moved(), "+second/a");
  await site.project.apply(site.code(() => ({ drain: site.drain("second") })), { replace: ["ssh.release.app[drain]"] });
  assert.equal(site.moved(), "+second/a");

  await leftOutBy("2", "second");
  await site.project.deploy(site.code(() => ({ drain: site.drain("third") })));
  assert.ok(site.members.has("third/a"));

  await leftOutBy("3", "third");
  await site.project.deploy(site.code(() => ({ drain: undefined })));
  assert.deepEqual([site.running(), site.members.has("third/a")], ["3", true]);
  assertOrder(site.project.done(), ["restore ssh.release.app[a]", "delete ssh.release.app[drain]"]);
});

Deno.test("a run that is stopped puts its batch back, and takes no other out", async () => {
  await using site = await startReleases(["a", "b"]);
  await site.project.deploy(site.code());
  site.moved();
  const stop = new AbortController();
  site.hooks.onMove = () => stop.abort();
  await site.build("2");
  await failed(site.project.apply(site.code(), { signal: stop.signal }));
  assert.deepEqual([site.moved(), site.running()], ["-lb/a +lb/a", "11"]);
});

Deno.test("a new name, path or `machine`, or a forced replacement leaves the host in its balancer", async () => {
  await using site = await startReleases(["a"]);
  await site.project.deploy(site.code());
  await site.project.apply(site.code(), { replace: ["ssh.release.app"] });
  assert.deepEqual([[...site.members], site.stored("a")], [["lb/a"], "1"]);
  await site.project.deploy(() => ({ app: site.release({}, "shop") }));
  assert.deepEqual([[...site.members], site.stored("a")], [["lb/a"], "1"]);
  await site.project.deploy(() => ({ app: site.release({ path: "shop" }, "shop") }));
  assert.deepEqual([[...site.members], listing(site.at("a", "app"))], [["lb/a"], []]);
  const hosts = () => [hostFor("a", site.servers.a, { machine: "i-1" })];
  await site.project.deploy(() => ({ app: site.release({ path: "shop", hosts: hosts() }, "shop") }));
  assert.deepEqual([[...site.members], Deno.readTextFileSync(site.at("a", "shop/current/version"))], [["lb/a"], "1"]);
});

Deno.test("a host that is renamed with movedFrom takes its parts along, even as the release moves too", async () => {
  await using site = await startReleases(["a"]);
  const { address, port, user, identityFile } = site.servers.a.route;
  const host = (name: string, movedFrom: string) =>
    ssh.host(name, { address, port, user, identityFile }, { movedFrom });
  const props = (hosts: ReturnType<typeof host>[]) => ({
    hosts,
    source: "build",
    path: "app",
    activate: "echo >>~/starts",
  });
  await site.project.deploy(() => ({ app: ssh.release("app", props([host("a", "none")])) }));
  await site.project.deploy(() => ({ app: ssh.release("app", props([host("b", "a")])) }));
  await site.project.deploy(() => ({
    app: ssh.release("shop", props([host("c", "ssh.host.b")]), { movedFrom: "app" }),
  }));
  assert.deepEqual([site.project.done(), Deno.readTextFileSync(site.at("a", "starts"))], [[], "\n"]);
});

Deno.test("what was planned is uploaded or nothing is, and what Davit did not make is safe", async () => {
  await using site = await startReleases(["a"]);
  await using opened = await site.project.open(site.code());
  const plan = await opened.plan();
  await site.build("2");
  await assert.rejects(opened.apply(plan), /has changed since it was planned/);
  await writeTree(site.at("a", "app/current"), { mine: "" });
  await assert.rejects(site.project.apply(site.code()), /app\/current exists and is not a link/);
  assert.equal(site.moved(), "");
  assert.deepEqual(listing(site.at("a", "app/current")), ["mine"]);
});

Deno.test("paths stay text, and secrets stay out of errors", async () => {
  await using site = await startReleases(["a"]);
  const code = (path: string, activate: string) =>
    site.code(() => ({ path, activate, healthCheck: undefined, environment: { TOKEN: secret("hunter2") } }));
  const path = ["-n", ...AWKWARD].join("/");
  await site.project.deploy(code(path, 'printf %s "$TOKEN" > token'));
  assert.equal(Deno.readTextFileSync(site.at("a", `${path}/current/token`)), "hunter2");
  await site.project.destroy();
  assert.deepEqual(listing(site.at("a", path)), []);
  const { message } = await failed(site.project.apply(code("app", 'echo "$TOKEN" | tr a-z A-Z; false')));
  assert.match(message, /output is withheld/);
  assert.doesNotMatch(JSON.stringify(site.project.events), /hunter2/i);
  assert.deepEqual(listing(site.servers.a.home).filter((name) => name.endsWith("pwned")), []);
});

Deno.test("bad input is named", async () => {
  await using project = await startProject();
  await writeTree(project.folder.path, { "build/a": "" });
  Deno.mkdirSync(project.folder.at("empty"));
  const host = (name = "a") => ssh.host(name, { address: "127.0.0.1" });
  const plan = (more: () => object) =>
    project.plan(() => {
      const given = more();
      return {
        app: ssh.release("app", { source: "build", path: "app", hosts: "hosts" in given ? [] : [host()], ...given }),
      };
    });
  const cases: [() => object, RegExp][] = [
    [() => ({ hosts: [] }), /hosts: Takes at least one/],
    [() => ({ hosts: ["host-1"] }), /hosts: Takes each ssh.host itself/],
    [() => ({ hosts: Array(2).fill(host()) }), /ssh.host.a is listed twice/],
    [() => ({ hosts: [host("drain")] }), /Give the host another name/],
    [() => ({ batch: "0%" }), /batch: Takes a number of hosts, or a percentage/],
    [() => ({ batch: 0 }), /batch: Takes a number of hosts/],
    [() => ({ batch: host("b").address.map(() => 1) }), /batch: .* plain value/],
    [() => ({ keep: 1 }), /keep: Takes 2 or more/],
    [() => ({ drain: "lb" }), /drain: Takes a drain/],
    [() => ({ healthCheck: { run: "true", timeout: "soon" } }), /healthCheck.timeout: Takes/],
    [() => ({ source: "missing" }), /missing: it does not exist/],
    [() => ({ source: "empty" }), /empty has nothing to release/],
  ];
  for (const [more, message] of cases) await assert.rejects(plan(more), message);
  assert.ok(actions(await plan(() => ({}))).includes("create ssh.release.app[a]"));
});
