import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "secretsmanager",
  types: {
    "aws.lookup.secret": { plan: "BatchGetSecretValue DescribeSecret GetSecretValue ListSecrets", apply: "" },
    "aws.secret": {
      plan: "BatchGetSecretValue DescribeSecret GetSecretValue ListSecrets",
      apply: "CreateSecret DeleteSecret PutSecretValue RestoreSecret TagResource UntagResource UpdateSecret",
    },
  },
};
