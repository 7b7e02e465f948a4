/** Reads and controls one systemd unit. */
import { DavitError, messageOf } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { quote } from "../remote/shell.ts";
import { change, line, look, lookAtEach, type Note, type OnSystem, parseNotes, printing } from "./notes.ts";

export type Action = "restart" | "reload";

export interface ServiceNote extends Note<{ readonly enabled: boolean; readonly running: boolean }> {
  /** The unit file is Davit's. */
  readonly wroteUnit?: boolean;
  /** Davit's unit file replaced another, which is kept aside. */
  readonly keptUnit?: boolean;
  /** A change was begun, and the service has not been seen to run with it. */
  readonly owed?: Action;
}

export interface Unit {
  /** Its real name, which differs from an alias. */
  readonly id: string;
  readonly exists: boolean;
  /** Undefined for a unit that can be neither enabled nor disabled, such as a static one. */
  readonly enabled?: boolean;
  readonly running: boolean;
  /** It runs, or is on its way up or down, as between the restarts of a crash loop. */
  readonly isBusy: boolean;
  /** The path in `onceExists` does not exist yet. */
  readonly isEarly: boolean;
  /** Differs for each start. */
  readonly invocation: string;
  /** What is at the place of its file in /etc. A link has no text. */
  readonly file?: { readonly text?: string };
  readonly note?: ServiceNote;
}

type Named = OnSystem & { readonly name: string; readonly onceExists?: string };

export const serviceNote = (name: string): string => `service.${name}`;

export function fullName(name: string): string {
  return /\.(socket|timer|path|mount|automount|swap|target)$/.test(name) ? name : `${name}.service`;
}

/** Script text that sets `$path` to the unit's file. */
export function unitPath(name: string): string {
  return `path=$root/etc/systemd/system/${quote(fullName(name))}`;
}

export function systemctl(verb: string, name: string): string {
  return `systemctl --no-ask-password ${verb} ${line(fullName(name))}`;
}

export async function unitOf(ctx: SshContext, system: Named): Promise<Unit> {
  const scripts = [
    printing(serviceNote(system.name)),
    systemctl("show --property=Id,LoadState,ActiveState,UnitFileState,InvocationID", system.name),
    `${unitPath(system.name)}\nif [ -L "$path" ]; then printf l; elif [ -f "$path" ]; then printf f; cat "$path"; fi`,
    system.onceExists ? `[ -e ${quote(system.onceExists)} ] || printf early` : "",
  ];
  const [noted, shown, file, early] = await lookAtEach(ctx, system, scripts);
  const state: Record<string, string> = Object.fromEntries(shown.split("\n").map((row) => row.split("=")));
  const isFixed = /^(static|generated|transient)$/.test(state.UnitFileState);
  return {
    id: state.Id,
    exists: state.LoadState !== "not-found",
    enabled: isFixed ? undefined : state.UnitFileState === "enabled",
    running: /^(active|reloading|refreshing)$/.test(state.ActiveState),
    isBusy: !/^(inactive|failed)$/.test(state.ActiveState),
    isEarly: early !== "",
    invocation: state.InvocationID,
    file: file ? { text: file[0] === "f" ? file.slice(1) : undefined } : undefined,
    note: parseNotes<ServiceNote>(noted)[0],
  };
}

export interface Start {
  readonly verb: "restart" | "reload-or-restart";
  readonly settleTime: number;
  readonly timeout: number;
  readonly quiet: boolean;
}

/** Fails, with the end of the journal, unless the unit comes up and the same run of it is still there a while later. */
export async function start(
  ctx: SshContext,
  system: Named,
  { verb, settleTime, timeout, quiet }: Start,
): Promise<void> {
  const { name } = system;
  try {
    // Earlier failures count towards the unit's start limit.
    const script = `${systemctl("reset-failed", name)} 2>/dev/null || :\n${systemctl(verb, name)}`;
    await change(ctx, system, `systemctl ${verb} ${name}`, script, { timeout, quiet });
    const first = await unitOf(ctx, system);
    await ctx.clock.sleep(settleTime, ctx.signal);
    const later = await unitOf(ctx, system);
    if (!later.running || later.invocation !== first.invocation) {
      throw new DavitError(`${name} stopped right after it was started.`);
    }
  } catch (cause) {
    if (ctx.signal.aborted || quiet) throw cause;
    const script = line("journalctl", "--no-pager", "--lines=20", "--unit", fullName(name));
    const journal = await look(ctx, system, script).catch(messageOf);
    throw new DavitError(`${messageOf(cause)}\nThe end of its journal:\n${journal.trim()}`, { cause });
  }
}
