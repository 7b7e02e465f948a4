import { assert } from "../harness/assert.ts";
import { assertFails, source, startInProcess } from "./support.ts";

const conf = `export const conf = local.file("conf", { path: "conf", content: secret("hunter2!") });`;
const files = { "deploy.ts": source(conf), "other.ts": source(`export const word = secret("sesame");`) };
const [OLD, NEW, WRONG] = [1, 2, 3].map((byte) => new Uint8Array(32).fill(byte).toBase64());

Deno.test("rekey adds a key to the key file, erases the old ciphertext, and leaves other deployments working", async () => {
  await using cli = await startInProcess(files);
  const other = (...args: string[]) => cli.ok(...args, "--file", "other.ts");
  await cli.ok("apply", "--yes");
  await other("apply", "--yes");
  const keyFile = cli.home.at("davit", "secret.key");
  // As an editor may leave it.
  const oldKey = Deno.readTextFileSync(keyFile).trim();
  Deno.writeTextFileSync(keyFile, oldKey);
  const { key, data } = JSON.parse((await cli.ok("state", "export")).stdout).records[0].sealed;
  const isOnDisk = () => cli.folder.files().some((name) => cli.read(name).includes(data));
  assert.ok(isOnDisk());

  const { stdout } = await cli.ok("state", "rekey");
  assert.match(stdout, /last line of .*secret.key.*change them too:\n {2}local.file.conf content\n/s);
  const [first, newKey] = Deno.readTextFileSync(keyFile).split("\n");
  assert.deepEqual([first, isOnDisk(), stdout.includes(newKey)], [oldKey, false, false]);
  assert.equal(Deno.statSync(keyFile).mode! & 0o077, 0);
  for (const DAVIT_SECRET_KEY of [undefined, newKey, `${oldKey}\r\n${newKey}\r\n`]) {
    assert.match((await cli.call(["plan"], { env: { DAVIT_SECRET_KEY } })).stdout, /No changes/);
  }
  assertFails(await cli.call(["plan"], { env: { DAVIT_SECRET_KEY: oldKey } }), 1, /secrets of local.file.conf were/);

  // The other deployment stays wholly under its own key, also when it gains a secret.
  cli.write("other.ts", files["other.ts"] + conf.replace('path: "conf"', 'path: "second"'));
  await other("apply", "--yes");
  assert.deepEqual((await other("state", "export")).stdout.match(/(?<="key": ")\w+/g), [key, key]);
  assert.equal((await other("output", "word", "--show-secrets")).stdout, "sesame\n");
});

Deno.test("rekey changes nothing if a key is missing, wrong or not new, or the stage is mistyped", async () => {
  await using cli = await startInProcess(files);
  await cli.call(["apply", "--yes"], { env: { DAVIT_SECRET_KEY: OLD } });
  const before = (await cli.ok("state", "export")).stdout;
  const rekey = (DAVIT_SECRET_KEY?: string, DAVIT_NEW_SECRET_KEY?: string, ...args: string[]) =>
    cli.call(["state", "rekey", ...args], { env: { DAVIT_SECRET_KEY, DAVIT_NEW_SECRET_KEY } });
  assertFails(await rekey(OLD), 1, /Set DAVIT_NEW_SECRET_KEY/);
  assertFails(await rekey(OLD, OLD), 1, /is not new/);
  assertFails(await rekey(`${NEW}\n${OLD}`, OLD), 1, /is not new/);
  assertFails(await rekey(OLD, ""), 1, /DAVIT_NEW_SECRET_KEY is not 32 bytes/);
  assertFails(await rekey(WRONG, NEW), 1, /secrets of local.file.conf were/);
  assertFails(await rekey(), 1, /which is not here/);
  assertFails(await rekey(OLD, NEW, "--stage", "prdo"), 1, /no state of deploy \(stage prdo\)/);
  assert.deepEqual([(await cli.ok("state", "export")).stdout, cli.home.files()], [before, []]);

  assert.ok(
    JSON.parse((await rekey(`${OLD}\n${NEW}`, NEW, "--json")).stdout).exposed.includes("local.file.conf content"),
  );
  assert.match((await cli.call(["plan"], { env: { DAVIT_SECRET_KEY: NEW } })).stdout, /No changes/);
});
