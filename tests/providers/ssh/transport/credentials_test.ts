import { Pool, type Route } from "../../../../providers/ssh/transport/mod.ts";
import { assert } from "../../../harness/assert.ts";
import { keygen, makeKey, startAgent, startServer, testEnv } from "../../../harness/ssh/mod.ts";
import { clientCommand, failure } from "./support.ts";

Deno.test("keys", async (t) => {
  await using server = await startServer();
  await using pool = new Pool(testEnv());
  const base = { ...server.route, identityFile: undefined };
  const used = async (extra: Partial<Route>) => (await pool.link({ ...base, ...extra })).implementation;
  const authorized = async (name: string, ...args: string[]) => {
    const key = await makeKey(`${server.folder}/${name}`, ...args);
    server.authorize(key.publicKey);
    return key.path;
  };

  await t.step("as text, however a CI variable mangled it", async () => {
    const text = await Deno.readTextFile(server.key.path);
    for (const ending of ["\r\n", "\\n", "\n  "]) {
      assert.equal(await used({ privateKey: text.trim().replaceAll("\n", ending) }), "ssh2");
    }
  });

  await t.step("with a passphrase, in formats that ssh2 can and cannot read", async () => {
    const passphrase = `it's "$(secret)"`;
    const formats = { ssh2: ["-a", "1"], openssh: ["-a", "1", "-Z", "chacha20-poly1305@openssh.com"] };
    for (const [implementation, args] of Object.entries(formats)) {
      const identityFile = await authorized(implementation, "-N", passphrase, ...args);
      assert.equal(await used({ identityFile, passphrase }), implementation);
      const error = await failure(used({ identityFile, passphrase: "mistyped" }), "badKey", /passphrase/);
      assert.doesNotMatch(error.message, /mistyped/);
      await failure(used({ identityFile }), "badKey", /Set passphrase/);
    }
    for (const format of ["PEM", "PKCS8"]) {
      const identityFile = await authorized(format, "-t", "ecdsa", "-m", format, "-N", passphrase);
      assert.ok(await used({ identityFile, passphrase }));
    }
  });

  await t.step("ECDSA keys, of which ssh2 can sign with only some", async () => {
    // Two in five cannot. Each login must work, whichever implementation it takes.
    for (let i = 0; i < 20; i++) {
      if (await used({ identityFile: await authorized(`ecdsa${i}`, "-t", "ecdsa") }) === "openssh") break;
    }
    assert.match(server.log, /Accepted publickey.*ECDSA/);
  });

  await t.step("a certificate, given or beside its key", async () => {
    const [authority, key] = [await makeKey(`${server.folder}/ca`), await makeKey(`${server.folder}/signed`)];
    server.authorize(`cert-authority ${authority.publicKey}`);
    await keygen("-s", authority.path, "-I", "me", "-n", server.user, `${key.path}.pub`);
    const privateKey = await Deno.readTextFile(key.path);
    assert.equal(await used({ identityFile: key.path }), "openssh");
    assert.equal(await used({ privateKey, certificate: `${key.path}-cert.pub` }), "openssh");
    await failure(used({ privateKey, certificate: `${key.path}.pub` }), "badKey", /-cert\.pub/);
  });

  await t.step("the usual key in ~/.ssh", async () => {
    await Deno.mkdir(`${server.home}/.ssh`);
    await Deno.copyFile(server.key.path, `${server.home}/.ssh/id_ed25519`);
    await using own = new Pool(testEnv({ HOME: server.home }));
    assert.equal((await own.link(base)).implementation, "ssh2");
  });

  await t.step("what is no key is a final error that does not repeat it", async () => {
    const error = await failure(used({ privateKey: "hunter2" }), "badKey", /not a private key/);
    assert.doesNotMatch(error.message, /hunter2/);
    await failure(used({ identityFile: `${server.folder}/none` }), "badKey", /no such file/);
    await failure(used({}), "badKey", /no key to log in with/);
  });

  await t.step("an agent, by ssh2 unless it holds a certificate", async () => {
    for (const [key, implementation] of [[server.key.path, "ssh2"], [`${server.folder}/signed`, "openssh"]]) {
      await using agent = await startAgent(server.folder, key);
      const [program, ...args] = clientCommand({ route: base, command: "echo in; cat; exit 5" }, agent.socket);
      const { code, stdout, stderr } = await new Deno.Command(program, { args, stdin: "null" }).output();
      const text = new TextDecoder();
      assert.deepEqual([text.decode(stderr), text.decode(stdout), code], ["", `${implementation}\nin\n`, 5]);
    }
  });

  await t.step("an agent with many keys, of which the last lies encrypted in ~/.ssh", async () => {
    const home = `${server.folder}/laptop`;
    await Deno.mkdir(`${home}/.ssh`, { recursive: true });
    const others = await Promise.all([..."1234567"].map(async (n) => (await makeKey(`${home}/other${n}`)).path));
    const own = await authorized("laptop/.ssh/id_ed25519");
    const signed = await makeKey(`${home}/certified`);
    await keygen("-s", `${server.folder}/ca`, "-I", "other", "-n", "nobody", `${signed.path}.pub`);
    await using plain = await startAgent(server.folder, ...others, own);
    await using certified = await startAgent(server.folder, signed.path, ...others, own);
    await keygen("-p", "-a", "1", "-N", "passphrase", "-f", own);
    await Deno.remove(`${own}.pub`);

    const logIn = async ({ socket }: { socket: string }, route: Route, home?: string) => {
      const [program, ...args] = clientCommand({ route, command: "true", home }, socket);
      const { stdout, stderr } = await new Deno.Command(program, { args, stdin: "null" }).output();
      return new TextDecoder().decode(stdout.length > 0 ? stdout : stderr).trim();
    };
    assert.equal(await logIn(plain, base, home), "ssh2");
    assert.equal(await logIn(certified, base, home), "openssh");
    assert.equal(await logIn(plain, { ...base, identityFile: own }), "openssh");
    assert.match(await logIn(plain, base), /too many keys were tried; set identityFile/);
  });
});
