/** Reading zones and their records. */
import type { HostedZone, ResourceRecordSet } from "@aws-sdk/client-route-53";
import { allPages, chunks, type LinkOptions } from "davit/provider";
import { oncePerKey } from "../core/calls.ts";
import type { Ctx } from "../core/service.ts";
import type { Tag } from "../core/tags.ts";
import { plainName } from "./names.ts";
import { route53 } from "./service.ts";

export const ZONE_LINK: LinkOptions = { pattern: /^[A-Z0-9]+$/ };

const MOST_TAGGED = 10;

/** A zone's records by their plain names. */
export type Records = ReadonlyMap<string, readonly ResourceRecordSet[]>;

export function zoneId({ Id }: HostedZone): string {
  return Id!.replace("/hostedzone/", "");
}

export function zoneArn({ client }: Ctx, id: string): string {
  return `arn:${client.partition}:route53:::hostedzone/${id}`;
}

export function allZones(ctx: Ctx): Promise<HostedZone[]> {
  return ctx.shared("hosted zones", () =>
    allPages(async (Marker) => {
      const page = await route53(ctx, "ListHostedZones", { Marker });
      return { items: page.HostedZones, next: page.NextMarker };
    }));
}

export async function tagsOfZones(ctx: Ctx, ids: string[]): Promise<(Tag[] | undefined)[]> {
  const pages = await Promise.all(
    chunks([...new Set(ids)], MOST_TAGGED).map((ResourceIds) =>
      route53(ctx, "ListTagsForResources", { ResourceType: "hostedzone", ResourceIds })
    ),
  );
  const byId = new Map(pages.flatMap((page) => page.ResourceTagSets ?? []).map((set) => [set.ResourceId, set.Tags]));
  return ids.map((id) => byId.get(id));
}

/** One listing serves a whole refresh, or all the steps that ask at one time. A zone that is gone has no records. */
export function recordsIn(ctx: Ctx, zone: string): Promise<Records> {
  return ctx.refreshing ? ctx.shared(`records of ${zone}`, () => listRecords(ctx, zone)) : listTogether(ctx, zone);
}

const listTogether = oncePerKey(listRecords);

async function listRecords(ctx: Ctx, HostedZoneId: string): Promise<Records> {
  const all = await allPages(async (start) => {
    const [StartRecordName, StartRecordType, StartRecordIdentifier] = JSON.parse(start ?? "[]");
    const input = { HostedZoneId, StartRecordName, StartRecordType, StartRecordIdentifier };
    const page = await route53.get(ctx, "ListResourceRecordSets", input);
    const next = page?.IsTruncated ? [page.NextRecordName, page.NextRecordType, page.NextRecordIdentifier] : undefined;
    return { items: page?.ResourceRecordSets, next: next && JSON.stringify(next.filter(Boolean)) };
  });
  return Map.groupBy(all, ({ Name }) => plainName(Name!));
}

/** The NS and SOA records at a zone's own name, which come and go with the zone. */
export function isBuiltIn({ Name, Type }: ResourceRecordSet, records: Records): boolean {
  return (Type === "NS" || Type === "SOA") && records.get(plainName(Name!))!.some((each) => each.Type === "SOA");
}
