/** A listener's certificates: finding them in ACM, and keeping its list of extra ones. */
import type { CertificateSummary, KeyAlgorithm } from "@aws-sdk/client-acm";
import { allPages, DavitError, sorted, z } from "davit/provider";
import { acm, type Ctx, elb } from "../core/api.ts";
import type { Patience } from "../core/errors.ts";

const FORMS = 'Takes the ARN of a certificate, or { domain: "example.com" } to look one up in ACM';

export const certificate = z.union([
  z.string().regex(/^arn:[\w-]+:(acm|iam):/, FORMS),
  z.strictObject({ domain: z.string().min(1).toLowerCase() }),
], FORMS);

export const NEW_CERTIFICATE: Patience = {
  on: /^CertificateNotFound/,
  minutes: 1,
  why: "the certificate to become visible",
};

/** Unless it is told otherwise, ACM lists only the first two. */
const KEY_TYPES: KeyAlgorithm[] = [
  "RSA_1024",
  "RSA_2048",
  "RSA_3072",
  "RSA_4096",
  "EC_prime256v1",
  "EC_secp384r1",
  "EC_secp521r1",
];

/** Amazon's are trusted everywhere and renew themselves. No browser trusts a private one. */
const ISSUERS: CertificateSummary["Type"][] = ["AMAZON_ISSUED", "IMPORTED", "PRIVATE"];

/** The best of the issued certificates that cover a domain: by issuer, then an exact name, then the latest expiry. */
export async function certificateArn(ctx: Ctx, selector: z.output<typeof certificate>): Promise<string> {
  if (typeof selector === "string") return selector;
  const { domain } = selector;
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

async function issued(ctx: Ctx): Promise<CertificateSummary[]> {
  const all = await allPages((NextToken) =>
    acm(ctx, "ListCertificates", { CertificateStatuses: ["ISSUED"], Includes: { keyTypes: KEY_TYPES }, NextToken })
      .then((page) => ({ items: page.CertificateSummaryList, next: page.NextToken }))
  );
  const expiry = ({ NotAfter }: CertificateSummary): number => NotAfter?.getTime() ?? 0;
  return all.sort((a, b) => expiry(b) - expiry(a) || (a.CertificateArn! < b.CertificateArn! ? -1 : 1));
}

/** The default certificate may be on the list too, where it cannot be removed and makes no difference. */
export function extrasAmong(arns: readonly string[], main: string | undefined): string[] {
  return sorted(arns.filter((arn) => arn !== main));
}

export async function listedCertificates(ctx: Ctx, ListenerArn: string): Promise<string[]> {
  const all = await allPages((Marker) =>
    elb(ctx, "DescribeListenerCertificates", { ListenerArn, Marker })
      .then((page) => ({ items: page.Certificates, next: page.NextMarker }))
  );
  return all.filter(({ IsDefault }) => !IsDefault).map(({ CertificateArn }) => CertificateArn!);
}

/** AWS takes one certificate a call. */
export async function changeCertificates(
  ctx: Ctx,
  change: "Add" | "Remove",
  ListenerArn: string,
  arns: readonly string[],
): Promise<void> {
  for (const CertificateArn of arns) {
    const input = { ListenerArn, Certificates: [{ CertificateArn }] };
    await elb(ctx, `${change}ListenerCertificates`, input, { retry: NEW_CERTIFICATE });
  }
}
