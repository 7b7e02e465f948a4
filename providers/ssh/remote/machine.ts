/**
 * Identifies machines by their keys and ids, never by a name, an address or a login. A key can be cloned, so the
 * machine id counts too. A cloned disk has both, and differs from its original in the kernel's boot id.
 */
import { canonical, DavitError } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { parseKeys } from "../transport/known_hosts.ts";
import type { Route } from "../transport/mod.ts";
import { BOOT_ID, MACHINE_ID } from "./identity.ts";
import { probe } from "./probe.ts";

/** From the pins alone: false if the two routes certainly lead to different machines. */
export function mayBeOneMachine(a: Route | undefined, b: Route | undefined): boolean {
  if (!a?.address || !b?.address) return false;
  const differ = (name: string): boolean => Boolean(a.pins?.[name] && b.pins?.[name] && a.pins[name] !== b.pins[name]);
  if (differ("machineId") || differ("certified")) return false;
  if (!differ("host")) return true;
  const [ours, theirs] = [a, b].map(({ pins }) => parseKeys(pins?.host ?? ""));
  // A machine has one key of each type, and may have shown another type to each route.
  const comparable = ours.some((key) => theirs.some((other) => other.split(" ")[0] === key.split(" ")[0]));
  return !comparable || ours.some((key) => theirs.includes(key));
}

/** Whether two routes lead to the same machine now. */
export async function isOneMachine(ctx: SshContext, a: Route | undefined, b: Route | undefined): Promise<boolean> {
  if (!mayBeOneMachine(a, b)) return false;
  const [first, second] = await Promise.all([runningSystem(ctx, a), runningSystem(ctx, b)]);
  return first === second;
}

/** What the machine calls itself, to be pinned. Empty where it has no such id. */
export function machineIdOf(ctx: SshContext, route: Route): Promise<string> {
  return ask(ctx, route, MACHINE_ID);
}

/**
 * Equal for all logins to one system until it reboots, so it is compared at once and never stored. Containers share a
 * kernel, and differ in the device of their root folder.
 */
export function runningSystem(ctx: SshContext, route: Route | undefined): Promise<string> {
  const script = `${MACHINE_ID}\n${BOOT_ID}\nstat -c %d / 2>/dev/null || stat -f %d /`;
  return ctx.shared(`system ${canonical(route)}`, () => ask(ctx, route, script));
}

async function ask(ctx: SshContext, route: Route | undefined, script: string): Promise<string> {
  const { code, output } = await probe(ctx, { route }, `exec 2>/dev/null\n${script}`);
  if (code !== 0) throw new DavitError(`Cannot tell which machine this is: the script exited with code ${code}.`);
  return output.trim();
}
