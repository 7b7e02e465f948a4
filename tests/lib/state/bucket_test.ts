// State in a bucket, on a real MinIO. `deno task test:crashes:bucket` runs the crash properties for longer.
import { DeleteObjectCommand, PutObjectCommand } from "@aws-sdk/client-s3";
import { outputsOf, secret, z } from "davit";
import * as fc from "fast-check";
import { gunzipSync } from "node:zlib";
import { bucketDatabase } from "../../../lib/state/bucket/database.ts";
import { nameOf } from "../../../lib/state/bucket/entry.ts";
import type { Database } from "../../../lib/state/database.ts";
import { buckets } from "../../../providers/mod.ts";
import { assert } from "../../harness/assert.ts";
import { startCli } from "../../harness/cli.ts";
import { troubledEdits } from "../../harness/memory/crashes.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { type Fault, startRelay } from "../../harness/minio/relay.ts";
import { BUCKET, type Minio, newState, startMinio } from "../../harness/minio/server.ts";
import { startLossyStorage } from "../../harness/minio/storage.ts";
import { testState } from "./suite.ts";

let minio: Minio;
Deno.test.beforeAll(async () => void (minio = await startMinio()));
Deno.test.afterAll(() => minio[Symbol.asyncDispose]());

testState("bucket", () => ({ state: newState(minio.endpoint).state, env: minio.env }));

/** A new state behind a relay, with a project on it, and a way to open it as a bare database. */
async function start() {
  const stack = new AsyncDisposableStack();
  const relay = stack.use(await startRelay(minio.endpoint));
  const { state, prefix } = newState(relay.endpoint);
  const project = stack.use(await startMemoryProject({ state, env: minio.env }));
  const environment = { env: (name: string) => Reflect.get(minio.env, name), root: "." };
  return {
    relay,
    project,
    prefix,
    connect: (timeout?: number) =>
      stack.adopt(bucketDatabase(state, buckets.s3, environment, timeout), (db) => db.close()),
    entry: (number: number) => ({ Bucket: BUCKET, Key: `${prefix}/log/test/default/${nameOf(number)}` }),
    /** The text of all that is stored. */
    contents: async () =>
      [...(await minio.objects(prefix)).values()].map((body) => body.length > 0 ? gunzipSync(body) : "").join("\n"),
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

const key = (name: string) => ["davit", "test", "default", name];
const set = (db: Database, name: string, value: unknown) => db.commit([], [{ key: key(name), value }]);
const get = async (db: Database, name: string) => (await db.get(key(name)))?.value;
const isAppend = ({ method, path }: { method: string; path: string }) => method === "PUT" && /\d{12}$/.test(path);
const net = () => mem.net("a", {});

Deno.test("bucket: writers that race lose no update", async () => {
  await using bucket = await start();
  await Promise.all([1, 2, 3, 4].map(async () => {
    const db = bucket.connect();
    for (let done = 0; done < 10;) {
      const count = await db.get<number>(key("count"));
      const write = { key: key("count"), value: (count?.value ?? 0) + 1 };
      if (await db.commit([{ key: key("count"), version: count?.version }], [write])) done++;
    }
  }));
  assert.equal(await get(bucket.connect(), "count"), 40);
});

Deno.test("bucket: a commit that was held up on its way fails, however much was compacted meanwhile", async () => {
  await using bucket = await start();
  const [paused, other] = [bucket.connect(), bucket.connect()];
  const version = await set(paused, "owner", "paused");
  const [held, thaw] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  bucket.relay.before = () => {
    bucket.relay.before = undefined;
    held.resolve();
    return thaw.promise;
  };
  const late = paused.commit([{ key: key("owner"), version }], [{ key: key("record"), value: "stale" }]);
  await held.promise;
  await set(other, "owner", "other");
  for (let n = 0; n < 35; n++) await set(other, "beat", n);
  await other.scrub!(key(""));
  thaw.resolve();
  assert.equal(await late, undefined);
  assert.deepEqual([await get(paused, "owner"), await get(bucket.connect(), "record")], ["other", undefined]);
  assert.doesNotMatch(await bucket.contents(), /stale|paused/);
});

Deno.test("bucket: a reader starts again if the log is compacted under it", async () => {
  await using bucket = await start();
  const writer = bucket.connect();
  for (const n of [1, 2, 3]) await set(writer, `key${n}`, n);
  bucket.relay.after = () => {
    bucket.relay.after = undefined;
    return writer.scrub!(key(""));
  };
  assert.deepEqual((await bucket.connect().list(key("").slice(0, 3))).map(({ value }) => value), [1, 2, 3]);
});

Deno.test("bucket: a commit whose request or reply is lost takes effect once, and says so", async () => {
  await using bucket = await start();
  const db = bucket.connect(3000);
  for (const fault of ["drop", "lose", "stall", "conflict"] satisfies Fault[]) {
    const faults = [fault];
    bucket.relay.before = (request) => isAppend(request) ? faults.pop() : undefined;
    const version = await db.commit([{ key: key(fault), version: undefined }], [{ key: key(fault), value: true }]);
    assert.deepEqual([faults, typeof version], [[], "string"]);
    assert.equal((await bucket.connect().get(key(fault)))?.version, version);
  }
});

Deno.test("bucket: killed runs and lost replies leave no orphan and no duplicate", async () => {
  await using storage = await startLossyStorage(minio);
  const tally = { crashes: 0 };
  await fc.assert(troubledEdits(tally, storage.newStorage), { seed: 1, numRuns: 3, endOnFailure: true });
  assert.ok(tally.crashes > 0 && storage.tally.lostReplies > 5, JSON.stringify([tally, storage.tally]));
});

Deno.test("bucket: a store that ignores conditional writes is refused before anything is written", async () => {
  await using bucket = await start();
  bucket.relay.before = () => "overwrite";
  await assert.rejects(bucket.project.apply(net), /ignores conditional writes/);
  assert.deepEqual([bucket.project.cloud.things.size, bucket.relay.requests.filter(isAppend)], [0, []]);
});

Deno.test("bucket: reading needs only read access, also after a run that was cut off", async () => {
  await using bucket = await start();
  const { project } = bucket;
  await project.deploy(net);
  const more = () => ({ net: net(), pool: mem.pool("b", {}) });
  project.cloud.fault = (call) => {
    if (call.startsWith("create")) bucket.relay.before = () => "deny";
    return undefined;
  };
  await assert.rejects(project.apply(more), /Cannot write the state/);
  bucket.relay.before = undefined;
  // The dead run's lock would make `check` wait.
  await bucket.connect().commit([], [{ key: key("owner") }]);

  const env = { ...project.options.env, ...await minio.envAllowing("s3:ListBucket", "s3:GetObject") };
  await using site = await project.open(more, { env });
  const plan = await site.plan();
  assert.deepEqual((await site.list()).map(({ status }) => status), ["ready", "creating"]);
  assert.deepEqual([(await site.history()).length, (await site.check()).checked, await site.outputs()], [2, 2, {}]);
  assert.match(await site.exportState() + await site.savePlan(plan), /mem.pool.b/);
  await assert.rejects(site.apply(plan), /Cannot write the state at s3:.*AccessDenied.*s3:PutObject/);
});

Deno.test("bucket: read access is enough for another deployment's outputs", async () => {
  await using bucket = await start();
  await bucket.project.deploy(() => ({ colour: "red" }));
  await using reader = await startMemoryProject({ env: await minio.envAllowing("s3:ListBucket", "s3:GetObject") });
  const { state } = bucket.project.options;
  const from = (name: string) => () => ({ colour: outputsOf(name, { state, outputs: { colour: z.string() } }).colour });
  await reader.deploy(from("test"));
  assert.deepEqual(await reader.outputs(), { colour: "red" });
  await assert.rejects(reader.plan(from("tset")), /Did you mean "test"/);
});

Deno.test("bucket: what cannot be read is an error, never empty state", async () => {
  await using bucket = await start();
  const { project } = bucket;
  await project.deploy(net);
  const state = project.options.state!;
  const refuses = (options: object, message: RegExp) => assert.rejects(project.open(net, options), message);
  await refuses(
    { state: state.replace(BUCKET, "team-sate") },
    /Cannot read the state at s3:\/\/team-sate.*NoSuchBucket/,
  );
  await refuses({ env: await minio.envAllowing("s3:GetObject") }, /AccessDenied.*needs s3:ListBucket/);
  await refuses({ env: await minio.envAllowing("s3:ListBucket") }, /AccessDenied/);
  await refuses({ env: { ...minio.env, DAVIT_STATE_SECRET_ACCESS_KEY: "wrong" } }, /Renew the credentials/);
  await refuses({ state: `${state}&regoin=x` }, /no setting "regoin".*region/);
  await refuses({ state: state.replace("//", "//me:hunter2@") }, /^(?!.*hunter2).*Write it as s3:/s);
  bucket.relay.before = () => "page";
  await refuses({}, /not that of an S3 store/);
});

Deno.test("bucket: a log with a hole, or one that shrinks, is reported", async () => {
  await using bucket = await start();
  const db = bucket.connect();
  for (const n of [1, 2, 3]) await set(db, "n", n);
  await minio.s3.send(new PutObjectCommand({ ...bucket.entry(2), Body: "not an entry" }));
  await assert.rejects(get(bucket.connect(), "n"), /damaged: the object log\/test\/default\/999999999998/);
  await minio.s3.send(new DeleteObjectCommand(bucket.entry(3)));
  await assert.rejects(get(db, "n"), /removed during this run/);
});

Deno.test("bucket: it has its own profile, and finds its own region", async () => {
  await using project = await startMemoryProject();
  const { DAVIT_STATE_ACCESS_KEY_ID: id, DAVIT_STATE_SECRET_ACCESS_KEY: password } = minio.env;
  const file = project.folder.at("credentials");
  await Deno.writeTextFile(file, `[state]\naws_access_key_id=${id}\naws_secret_access_key=${password}\n`);
  const others = { AWS_ACCESS_KEY_ID: "other", AWS_SECRET_ACCESS_KEY: "other", AWS_REGION: "ap-south-1" };
  const env = { ...project.options.env, ...others, AWS_SHARED_CREDENTIALS_FILE: file };
  await using site = await project.open(net, { env, state: `${newState(minio.endpoint, null).state}&profile=state` });
  assert.equal((await site.apply(await site.plan())).result, "done");

  await using relay = await startRelay(minio.endpoint);
  relay.before = () => relay.requests.length === 1 ? "redirect" : undefined;
  await using redirected = await project.open(net, { env: minio.env, state: newState(relay.endpoint, null).state });
  assert.deepEqual([await redirected.list(), relay.requests.length], [[], 3]);
});

Deno.test("bucket: stages have logs of their own, and know of each other", async () => {
  await using bucket = await start();
  await using first = await bucket.project.open(net, { name: "shop/é", stage: "prod" });
  await first.apply(await first.plan());
  await using second = await bucket.project.open(net, { name: "shop/é", stage: "prdo" });
  assert.deepEqual(await second.list(), []);
  assert.match((await second.emptyStateWarnings()).join(), /shop\/é \(stage prod\)/);
});

Deno.test("bucket: requests depend on the depth of the graph, not on its size or on the history", async () => {
  await using bucket = await start();
  const { project, relay: { requests } } = bucket;
  project.cloud.strict = false;
  const code = () =>
    Array.from({ length: 500 }, (_, n) => mem.sub(`${n}`, { net: mem.net(`${n}`, {}), cidr: "10.0.0.0/24" }));
  await project.apply(code);
  // Heartbeats depend on the speed of the machine.
  const beats = (await bucket.contents()).match(/"writes":\[\{"key":\[[^\]]*"heartbeat"\][^{]*\]/g)?.length ?? 0;
  assert.ok(requests.length - beats <= 30, `${requests.length} requests, ${beats} of them heartbeats`);

  const db = bucket.connect();
  for (let n = 0; n < 40; n++) await set(db, "beat", n);
  await db.close();
  requests.length = 0;
  assert.deepEqual((await project.plan(code)).changes, []);
  assert.deepEqual(requests.map(({ method }) => method), ["GET", "GET", "GET"]);
});

Deno.test("bucket: a store that falls silent fails all that waits for it within one deadline", async () => {
  await using bucket = await start();
  const db = bucket.connect(1500);
  await set(db, "n", 0);
  bucket.relay.before = () => new Promise(() => {});
  const failures = await Promise.all([1, 2, 3].map((n) => set(db, "n", n).catch((error) => error.message)));
  assert.match(
    failures[0],
    /^Cannot write the state at s3:\/\/team-state\/[\w-]+: no answer within .*Check the network/,
  );
  for (const failure of failures.slice(1)) assert.match(failure, /it is not answering/);
});

Deno.test("bucket: ?assumeRole= signs in once, and signs every request as the role", async () => {
  await using relay = await startRelay(minio.endpoint);
  const state = `${newState(relay.endpoint).state}&assumeRole=arn:aws:iam::123456789012:role/state`;
  await using project = await startMemoryProject({ state, env: minio.env });
  await using site = await project.open();
  assert.deepEqual(await site.list(), []);
  const [first, ...rest] = relay.requests;
  assert.deepEqual([first.method, first.hasToken], ["POST", false]);
  assert.deepEqual([...new Set(rest.map(({ method, hasToken }) => `${method} ${hasToken}`))], ["GET true"]);
});

Deno.test("bucket: a lock that cannot be given back is reported", async () => {
  await using bucket = await start();
  await using site = await bucket.project.open();
  const failures: string[] = [];
  const lock = await site.lock({ onStateFailure: (message) => failures.push(message) });
  bucket.relay.before = () => "deny";
  await lock[Symbol.asyncDispose]();
  assert.match(failures.join("\n"), /^Cannot write the state at .*AccessDenied.*$/);
});

Deno.test("bucket: a value that becomes secret is erased from the log, as is an old key's ciphertext", async () => {
  await using bucket = await start();
  await bucket.project.deploy(() => mem.net("a", { label: "hunter2!" }));
  assert.match(await bucket.contents(), /hunter2!/);
  await bucket.project.deploy(() => mem.net("a", { label: secret("hunter2!") }));
  assert.doesNotMatch(await bucket.contents(), /hunter2!/);

  await using site = await bucket.project.open();
  await site.move("mem.net.a", "b");
  const { key, data } = JSON.parse(await site.exportState()).records[0].sealed;
  const traces = async () =>
    (await bucket.contents()).split(key).length + (await bucket.contents()).split(data).length - 2;
  assert.equal(await traces(), 4);
  await assert.rejects(site.rekey(), /Set DAVIT_NEW_SECRET_KEY/);
  await site.rekey({ newKey: new Uint8Array(32).toBase64() });
  assert.equal(await traces(), 0);
});

Deno.test("bucket: the command keeps the state's key from what it runs, and warns when the store fails", async () => {
  await using bucket = await start();
  const run = "env >seen; until [ -e go ]; do sleep 0.1; done";
  const source = `import * as local from "davit/local"; export const c = local.command("c", { run: "${run}" });`;
  await using cli = await startCli({ files: { "deploy.ts": source }, env: minio.env });
  bucket.relay.before = () => cli.exists("seen") && !cli.exists("go") ? "deny" : undefined;
  const child = cli.spawn(["apply", "--yes", "--name", "shop", "--state", bucket.project.options.state!]);
  await child.waitFor("No further change is sent");
  cli.write("go", "");
  assert.equal((await child.result).code, 0);
  assert.ok(!cli.read("seen").includes(minio.env.DAVIT_STATE_SECRET_ACCESS_KEY));
});
