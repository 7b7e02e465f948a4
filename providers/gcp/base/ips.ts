/** Props that take an IP address, or the `gcp.address` that reserves one. Google deals in the bare address. */
import { isIPv4 } from "node:net";
import { use } from "davit/provider";
import { type Ctx, type Doc, look, need } from "../api/calls.ts";
import { type Holder, linked, spelling } from "./links.ts";

export interface Address extends Doc {
  readonly address: string;
  readonly addressType?: "EXTERNAL" | "INTERNAL";
  readonly subnetwork?: string;
}

export const ipOrAddress = use("gcp.address", spelling("addresses", "\\d{1,3}(?:\\.\\d{1,3}){3}"));

export function linkedIp<T>(value: T, holder: Holder): T {
  return typeof value === "string" && isIPv4(value) ? value : linked("addresses")(value, holder);
}

export async function bareIp(ctx: Ctx, value: string | undefined): Promise<string | undefined> {
  return value === undefined || isIPv4(value) ? value : (await need<Address>(ctx, value)).address;
}

/** Returns the applied `gcp.address` if it reserves this IP, and otherwise the IP itself. */
export async function asApplied(ctx: Ctx, ip: string, applied: unknown): Promise<string> {
  if (typeof applied !== "string" || isIPv4(applied)) return ip;
  return (await look<Address>(ctx, applied))?.address === ip ? applied : ip;
}
