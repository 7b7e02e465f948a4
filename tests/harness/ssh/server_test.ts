import { Pool } from "../../../providers/ssh/transport/mod.ts";
import { assert } from "../assert.ts";
import { startServer, testEnv, until } from "./mod.ts";

Deno.test("every session finds the stand-ins first and has a home of its own", async () => {
  const names = ["reboot", "shutdown", "poweroff", "halt", "systemctl", "sudo"];
  await using server = await startServer();
  await using pool = new Pool(testEnv());
  const link = await pool.link(server.route);
  const { stdout } = await link.run(`echo ~; for name in ${names.join(" ")}; do command -v $name; done`);
  assert.deepEqual(stdout.trim().split("\n"), [server.home, ...names.map((name) => `${server.folder}/bin/${name}`)]);
});

Deno.test("the stand-ins record their calls, and a reboot changes the boot id after its shutdown", async () => {
  await using server = await startServer();
  await using pool = new Pool(testEnv());
  const link = await pool.link(server.route);
  const bin = `${server.folder}/bin`;
  const old = server.bootId;
  server.onReboot = { shutdown: 100, down: 50 };
  const command = `${bin}/sudo -n -u app -- ${bin}/systemctl reboot`;
  await link.run(command).catch((error) => assert.equal(error.kind, "lost"));
  await until(() => server.bootId !== old);
  assert.deepEqual(server.commands.map((line) => line.endsWith(`'${command}'`)), [true]);
  assert.deepEqual(server.calls, [`sudo -n -u app -- ${bin}/systemctl reboot`, "systemctl reboot"]);
  assert.deepEqual([server.reboots, server.logins], [1, 1]);
});
