// What must hold for state wherever it is kept. It runs on a local file and on MinIO in the tests,
// and on denokv in `test:remote`.
import { deployment, type Holder, outputsOf, secret, z } from "davit";
import { setUp } from "../../../lib/site/setup.ts";
import { Site } from "../../../lib/site/site.ts";
import { databaseAt } from "../../../lib/site/state_location.ts";
import type { Database } from "../../../lib/state/database.ts";
import { buckets } from "../../../providers/mod.ts";
import { assert } from "../../harness/assert.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import type { Code } from "../../harness/project.ts";

const timing = { beat: 50, lapse: 3000 };

export function testState(where: string, place: () => { state?: string; env?: Record<string, string> }): void {
  async function start() {
    const project = await startMemoryProject({ ...place(), name: `t${crypto.randomUUID()}` });
    const state = project.options.state ?? project.folder.at(".davit", "state.db");
    /** A site with a quick lease, and a database that a test may come between. */
    const openWith = (code: Code, change: (real: Database) => Partial<Database> = () => ({})) => {
      const real = databaseAt(state, buckets, { env: (name) => place().env?.[name], root: "." });
      return new Site(
        setUp(deployment({}, code), project.options, {
          builtins: {},
          timing,
          database: { ...real, ...change(real) },
        }),
      );
    };
    return { ...project, openWith };
  }
  const test = (name: string, body: (project: Awaited<ReturnType<typeof start>>) => Promise<void>) =>
    Deno.test(`${where}: ${name}`, async () => {
      await using project = await start();
      await body(project);
    });
  const net = (name: string) => () => mem.net(name, {});

  test("a deployment with other state and another key reads its outputs while it is locked", async (project) => {
    await project.deploy(() => ({ word: secret("hunter2") }));
    await using site = await project.open();
    await using _ = await site.lock();
    const { name, secretKey, state = project.folder.at(".davit", "state.db") } = project.options;
    await using reader = await startMemoryProject({ env: place().env, secretKey: new Uint8Array(32).toBase64() });
    await reader.deploy(() => ({ word: outputsOf(name, { state, secretKey, outputs: { word: z.string() } }).word }));
    assert.deepEqual(await reader.outputs(), { word: "hunter2" });
  });

  test("the loser of the lock is told who holds it, may read meanwhile, and can wait", async (project) => {
    await using winner = project.openWith(net("a"));
    await using loser = project.openWith(net("a"));
    const lock = await winner.lock();
    await assert.rejects(loser.apply(await loser.plan()), {
      kind: "locked",
      message: /locked by \S+ on \S+ \(apply, process \d+\) since \d{4}-/,
    });
    assert.deepEqual([await loser.list(), project.cloud.things.size], [[], 0]);

    const heard = Promise.withResolvers<Holder>();
    const waiting = loser.apply(await loser.plan(), { lockTimeout: 60_000, onLockWait: heard.resolve });
    assert.equal((await heard.promise).pid, Deno.pid);
    await lock[Symbol.asyncDispose]();
    assert.equal((await waiting).result, "done");
  });

  test("of several applies at once, exactly one writes", async (project) => {
    await using stack = new AsyncDisposableStack();
    const sites = ["a", "b", "c", "d"].map((name) => stack.use(project.openWith(net(name))));
    const plans = await Promise.all(sites.map((site) => site.plan()));
    const results = await Promise.allSettled(sites.map((site, i) => site.apply(plans[i])));
    const kinds = results.map((result) =>
      result.status === "fulfilled" ? "done" : result.reason.kind.replace("failed", result.reason.message)
    );
    assert.deepEqual(kinds.filter((kind) => kind !== "locked" && kind !== "refused"), ["done"]);
    assert.equal(project.cloud.things.size, 1);
  });

  test("a holder that falls silent is replaced, and can neither write nor call when it wakes", async (project) => {
    const thaw = Promise.withResolvers<void>();
    let frozen = false;
    await using sleeper = project.openWith(net("late"), (real) => ({
      lockFile: undefined,
      commit: async (checks, writes) => (frozen && await thaw.promise, await real.commit(checks, writes)),
    }));
    const plan = await sleeper.plan();
    await sleeper.lock();
    frozen = true;
    await using successor = project.openWith(net("a"));
    await using _ = await successor.lock();
    thaw.resolve();
    await assert.rejects(sleeper.apply(plan), { kind: "locked", message: /lost its lock/ });
    assert.equal(project.cloud.things.size, 0);
  });

  test("unlock stops a live holder at its next commit, and the next run finishes its work", async (project) => {
    await using other = project.openWith(() => ({}));
    const code = () => mem.sub("a", { net: mem.net("a", {}), cidr: "10.0.0.0/24" });
    let commits = 0;
    {
      await using holder = project.openWith(code, (real) => ({
        commit: async (checks, writes) => {
          if (writes.some(({ key }) => key.includes("data")) && ++commits === 2) {
            assert.equal((await other.unlock())?.command, "apply");
          }
          return await real.commit(checks, writes);
        },
      }));
      await assert.rejects(holder.apply(await holder.plan()), { kind: "locked" });
    }
    assert.deepEqual([project.cloud.things.size, (await other.history())[0].result], [1, "killed"]);
    await project.deploy(code);
    assert.equal(project.cloud.things.size, 2);
  });

  test("no step starts whose intent could not be stored", async (project) => {
    await using site = project.openWith(() => [net("a")(), net("b")()], (real) => ({
      commit: (checks, writes) =>
        writes.some(({ key }) => key.includes("data"))
          ? Promise.reject(new Error("disk is full"))
          : real.commit(checks, writes),
    }));
    await assert.rejects(site.apply(await site.plan()), /disk is full/);
    assert.deepEqual(project.cloud.calls.filter((call) => !call.startsWith("find all ")), []);
  });

  test("records are read whole across pages, also where a page ends among a record's chunks", async (project) => {
    // Three keys each, which do not fill a page evenly.
    const label = "x".repeat(61_000);
    const code = () => Array.from({ length: 200 }, (_, n) => mem.net(`n${n}`, { label: `${n}${label}` }));
    await project.deploy(code);
    assert.equal((await project.show("mem.net.n199")).props.label, `199${label}`);
  });

  test("a prop of 5 MB is stored, changed and removed without litter", async (project) => {
    const code = (letter: string) => () => mem.net("a", { label: `é${letter}€`.repeat(850_000) });
    await project.deploy(code("a"));
    await project.deploy(code("b"));
    assert.ok((await project.show("mem.net.a")).props.label === "éb€".repeat(850_000));
    await project.destroy();
    let keys: unknown[] = [];
    await using site = project.openWith(
      () => ({}),
      (real) => ({ readTogether: undefined, list: async (prefix) => (keys = await real.list(prefix)) as never }),
    );
    await site.list();
    assert.deepEqual(keys, []);
  });

  test("10,000 resources are stored in few commits, and a run with nothing to do writes no record", async (project) => {
    project.cloud.strict = false;
    let [commits, records] = [0, 0];
    await using site = project.openWith(
      () => Array.from({ length: 10_000 }, (_, n) => mem.pool(`${n}`, {})),
      (real) => ({
        commit(checks, writes) {
          const data = writes.filter(({ key }) => key.includes("data")).length;
          [commits, records] = [commits + Math.sign(data), records + data];
          return real.commit(checks, writes);
        },
      }),
    );
    await site.apply(await site.plan());
    assert.equal((await site.list()).length, 10_000);
    assert.ok(commits < 150, `${commits} commits`);
    records = 0;
    await site.apply(await site.plan());
    assert.equal(records, 0);
  });

  const newKey = new Uint8Array(32).fill(9).toBase64();
  const withSecrets = () => ({
    small: mem.net("a", { label: secret("hunter2!") }),
    large: mem.net("b", { label: secret("x".repeat(100_000)) }),
    plain: mem.pool("a", {}),
    word: secret("sesame"),
  });

  test("a rekey moves every secret to the new key, and names them", async (project) => {
    await project.deploy(withSecrets);
    await using site = await project.open(withSecrets);
    const early = await site.plan();
    const { key, exposed } = await site.rekey({ newKey });
    assert.deepEqual(exposed, ["mem.net.a label", "mem.net.b label", "output word"]);
    assert.deepEqual((await site.exportState()).match(/(?<="key": ")\w+/g), [key, key, key]);
    await assert.rejects(site.apply(early), /state has changed/);
    assert.deepEqual((await site.plan()).changes, []);

    await assert.rejects(
      project.plan(withSecrets),
      new RegExp(`of mem.net.a, mem.net.b were encrypted with key ${key}`),
    );
    await using later = await project.open(withSecrets, { secretKey: newKey });
    assert.deepEqual([(await later.plan()).changes, (await later.outputs({ showSecrets: true })).word], [[], "sesame"]);
    assert.deepEqual((await later.history()).map(({ command }) => command), ["state rekey", "apply"]);
  });

  test("a rekey that fails at any commit leaves one key for all, and can be run again", async (project) => {
    await project.deploy(withSecrets);
    await using reader = await project.open();
    const keysSeen = new Set<string>();
    for (let failAt = 1, isDone = false; !isDone; failAt++) {
      let commits = 0;
      await using site = project.openWith(withSecrets, (real) => ({
        commit: (checks, writes) =>
          !writes.some(({ key }) => key.includes("heartbeat")) && ++commits >= failAt
            ? Promise.reject(new Error("disk is full"))
            : real.commit(checks, writes),
      }));
      isDone = await site.rekey({ newKey }).then(() => true, (error) => {
        assert.match(error.message, /did not finish.*disk is full/);
        return false;
      });
      const keys = new Set((await reader.exportState()).match(/(?<="key": ")\w+/g));
      assert.equal(keys.size, 1);
      keysSeen.add(`${[...keys]} ${isDone}`);
    }
    assert.equal(keysSeen.size, 3, "it must have failed both before the switch and after it");
    await using later = await project.open(withSecrets, { secretKey: newKey });
    assert.deepEqual((await later.plan()).changes, []);
  });

  test("an export carries a deployment here whole, and a damaged one is refused", async (project) => {
    const code = () => ({
      net: mem.net("a", { label: secret("hunter2!") }),
      id: mem.pool("a", {}).id,
      word: secret("sesame"),
    });
    await using local = await project.open(code, { state: project.folder.at("other.db") });
    await local.apply(await local.plan());
    const text = await local.exportState();
    await using site = await project.open(code);
    await site.importState(text);
    const whole = ({ records, outputs }: { records: unknown; outputs: unknown }) => [records, outputs];
    assert.deepEqual(whole(JSON.parse(await site.exportState())), whole(JSON.parse(text)));
    assert.deepEqual([(await site.plan()).changes, (await site.history()).length], [[], 2]);

    await assert.rejects(site.importState(text), { kind: "refused", message: /not empty/ });
    const damaged = [
      text.slice(0, -40),
      text.replace("pool-", "pool-9"),
      text.replace('"status": "ready"', '"status": 1'),
      "null",
    ];
    for (const bad of damaged) await assert.rejects(site.importState(bad, { force: true }), /Nothing was imported/);
    await assert.rejects(
      site.importState(text.replace('"format": 2', '"format": 3'), { force: true }),
      /format 3.*Upgrade Davit/,
    );
    assert.deepEqual([(await site.plan()).changes, (await site.outputs({ showSecrets: true })).word], [[], "sesame"]);
  });
}
