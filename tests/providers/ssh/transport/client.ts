// A process of its own, for tests that need a terminal, an agent's socket, or something to kill.
import { Pool } from "../../../../providers/ssh/transport/mod.ts";
import { testEnv } from "../../../harness/ssh/mod.ts";

const { route, command, agent, home, hold } = JSON.parse(Deno.args[0]);
await using pool = new Pool(testEnv({ SSH_AUTH_SOCK: agent, HOME: home, TERM: "xterm" }));
const link = await pool.link(route);
console.log(link.implementation);
if (hold) await new Promise(() => {});
Deno.exitCode = await link.interactive({ command });
