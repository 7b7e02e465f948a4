import { ApplyError } from "davit";
import { assert } from "../../harness/assert.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { actions } from "../../harness/project.ts";

const box = (size: number) => mem.box("a", { sub: mem.sub("a", { net: mem.net("a", {}), cidr: "10.0.0.0/24" }), size });
const once = <T>(name: string, fault: T) => {
  let left = 1;
  return (call: string) => call === name && left-- > 0 ? fault : undefined;
};

Deno.test("a failure stops only what depends on it, and the summary tells", async () => {
  await using project = await startMemoryProject();
  project.cloud.fault = once("create sub", "deny" as const);
  const code = () => [box(1), mem.pool("a", {})];
  const error = await project.apply(code).catch((error) => error);
  assert.ok(error instanceof ApplyError);
  const { done, failed, skipped } = error.summary;
  assert.deepEqual([done, failed].map((steps) => steps.map(({ address }) => address).sort()), [[
    "mem.net.a",
    "mem.pool.a",
  ], ["mem.sub.a"]]);
  assert.deepEqual(skipped.map(({ address, reason }) => [address, reason]), [["mem.box.a", "mem.sub.a failed"]]);
  assert.deepEqual(actions(await project.deploy(code)), ["create mem.box.a", "create mem.sub.a"]);
  await using site = await project.open();
  assert.deepEqual((await site.history()).map(({ result }) => result), ["done", "failed"]);
});

Deno.test("a window is closed after a failure inside it", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => box(1));
  project.cloud.fault = once("set size", "deny" as const);
  await assert.rejects(project.apply(() => box(2)), /Denied/);
  assert.equal(project.cloud.all("box")[0].props.running, true);
});

Deno.test("a window that was left open is closed by the next run, even if the change is taken back", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => box(1));
  project.cloud.fault = (call) => call === "set size" || call === "start box" ? "deny" : undefined;
  await assert.rejects(project.apply(() => box(2)));
  project.cloud.fault = () => undefined;
  assert.match((await project.check()).unfinished[0].what, /start/);
  await project.deploy(() => box(1));
  assert.deepEqual([project.done(), project.cloud.all("box")[0].props.running], [["start mem.box.a"], true]);
});

Deno.test("a stop starts nothing new, records what is in flight, and gives the lock back", async () => {
  await using project = await startMemoryProject();
  const stop = new AbortController();
  project.cloud.fault = (call) => void (call === "create sub" && stop.abort());
  await assert.rejects(project.apply(() => box(1), { signal: stop.signal }), { kind: "interrupted" });
  await using site = await project.open();
  assert.deepEqual((await site.list()).map(({ id }) => id), [...project.cloud.things.keys()]);
  assert.deepEqual([project.cloud.things.size, await site.unlock(), (await site.history())[0].result], [
    2,
    undefined,
    "interrupted",
  ]);
});

Deno.test("an object that turns up after its create was given up is deleted, without leave", async () => {
  await using project = await startMemoryProject();
  const code = () => mem.net("a", {});
  project.cloud.lag = 60_000;
  project.cloud.fault = (call) => {
    if (call === "find net") project.cloud.lag = 0;
    return call === "create net" && project.cloud.things.size === 0 ? "lose" : undefined;
  };
  await project.deploy(code);
  assert.equal(project.cloud.things.size, 2);
  project.clock.advance(60_000);
  const { changes } = await project.deploy(code);
  assert.deepEqual(changes.map(({ action, id, needs }) => [action, id, needs]), [["delete", "net-1", []]]);
  assert.deepEqual([...project.cloud.things.keys()], ["net-2"]);
});

Deno.test("plan settles an intent in memory only; check settles it in state; neither sends a create", async () => {
  await using project = await startMemoryProject();
  const code = () => mem.net("a", {});
  project.cloud.fault = (call) => call === "create net" ? "lose" : call === "find all net" ? undefined : "deny";
  await assert.rejects(project.apply(code));
  project.cloud.fault = (call) => /^(read|find)/.test(call) ? undefined : "deny";
  assert.deepEqual(actions(await project.plan(code)), ["update mem.net.a"]);
  assert.equal((await project.show("mem.net.a")).id, undefined);
  assert.deepEqual((await project.check()).unfinished, [{ address: "mem.net.a", what: "a create had made net-1" }]);
  assert.equal((await project.show("mem.net.a")).id, "net-1");
});

Deno.test("a hook runs for a change that its own run never saw", async () => {
  await using project = await startMemoryProject();
  const code = (label: string) => () => {
    const net = mem.net("a", { label });
    return mem.hook("a", { key: "reload", watches: [net.id], triggers: [net] });
  };
  await project.deploy(code("one"));
  await project.apply(code("two"), { target: ["mem.net.a"] });
  assert.deepEqual(actions(await project.deploy(code("two"))), ["update mem.hook.a"]);
  assert.deepEqual(project.cloud.hooks.get("reload"), [["one"], ["two"]]);
});

Deno.test("a hundred slow objects share their polls", async () => {
  await using project = await startMemoryProject();
  project.cloud.pending = 30_000;
  await project.apply(() => Array.from({ length: 100 }, (_, n) => mem.pool(`${n}`, {})));
  const reads = project.cloud.calls.filter((call) => call === "read pool").length;
  assert.ok(reads > 5 && reads < 30, `${reads} reads`);
  assert.ok(project.events.some((event) => event.type === "step-waiting" && /to be ready/.test(event.what)));
});

Deno.test("a listener that throws does not come between a call and its commit", async () => {
  await using project = await startMemoryProject();
  await using site = await project.open(() => box(1));
  const onEvent = () => assert.fail("listener");
  await assert.rejects(site.apply(await site.plan(), { onEvent }), /listener/);
  assert.deepEqual((await site.plan()).changes, []);
});

Deno.test("taking back a replacement that failed keeps the original, and its outputs", async () => {
  await using project = await startMemoryProject();
  const { cloud } = project;
  const code = (flavour: number) => () => ({ id: mem.net("a", { flavour }).id });
  await project.deploy(code(0));
  cloud.watch = () => cloud.all("net").slice(1).forEach((thing) => thing.broken = "No capacity.");
  await assert.rejects(project.apply(code(1)), /No capacity/);
  assert.deepEqual(await project.outputs(), { id: "net-1" });
  const { changes } = await project.deploy(code(0));
  assert.deepEqual(changes.map(({ action, id, needs }) => [action, id, needs]), [["delete", "net-2", []]]);
});

Deno.test("a stop inside a window still closes it", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => box(1));
  const stop = new AbortController();
  project.cloud.fault = (call) => void (call === "stop box" && stop.abort());
  await assert.rejects(project.apply(() => box(2), { signal: stop.signal }), { kind: "interrupted" });
  const { size, running } = project.cloud.all("box")[0].props;
  assert.deepEqual([size, running], [1, true]);
});

Deno.test("a plan is refused if an intent that it found empty has made its object since", async () => {
  await using project = await startMemoryProject();
  const code = () => mem.net("a", {});
  project.cloud.lag = 60_000;
  project.cloud.fault = (call) => call === "create net" ? "lose" : call === "find all net" ? undefined : "deny";
  await assert.rejects(project.apply(code));
  project.cloud.fault = () => undefined;
  await using site = await project.open(code);
  const plan = await site.plan();
  project.clock.advance(60_000);
  await assert.rejects(site.apply(plan), { kind: "refused" });
  await project.deploy(code);
  assert.equal(project.cloud.things.size, 1);
});
