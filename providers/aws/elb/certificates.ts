/** A listener's certificates: naming them, and keeping its list of extra ones. */
import { allPages, sorted, use, z } from "davit/provider";
import { certificateFor } from "../acm/lookup.ts";
import type { Patience } from "../core/errors.ts";
import type { Ctx } from "../core/service.ts";
import { elb } from "./service.ts";

const FORMS = 'Takes an aws.certificate, the ARN of a certificate, or { domain: "example.com" } to look one up in ACM';

export const certificate = z.union([
  use("aws.certificate", { pattern: /^arn:[\w-]+:(acm|iam):/, by: ["id", "arn"] }),
  z.strictObject({ domain: z.string().min(1).toLowerCase() }),
], FORMS);

export const NEW_CERTIFICATE: Patience = {
  on: /^CertificateNotFound/,
  minutes: 1,
  why: "the certificate to become visible",
};

export async function certificateArn(ctx: Ctx, selector: z.output<typeof certificate>): Promise<string> {
  return typeof selector === "string" ? selector : await certificateFor(ctx, selector.domain);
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
