import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "autoscaling",
  types: {
    "aws.autoScalingGroup": {
      plan: "DescribeAutoScalingGroups DescribeLoadBalancerTargetGroups ec2:DescribeInstances",
      apply: `AttachLoadBalancerTargetGroups CreateAutoScalingGroup CreateOrUpdateTags DeleteAutoScalingGroup
        DeleteTags DescribeInstanceRefreshes DescribeScalingActivities DetachLoadBalancerTargetGroups
        StartInstanceRefresh UpdateAutoScalingGroup ec2:CreateTags ec2:RunInstances
        elasticloadbalancing:DescribeTargetGroups elasticloadbalancing:DescribeTargetHealth
        iam:CreateServiceLinkedRole iam:PassRole`,
    },
    "aws.scalingPolicy": { plan: "DescribePolicies", apply: "DeletePolicy PutScalingPolicy" },
  },
};
