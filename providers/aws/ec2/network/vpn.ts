/** What a VPN connection and its two gateways have in common. */
import type { Patience } from "../../core/errors.ts";

export const VPN_TYPE = "ipsec.1";

export const CONNECTED: Patience = { on: /^IncorrectState/, minutes: 10, why: "the gateway's VPN connections to go" };

/** An account may change only a few of these at once. AWS reports that as an exceeded quota. */
export const BUSY: Patience = { on: /^Vpn\w+LimitExceeded.*mutating/i, minutes: 30, why: "other VPN changes to end" };

export function progressOf(state: string | undefined): { pending?: string; broken?: string } {
  if (state === "deleting") return { broken: "It is being deleted." };
  return state === "available" ? {} : { pending: state };
}
