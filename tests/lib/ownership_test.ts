// Two deployments share a cloud while their state is lost, restored from older exports and copied.
import * as fc from "fast-check";
import { deployment, type Site } from "davit";
import { fakeClock } from "davit/testing";
import { isDavitError } from "../../lib/util/errors.ts";
import type { Behaviour } from "../../lib/model/definition.ts";
import { typeOf } from "../../lib/model/resource_type.ts";
import { type Database, database, IN_MEMORY } from "../../lib/state/database.ts";
import { setUp } from "../../lib/site/setup.ts";
import { Site as OpenSite } from "../../lib/site/site.ts";
import { assert } from "../harness/assert.ts";
import { declare, type Design, sequences } from "../harness/memory/designs.ts";
import { mem, startCloud } from "../harness/memory/mod.ts";
import { SECRET_KEY } from "../harness/project.ts";

const ACTS = [
  "apply",
  "destroy",
  "recover",
  "lose",
  "restore",
  "copy",
  "switch",
  "import theirs",
  "hand over",
] as const;

const moves = fc.array(
  fc.record({
    who: fc.nat(1),
    act: fc.oneof({ arbitrary: fc.constant("apply" as const), weight: 2 }, {
      arbitrary: fc.constantFrom(...ACTS),
      weight: 3,
    }),
    n: fc.nat(20),
  }),
  { minLength: 14, maxLength: 14 },
);

/** The second is another project, another stage, or another project that happens to have the same name. */
const neighbours = fc.constantFrom(["blog", "prod"], ["shop", "dev"], ["shop", "prod"]);

/** Names and ports are unique in the whole cloud, where two deployments would only take them from each other. */
function unnamed(design: Design): Design {
  const strip = <T extends object>(items: (T | undefined)[]) =>
    items.map((each) => each && { ...each, name: undefined });
  return { ...design, nets: strip(design.nets), groups: strip(design.groups), doors: [] };
}

class Team {
  /** The first is the one in use. */
  states: Database[] = [database(IN_MEMORY)];
  readonly retired: Database[] = [];
  readonly exports: string[] = [];
  readonly made = new Set<string>();

  constructor(readonly name: string, readonly stage: string, public design: Design) {}

  startAfresh() {
    this.retired.push(...this.states.splice(1));
    this.states.unshift(database(IN_MEMORY));
  }
}

type Tally = Record<"applied" | "refused" | "recovered", number>;

function sharing(tally: Tally) {
  return fc.asyncProperty(sequences(4), neighbours, moves, async (drawn, [name, stage], script) => {
    using started = startCloud(fakeClock(0));
    const { cloud } = started;
    const designs = drawn.map(unnamed);
    const teams = [new Team("shop", "prod", designs[0]), new Team(name, stage, designs[1])];
    const areNamesakes = name === "shop" && stage === "prod";
    await using cleanup = new AsyncDisposableStack();
    cleanup.defer(async () => {
      for (const each of teams.flatMap(({ states, retired }) => [...states, ...retired])) await each.close();
    });

    for (const { who, act, n } of [{ who: 0, act: "apply", n: 0 }, ...script]) {
      const [team, other] = [teams[who], teams[1 - who]];
      if (act === "apply") team.design = designs[n % designs.length];
      if (act === "lose" || act === "copy") team.startAfresh();
      if (act === "switch") team.states.reverse();
      const gift = act === "hand over" && [...team.made].map((id) => cloud.things.get(id)).filter((t) => t?.mark)[n];
      if (gift) {
        gift.mark = { owner: `${other.name}:${other.stage}`, state: "theirs", address: "gift", token: "theirs" };
        team.made.delete(gift.id);
        other.made.add(gift.id);
      }

      const module = deployment({}, () => ({ all: declare(team.design).map(({ resource }) => resource) }));
      const options = {
        ...started.options,
        name: team.name,
        stage: team.stage,
        secretKey: SECRET_KEY,
        state: IN_MEMORY,
      };
      const state = { ...team.states[0], close: () => Promise.resolve() };
      await using site: Site = new OpenSite(
        setUp(module, options, { builtins: {}, declared: [], database: state }),
      );
      const restore = (text?: string) => text && site.importState(text, { force: true });
      const theirs = () => structuredClone([...other.made].map((id) => cloud.things.get(id)));
      const [before, existed] = [theirs(), new Set(cloud.things.keys())];
      const held = new Set((await site.list()).map(({ id }) => id));
      const unheld = [...team.made].filter((id) => !held.has(id)).flatMap((id) =>
        cloud.things.get(id)?.mark?.address ?? []
      );

      try {
        if (act === "apply") {
          await site.apply(await site.plan(), { allow: { replace: true, delete: true } });
          tally.applied++;
          team.exports.push(await site.exportState());
        }
        if (act === "destroy") await site.destroy();
        if (act === "restore") await restore(team.exports[n % team.exports.length]);
        if (act === "copy") await restore(team.exports.at(-1));
        // Namesakes that do either of these have said that they are one deployment.
        if (act === "import theirs" && !areNamesakes) await restore(other.exports.at(-1));
        if (act === "recover" && !areNamesakes) tally.recovered += (await site.recoverState()).recovered.length;
      } catch (error) {
        if (!isDavitError(error)) throw error;
        if (error.kind === "refused") tally.refused++;
      }

      assert.deepEqual(theirs(), before, `${act} changed the other deployment's object`);
      for (const { id, mark } of cloud.things.values().filter(({ id }) => !existed.has(id))) {
        assert.ok(!unheld.includes(mark?.address!), `${act} made a duplicate of ${mark?.address}`);
        team.made.add(id);
      }
    }
  });
}

const settings = { seed: 1, numRuns: 60, endOnFailure: true };
const newTally = () => ({ applied: 0, refused: 0, recovered: 0 });

Deno.test("whatever becomes of their state, neither of two deployments changes the other's objects or makes a duplicate", async () => {
  const tally = newTally();
  await fc.assert(sharing(tally), settings);
  assert.ok(Object.values(tally).every((count) => count > 40), JSON.stringify(tally));
});

type Does = Behaviour<Record<string, unknown>, Record<string, unknown>, unknown>;

const sabotages: [string, (does: Does) => Partial<Does>, RegExp][] = [
  ["list nothing", () => ({ list: () => [] }), /made a duplicate/],
  ["report no marks", ({ read }) => ({
    read: read &&
      (async (...args) => (await read(...args)).map((live) => live && { ...live, mark: undefined } as typeof live)),
  }), /changed the other deployment's object/],
];

for (const [what, sabotage, failure] of sabotages) {
  Deno.test(`that property fails for types that ${what}`, async () => {
    using undo = new DisposableStack();
    for (const { behaviour } of mem.types.map((type) => typeOf(type)!)) {
      const { list, read } = behaviour;
      undo.defer(() => Object.assign(behaviour, { list, read }));
      Object.assign(behaviour, sabotage(behaviour));
    }
    await assert.rejects(fc.assert(sharing(newTally()), settings), (error: Error) => failure.test(String(error.cause)));
  });
}
