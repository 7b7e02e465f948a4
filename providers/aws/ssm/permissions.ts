import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "ssm",
  types: {
    "aws.lookup.parameter": { plan: "DescribeParameters GetParameters", apply: "" },
    "aws.parameter": {
      plan: "DescribeParameters GetParameters ListTagsForResource",
      apply: "AddTagsToResource DeleteParameter PutParameter RemoveTagsFromResource",
    },
  },
};
