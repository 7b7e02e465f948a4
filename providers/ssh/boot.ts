/** Waits for a host to come up, and reboots it. Waiting does not count towards the limit on concurrent calls. */
import type { SshContext } from "./provider.ts";
import { usableRoute } from "./remote/connect.ts";
import { BOOT_ID } from "./remote/identity.ts";
import { runScript } from "./remote/run.ts";
import type { Sudo } from "./remote/shell.ts";
import type { Link, Route } from "./transport/mod.ts";
import { rebootAndWait, waitForLogin, type WaitOptions } from "./transport/wait.ts";

/** What a host's props say about its boots. */
export interface Boot {
  readonly ready?: string;
  readonly bootTimeout?: number;
  readonly rebootCommand?: string;
  readonly bootIdCommand?: string;
}

const MINUTE = 60_000;
const REBOOT = `if [ "$(id -u)" = 0 ]; then shutdown -r now; else sudo -n shutdown -r now; fi`;

export function firstContact(ctx: SshContext, route: Route, boot: Boot): Promise<Link> {
  // With no sign that the machine is new, a failure is more likely a typing error than a slow boot.
  const patience = route.machine || boot.ready ? 10 * MINUTE : MINUTE;
  return waitForLogin(ctx.client, usableRoute(ctx, route), waiting(ctx, "a login", boot, patience));
}

/** Resolves to the new boot id once the host is ready again. */
export async function rebootHost(
  ctx: SshContext,
  route: Route | undefined,
  boot: Boot,
  sudo: Sudo = false,
): Promise<string> {
  // Running any script verifies the machine's id, which the transport does not do.
  await runScript(ctx, { route }, { name: "The reboot", kind: "read", script: ":" });
  return await rebootAndWait(ctx.client, usableRoute(ctx, route), {
    ...waiting(ctx, "the new boot", boot, 10 * MINUTE),
    rebootCommand: boot.rebootCommand ?? REBOOT,
    sudo,
    bootIdCommand: boot.bootIdCommand ?? BOOT_ID,
    // An empty change, only to check that this run still holds the lock.
    beforeReboot: () => ctx.call({ name: "The reboot", kind: "once" }, () => Promise.resolve()),
  });
}

function waiting(ctx: SshContext, what: string, { ready, bootTimeout }: Boot, patience: number): WaitOptions {
  return {
    clock: ctx.clock,
    signal: ctx.signal,
    timeout: bootTimeout ?? patience,
    ready,
    onRetry: ({ message }) => ctx.waiting(`${what} (${message.split(/\.(?: |$)/)[0]})`),
  };
}
