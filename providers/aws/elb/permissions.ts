import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "elasticloadbalancing",
  types: {
    "aws.drain": {
      plan: "",
      apply: "DeregisterTargets DescribeTargetGroups DescribeTargetHealth RegisterTargets",
    },
    "aws.listener": {
      plan: "DescribeListenerCertificates DescribeListeners DescribeLoadBalancers DescribeTags acm:ListCertificates",
      apply: `AddListenerCertificates AddTags CreateListener DeleteListener ModifyListener RemoveListenerCertificates
        RemoveTags`,
    },
    "aws.listenerRule": {
      plan: "DescribeListeners DescribeLoadBalancers DescribeRules DescribeTags",
      apply: "AddTags CreateRule DeleteRule ModifyRule RemoveTags SetRulePriorities",
    },
    "aws.loadBalancer": {
      plan: "DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeTags ec2:DescribeSecurityGroups",
      apply: `AddTags CreateLoadBalancer DeleteLoadBalancer ModifyLoadBalancerAttributes RemoveTags SetIpAddressType
        SetSecurityGroups SetSubnets ec2:DescribeAccountAttributes ec2:DescribeAddresses
        ec2:DescribeInternetGateways ec2:DescribeSubnets ec2:DescribeVpcs iam:CreateServiceLinkedRole`,
    },
    "aws.targetAttachment": {
      plan: "DescribeTargetGroups DescribeTargetHealth",
      apply: "DeregisterTargets RegisterTargets ec2:DescribeInstances",
    },
    "aws.targetGroup": {
      plan: "DescribeTags DescribeTargetGroupAttributes DescribeTargetGroups",
      apply: `AddTags CreateTargetGroup DeleteTargetGroup ModifyTargetGroup ModifyTargetGroupAttributes RemoveTags
        ec2:DescribeInternetGateways ec2:DescribeVpcs`,
    },
  },
};
