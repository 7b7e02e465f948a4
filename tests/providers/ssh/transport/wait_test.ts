import { Pool, rebootAndWait, type SshError, waitForLogin } from "../../../../providers/ssh/transport/mod.ts";
import { assert } from "../../../harness/assert.ts";
import { delay, makeKey, type Server, startServer, testEnv } from "../../../harness/ssh/mod.ts";
import { failure, IMPLEMENTATIONS, through } from "./support.ts";

/** Twenty minutes pass in a moment. */
function options(server: Server, onRetry?: (reason: SshError) => void) {
  let now = 0;
  const clock = { now: () => now, sleep: (ms: number) => (now += ms, delay(30)) };
  const { rebootCommand, bootIdCommand } = server;
  return { clock, timeout: 1_200_000, interval: 10_000, rebootCommand, bootIdCommand, onRetry };
}

Deno.test("a new machine is awaited until it listens, knows the key and is ready", async () => {
  await using bastion = await startServer();
  await using server = await startServer({ behind: bastion });
  await using pool = new Pool(testEnv());
  const key = await makeKey(`${server.folder}/late`);
  const steps = [
    () => server.relay.resume(),
    () => server.authorize(key.publicKey),
    () => Deno.writeTextFileSync(`${server.home}/ready`, ""),
  ];
  const seen: string[] = [];
  server.relay.refuse();
  const wait = options(server, ({ kind }) => steps[seen.push(kind) - 1]());
  await waitForLogin(pool, { ...server.route, identityFile: key.path }, { ...wait, ready: "test -e ready" });
  assert.deepEqual(seen, ["unreachable", "denied", "commandFailed"]);
  assert.deepEqual([bastion.connections, server.rejected], [1, 0]);
});

Deno.test("a refused login is tried three times at a fixed address, and on and on at a cloud's machine", async () => {
  await using server = await startServer();
  await using pool = new Pool(testEnv());
  const identityFile = (await makeKey(`${server.folder}/unknown`)).path;
  for (const implementation of IMPLEMENTATIONS) {
    const via = through(implementation, { ...server.route, identityFile });
    const before = server.connections;
    await failure(waitForLogin(pool, via, options(server)), "deniedRepeatedly", /Check the user.* 3 times/);
    await failure(waitForLogin(pool, { ...server.route, machine: "i-1", via }, options(server)), "deniedRepeatedly");
    assert.equal(server.connections - before, 3);
  }
  const machine = { ...server.route, identityFile, machine: "i-1" };
  await failure(waitForLogin(pool, machine, { ...options(server), timeout: 50_000 }), "gaveUp");
  assert.equal(server.connections, 6 + 5);
});

Deno.test("a wait ends at its deadline, at a final error, or when aborted", async () => {
  await using server = await startServer();
  await using pool = new Pool(testEnv());
  const never = { ...options(server), timeout: 30_000, ready: "echo booting >&2; false" };
  await failure(waitForLogin(pool, server.route, never), "gaveUp", /within 30 s[^]*booting/);
  assert.equal(server.commands.length, 3);
  await failure(waitForLogin(pool, server.route, { ...never, timeout: 100, ready: "sleep 1" }), "gaveUp");
  await failure(waitForLogin(pool, { ...server.route, hostKey: server.key.publicKey }, options(server)), "hostKey");
  const stop = new AbortController();
  const aborted = { ...never, signal: stop.signal, onRetry: () => stop.abort() };
  await assert.rejects(waitForLogin(pool, server.route, aborted), { name: "AbortError" });
});

for (const implementation of IMPLEMENTATIONS) {
  Deno.test(`${implementation}: reboots`, async (t) => {
    await using bastion = await startServer();
    await using server = await startServer({ behind: bastion });
    await using pool = new Pool(testEnv());
    const route = through(implementation, { ...server.route, via: through(implementation, bastion.route) });
    const reboot = async (extra = {}, onRetry?: (reason: SshError) => void) => {
      const old = server.bootId;
      const id = await rebootAndWait(pool, route, { ...options(server, onRetry), ...extra });
      assert.deepEqual([id === old, id], [false, server.bootId]);
    };

    await t.step("instant", async () => {
      const order: unknown[] = [];
      const old = server.bootId;
      await reboot({ beforeReboot: (id: string) => void order.push(id, server.commands.length) });
      assert.deepEqual([order, server.reboots], [[old, 1], 1]);
    });

    await t.step("a slow shutdown that still answers", async () => {
      let answers = 0;
      await reboot(
        { rebootCommand: "true" },
        ({ message }) => /old boot/.test(message) && ++answers === 2 && server.boot(),
      );
      assert.equal(answers, 2);
    });

    await t.step("a silent link", async () => {
      server.onReboot = { silent: true, down: Infinity };
      const rebootCommand = `${server.rebootCommand}; sleep 1`;
      await reboot({ attemptTimeout: 1000, rebootCommand }, ({ kind }) => kind === "timeout" && server.boot());
      assert.equal(bastion.connections, 1);
    });

    await t.step("a bastion that refuses forwarding for a while", async () => {
      server.onReboot = { down: Infinity, onDown: () => bastion.setForwarding(false) };
      await reboot({}, ({ kind }) => kind === "forbidden" && (bastion.setForwarding(true), server.boot()));
    });

    await t.step("failing commands", async () => {
      const count = server.reboots;
      await failure(reboot({ bootIdCommand: "true" }), "commandFailed", /no reboot was sent/);
      await failure(reboot({ rebootCommand: "echo not allowed >&2; false" }), "commandFailed", /not allowed/);
      assert.equal(server.reboots, count);
    });

    await t.step("a machine that never returns", async () => {
      server.onReboot = { down: Infinity };
      await failure(reboot({ timeout: 30_000 }), "gaveUp", /did not come back/);
    });
  });
}
