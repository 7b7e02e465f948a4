import { type Route, SshError, type SshErrorKind } from "../../../../providers/ssh/transport/mod.ts";
import { assert } from "../../../harness/assert.ts";

export const IMPLEMENTATIONS = ["ssh2", "openssh"] as const;

/** Any inline option hands a hop to the system's ssh. These keep it away from the user's known hosts. */
export function through(implementation: string, route: Route): Route {
  if (implementation === "ssh2") return route;
  return { ...route, options: { UserKnownHostsFile: "/dev/null", GlobalKnownHostsFile: "/dev/null" } };
}

export async function failure(work: Promise<unknown>, kind: SshErrorKind, message?: RegExp): Promise<SshError> {
  const error = await work.then(() => assert.fail(`expected a "${kind}" error`), (error: unknown) => error);
  if (!(error instanceof SshError)) throw error;
  assert.equal(error.kind, kind, error.message);
  if (message) assert.match(error.message, message);
  return error;
}

/** The command line that runs `client.ts`, which may reach loopback and the given agent only. */
export function clientCommand(
  job: { route: Route; command?: string; home?: string; hold?: boolean },
  agent?: string,
): string[] {
  const here = (path: string): string => new URL(path, import.meta.url).pathname;
  return [
    Deno.execPath(),
    "run",
    "--quiet",
    "--no-check",
    `--config=${here("../../../../deno.json")}`,
    `--allow-net=127.0.0.1,localhost${agent ? `,unix:${agent}` : ""}`,
    ...["read", "write", "env", "run", "sys"].map((permission) => `--allow-${permission}`),
    here("client.ts"),
    JSON.stringify({ ...job, agent }),
  ];
}
