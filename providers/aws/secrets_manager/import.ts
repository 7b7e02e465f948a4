/** Secrets Manager for `davit import`. */
import { arn, type Rules } from "../core/import.ts";
import { secret } from "./secret.ts";

export const rules: readonly Rules[] = [{
  type: secret,
  id: arn("secretsmanager", "secret:.+"),
  terraform: { aws_secretsmanager_secret: "arn" },
  folds: {
    // Only a value that Terraform sets is taken over. Any other stays with whoever sets it.
    aws_secretsmanager_secret_version: (version) => ({
      id: version.text("secret_arn") ?? version.text("arn"),
      props: { value: version.text("secret_string") },
    }),
  },
}];
