import { all, defineResource, deployment, open, secret, text, z } from "davit";
import { parent } from "davit/provider";
import { mapValues } from "../../../lib/model/values.ts";
import { assert } from "../../harness/assert.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { actions, startProject } from "../../harness/project.ts";

Deno.test("exports are searched through objects, lists and references, and what is left are outputs", async () => {
  await using project = await startMemoryProject();
  const plan = await project.deploy(() => {
    const [a, b] = [mem.net("a", {}), mem.net("b", {})];
    return {
      nested: { deep: [new Map([["x", mem.pool("in/a-map", {})]])], count: 2 },
      line: text`${a.id} and ${all([b.id, "c"]).map((parts) => parts.join("+"))}`,
      helper: () => {},
    };
  });
  assert.deepEqual(actions(plan), ["create mem.net.a", "create mem.net.b", "create mem.pool.in/a-map"]);
  const [a, b] = [await project.show("mem.net.a"), await project.show("mem.net.b")];
  assert.deepEqual(await project.outputs(), { nested: { count: 2 }, line: `${a.id} and ${b.id}+c` });
  await project.destroy();
  assert.deepEqual(await project.outputs(), {});
});

Deno.test("a reference in a plain string or in JSON throws the fix, and a secret does not print", () => {
  const net = mem.net("a", {});
  assert.throws(() => `${net.id}`, /mem.net.a.id has no value yet.*text`/);
  assert.throws(() => JSON.stringify({ id: net.id }), /all\(/);
  assert.doesNotMatch(Deno.inspect(secret("hunter2")), /hunter2/);
});

Deno.test("references nest 500 deep, and a deeper fold is told what to write", async () => {
  await using project = await startMemoryProject();
  const fold = (length: number) => () => {
    const net = mem.net("a", {});
    const label = Array.from({ length }).reduce((sum: typeof net.id) => text`${sum}.`, net.id);
    return { label, net: mem.net("b", { label }) };
  };
  await project.deploy(fold(500));
  assert.deepEqual(await project.outputs(), { label: "net-1" + ".".repeat(500) });
  await assert.rejects(
    project.plan(fold(5000)),
    /export label.* 500 deep.*all\(list\).*\n.*mem.net.b: label: .* 500 deep.*$/,
  );
});

Deno.test("a rule that touches an unknown is checked when it resolves", async () => {
  await using project = await startMemoryProject();
  const code = () => {
    const net = mem.net("a", {});
    return mem.sub("a", { net, cidr: net.id });
  };
  await assert.rejects(project.apply(code), /mem.sub.a: cidr: Takes a CIDR block.*got "net-1"/);
});

Deno.test("bad names and options are reported together", async () => {
  await using project = await startMemoryProject();
  const code = () => [
    mem.net("a b", {}),
    mem.net("c", {}, { protected: true } as never),
    mem.net("d", {}, { ignore: ["lable"] as never }),
  ];
  await assert.rejects(project.plan(code), /A name holds.*\n.*Did you mean "protect".*\n.*Did you mean "label"/);
});

Deno.test("stages have their own variables, which are converted by their schemas", async () => {
  const module = deployment(
    { vars: { size: z.number().default(1), version: z.string() }, stages: { prod: { vars: { size: 3 } }, dev: {} } },
    ({ stage, vars }) => ({ stage, ...vars }),
  );
  const outputs = async (stage: string, vars: Record<string, string>) => {
    await using site = await open(module, { state: ":memory:", stage, vars });
    await site.apply(await site.plan());
    return await site.outputs();
  };
  assert.deepEqual(await outputs("prod", { version: "1.10" }), { stage: "prod", size: 3, version: "1.10" });
  assert.deepEqual(await outputs("dev", { version: "1", size: "7" }), { stage: "dev", size: 7, version: "1" });
  await assert.rejects(outputs("prd", {}), /no stage "prd". Did you mean "prod"/);
  await assert.rejects(outputs("dev", { verison: "1" }), /Pass --var version=VALUE.*\n.*Did you mean "version"/);
});

Deno.test("a type with a handler cycle, an unknown key or a prop with two owners fails when it is defined", () => {
  const define = (handlers: Record<string, object>) => () =>
    defineResource({
      type: "my.thing",
      props: z.strictObject({ a: z.int(), b: z.int() }),
      create: () => ({ id: "1" }),
      handlers: mapValues(handlers, (handler) => ({ ...handler, run() {} })) as never,
    });
  assert.throws(
    define({ x: { keys: ["a"], after: ["y"] }, y: { keys: ["b"], after: ["x"] } }),
    /wait for each other: x → y → x/,
  );
  assert.throws(define({ x: { keys: ["c"] } }), /"c" is not one of its props/);
  assert.throws(define({ x: { keys: ["a"] }, y: { keys: ["a"] } }), /both own "a"/);
});

Deno.test("a default export of resources is deployed", async () => {
  await using project = await startMemoryProject();
  await using site = await open({ default: [mem.net("a", {})] }, project.options);
  assert.deepEqual(actions(await site.plan()), ["create mem.net.a"]);
});

Deno.test("a definition with a misspelt or missing entry is refused, at any level", () => {
  const run = () => ({ id: "a" });
  const base = { type: "my.thing", props: z.strictObject({ a: z.string() }), create: run };
  const cases: [object, RegExp][] = [
    [{ destroy: run }, /my.thing: there is no entry "destroy". Did you mean "delete"\?/],
    [{ create: undefined }, /lacks the entry "create"/],
    [{ handlers: { a: { keys: ["a"], run, inWindows: true } } }, /"handlers.a.inWindows". Did you mean "inWindow"/],
    [{ protection: { off: {} } }, /lacks the entry "protection.reason"/],
  ];
  for (const [entries, message] of cases) assert.throws(() => defineResource({ ...base, ...entries }), message);
  assert.throws(() => parent("my.thing", { vanish: true } as object), /no entry "vanish". Did you mean "vanishes"/);
});

Deno.test("a read that names an owner outside the mark is refused, so nobody's object is adopted", async () => {
  const theirs = { props: {}, owner: "other:prod" };
  const thing = defineResource({
    type: "test.thing",
    props: z.strictObject({}),
    read: () => [theirs],
    create: () => ({ id: "a" }),
  });
  await using project = await startProject({ types: [thing] });
  await assert.rejects(project.plan(() => thing("a", {}, { adopt: "a" })), /test.thing gave `owner`.*`mark: /);
});
