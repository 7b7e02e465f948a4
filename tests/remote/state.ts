// `deno task test:remote`: the state and lock tests on a real denokv server, and what only a server can do wrong.
import { secret } from "davit";
import { database } from "../../lib/state/database.ts";
import { assert } from "../harness/assert.ts";
import { startCli } from "../harness/cli.ts";
import { startDenokv } from "../harness/denokv.ts";
import { mem, startMemoryProject } from "../harness/memory/mod.ts";
import { testState } from "../lib/state/suite.ts";

let server: Awaited<ReturnType<typeof startDenokv>>;
Deno.test.beforeAll(async () => void (server = await startDenokv()));
Deno.test.afterAll(() => server[Symbol.asyncDispose]());

testState("denokv", () => ({ state: server.url }));

Deno.test("denokv: a secret needs a key that the team shares, before anything is changed", async () => {
  await using project = await startMemoryProject({ state: server.url, secretKey: undefined });
  await assert.rejects(
    project.apply(() => mem.net("a", { label: secret("word") })),
    /remote state need DAVIT_SECRET_KEY/,
  );
  assert.equal(project.cloud.things.size, 0);
});

Deno.test("denokv: the command signs in with the token, and keeps it from what it runs", async () => {
  const source = `import * as local from "davit/local"; export const c = local.command("c", { run: "env >seen" });`;
  const token = Deno.env.get("DENO_KV_ACCESS_TOKEN")!;
  await using cli = await startCli({ files: { "deploy.ts": source }, env: { DENO_KV_ACCESS_TOKEN: token } });
  await cli.ok("apply", "--yes", "--name", "signed-in", "--state", server.url);
  assert.ok(!cli.read("seen").includes(token));
});

Deno.test("denokv: a wrong token is a clear error", async () => {
  await using other = await startDenokv("another-dummy-token");
  await using project = await startMemoryProject({ state: other.url });
  await assert.rejects(project.plan(() => ({})), /Cannot read the state at http.*DENO_KV_ACCESS_TOKEN/s);
});

Deno.test("denokv: a server that is gone is a clear error within the deadline, and its URL's secrets are not shown", async () => {
  await using other = await startDenokv();
  const state = database(`${other.url}/?token=hunter2`, 1000);
  await state.commit([], [{ key: ["a"], value: 1 }]);
  await other.stop();
  await assert.rejects(state.commit([], [{ key: ["a"], value: 2 }]), (error: Error) => {
    assert.match(error.message, /Cannot write the state at http:\/\/127.0.0.1:\d+: .*Check that the server runs/s);
    return !error.message.includes("hunter2");
  });
  await state.close();
});
