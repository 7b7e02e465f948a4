import * as local from "davit/local";
import * as random from "davit/random";
import { contract, nameOf, unenrolled, verifyContract } from "davit/testing";
import { assert } from "../../harness/assert.ts";
import { actions, startProject } from "../../harness/project.ts";

const onlyInState = {
  setUp: () => ({ inventory: () => [], [Symbol.asyncDispose]: () => Promise.resolve() }),
  exempt: { "read back": "It is only a record. The tests below look at its value." },
};

const contracts = [
  contract({
    ...onlyInState,
    type: random.password,
    scenario: () => ({ props: {}, updates: [{ length: 12 }, { symbols: "-_" }, { triggers: [2] }] }),
  }),
  contract({
    ...onlyInState,
    type: random.id,
    scenario: () => ({ props: {}, updates: [{ length: 5 }, { triggers: [2] }] }),
  }),
];

for (const each of contracts) {
  Deno.test(`${nameOf(each)} passes the contract`, async () => void await verifyContract(each));
}

Deno.test("every random type has a contract", () => assert.deepEqual(unenrolled(random, contracts), []));

Deno.test("even the shortest passwords keep their rules, and differ", async () => {
  await using project = await startProject();
  const many = (name: string, props: object) =>
    Array.from({ length: 40 }, (_, n) => random.password(`${name}${n}`, { length: 8, ...props }).value);
  await project.deploy(() => ({
    plain: many("plain", {}),
    marked: many("marked", { symbols: "]" }),
    usual: random.password("usual", {}).value,
    id: random.id("odd", { length: 7 }).value,
  }));
  const { plain, marked, usual, id } = await project.outputs() as Record<string, string[]>;
  for (const value of plain) assert.match(value, /^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z][A-Za-z\d]{7}$/);
  for (const value of marked) assert.match(value, /^(?=.*\])[A-Za-z][A-Za-z\d\]]{7}$/);
  assert.equal(new Set(plain).size, 40);
  assert.match(`${usual} ${id}`, /^[A-Za-z\d]{30} [\da-f]{7}$/);
});

Deno.test("a value is in state before it is used, and is drawn again only when its triggers change", async () => {
  await using project = await startProject();
  const code = (round: number, run: string) => () => {
    const environment = { VALUE: random.password("db", { triggers: [round] }).value };
    return { user: local.command("user", { run: `printf %s "$VALUE" > used; ${run}`, environment }) };
  };
  const used = () => Deno.readTextFileSync(project.folder.at("used"));
  const seen = new Set<string>();
  for (const round of [1, 2]) {
    await assert.rejects(project.apply(code(round, "false")));
    const first = used();
    assert.equal((await project.show("random.password.db")).outputs.value, first);
    assert.ok(!actions(await project.deploy(code(round, "true"))).some((line) => line.includes("random")));
    assert.equal(used(), first);
    seen.add(first);
  }
  assert.equal(seen.size, 2);
});
