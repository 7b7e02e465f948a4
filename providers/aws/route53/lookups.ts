import type { HostedZone } from "@aws-sdk/client-route-53";
import { defineLookup, z } from "davit/provider";
import { hasTags, wantedTags } from "../core/lookups.ts";
import { provider } from "../core/provider.ts";
import { dnsName, plainName } from "./names.ts";
import { route53 } from "./service.ts";
import { allZones, tagsOfZones, zoneArn, zoneId } from "./zones.ts";

export const hostedZone = defineLookup({
  type: "aws.lookup.hostedZone",
  description: "A hosted zone.",
  standsFor: "aws.hostedZone",
  provider,
  spans: ["region"],
  query: z.strictObject({
    id: z.string().min(1).optional(),
    name: dnsName.optional(),
    private: z.boolean().optional().describe("Tells a public zone from private ones of the same name."),
    tags: wantedTags,
  }),
  outputs: z.object({ arn: z.string(), name: z.string(), nameServers: z.array(z.string()) }),
  async find(ctx, query) {
    const zones = (await allZones(ctx)).filter((zone) =>
      [undefined, zoneId(zone)].includes(query.id) && [undefined, plainName(zone.Name!)].includes(query.name) &&
      [undefined, Boolean(zone.Config?.PrivateZone)].includes(query.private)
    );
    const tags = Object.keys(query.tags).length > 0 ? await tagsOfZones(ctx, zones.map(zoneId)) : [];
    const matches = zones.filter((_, index) => hasTags(tags[index], query.tags));
    const details = matches.length === 1 && ctx.wants("nameServers")
      ? await route53(ctx, "GetHostedZone", { Id: zoneId(matches[0]) })
      : undefined;
    return matches.map((zone) => ({
      id: zoneId(zone),
      summary: summarize(zone),
      outputs: {
        arn: zoneArn(ctx, zoneId(zone)),
        name: plainName(zone.Name!),
        nameServers: details?.DelegationSet?.NameServers ?? [],
      },
    }));
  },
  candidates: async (ctx) => (await allZones(ctx)).map((zone) => `${zoneId(zone)} (${summarize(zone)})`),
});

function summarize({ Name, Config }: HostedZone): string {
  return `name: "${plainName(Name!)}", private: ${Boolean(Config?.PrivateZone)}`;
}
