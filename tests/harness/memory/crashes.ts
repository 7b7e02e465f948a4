// The crash properties. A run is "killed" by making all its later calls and commits fail without effect.
import * as fc from "fast-check";
import { deployment, type PlanOptions } from "davit";
import { fakeClock } from "davit/testing";
import { watchDeclarations } from "../../../lib/model/declaration.ts";
import { type Database, database, IN_MEMORY } from "../../../lib/state/database.ts";
import { setUp } from "../../../lib/site/setup.ts";
import { Site } from "../../../lib/site/site.ts";
import { assert } from "../assert.ts";
import { ALLOW_ALL, SECRET_KEY } from "../project.ts";
import type { Fault } from "./cloud.ts";
import { assertRealised, declare, type Design, sequences } from "./designs.ts";
import { startCloud } from "./mod.ts";

/** What goes wrong in one run. Calls and commits are numbered together. */
interface Mishaps {
  /** It dies just before this one. A change and a commit count twice: before they take effect, and after. */
  readonly crashAt?: number;
  readonly faults?: readonly Fault[];
}

/** Where one trial keeps its state. */
export interface Storage extends AsyncDisposable {
  /** For one run. Each of its writes goes through `mortally`, which may kill the run before or after it. */
  connect(mortally: <T>(write: () => Promise<T>) => Promise<T>): Database;
}

function inMemory(): Storage {
  const shared = database(IN_MEMORY);
  return {
    connect: (mortally) => ({
      ...shared,
      close: () => Promise.resolve(),
      commit: (checks, writes) => mortally(() => shared.commit(checks, writes)),
    }),
    [Symbol.asyncDispose]: shared.close,
  };
}

class Trial implements AsyncDisposable {
  readonly #started = startCloud(fakeClock(0));
  readonly cloud = this.#started.cloud;

  constructor(lag: number, private readonly storage: Storage) {
    this.cloud.lag = lag;
    this.cloud.pending = lag / 2;
  }

  /** Returns whether the run was killed. A run that nothing was done to must succeed. */
  async run(design: Design, work: (site: Site) => Promise<unknown>, { crashAt = Infinity, faults = [] }: Mishaps = {}) {
    let [points, calls, dead] = [0, 0, false];
    const dies = () => dead ||= points++ === crashAt;
    this.cloud.fault = (call) => {
      if (dies()) return "deny";
      if (!/^(read|find|locate)/.test(call) && dies()) return "lose";
      return faults[calls++];
    };
    const mortal: Database = {
      ...this.storage.connect(async (write) => {
        if (dies()) throw new Error("killed");
        const result = await write();
        if (dies()) throw new Error("killed");
        return result;
      }),
      // Holding this proves that the last holder is dead, as the file lock does.
      lockFile: () => Promise.resolve({ [Symbol.dispose]() {} }),
    };
    const module = deployment({}, () => ({ all: declare(design).map(({ resource }) => resource) }));
    const options = { ...this.#started.options, secretKey: SECRET_KEY, state: IN_MEMORY };
    await using site = new Site(setUp(module, options, { builtins: {}, declared: [], database: mortal }));
    await work(site).catch((error) => {
      if (!dead && !faults.some(Boolean)) throw error;
    });
    return dead;
  }

  apply(design: Design, mishaps?: Mishaps, selection?: PlanOptions) {
    return this.run(design, async (site) => site.apply(await site.plan(selection), { allow: ALLOW_ALL }), mishaps);
  }

  /** One apply converges, the plan after it is empty, and the cloud holds exactly what is declared. */
  async assertConverges(design: Design) {
    await this.run(design, async (site) => {
      await site.apply(await site.plan(), { allow: ALLOW_ALL });
      assert.deepEqual((await site.plan()).changes, []);
      const listed = await site.list();
      assert.deepEqual(listed.filter(({ status }) => status !== "ready"), []);
      const declared = watchDeclarations([], () => declare(design));
      assertRealised(declared, new Map(listed.map(({ address, id }) => [address, id])), this.cloud);
    });
    assert.deepEqual(this.cloud.violations, []);
  }

  async assertDestroys(design: Design) {
    await this.run(design, (site) => site.destroy());
    assert.deepEqual([...this.cloud.things.keys(), ...this.cloud.violations], []);
  }

  [Symbol.asyncDispose]() {
    this.#started[Symbol.dispose]();
    return this.storage[Symbol.asyncDispose]();
  }
}

const lags = fc.constantFrom(0, 3000);

export interface Tally {
  crashes: number;
}

/** An edit, or a destroy, is killed at each of its calls and commits in turn. Then the code may change again. */
export function crashEverywhere(tally: Tally, newStorage = inMemory) {
  const sequel = fc.constantFrom("same", "back", "other", "check", "destroy");
  return fc.asyncProperty(
    sequences(3),
    lags,
    fc.boolean(),
    fc.array(sequel, { minLength: 1 }),
    async (designs, lag, destroy, sequels) => {
      const [first, second, third = first] = designs;
      for (let crashAt = 0;; crashAt++) {
        await using trial = new Trial(lag, newStorage());
        await trial.apply(first);
        if (!await trial.apply(second, { crashAt }, { destroy: destroy && lag === 0 })) return;
        tally.crashes++;
        const next = sequels[crashAt % sequels.length];
        if (next === "check") await trial.run(second, (site) => site.check());
        if (next === "destroy") await trial.assertDestroys(second);
        else await trial.assertConverges(next === "back" ? first : next === "other" ? third : second);
      }
    },
  );
}

/** A series of edits, each of them narrowed, troubled or killed at random, and none of them cleaned up after. */
export function troubledEdits(tally: Tally, newStorage = inMemory) {
  const fault = fc.option(fc.constantFrom<Fault>("deny", "drop", "lose"), { nil: undefined });
  const trouble = fc.record({
    crashAt: fc.option(fc.nat(120), { nil: undefined }),
    faults: fc.array(fc.oneof({ arbitrary: fc.constant(undefined), weight: 6 }, fault), { maxLength: 60, size: "max" }),
    target: fc.option(fc.nat(20), { nil: undefined, freq: 2 }),
  });
  return fc.asyncProperty(
    sequences(5),
    lags,
    fc.array(trouble, { minLength: 5, maxLength: 5 }),
    async (designs, lag, troubles) => {
      await using trial = new Trial(lag, newStorage());
      for (const [i, design] of designs.entries()) {
        const { target, ...mishaps } = troubles[i];
        const addresses = watchDeclarations([], () => declare(design)).map(({ address }) => address);
        const selection = target === undefined || addresses.length === 0
          ? {}
          : { target: [addresses[target % addresses.length]] };
        if (await trial.apply(design, mishaps, selection)) tally.crashes++;
      }
      await trial.assertConverges(designs.at(-1)!);
      await trial.assertDestroys(designs.at(-1)!);
    },
  );
}
