import { createHash, randomBytes } from "node:crypto";
import { type Link, mayPass, Pool } from "../../../../providers/ssh/transport/mod.ts";
import { assert } from "../../../harness/assert.ts";
import { type Server, startServer, testEnv } from "../../../harness/ssh/mod.ts";
import { failure, IMPLEMENTATIONS, through } from "./support.ts";

for (const implementation of IMPLEMENTATIONS) {
  Deno.test(`${implementation}: commands`, async (t) => {
    await using server = await startServer();
    await using pool = new Pool(testEnv());
    const link = await pool.link(through(implementation, server.route));
    assert.equal(link.implementation, implementation);

    await t.step("give their output and exit code", async () => {
      const result = await link.run("cat; echo oops >&2; exit 7", { stdin: "héllo" });
      assert.deepEqual(result, { code: 7, stdout: "héllo", stderr: "oops\n" });
      assert.deepEqual(await link.run("exit 255"), { code: 255, stdout: "", stderr: "" });
      assert.equal((await link.run("exec >&- 2>&-; sleep 0.05; exit 3")).code, 3);
      assert.equal((await link.run("-V")).code, 127);
      assert.ok((await link.run("kill -KILL $$")).code > 128);
    });

    await t.step("stream large binary data both ways", async () => {
      const data = randomBytes(3_000_000);
      const [out, err] = [createHash("sha256"), createHash("sha256")];
      const result = await link.run("tee copy; cat copy >&2", {
        stdin: new Blob([data]).stream(),
        stdout: (chunk) => out.update(chunk),
        stderr: (chunk) => err.update(chunk),
      });
      const digest = createHash("sha256").update(data).digest("hex");
      assert.deepEqual([result.code, result.stdout, out.digest("hex"), err.digest("hex")], [0, "", digest, digest]);
    });

    await t.step("need not read their input", async () => {
      assert.equal((await link.run("exit 4", { stdin: new Uint8Array(3_000_000) })).code, 4);
      let cancelled = false;
      await link.run("true", { stdin: new ReadableStream({ cancel: () => void (cancelled = true) }) });
      assert.ok(cancelled);
    });

    await t.step("fail when their input or their reader does", async () => {
      const stdin = new ReadableStream({ pull: (controller) => controller.error(new Error("bad disk")) });
      await assert.rejects(link.run("cat", { stdin }), /bad disk/);
      await assert.rejects(link.run("echo x", { stdout: () => Promise.reject(new Error("full")) }), /full/);
    });

    await t.step("time out or abort without harm to the link", async () => {
      const error = await failure(link.run("cat", { stdin: new ReadableStream(), timeout: 50 }), "commandTimeout");
      assert.ok(!mayPass(error));
      const stop = new AbortController();
      const options = { stdin: new ReadableStream(), signal: stop.signal, stdout: () => stop.abort(new Error("stop")) };
      await assert.rejects(link.run("echo started; cat", options), /stop/);
      assert.equal((await link.run("echo fine")).stdout, "fine\n");
    });

    await t.step("queue within MaxSessions", async () => {
      const results = await Promise.all(Array.from({ length: 15 }, (_, i) => link.run(`sleep 0.05; echo ${i}`)));
      assert.deepEqual(results.map((result) => Number(result.stdout)), [...results.keys()]);
      assert.doesNotMatch(server.log, /no more sessions/);
      assert.equal(server.connections, 1);
    });

    await t.step("are never a success when the link drops", async () => {
      const options = { stdin: new ReadableStream(), stdout: () => server.relay.drop() };
      assert.ok(mayPass(await failure(link.run("echo started; cat", options), "lost")));
      await failure(link.run("true"), "lost");
      const again = await pool.link(through(implementation, server.route));
      assert.equal((await again.run("true")).code, 0);
      assert.equal(server.connections, 2);
    });
  });

  Deno.test(`${implementation}: a low MaxSessions delays commands and loses no input`, async () => {
    await using server = await startServer({ config: ["MaxSessions 1"] });
    await using pool = new Pool(testEnv());
    const link = await pool.link(through(implementation, server.route));
    const runs = ["a", "b", "c"].map((text) => link.run("sleep 0.05; cat", { stdin: new Blob([text]).stream() }));
    assert.deepEqual((await Promise.all(runs)).map((result) => result.stdout), ["a", "b", "c"]);
    assert.match(server.log, /no more sessions/);
  });
}

// These mostly wait, so both implementations run side by side.
function each(test: (implementation: string) => Promise<void>) {
  return async () => void await Promise.all(IMPLEMENTATIONS.map(test));
}

Deno.test(
  "silence ends a link, but a quiet command and a slow upload do not",
  each(async (implementation) => {
    await using pool = new Pool(testEnv());
    const connect = async (test: (server: Server, link: Link) => Promise<void>) => {
      await using server = await startServer();
      await test(server, await pool.link(through(implementation, { ...server.route, livenessTimeout: 2000 })));
    };
    await Promise.all([
      connect(async (server, link) => {
        const options = { stdin: new ReadableStream(), stdout: () => server.relay.stall() };
        await failure(link.run("echo started; cat", options), "lost", /no answer|not responding/);
      }),
      connect(async (_, link) => assert.equal((await link.run("sleep 3; echo done")).stdout, "done\n")),
      connect(async (server, link) => {
        server.relay.uploadRate = 500_000;
        assert.equal(Number((await link.run("wc -c", { stdin: new Uint8Array(1_700_000) })).stdout), 1_700_000);
      }),
    ]);
  }),
);

Deno.test(
  "failures to log in are typed, and never hang",
  each(async (implementation) => {
    await using server = await startServer();
    await using stranger = await startServer();
    await using pool = new Pool(testEnv());
    const route = through(implementation, server.route);
    assert.ok(mayPass(await failure(pool.link({ ...route, identityFile: stranger.key.path }), "denied", /authorized/)));

    // No banner; then a banner, algorithms and the key exchange, which together pass 1,000 bytes.
    for (const bytes of [0, 1000]) {
      server.relay.stallAfter = bytes;
      assert.ok(mayPass(await failure(pool.link({ ...route, connectTimeout: 500 }), "timeout", /connectTimeout/)));
    }
    assert.equal(server.logins, 0);
    server.relay.refuse();
    const error = await failure(pool.link(route), "unreachable", /refused/i);
    assert.equal(error.hop, `${server.user}@127.0.0.1:${server.port}`);
  }),
);
