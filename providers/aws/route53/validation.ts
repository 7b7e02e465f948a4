/**
 * The records by which ACM validates a domain. All of an account's certificates for the domain share one, in every
 * region and deployment, and renew through it. So no certificate owns one: it stays until its zone is deleted.
 */
import type { ResourceRecordSet } from "@aws-sdk/client-route-53";
import { DavitError } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { changeRecords } from "./changes.ts";
import { plainName } from "./names.ts";
import { recordsIn } from "./zones.ts";

export interface Validation {
  readonly zone: string;
  readonly name: string;
  readonly value: string;
}

const targetOf = ({ ResourceRecords }: ResourceRecordSet): string => plainName(ResourceRecords?.[0]?.Value ?? "");

export function isValidation(set: ResourceRecordSet): boolean {
  return set.Type === "CNAME" && set.Name!.startsWith("_") && /\.acm-validations\.[\w.]+$/.test(targetOf(set));
}

export async function isPublished(ctx: Ctx, { zone, name, value }: Validation): Promise<boolean> {
  return (await recordsIn(ctx, zone)).get(name)?.some((set) => targetOf(set) === value) ?? false;
}

export async function publish(ctx: Ctx, validation: Validation): Promise<void> {
  const { zone, name, value } = validation;
  const present = (await recordsIn(ctx, zone)).get(name);
  if (present?.some((set) => targetOf(set) === value)) return;
  if (present) throw new DavitError(`${name} exists already, and is not a CNAME to ${value}. Correct it or remove it.`);
  const ResourceRecordSet = { Name: name, Type: "CNAME" as const, TTL: 300, ResourceRecords: [{ Value: `${value}.` }] };
  try {
    await changeRecords(ctx, zone, [{ Action: "CREATE", ResourceRecordSet }]);
  } catch (error) {
    // Another certificate may have written it first, or the write succeeded and its reply was lost.
    if (!await isPublished(ctx, validation)) throw error;
  }
}
