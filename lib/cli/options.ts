/** Turns flags into the library's options. */
import type { Allowance } from "../plan/guard.ts";
import type { Permission } from "../plan/plan.ts";
import type { Selection } from "../plan/selection.ts";
import { describeHolder, type LockOptions } from "../state/lease.ts";
import { duration } from "../util/duration.ts";
import { DavitError } from "../util/errors.ts";
import type { CliContext } from "./command.ts";
import type { Flags, RequestFlag } from "./plugin.ts";

export function selectionOf(context: CliContext): Selection {
  const [target, exclude, replace] = ["target", "exclude", "replace"]
    .map((name) => context.flags.has(name) ? context.flags.values(name) : undefined);
  const requested = requestFlagsOf(context).map(({ request, targets }) => [request, target ?? targets]);
  return { target, exclude, replace, requests: requested.length > 0 ? Object.fromEntries(requested) : undefined };
}

/** The plugins' request flags that are on the command line. */
export function requestFlagsOf({ program, command, flags }: CliContext): RequestFlag[] {
  return command.takesRequests ? program.requestFlags.filter(({ name }) => flags.has(name)) : [];
}

export function allowanceOf(flags: Flags, implied: readonly Permission[]): Allowance {
  const granted = (permission: Permission): true | readonly string[] => {
    const globs = flags.values(`allow-${permission}`);
    return implied.includes(permission) || globs.includes("") || globs;
  };
  return { replace: granted("replace"), delete: granted("delete"), reboot: granted("reboot") };
}

export function lockOptionsOf({ flags, out, signal }: CliContext): LockOptions {
  const text = flags.value("lock-timeout") ?? "0";
  const { data: lockTimeout } = duration.safeParse(/^\d+$/.test(text) ? Number(text) : text);
  if (lockTimeout === undefined) throw new DavitError("--lock-timeout takes a duration such as 30s, 10m or 1h30m.");
  return {
    lockTimeout,
    signal,
    onStateFailure: (message) => out.warn(`${message} No further change is sent until it answers.`),
    onLockWait: (holder) => out.note([`Waiting for the lock of ${describeHolder(holder)}.`]),
  };
}
