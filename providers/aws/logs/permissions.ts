import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "logs",
  types: {
    "aws.logGroup": {
      plan: "DescribeLogGroups ListLogGroups ListTagsForResource",
      apply: `AssociateKmsKey CreateLogGroup DeleteLogGroup DeleteRetentionPolicy DisassociateKmsKey PutRetentionPolicy
        TagResource UntagResource`,
    },
  },
};
