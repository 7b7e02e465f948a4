/** Proving to ACM, through DNS, that a certificate's names are ours. */
import type { CertificateDetail } from "@aws-sdk/client-acm";
import { DavitError } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { isWithin, plainName } from "../route53/names.ts";
import { route53 } from "../route53/service.ts";
import { isPublished, publish, type Validation } from "../route53/validation.ts";
import { acm } from "./service.ts";

const PATIENCE = 75 * 60_000;

export interface Names {
  readonly domain: string;
  readonly alternativeNames: readonly string[];
  readonly zone?: string;
  readonly extraZones: readonly string[];
}

interface Zone {
  readonly id: string;
  readonly name: string;
  readonly isPrivate?: boolean;
  readonly nameServers: readonly string[];
}

/** A zone that has yet to be made has no id. */
function zoneIds({ zone, extraZones }: Names): string[] {
  return [zone, extraZones].flat().filter((id) => typeof id === "string");
}

/** The zones that exist, longest name first, since a subdomain's zone hides its parent's records. */
async function zonesOf(ctx: Ctx, names: Names): Promise<Zone[]> {
  const zones = await Promise.all(
    zoneIds(names).map(async (id) => {
      const found = await ctx.shared(`zone ${id}`, () => route53.get(ctx, "GetHostedZone", { Id: id }));
      if (!found) return [];
      const { Name, Config } = found.HostedZone!;
      const nameServers = found.DelegationSet?.NameServers ?? [];
      return [{ id, name: plainName(Name!), isPrivate: Config?.PrivateZone, nameServers }];
    }),
  );
  return zones.flat().sort((a, b) => b.name.length - a.name.length);
}

/** Refuses zones through which the certificate could never be issued. */
export async function checkZones(ctx: Ctx, names: Names): Promise<void> {
  const given = zoneIds(names);
  const zones = await zonesOf(ctx, names);
  const missing = given.find((id) => !zones.some((zone) => zone.id === id));
  if (missing) throw new DavitError(`There is no hosted zone ${missing}. Check the id.`);
  const hidden = zones.find(({ isPrivate }) => isPrivate);
  if (hidden) throw new DavitError(`The zone ${hidden.name} is private, so ACM cannot see it. Give a public zone.`);
  const stray = [names.domain, ...names.alternativeNames].find((name) => !zoneFor(name, zones));
  if (stray && given.length > 0) {
    const known = zones.map(({ name }) => name).join(" or ");
    throw new DavitError(`${stray} is not in the zone ${known}. Correct the name, or add its zone to \`extraZones\`.`);
  }
}

function zoneFor(name: string, zones: readonly Zone[]): Zone | undefined {
  return zones.find((zone) => isWithin(name, zone.name));
}

/** Without duplicates: a domain and its wildcard share one record. */
function recordsOf({ DomainValidationOptions = [] }: CertificateDetail): Omit<Validation, "zone">[] {
  const records = DomainValidationOptions.flatMap(({ ResourceRecord }) => ResourceRecord ?? []);
  return Array.from(
    new Map(records.map(({ Name, Value }) => [plainName(Name!), plainName(Value!)])),
    ([name, value]) => ({ name, value }),
  );
}

function validationsIn(zones: readonly Zone[], detail: CertificateDetail): Validation[] {
  return recordsOf(detail).flatMap((record) => {
    const zone = zoneFor(record.name, zones);
    return zone ? [{ ...record, zone: zone.id }] : [];
  });
}

/** Whether it is issued, and its zones still hold the records without which it would not be renewed. */
export async function isValidated(ctx: Ctx, detail: CertificateDetail, names: Names): Promise<boolean> {
  if (detail.Status !== "ISSUED") return false;
  const validations = validationsIn(await zonesOf(ctx, names), detail);
  return (await Promise.all(validations.map((each) => isPublished(ctx, each)))).every(Boolean);
}

/** Why the certificate is of no use, and never will be. */
export function failureOf({ Status, FailureReason }: CertificateDetail): string | undefined {
  if (Status === "ISSUED" || Status === "PENDING_VALIDATION") return undefined;
  return `The certificate's status is ${Status}${FailureReason ? ` (${FailureReason})` : ""}.`;
}

/** Puts the records in the zones, and waits until the certificate is issued. */
export async function validate(ctx: Ctx, CertificateArn: string, names: Names): Promise<void> {
  const until = (what: string, test: (detail: CertificateDetail) => boolean): Promise<CertificateDetail> =>
    ctx.poll(what, async () => {
      const detail = (await acm(ctx, "DescribeCertificate", { CertificateArn })).Certificate!;
      const failure = failureOf(detail);
      if (failure) throw new DavitError(failure);
      return (detail.Status === "ISSUED" || test(detail)) && detail;
    }, PATIENCE);

  const detail = await until(
    "ACM to name the validation records",
    ({ DomainValidationOptions: all = [] }) =>
      all.length > 0 && all.every((each) => each.ResourceRecord || each.ValidationMethod === "EMAIL"),
  );
  const zones = await zonesOf(ctx, names);
  await Promise.all(validationsIn(zones, detail).map((each) => publish(ctx, each)));
  const needs = zones.length > 0
    ? zones.map(({ name, nameServers }) => `${name} delegated to ${nameServers.join(", ")}`)
    : recordsOf(detail).map(({ name, value }) => `a CNAME from ${name} to ${value}`);
  await until(`ACM to issue the certificate, which needs ${needs.join(" and ") || "approval by email"}`, () => false);
}
