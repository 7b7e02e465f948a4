import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "ssm",
  types: {
    "aws.parameter": {
      plan: "DescribeParameters GetParameters ListTagsForResource",
      apply: "AddTagsToResource DeleteParameter PutParameter RemoveTagsFromResource",
    },
  },
};
