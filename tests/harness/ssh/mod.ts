// Real OpenSSH servers on loopback.
//
//   await using bastion = await startServer();
//   await using app = await startServer({ behind: bastion }); // hangs up on anyone who comes directly
//   await using pool = new Pool(testEnv());
//   await (await pool.link(app.route)).run("systemctl reload app");
//
// To reach one:   route, or port, user, key.path and hostKey; hostBlock(alias) for an ssh_config.
// To look at it:  home (where sessions start), connections, logins, rejected, commands, calls, reboots, bootId, log.
// To upset it:    relay.drop(), stall(), refuse(), resume(), uploadRate, stallAfter; changeHostKey(), setForwarding().
// To reboot it:   run rebootCommand, and read bootIdCommand. Set onReboot first for a slow, silent or endless reboot.
//
// Sessions run as this user, on this machine, so write only under `home`. Stand-ins for reboot, shutdown, poweroff,
// halt, systemctl and sudo come first on PATH; a program named by its full path is the real one.
// standInSystem() gives a server packages, accounts and services of its own.
// aroundCommands() makes a login noisy, slow or unwilling.
// Servers are driven by the test's event loop: never wait for a client with a blocking call such as `outputSync`.
import { dirname } from "node:path";
import type { Env } from "../../../providers/ssh/transport/mod.ts";
import { findProgram } from "./install.ts";
import { Server, type ServerOptions } from "./server.ts";

export { startAgent } from "./agent.ts";
export { ensureSshd, findProgram } from "./install.ts";
export { keygen, type KeyPair, makeKey } from "./keys.ts";
export { delay, Relay, until } from "./relay.ts";
export { standInSystem } from "./system.ts";
export type { Reboot, Server, ServerOptions } from "./server.ts";

export function startServer(options?: ServerOptions): Promise<Server> {
  return Server.start(options);
}

/** An environment with `ssh` on its PATH, and neither the user's home folder nor their agent. */
export function testEnv(overrides: Record<string, string | undefined> = {}): Env {
  return (name) => {
    if (name in overrides) return overrides[name];
    return name === "PATH" ? `${dirname(findProgram("ssh") ?? "/usr/bin/ssh")}:/usr/bin:/bin` : undefined;
  };
}
