/** A record's props and id, and the record set that they stand for. */
import type { ResourceRecordSet } from "@aws-sdk/client-route-53";
import { borrowed, DavitError, echo, identifying, parent, set, z } from "davit/provider";
import { report, SECOND, seconds } from "../core/schemas.ts";
import { alias, type Target } from "./alias.ts";
import { dnsName, plainName } from "./names.ts";
import { faultOf, plainValues, toWire } from "./values.ts";
import { ZONE_LINK } from "./zones.ts";

const TTL = 300 * SECOND;

// deno-fmt-ignore
const TYPES = [
  "A", "AAAA", "CAA", "CNAME", "DS", "HTTPS", "MX", "NAPTR", "NS", "PTR", "SPF", "SRV", "SSHFP", "SVCB", "TLSA", "TXT",
] as const;

export const props = z.strictObject({
  zone: parent("aws.hostedZone", ZONE_LINK),
  zoneName: borrowed<string | undefined>("zone", "name"),
  name: dnsName.describe("In full, with the zone's name."),
  type: identifying(z.enum(TYPES)).default("A"),
  values: set(z.string()).default([]).describe("Write TXT values as plain text. Long ones are split for you."),
  ttl: seconds(0, 2 ** 31 - 1).default(TTL),
  alias: alias.optional().describe("In place of `values`: a load balancer, or `{ dnsName, hostedZoneId }`."),
  evaluateTargetHealth: z.boolean().default(false).describe(
    "An alias is left out of answers while its target is unhealthy.",
  ),
  setIdentifier: identifying(z.string().min(1).max(128)).optional().describe(
    "Tells weighted records of one name apart.",
  ),
  weight: z.int().min(0).max(255).optional().describe("Its share of the answers for its name and type."),
}).superRefine((p, ctx) => {
  const fault = faultOf(p.type, p.values);
  report(ctx, [
    [!p.alias === (p.values.length === 0), "", "Give either values or alias"],
    [Boolean(fault), "values", fault!],
    [Boolean(p.alias) && p.ttl !== TTL, "ttl", "An alias has the TTL of its target"],
    [!p.alias && p.evaluateTargetHealth, "evaluateTargetHealth", "Only an alias takes this"],
    [(p.weight === undefined) !== (p.setIdentifier === undefined), "", "Give weight and setIdentifier together"],
  ]);
});

export const outputs = z.object({ name: echo(z.string()) });

export type Props = z.output<typeof props>;
export type Outputs = z.output<typeof outputs>;

/** What tells a record from all others. */
export type Key = Pick<Props, "zone" | "name" | "type" | "setIdentifier">;

export function recordId({ zone, name, type, setIdentifier }: Key): string {
  return [zone, name, type, setIdentifier ?? []].flat().join("/");
}

export function keyOf(id: string): Key {
  const [zone, name, type, ...rest] = id.split("/");
  if (!type) throw new DavitError(`A record's id is ZONE/NAME/TYPE, such as "Z123/www.example.com/A" (got "${id}").`);
  return { zone, name: plainName(name), type: type as Key["type"], setIdentifier: rest.join("/") || undefined };
}

export function recordSetOf(p: Props): ResourceRecordSet {
  const target = p.values.length === 0 && p.alias as Target | undefined;
  const answer = target
    ? {
      AliasTarget: {
        DNSName: target.dnsName,
        HostedZoneId: target.hostedZoneId,
        EvaluateTargetHealth: p.evaluateTargetHealth,
      },
    }
    : { TTL: p.ttl / SECOND, ResourceRecords: p.values.map((value) => ({ Value: toWire(p.type, value) })) };
  return { Name: p.name, Type: p.type, SetIdentifier: p.setIdentifier, Weight: p.weight, ...answer };
}

export function propsOf(zone: string, { AliasTarget: target, ...set }: ResourceRecordSet): Omit<Props, "zoneName"> {
  return {
    zone,
    name: plainName(set.Name!),
    type: set.Type as Props["type"],
    values: plainValues(set.Type!, set.ResourceRecords?.map(({ Value }) => Value!) ?? []),
    ttl: target ? TTL : set.TTL! * SECOND,
    alias: target && { dnsName: plainName(target.DNSName!), hostedZoneId: target.HostedZoneId! },
    evaluateTargetHealth: target?.EvaluateTargetHealth ?? false,
    setIdentifier: set.SetIdentifier,
    weight: set.Weight,
  };
}
