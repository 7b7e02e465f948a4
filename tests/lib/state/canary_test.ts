/** A secret at a random place in a random deployment shows nowhere, even in a cloud whose errors quote everything. */
import * as fc from "fast-check";
import { all, deployment, lazy, open, type Ref, secret, text } from "davit";
import { defineProvider, defineResource, derived, sensitive, z } from "davit/provider";
import { assert } from "../../harness/assert.ts";
import { declare, type Design, designs } from "../../harness/memory/designs.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";

const CANARY = "canary-5f3a9c17e2";
const reversed = (word: string) => [...word].reverse().join("");
const FORMS = [CANARY, reversed(CANARY), btoa(CANARY).slice(0, 20)];

const provider = defineProvider({
  name: "test",
  config: z.strictObject({ suffix: z.string().default("") }),
  connect: (settings) => ({ location: {}, client: settings }),
});

/** It moves values about in each way that a type can, and logs all that it is given. */
function chatty(mark: <S extends z.ZodType>(schema: S) => S) {
  return defineResource({
    type: "test.chatty",
    provider,
    props: z.strictObject({
      word: z.string().default("word"),
      logins: z.array(z.object({ user: z.string(), password: mark(z.string()) })).optional(),
      draws: z.enum(["token", "plain"]).optional(),
      title: z.string().optional(),
      tag: z.string().optional(),
      resolved: derived(z.string()),
    }),
    outputs: z.object({ grant: z.object({ token: mark(z.string()).optional() }), plain: z.string() }),
    lag: 0,
    normalize: { title: (_, { props }) => reversed(props.word), tag: (_, { client }) => reversed(client.suffix) },
    resolve: { resolved: { from: ["word"], run: (_, { word }) => btoa(word) } },
    create(ctx, { props, token }) {
      const plain = props.draws === "plain" ? CANARY : "plain";
      ctx.log(JSON.stringify([props, plain]));
      return { id: token, outputs: { grant: props.draws === "token" ? { token: CANARY } : {}, plain } };
    },
  });
}

/** What marks a value as secret. To show that the property can fail, one set marks nothing. */
const marking = { hide: secret, type: chatty(sensitive) };
const notMarking = { hide: (<T>(value: T) => all([value]).map(([it]) => it)) as typeof secret, type: chatty((s) => s) };
type Marks = typeof marking;

const shapes: Record<string, (value: Ref<string>) => Ref<string>> = {
  bare: (value) => value,
  template: (value) => text`first line\nkey=${value}\n`,
  reshaped: (value) => value.map(reversed),
  encoded: (value) => value.map((word) => btoa(`user:${word}`)),
  gathered: (value) => all({ value }).map((it) => JSON.stringify(it, null, 2)),
  lazy: (value) => lazy(() => value),
};

/** Each returns exports, which are deployed beside the design, and may change the design. */
const places: Record<string, (marks: Marks, value: Ref<string>, design: Design, n: number) => unknown> = {
  label(_, label, design, n) {
    design.nets[0] ??= { name: undefined, flavour: 0, label: undefined };
    const items = [...design.nets, ...design.subs.filter((sub) => sub && design.nets[sub.net])].filter(Boolean);
    Object.assign(items[n % items.length]!, { label });
  },
  export: (_, value) => ({ nested: [value] }),
  prop: ({ type }, word) => type("a", { word }),
  setting: ({ type }, suffix) => type("a", {}, { provider: provider.config({ suffix }) }),
  credential: (_, password) => mem.pool("own", {}, { provider: mem.provider.config({ password }) }),
  nestedProp: ({ type }) => type("a", { logins: [{ user: "admin", password: CANARY }] }),
  nestedOutput: ({ type }) => mem.net("user", { label: type("a", { draws: "token" }).grant.map((g) => g.token) }),
  wrappedOutput: ({ type, hide }) => mem.net("user", { label: hide(type("a", { draws: "plain" }).plain) }),
};

const cases = fc.record({
  design: designs,
  place: fc.constantFrom(...Object.keys(places)),
  shape: fc.constantFrom(...Object.keys(shapes)),
  n: fc.nat(5),
  failAt: fc.nat(12),
});

type Case = typeof cases extends fc.Arbitrary<infer T> ? T : never;

/** All that was shown or stored in a deployment's life: a failed apply, a whole one, drift, and removal. */
async function live({ design, place, shape, n, failAt }: Case, marks: Marks): Promise<string> {
  await using project = await startMemoryProject();
  const { cloud, folder } = project;
  const seen: unknown[] = [];
  const code = () => {
    const own = structuredClone(design);
    const extra = places[place](marks, shapes[shape](marks.hide(CANARY)), own, n);
    return { extra, resources: declare(own).map(({ resource }) => resource) };
  };
  const run = async (build: () => unknown) => {
    await using site = await open(deployment({ types: [marks.type] }, build), project.options);
    const attempt = async () => {
      const plan = await site.plan();
      seen.push(plan, await site.savePlan(plan));
      return await site.apply(plan, { onEvent: (event) => seen.push(event), allow: { replace: true, delete: true } });
    };
    seen.push(await attempt().catch((error) => error));
    seen.push(await site.outputs(), await site.history(), await site.exportState().catch((error) => error));
    for (const { address } of await site.list()) seen.push(await site.show(address));
    const files = folder.files().filter((name) => /state\.db(-wal)?$/.test(name));
    seen.push(...files.map((name) => Deno.readTextFileSync(folder.at(name)).replaceAll("\0", "")));
    return seen.findLast((each) => (each as { result?: string }).result);
  };

  let calls = 0;
  const contents = () => JSON.stringify([...cloud.things.values()]).replaceAll(",", ",\n");
  cloud.fault = () => calls++ >= failAt ? assert.fail(contents()) : undefined;
  await run(code);
  cloud.fault = () => undefined;
  assert.partialDeepStrictEqual(await run(code), { result: "done" });
  for (const { kind, props } of cloud.things.values()) if (kind === "net" && props.label) props.label += " drifted";
  seen.push(await project.open(code, { types: [marks.type] }).then((site) => site.check().finally(() => site.close())));
  await run(() => ({}));
  const whole = { depth: Infinity, iterableLimit: Infinity, strAbbreviateSize: Infinity };
  return seen.map((each) => typeof each === "string" ? each : Deno.inspect(each, whole)).join("\n");
}

const isShown = (all: string) => [...FORMS, btoa(`user:${CANARY}`).slice(8, 24)].some((form) => all.includes(form));

Deno.test("a canary secret appears in no output, event or stored byte", async () => {
  const property = fc.asyncProperty(cases, async (each) => !isShown(await live(each, marking)));
  await fc.assert(property, { seed: 1, numRuns: 30, endOnFailure: true });
});

Deno.test("a canary that is not marked is found, wherever it is put", async () => {
  const samples = await fc.sample(cases, { seed: 1, numRuns: Object.keys(places).length });
  for (const [i, place] of Object.keys(places).entries()) {
    assert.ok(isShown(await live({ ...samples[i], place }, notMarking)), place);
  }
});
