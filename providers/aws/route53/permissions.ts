import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "route53",
  types: {
    "aws.lookup.hostedZone": { plan: "GetHostedZone ListHostedZones ListTagsForResources", apply: "" },
    "aws.hostedZone": {
      plan: "GetHostedZone ListHostedZones ListResourceRecordSets ListTagsForResources",
      apply: `AssociateVPCWithHostedZone ChangeResourceRecordSets ChangeTagsForResource CreateHostedZone
        DeleteHostedZone DisassociateVPCFromHostedZone UpdateHostedZoneComment ec2:DescribeVpcs`,
    },
    "aws.dnsRecord": {
      plan: "ListResourceRecordSets elasticloadbalancing:DescribeLoadBalancers",
      apply: "ChangeResourceRecordSets GetChange",
    },
  },
};
