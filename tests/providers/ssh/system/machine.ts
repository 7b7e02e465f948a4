import { join } from "node:path";
import type { Resource } from "davit";
import { startProject } from "../../../harness/project.ts";
import { standInSystem, startServer } from "../../../harness/ssh/mod.ts";
import { briskClock, hostFor } from "../support.ts";

/** A host with packages, accounts and services: the stand-ins, or the guest. */
export interface Machine extends AsyncDisposable {
  host(): Resource<"ssh.host">;
  /** Runs a script as root, without the provider's code. */
  root(script: string): Promise<string>;
  /** An empty folder. */
  readonly scratch: string;
  /** Whether files can be given to another user. */
  readonly canChown: boolean;
}

export async function startStandIn(manager?: "apt" | "dnf") {
  const server = await startServer();
  const scratch = join(server.folder, "root", "scratch");
  const root = await standInSystem(server, manager);
  await Deno.mkdir(scratch);
  return {
    server,
    root,
    scratch,
    canChown: Deno.uid() === 0,
    host: (name = "app") => hostFor(name, server),
    [Symbol.asyncDispose]: () => server.stop(),
  };
}

/** Stand-ins, and a project to deploy to them. */
export async function startSystemScene(manager?: "apt" | "dnf") {
  const [machine, project] = await Promise.all([startStandIn(manager), startProject({ clock: briskClock })]);
  return {
    ...machine,
    project,
    /** The calls of stand-ins that match. */
    calls: (pattern: RegExp) => machine.server.calls.filter((call) => pattern.test(call)),
    async [Symbol.asyncDispose]() {
      await Promise.all([machine[Symbol.asyncDispose](), project[Symbol.asyncDispose]()]);
    },
  };
}

export const LIST_PACKAGES = "dpkg-query --show --showformat '${Package} ${db:Status-Status} ${Version}\\n'";

export function unitRunning(command: string, ...lines: string[]) {
  return ["[Service]", `ExecStart=${command}`, ...lines, "[Install]", "WantedBy=multi-user.target", ""].join("\n");
}

/** Well-formed, and of no private key. */
export function publicKey(name: string) {
  return `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${name.padEnd(43, "A")} ${name}`;
}

export const lines = (text: string) => text.split("\n").filter(Boolean);
