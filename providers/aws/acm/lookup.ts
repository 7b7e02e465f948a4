/** Listing certificates, and finding an issued one by its domain. */
import type { CertificateStatus, CertificateSummary, KeyAlgorithm } from "@aws-sdk/client-acm";
import { allPages, DavitError } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { acm } from "./service.ts";

/** By default, ACM lists only certificates with the first two of these key types. */
const KEY_TYPES: KeyAlgorithm[] = [
  "RSA_1024",
  "RSA_2048",
  "RSA_3072",
  "RSA_4096",
  "EC_prime256v1",
  "EC_secp384r1",
  "EC_secp521r1",
];

/** In order of preference: Amazon's are trusted everywhere and renew themselves. No browser trusts a private one. */
const ISSUERS: CertificateSummary["Type"][] = ["AMAZON_ISSUED", "IMPORTED", "PRIVATE"];

/** The best of the issued certificates that cover a domain: by issuer, then an exact name, then the latest expiry. */
export async function certificateFor(ctx: Ctx, domain: string): Promise<string> {
  const all = await ctx.shared("certificates", () => issued(ctx));
  const [best] = [domain, domain.replace(/^[^.]+/, "*")].flatMap((name) => all.filter((each) => covers(each, name)))
    .sort((a, b) => ISSUERS.indexOf(a.Type) - ISSUERS.indexOf(b.Type));
  if (best) return best.CertificateArn!;
  throw new DavitError(
    `ACM has no issued certificate for ${domain} in ${ctx.client.region}. Request or import one, or finish its validation.`,
  );
}

function covers({ DomainName = "", SubjectAlternativeNameSummaries = [] }: CertificateSummary, name: string): boolean {
  return [DomainName, ...SubjectAlternativeNameSummaries].some((each) => each.toLowerCase() === name);
}

export function listCertificates(ctx: Ctx, CertificateStatuses?: CertificateStatus[]): Promise<CertificateSummary[]> {
  return allPages((NextToken) =>
    acm(ctx, "ListCertificates", { CertificateStatuses, Includes: { keyTypes: KEY_TYPES }, NextToken })
      .then((page) => ({ items: page.CertificateSummaryList, next: page.NextToken }))
  );
}

async function issued(ctx: Ctx): Promise<CertificateSummary[]> {
  const all = await listCertificates(ctx, ["ISSUED"]);
  const expiry = ({ NotAfter }: CertificateSummary): number => NotAfter?.getTime() ?? 0;
  return all.sort((a, b) => expiry(b) - expiry(a) || (a.CertificateArn! < b.CertificateArn! ? -1 : 1));
}
