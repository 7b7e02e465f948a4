import type * as Sdk from "@aws-sdk/client-secrets-manager";
import { defineService, type Service } from "../core/service.ts";

export const secretsManager: Service<typeof Sdk> = defineService({
  name: "secretsmanager",
  id: "Secrets Manager",
  load: () => import("@aws-sdk/client-secrets-manager"),
  client: "SecretsManagerClient",
  repeatable: /^(TagResource|UntagResource|UpdateSecret|RestoreSecret)$/,
  absent: /^ResourceNotFoundException/,
});
