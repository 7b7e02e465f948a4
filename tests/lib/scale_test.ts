// What large deployments cost the engine, counted in calls and round trips. Times belong to the benchmark.
import { defineResource, deployment, type OpenOptions } from "davit";
import { defineProvider, z } from "davit/provider";
import { fakeClock } from "davit/testing";
import { builtins } from "../../providers/mod.ts";
import { setUp } from "../../lib/site/setup.ts";
import { Site } from "../../lib/site/site.ts";
import { type Database, database, IN_MEMORY } from "../../lib/state/database.ts";
import { chain, wide } from "../bench/workload/graphs.ts";
import { assert } from "../harness/assert.ts";
import { mem, startCloud } from "../harness/memory/mod.ts";
import type { Code } from "../harness/project.ts";

/** A cloud in memory, and a state that notes its round trips. Heartbeats go by real time, so they are left out. */
function startRig() {
  const started = startCloud();
  started.cloud.strict = false;
  const state = database(IN_MEMORY);
  const trips: { kind: "read" | "commit"; keys: string[] }[] = [];
  const watched: Database = {
    ...state,
    get: (key) => (trips.push({ kind: "read", keys: [] }), state.get(key)),
    list: (prefix, options) => (trips.push({ kind: "read", keys: [] }), state.list(prefix, options)),
    commit(checks, writes) {
      const keys = writes.map(({ key }) => String(key[3]));
      if (keys.join() !== "heartbeat") trips.push({ kind: "commit", keys });
      return state.commit(checks, writes);
    },
    close: () => Promise.resolve(),
  };
  return {
    cloud: started.cloud,
    trips,
    /** Returns the number of changes. `trips` and the cloud's calls are those of this run. */
    async apply(code: Code, options: OpenOptions = {}) {
      trips.length = started.cloud.calls.length = 0;
      const references = { builtins, database: watched };
      await using site = new Site(setUp(deployment({}, code), { ...started.options, ...options }, references));
      const plan = await site.plan();
      await site.apply(plan, { allow: { delete: true } });
      return plan.changes.length;
    },
    async [Symbol.asyncDispose]() {
      started[Symbol.dispose]();
      await state.close();
    },
  };
}

Deno.test("state costs a few round trips for each level of the graph, however wide it is", async () => {
  const [LEVELS, FOR_ANY_RUN] = [3, 12];
  for (const resources of [20, 1000]) {
    await using rig = startRig();
    assert.equal(await rig.apply(() => wide(resources)), resources);
    assert.ok(rig.trips.length <= FOR_ANY_RUN + 6 * LEVELS, `${rig.trips.length} to create ${resources}`);
    assert.equal(await rig.apply(() => ({})), resources);
    assert.ok(rig.trips.length <= FOR_ANY_RUN + 2 * LEVELS, `${rig.trips.length} to delete ${resources}`);
    assert.equal(rig.cloud.things.size, 0);
  }
});

Deno.test("the last record of a create shares its commit with the intent of the next", async () => {
  await using rig = startRig();
  assert.equal(await rig.apply(() => chain(50)), 50);
  // One more for each id, which is stored while its object gets ready.
  const commits = rig.trips.filter(({ keys }) => keys.includes("data")).length;
  assert.ok(commits <= 2 * 50 + 2, `${commits} commits`);
});

Deno.test("a run with nothing to do reads each kind once, and writes only its lock and its history", async () => {
  await using rig = startRig();
  await rig.apply(() => wide(1000));
  assert.equal(await rig.apply(() => wide(1000)), 0);
  assert.deepEqual(rig.cloud.calls.toSorted(), ["read box", "read group", "read net", "read sub"]);
  const lock = ["owner", "heartbeat"];
  const [started, ended] = [["runs", "history"], ["runs", "history", "runs"]];
  assert.deepEqual(rig.trips.flatMap(({ keys }) => keys), [...lock, ...started, ...ended, ...lock]);
});

Deno.test("100 slow objects are waited for with as few polls as one", async () => {
  const polls = async (count: number) => {
    await using rig = startRig();
    rig.cloud.pending = 120_000;
    await rig.apply(() => ({ nets: Array.from({ length: count }, (_, i) => mem.net(`n${i}`, {})) }));
    return rig.cloud.calls.filter((call) => call === "read net").length;
  };
  const [one, hundred] = [await polls(1), await polls(100)];
  assert.ok(one > 10 && hundred <= one + 1, `${hundred} polls, against ${one} for one object`);
});

Deno.test("a throttled apply goes at nearly the bucket's pace, with few calls refused", async () => {
  const [BURST, REFILL, RESOURCES] = [50, 5, 600];
  const clock = fakeClock(0);
  let [tokens, at, refused] = [BURST, 0, 0];
  const admitted: number[] = [];
  async function send() {
    [tokens, at] = [Math.min(BURST, tokens + (clock.now() - at) / 1000 * REFILL), clock.now()];
    const isAdmitted = tokens >= 1;
    if (isAdmitted) {
      tokens--;
      admitted.push(at);
    } else refused++;
    await clock.sleep(50);
    if (!isAdmitted) throw new Error("Rate exceeded");
  }
  const thing = defineResource({
    type: "limited.thing",
    provider: defineProvider({
      name: "limited",
      config: z.strictObject({}),
      connect: () => ({ location: {}, client: undefined }),
    }),
    props: z.strictObject({}),
    // With no lag nothing is committed between a call's turn and its sending, where this clock would jump ahead.
    lag: 0,
    async create(ctx, { token }) {
      await ctx.call({ name: "Create", kind: "once", classify: () => "throttled" }, send);
      return { id: token };
    },
  });

  await using rig = startRig();
  await rig.apply(() => ({ things: Array.from({ length: RESOURCES }, (_, i) => thing(`t${i}`, {})) }), { clock });
  assert.equal(admitted.length, RESOURCES);
  assert.ok(admitted[BURST - 1] <= 100, "Nothing is slowed before the first refusal.");
  const pace = admitted.at(-1)! / 1000 / ((RESOURCES - BURST) / REFILL);
  assert.ok(pace <= 1.3 && refused > 0 && refused < 0.1 * (RESOURCES + refused), `${pace}×, ${refused} refused`);
});
