import { type Context, defineResource, setting, z } from "davit/provider";
import { guard } from "../../../lib/plan/guard.ts";
import { assert } from "../../harness/assert.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { actions, startProject } from "../../harness/project.ts";

Deno.test("forgetting a retained object needs permission, and protect forbids it", async () => {
  await using project = await startMemoryProject();
  await project.deploy(() => mem.net("a", {}, { retain: true }));
  const plan = await project.plan(() => ({}));
  assert.throws(() => guard(plan, { replace: true }), { kind: "refused", message: /forget it. Pass --allow-delete/ });
  guard(plan, { delete: ["mem.net.*"] });

  await project.deploy(() => mem.net("a", {}, { retain: true, protect: true }));
  for (const destroy of [false, true]) {
    await assert.rejects(project.plan(() => ({}), { destroy }), { kind: "refused", message: /would forget it/ });
  }
});

/** Safes with a lock that a read reports only when asked. */
function safes() {
  const all = new Map<string, { locked: boolean }>();
  const safe = defineResource({
    type: "test.safe",
    props: z.strictObject({ size: z.int(), locked: z.boolean().default(false) }),
    lag: 0,
    loses: "its contents",
    protection: { off: { locked: false }, reason: (_, { props }) => props.locked && "It is locked" },
    read: (_, subjects) =>
      subjects.map(({ id, wants }) => all.get(id) && { props: wants("locked") ? { locked: all.get(id)!.locked } : {} }),
    create: (_, { token, props: { locked } }) => (all.set(token, { locked }), { id: token }),
    sets: ["locked"],
    handlers: { lock: { keys: ["locked"], run: (_, { id, props }) => void (all.get(id)!.locked = props.locked) } },
    delete: (_, { id }) => assert.ok(!all.get(id)!.locked && all.delete(id)),
  });
  return { all, safe };
}

Deno.test("the cloud's protection refuses the whole plan, until the code lifts it", async () => {
  const { all, safe } = safes();
  await using project = await startProject({ types: [safe] });
  await project.deploy(() => safe("a", { size: 1, locked: true }));
  const refused = (message: RegExp) => ({ kind: "refused", message });
  await assert.rejects(project.plan(() => ({})), refused(/is locked, and this plan would delete it. Declare it again/));
  await assert.rejects(project.plan(() => safe("a", { size: 2, locked: true })), refused(/Set `locked: false`/));
  await assert.rejects(project.plan(() => safe("a", { size: 2 }, { ignore: ["locked"] })), refused(/is locked/));

  assert.deepEqual(actions(await project.deploy(() => safe("a", { size: 2 }))), ["replace test.safe.a"]);
  assert.deepEqual([...all.values()], [{ locked: false }]);

  // Locked by hand, where the code never mentioned it.
  for (const each of all.values()) each.locked = true;
  await assert.rejects(project.destroy(() => safe("a", { size: 2 })), refused(/is locked/));
  await project.destroy(() => safe("a", { size: 2, locked: false }));
  assert.equal(all.size, 0);
});

Deno.test("a setting can lift protection, and the delete sees it", async () => {
  const forced: boolean[] = [];
  const bin = defineResource({
    type: "test.bin",
    props: z.strictObject({ force: setting(z.boolean().default(false)) }),
    protection: { off: { force: true }, reason: () => "It holds things" },
    create: () => ({ id: "bin" }),
    delete: (_, { props }) => void forced.push(props.force),
  });
  await using project = await startProject({ types: [bin] });
  await project.deploy(() => bin("a", {}));
  await assert.rejects(project.destroy(() => bin("a", {})), /holds things.*`force: true`/);
  await project.destroy(() => bin("a", { force: true }));
  assert.deepEqual(forced, [true]);

  // Once applied, it holds after the code is gone.
  await project.deploy(() => bin("a", { force: true }));
  await project.deploy(() => ({}));
  assert.deepEqual(forced, [true, true]);
});

Deno.test("a read that steps share is not stopped with one of them", async () => {
  const stop = new AbortController();
  const closed: string[] = [];
  const joined = Promise.withResolvers<void>();
  const look = (ctx: Context<undefined>, ids: string[]) => {
    stop.abort();
    return ctx.call({ name: "Look", kind: "read" }, () => Promise.resolve(ids));
  };
  const machine = defineResource({
    type: "test.machine",
    props: z.strictObject({ size: z.int(), label: z.int() }),
    create: (_, { address }) => ({ id: address }),
    sets: ["size", "label"],
    handlers: {
      size: { keys: ["size"], inWindow: true, run() {} },
      label: { keys: ["label"], run: (ctx, { id }) => joined.promise.then(() => ctx.batch(look, id)).then(() => {}) },
    },
    window: {
      closing: "start",
      duty: () => true,
      open() {},
      async close(ctx, { id }) {
        const answer = ctx.batch(look, id);
        joined.resolve();
        closed.push(await answer);
      },
    },
  });
  await using project = await startProject();
  const code = (n: number) => () => [machine("a", { size: n, label: 1 }), machine("b", { size: 1, label: n })];
  await project.deploy(code(1));
  await assert.rejects(project.apply(code(2), { signal: stop.signal }), { kind: "interrupted" });
  assert.deepEqual(closed, ["test.machine.a"]);
});

Deno.test("a value that looks like one of the engine's own is shown as it is", async () => {
  await using project = await startMemoryProject();
  const [a, b] = ["1", "2"].map((digit) => `${digit.repeat(8)}-e89b-12d3-a456-426614174000#1`);
  const code = (...values: unknown[]) => () => mem.hook("a", { key: "a", triggers: [...values, mem.net("a", {})] });
  await project.deploy(code(a, b));
  const [{ props: [{ after }] }] = (await project.plan(code(b, a, { $unknown: "x" }))).changes;
  assert.deepEqual(after, [b, a, { $$unknown: "x" }, "mem.net.a, revision 0"]);
});
