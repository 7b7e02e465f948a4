/** Script text with which a machine says which one it is. */
import { DavitError } from "davit/provider";
import type { Route, RunResult } from "../transport/mod.ts";
import { nameOf } from "../transport/route.ts";
import { quote } from "./shell.ts";

/** It prints nothing where there is no such id. */
export const MACHINE_ID = "cat /etc/machine-id 2>/dev/null || :";

/** Linux, macOS and the BSDs. */
export const BOOT_ID =
  "cat /proc/sys/kernel/random/boot_id 2>/dev/null || sysctl -n kern.bootsessionuuid 2>/dev/null || " +
  "sysctl -n kern.boottime";

const WRONG_MACHINE = "davit: wrong machine ";

/** A script that runs only on the machine whose id is pinned. The check costs no command of its own. */
export function onlyOnPinned({ pins }: Route, script: string): string {
  if (!pins?.machineId) return script;
  return `davit_machine=$(${MACHINE_ID})
[ "$davit_machine" = ${quote(pins.machineId)} ] || { printf '%s' "${WRONG_MACHINE}$davit_machine" >&2; exit 1; }
${script}`;
}

/** Fails if `onlyOnPinned` stopped the script. */
export function checkMachine(route: Route, { code, stderr }: RunResult): void {
  if (code === 0 || !stderr.startsWith(WRONG_MACHINE)) return;
  throw new DavitError(otherMachineId(route, stderr.slice(WRONG_MACHINE.length)));
}

export function otherMachineId(route: Route, actual: string): string {
  return `${nameOf(route)}: another machine answers. Its machine id is ` +
    `${JSON.stringify(actual)}, but ${route.pins?.machineId} is pinned. Nothing was run there. To set it up from the ` +
    "start, pass --replace with its ssh.host. If it is the same machine and its id was changed, set `machineId`.";
}
