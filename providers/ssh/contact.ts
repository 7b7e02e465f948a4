/** Checks that a host's address still leads to the machine that was pinned. */
import { canonical, type Live, messageOf } from "davit/provider";
import type { SshContext } from "./provider.ts";
import { connect, isOtherKey } from "./remote/connect.ts";
import { otherMachineId } from "./remote/identity.ts";
import { machineIdOf } from "./remote/machine.ts";
import type { Link, Pins, Route } from "./transport/mod.ts";
import { isPinned } from "./transport/trust.ts";

export interface Contact extends Pick<Live<never, never>, "mismatch" | "outOfReach"> {
  /** The way to the pinned machine, with the pins as they are now. */
  readonly route: Route;
}

/** A host's `machineId` prop. */
export type MachineId = string | false | undefined;

/** All that is pinned at first contact. */
export async function pinsOf(ctx: SshContext, route: Route, link: Link, given: MachineId): Promise<Pins> {
  return { ...link.pins, machineId: given === undefined ? await machineIdOf(ctx, route) : given || "" };
}

/**
 * `declared` is the route in the current code, with the recorded pins. `recorded` is the route as last applied, which
 * is still used if the declared one leads to another machine. With `thorough`, the machine's id is checked even if the
 * route is unchanged.
 */
export async function recognise(
  ctx: SshContext,
  declared: Route,
  recorded: Route,
  { machineId, thorough }: { machineId: MachineId; thorough: boolean },
): Promise<Contact> {
  const route = machineId === undefined ? declared : withPins(declared, { machineId: machineId || "" });
  const edited = recorded.address !== "" && wayOf(declared) !== wayOf(recorded);
  const stillAnswers = (): Promise<boolean> => connect(ctx, recorded).then(() => true, () => false);
  const elsewhere = async (mismatch: string): Promise<Contact> => {
    if (edited && await stillAnswers()) return { route: recorded, mismatch };
    // Hosts behind a bastion that is being replaced are verified end to end, so they can be read through the new one.
    const successor = thorough ? { ...declared, pins: undefined } : declared;
    return { route: { ...declared, address: "", successor }, mismatch, outOfReach: true };
  };

  let link: Link;
  try {
    link = await connect(ctx, { ...route, acceptsNewHops: true });
  } catch (error) {
    if (isOtherKey(error, route)) return await elsewhere(messageOf(error));
    if (edited && route.address && await stillAnswers()) return { route: recorded, mismatch: messageOf(error) };
    // An unreachable machine is an error only for the resources that have to be read there.
    return { route: withKey(route) };
  }
  if (edited && !isPinned(recorded.pins, link.fingerprint) && await stillAnswers()) {
    const mismatch = `${link.name} is another machine: the pinned one still answers at its old address. ` +
      "Put the address back, or pass --replace with this host to set the new machine up from the start.";
    return { route: recorded, mismatch };
  }

  const pinned = route.pins?.machineId;
  // Hops that were added to the configuration are pinned here, and those that left it are dropped.
  const kept = Object.entries(route.pins ?? {}).filter(([name]) => name === "host" || name === "machineId");
  const seen = withKey({ ...route, pins: { ...link.pins, ...Object.fromEntries(kept) } });
  if (pinned !== undefined && !(pinned && (thorough || wayOf(declared) !== wayOf(recorded)))) return { route: seen };
  const actual = await machineIdOf(ctx, withPins(seen, { machineId: "" }));
  if (pinned && actual !== pinned) return await elsewhere(otherMachineId(route, actual));
  return { route: withPins(seen, { machineId: actual }) };
}

/** A given key becomes the pin, so that the prop can be removed again once it has been applied. */
export function withKey(route: Route): Route {
  return route.hostKey ? withPins(route, { host: route.hostKey }) : route;
}

function withPins(route: Route, pins: Pins): Route {
  return { ...route, pins: { ...route.pins, ...pins } };
}

/** What decides which machine answers. */
function wayOf({ address, port = 22, configFile, options, via }: Route): string {
  return canonical([address, port, configFile, options, via && wayOf(via)]);
}
