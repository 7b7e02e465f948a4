import { Buffer } from "node:buffer";
import { Pool } from "../../../../providers/ssh/transport/mod.ts";
import { assert } from "../../../harness/assert.ts";
import { startAgent, startServer, testEnv } from "../../../harness/ssh/mod.ts";
import { failure } from "./support.ts";

Deno.test("OpenSSH configuration", async (t) => {
  await using bastion = await startServer();
  await using server = await startServer({ behind: bastion, config: ["AcceptEnv A B"] });
  await using agent = await startAgent(server.folder, server.key.path);
  await using pool = new Pool(testEnv({ SSH_AUTH_SOCK: agent.socket }));
  let files = 0;
  const write = async (text: string | Uint8Array) => {
    const path = `${server.folder}/config ${files++}`;
    await Deno.writeFile(path, Buffer.from(text), { mode: 0o600 });
    return path;
  };
  const gate = bastion.hostBlock("gate", "IdentitiesOnly yes");

  await t.step("ProxyJump shares its bastion and pins it", async () => {
    const configFile = await write(gate + server.hostBlock("a b", "ProxyJump gate"));
    const [a] = await Promise.all(["a", "b"].map((address) => pool.link({ address, configFile })));
    assert.deepEqual([bastion.connections, server.connections], [1, 2]);
    assert.deepEqual(a.pins, { host: server.hostKey, "jump/host": bastion.hostKey });
    await using later = new Pool(testEnv());
    const pins = { ...a.pins, "jump/host": server.hostKey };
    assert.equal((await failure(later.link({ address: "a", configFile, pins }), "hostKey")).hop, "gate");
  });

  await t.step("a ProxyJump list", async () => {
    await using last = await startServer({ behind: server });
    const configFile = await write(gate + server.hostBlock("a") + last.hostBlock("z"));
    const link = await pool.link({ address: "z", configFile, options: { ProxyJump: `gate,a:${server.port}` } });
    assert.equal((await link.run("pwd")).stdout.trim(), last.home);
  });

  await t.step("Include, Match, ProxyCommand, ForwardAgent, SetEnv and HostKeyAlias", async () => {
    const proxy = `ssh -F '${await write(gate)}' -o StrictHostKeyChecking=no -W %h:%p gate`;
    const known = await write(`nickname ${server.hostKey}\n`);
    const included = await write(server.hostBlock(
      "mac?",
      `ProxyCommand ${proxy}`,
      `UserKnownHostsFile "${known}"`,
      "HostKeyAlias nickname",
      "StrictHostKeyChecking yes",
      "RemoteCommand echo hijacked",
      "RequestTTY force",
    ));
    const configFile = await write(`Include "${included}"\nMatch originalhost mac1\n  ForwardAgent yes\n`);
    const link = await pool.link({ address: "mac1", configFile, options: { SetEnv: `A="x  y" B=100%%` } });
    const { stdout } = await link.run(`echo "$A|$B"; test -S "$SSH_AUTH_SOCK" && echo agent`);
    assert.match(stdout, /^x {2}y\|100%%?\nagent\n$/); // OpenSSH 10 reads "%%" as one sign.
    await failure(pool.link({ address: "mac2", configFile, options: { HostKeyAlias: "new" } }), "hostKey", /unknown/);
  });

  await t.step("a file saved on Windows, with a relative key whose name holds %h", async () => {
    await Deno.copyFile(server.key.path, `${server.folder}/my 127.0.0.1`);
    const text = server.hostBlock("a").replace(server.key.path, `"my %h"`).replaceAll("\n", "\r\n").replace(
      "  Port ",
      "\u00a0Port\u00a0",
    );
    const configFile = await write(Buffer.from(`\ufeff${text}`, "utf16le"));
    const link = await pool.link({ address: "a", configFile, agent: false, via: bastion.route });
    assert.equal(link.hostKey, server.hostKey);
  });

  await t.step("bytes that are no text pass in a comment, and are refused with their line elsewhere", async () => {
    const latin = (last: string) => write(Buffer.from(`# Büro\n${server.hostBlock("a")}${last}\n`, "latin1"));
    assert.equal(
      (await pool.link({ address: "a", configFile: await latin(""), via: bastion.route })).hostKey,
      server.hostKey,
    );
    await failure(pool.link({ address: "a", configFile: await latin("User Jörg") }), "config", /\(line 9\). Save it/);
  });

  await t.step("mistakes name their place", async () => {
    const route = { address: "a", configFile: await write(`${server.hostBlock("a")}Prot 22\n`) };
    await failure(pool.link(route), "config", /config \d+: line 8: Bad configuration option: prot/);
    await failure(pool.link({ ...route, options: { User: "a\nPort 1" } }), "config", /on one line/);
    const loop = await write(bastion.hostBlock("a", "ProxyJump b") + bastion.hostBlock("b", "ProxyJump a"));
    await Promise.all(["a", "b"].map((address) => failure(pool.link({ address, configFile: loop }), "config", /back/)));
    const configFile = await write(server.hostBlock("a", "ProxyCommand sh -c 'echo token expired >&2'"));
    await failure(pool.link({ address: "a", configFile }), "lost", /token expired/);
  });
});
