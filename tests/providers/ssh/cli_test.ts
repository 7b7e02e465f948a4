// The bastion example, and the commands that work on its machines.
import { cpSync } from "node:fs";
import { assert } from "../../harness/assert.ts";
import { startCli } from "../../harness/cli.ts";
import { type Server, standInSystem, startServer } from "../../harness/ssh/mod.ts";
import { AWKWARD, listing, writeTree } from "./support.ts";

const EXAMPLE = new URL("../../../examples/bastion/", import.meta.url);

async function startFleet() {
  const bastion = await startServer();
  const [web1, web2] = await Promise.all([startServer({ behind: bastion }), startServer({ behind: bastion })]);
  for (const server of [web1, web2]) server.authorize(bastion.key.publicKey);
  const cli = await startCli();
  return {
    ...{ bastion, web1, web2, cli },
    async [Symbol.asyncDispose]() {
      await Promise.all([bastion, web1, web2, cli].map((each) => each[Symbol.asyncDispose]()));
    },
  };
}

Deno.test("the bastion example configures two private machines", async () => {
  await using fleet = await startFleet();
  const { bastion, web1, web2, cli } = fleet;
  for (const server of [web1, web2]) {
    const root = await standInSystem(server);
    await root("echo nginx 1.0 >>repository; echo '[Service]' >vendor/nginx.service; systemctl start nginx.service");
  }
  cpSync(EXAMPLE, cli.folder.path, { recursive: true });
  const vars = {
    ...Object.fromEntries(
      Object.entries({ bastion, web1, web2 }).map(([name, { port }]) => [name, `127.0.0.1:${port}`]),
    ),
    ...{ user: bastion.user, key: bastion.key.path, siteFolder: "site", nginxFolder: "nginx" },
  };
  cli.write("vars.json", JSON.stringify(vars));
  await cli.ok("apply", "--yes", "--vars", "vars.json");
  for (const server of [web1, web2]) {
    assert.deepEqual(listing(server.home), ["nginx/", "nginx/site.conf", "site/", "site/index.html"]);
    assert.match(server.calls.join("\n"), /^apt-get install .* nginx$[^]*^systemctl .*reload-or-restart nginx/m);
    assert.equal(server.rejected, 0);
  }
  await cli.ok("plan", "--detailed-exitcode", "--vars", "vars.json");
});

Deno.test("ssh-for-each masks a secret that straddles the cut of a very long line", async () => {
  await using server = await startServer();
  await using cli = await startCli();
  const { port, user, key } = server;
  const word = "correct-horse-battery-staple";
  cli.write(
    "deploy.ts",
    `import { secret } from "davit";
    import * as ssh from "davit/ssh";
    export const word = secret("${word}");
    export const host = ssh.host("a", ${
      JSON.stringify({ address: "127.0.0.1", port, user, identityFile: key.path })
    });`,
  );
  await cli.ok("apply", "--yes");
  await writeTree(server.home, { long: `${`${word},`.repeat(120_000)}\n` });
  const { stdout } = await cli.ok("ssh-for-each", "--", "cat long");
  assert.ok(stdout.trim().split("\n").length > 1);
  assert.ok(stdout.replace(/^a \| |\n/gm, "") === "(secret),".repeat(120_000), "the line is whole, and masked");
  const json = await cli.ok("ssh-for-each", "--json", "--", "cat long");
  assert.ok(JSON.parse(json.stdout).hosts[0].stdout === `${"(secret),".repeat(120_000)}\n`, "JSON has no cuts");
});

Deno.test("the commands work through a bastion", async (t) => {
  await using fleet = await startFleet();
  const { bastion, web1, web2, cli } = fleet;
  const props = ({ port, user, key, rebootCommand, bootIdCommand }: Server) =>
    JSON.stringify({ address: "127.0.0.1", port, user, identityFile: key.path, rebootCommand, bootIdCommand });
  cli.write(
    "deploy.ts",
    `import * as ssh from "davit/ssh";
    const via = ssh.host("bastion", ${props(bastion)});
    export const hosts = [ssh.host("web1", { ...${props(web1)}, via }), ssh.host("web2", { ...${props(web2)}, via })];`,
  );
  await cli.ok("apply", "--yes");
  const reboots = () => [bastion, web1, web2].map((server) => server.reboots);

  await t.step("ssh passes words, input and the exit code", async () => {
    const words = ["sh", "-c", 'cat; printf "%s|" "$@"; exit 7', "sh", ...AWKWARD];
    const { code, stdout } = await cli.spawn(["ssh", "web1", "--", ...words], { stdin: "in:" }).result;
    assert.deepEqual([code, stdout], [7, `in:${AWKWARD.join("|")}|`]);
    assert.match((await cli.run("ssh", "web*")).stderr, /matches web1, web2. Name one/);
  });

  await t.step("ssh opens a shell on a terminal", async () => {
    const shell = cli.spawn(["ssh", "web2"], { terminal: true });
    await shell.waitFor(/[$#] $/);
    await shell.type("test -t 0 && pwd; exit 5\n");
    const { code, stdout } = await shell.result;
    assert.deepEqual([code, stdout.includes(web2.home)], [5, true]);
  });

  await t.step("ssh-for-each prefixes lines, and reports each host that failed", async () => {
    await writeTree(web1.home, { fail: "" });
    web2.relay.refuse();
    const run = await cli.run("ssh-for-each", "--", "printf 'a\\tb\\n\\033[2Jlast'; echo err >&2; test ! -e fail");
    web2.relay.resume();
    assert.equal(run.code, 1);
    assert.deepEqual(run.stdout.split("\n").sort(), [
      "",
      "bastion | \\u001b[2Jlast",
      "bastion | a       b",
      "web1    | \\u001b[2Jlast",
      "web1    | a       b",
    ]);
    assert.match(
      run.stderr,
      /web1 {4}\| err\n.*Failed on 2 of 3 hosts:\n +web1 +exit code 1\n +web2 .*could not connect/s,
    );
  });

  await t.step("ssh-for-each takes --target, --sudo and --json", async () => {
    const { stdout } = await cli.ok("ssh-for-each", "--target", "web2", "--sudo", "--json", "--", "echo", "$HOME");
    assert.deepEqual(JSON.parse(stdout).hosts, [{ host: "web2", code: 0, stdout: "$HOME\n", stderr: "" }]);
    assert.match(web2.calls[0], /^sudo -n/);
  });

  await t.step("scp copies a folder there and back", async () => {
    await writeTree(cli.folder.at("tree"), Object.fromEntries(AWKWARD.map((text) => [`${text}/${text}`, text])));
    await Deno.symlink("-rf", cli.folder.at("tree/link"));
    await cli.ok("scp", "-r", "tree", "web2:");
    await cli.ok("scp", "-r", "web2:tree", "back");
    assert.deepEqual(listing(cli.folder.at("back")), listing(cli.folder.at("tree")));
    for (const text of AWKWARD) assert.equal(cli.read(`back/${text}/${text}`), text);
  });

  await t.step("scp copies a binary file there and back, and a failure keeps the old one", async () => {
    const bytes = Uint8Array.from({ length: 200_000 }, (_, i) => i % 256);
    cli.write("blob", bytes);
    await cli.ok("scp", "blob", "web1:$(a b)");
    await cli.ok("scp", "web1:$(a b)", "copy");
    await Deno.symlink("nowhere", `${web1.home}/dangling`);
    assert.equal((await cli.run("scp", "web1:dangling", "copy")).code, 1);
    assert.deepEqual(Deno.readFileSync(cli.folder.at("copy")), bytes);
  });

  await t.step("reboot asks first, and takes the bastion last", async () => {
    assert.deepEqual([(await cli.run("reboot", "*")).code, reboots()], [3, [0, 0, 0]]);
    const { stderr } = await cli.ok("reboot", "*", "--batch", "3", "--yes");
    assert.match(stderr, /To reboot: web1, web2; then bastion/);
    assert.deepEqual(reboots(), [1, 1, 1]);
  });

  await t.step("apply --force-reboot reboots the targets, and not their bastion", async () => {
    await cli.ok("apply", "--yes", "--force-reboot", "--target", "ssh.host.web2");
    assert.deepEqual(reboots(), [1, 1, 2]);
  });

  await t.step("reboot stops at a batch that fails", async () => {
    web1.relay.refuse();
    const { code, stderr } = await cli.run("reboot", "web1", "web2", "--yes");
    assert.deepEqual([code, reboots()], [1, [1, 1, 2]]);
    assert.match(stderr, /Not rebooted: web2/);
  });
});
