import { existsSync } from "node:fs";
import { Frame } from "../../../../providers/ssh/transport/frame.ts";
import { mayStillRun, Pool, rebootAndWait } from "../../../../providers/ssh/transport/mod.ts";
import { assert } from "../../../harness/assert.ts";
import { delay, startServer, testEnv, until } from "../../../harness/ssh/mod.ts";
import { failure, IMPLEMENTATIONS, through } from "./support.ts";

async function check(implementation: string) {
  await using server = await startServer();
  await using pool = new Pool(testEnv());
  const route = through(implementation, server.route);
  const link = await pool.link(route);

  server.aroundCommands("printf Welcome; echo motd >&2", "echo bye; date >&2; exit 0");
  const result = await link.run("printf dav; printf oops >&2; exit 3");
  assert.deepEqual(result, { code: 3, stdout: "dav", stderr: "oops" });

  // A login that prints the time must not pass for a new boot.
  server.aroundCommands("date +%N");
  const clock = { now: Date.now, sleep: () => delay(10) };
  const wait = { clock, timeout: 60_000, bootIdCommand: server.bootIdCommand, rebootCommand: "true" };
  const other = { ...route, agent: false };
  assert.equal(await rebootAndWait(pool, other, { ...wait, onRetry: () => server.boot() }), server.bootId);

  const again = await pool.link(route);
  server.aroundCommands('echo "Please login as ec2-user: $SSH_ORIGINAL_COMMAND" | cut -c-900; exit 0');
  await failure(again.run("touch ran"), "notRun", /code 0 without running[^]*Please login as ec2-user/);
  assert.ok(!existsSync(`${server.home}/ran`));
  server.aroundCommands("");

  const isRunning = async (name: string) =>
    /^\s*[^Z\s]/.test((await again.run(`ps -o stat= -p $(cat ${name})`)).stdout);
  await again.run("sleep 60 >/dev/null 2>&1 & echo $! >daemon");
  const stop = new AbortController();
  const aborted = again.run("echo $$ >aborted; echo; sleep 60", { signal: stop.signal, stdout: () => stop.abort() });
  await assert.rejects(aborted, { name: "AbortError" });
  await until(async () => !await isRunning("aborted"), "the aborted command to end");

  const late = await failure(again.run("sleep 60 & echo $! >child", { timeout: 2000, sudo: true }), "commandTimeout");
  assert.match(late.message, /was ended/);
  assert.deepEqual([mayStillRun(late), await isRunning("child"), await isRunning("daemon")], [false, false, true]);
  await again.run("kill $(cat daemon)");

  server.aroundCommands("sleep 1");
  assert.ok(mayStillRun(await failure(again.run("true", { timeout: 100 }), "commandTimeout", /may still be running/)));
}

Deno.test("only the command is believed, and one that is given up is ended", async () => {
  await Promise.all(IMPLEMENTATIONS.map(check));
});

Deno.test("marks are found however the output is cut into chunks", async () => {
  const frame = new Frame("host", "true");
  const [mark] = /davit-[\w-]+/.exec(frame.line)!;
  const bytes = () =>
    ReadableStream.from(
      [...new TextEncoder().encode(`hi d${mark}:42\ndavit-d${mark}:7\nbye`)].map((b) => Uint8Array.of(b)),
    );
  const nothing = () => Promise.resolve();
  const raw = { output: bytes(), errors: bytes(), exit: Promise.resolve(0) };
  const { output, errors, exit } = frame.unwrap({ ...raw, write: nothing, endInput: nothing, close: nothing });
  const all = await Promise.all([new Response(output).text(), new Response(errors).text(), exit]);
  assert.deepEqual([all, frame.group?.id], [["davit-d", "davit-d", 7], 42]);
});

Deno.test("forwardings in the configuration are not opened", async () => {
  await using server = await startServer();
  await using pool = new Pool(testEnv());
  const taken = `127.0.0.1:${server.port}`;
  const forwards = { LocalForward: `${taken} ${taken}`, RemoteForward: `${taken} ${taken}`, DynamicForward: taken };
  const route = through("openssh", server.route);
  const link = await pool.link({ ...route, options: { ...route.options, ...forwards, ExitOnForwardFailure: true } });
  assert.equal((await link.run("echo in")).stdout, "in\n");
  assert.doesNotMatch(server.log, /tcpip-forward/);
});
