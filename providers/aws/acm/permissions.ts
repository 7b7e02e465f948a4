import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "acm",
  types: {
    "aws.certificate": {
      plan: `DescribeCertificate ListCertificates ListTagsForCertificate route53:GetHostedZone
        route53:ListResourceRecordSets`,
      apply: `AddTagsToCertificate DeleteCertificate RemoveTagsFromCertificate RequestCertificate
        route53:ChangeResourceRecordSets`,
    },
  },
};
