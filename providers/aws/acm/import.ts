/** ACM for `davit import`. */
import { arn, type Rules } from "../core/import.ts";
import { certificate } from "./certificate.ts";
import { acm } from "./service.ts";

export const rules: readonly Rules[] = [{
  type: certificate,
  id: arn("acm", "certificate/.+"),
  terraform: { aws_acm_certificate: "arn" },
  folds: { aws_acm_certificate_validation: "certificate_arn" },
  async inspect(ctx, { id: CertificateArn }) {
    const { Type = "AMAZON_ISSUED" } = (await acm.get(ctx, "DescribeCertificate", { CertificateArn }))?.Certificate ??
      {};
    return Type === "AMAZON_ISSUED" ? undefined : "Davit manages only public certificates that ACM has issued.";
  },
}];
