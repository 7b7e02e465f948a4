import { HostKeyError, mayPass, Pool, type Route } from "../../../../providers/ssh/transport/mod.ts";
import { lookUp } from "../../../../providers/ssh/transport/known_hosts.ts";
import { assert } from "../../../harness/assert.ts";
import { keygen, makeKey, startServer, testEnv } from "../../../harness/ssh/mod.ts";
import { failure, IMPLEMENTATIONS, through } from "./support.ts";

const print = async (path: string) => (await keygen("-lf", path)).split(" ")[1];

async function connect(route: Route, env = testEnv()) {
  await using pool = new Pool(env);
  return await pool.link(route);
}

for (const implementation of IMPLEMENTATIONS) {
  Deno.test(`${implementation}: host keys`, async (t) => {
    await using server = await startServer();
    const route = through(implementation, server.route);
    const other = await makeKey(`${server.folder}/other`);
    const second = await makeKey(`${server.folder}/second`, "-t", "ecdsa");
    const [actual, wrong] = [await print(`${server.folder}/host-key.pub`), await print(other.path)];
    const knownHosts = `${server.folder}/known hosts`;
    const name = `[127.0.0.1]:${server.port}`;

    await t.step("a mismatch stops before the login, with both fingerprints", async () => {
      await Deno.writeTextFile(knownHosts, `${name} ${other.publicKey}\n`);
      await keygen("-Hf", knownHosts);
      const cases = { hostKey: { hostKey: other.publicKey }, pin: { pins: { host: other.publicKey } } };
      for (const [source, trust] of Object.entries({ ...cases, knownHosts: { knownHosts } })) {
        const error = await failure(connect({ ...route, ...trust }), "hostKey", /changed on purpose/);
        assert.ok(error instanceof HostKeyError && !mayPass(error));
        assert.deepEqual([error.source, error.expected, error.actual], [source, [wrong], actual]);
      }
      await failure(connect({ ...route, hostKey: second.publicKey }), "hostKey");
      await Deno.writeTextFile(knownHosts, `@revoked * ${server.hostKey}\n`);
      await failure(connect({ ...route, knownHosts }), "hostKey", /revoked/);
      assert.doesNotMatch(server.log, /userauth-request/);
    });

    await t.step("known_hosts counts with whichever type it holds, and over a pin only for a jump", async () => {
      server.config.push(`HostKey ${second.path}`);
      await Deno.writeTextFile(knownHosts, `\ufeff[127.0.0.?]:* ${second.publicKey} note\r\n`);
      assert.equal((await connect({ ...route, knownHosts })).hostKey, second.publicKey);
      const pinned = { ...route, knownHosts, pins: { host: other.publicKey } };
      await failure(connect(pinned), "hostKey", /pinned.*--replace/);
      assert.equal((await connect({ ...pinned, isJump: true })).hostKey, second.publicKey);
      server.config.pop();
    });

    await t.step("first contact gives a pin, which binds the pool at once", async () => {
      await using pool = new Pool(testEnv());
      const link = await pool.link(route);
      assert.deepEqual(link.pins, { host: server.hostKey });
      assert.equal(await pool.link({ ...route, pins: link.pins }), link);
      await failure(pool.link({ ...route, pins: { host: other.publicKey } }), "hostKey");
      await server.changeHostKey();
      await failure(pool.fresh(route), "hostKey");
      assert.equal((await pool.link({ ...route, machine: "replacement" })).hostKey, server.hostKey);
    });

    await t.step("a bastion is checked too", async () => {
      await using inner = await startServer({ behind: server });
      const error = await failure(connect({ ...inner.route, via: { ...route, hostKey: other.publicKey } }), "hostKey");
      assert.deepEqual([error.hop.endsWith(`:${server.port}`), inner.connections], [true, 0]);
    });
  });
}

Deno.test("the user's known_hosts counts, except for a cloud's machine", async () => {
  await using server = await startServer();
  await Deno.mkdir(`${server.home}/.ssh`);
  await Deno.writeTextFile(`${server.home}/.ssh/known_hosts`, `[127.0.0.1]:${server.port} ${server.key.publicKey}\n`);
  const env = testEnv({ HOME: server.home });
  await failure(connect(server.route, env), "hostKey", /\.ssh\/known_hosts/);
  assert.equal((await connect({ ...server.route, machine: "i-1" }, env)).hostKey, server.hostKey);
  await failure(connect({ ...server.route, hostKey: "SHA256:abc" }), "config", /whole key/);
  await failure(connect({ ...server.route, knownHosts: `${server.home}/none` }), "config", /no such file/);
});

Deno.test("a certificate authority vouches for a host", async () => {
  await using server = await startServer();
  const authority = await makeKey(`${server.folder}/ca`);
  const knownHosts = `${server.folder}/known_hosts`;
  await Deno.writeTextFile(knownHosts, `@cert-authority * ${authority.publicKey}\n`);
  await failure(connect({ ...server.route, knownHosts }), "hostKey");
  await keygen("-s", authority.path, "-h", "-I", "host", "-n", "127.0.0.1", `${server.folder}/host-key.pub`);
  server.config.push(`HostCertificate ${server.folder}/host-key-cert.pub`);
  assert.equal((await connect({ ...server.route, knownHosts })).implementation, "openssh");
});

Deno.test("known_hosts patterns", () => {
  const key = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)}`;
  const damaged = (line: number) => assert.fail(`damaged line ${line}`);
  const listed = (hosts: string, name: string) => lookUp(`${hosts}\t${key}`, name, damaged).length === 1;
  assert.ok(listed("a,WEB.example", "Web.example") && listed("*.example,!db.*", "web.example"));
  assert.ok(!listed("*.example,!db.*", "db.example") && !listed("db?", "db") && !listed("a.b", "axb"));
  assert.ok(!listed("web", "[web]:2222") && !listed("#web", "#web"));
  assert.throws(() => lookUp("other junk\nweb ssh-ed25519", "web", damaged), /damaged line 2/);
});
