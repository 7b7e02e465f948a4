import type { Permissions } from "../core/permissions.ts";

const TAG = "AddTagsToResource RemoveTagsFromResource";

export const permissions: Permissions = {
  prefix: "rds",
  types: {
    "aws.dbInstance": {
      plan: "DescribeDBInstances ec2:DescribeSecurityGroups",
      apply: `${TAG} CreateDBInstance CreateDBSnapshot DeleteDBInstance DescribeDBParameterGroups ModifyDBInstance
        RebootDBInstance iam:CreateServiceLinkedRole kms:CreateGrant kms:DescribeKey secretsmanager:CreateSecret
        secretsmanager:TagResource`,
    },
    "aws.dbParameterGroup": {
      plan: "DescribeDBParameterGroups DescribeDBParameters DescribeEngineDefaultParameters ListTagsForResource",
      apply: `${TAG} CreateDBParameterGroup DeleteDBParameterGroup ModifyDBParameterGroup ResetDBParameterGroup`,
    },
    "aws.dbSubnetGroup": {
      plan: "DescribeDBInstances DescribeDBSubnetGroups ListTagsForResource",
      apply: `${TAG} CreateDBSubnetGroup DeleteDBSubnetGroup ModifyDBSubnetGroup iam:CreateServiceLinkedRole`,
    },
  },
};
