import type { EgressOnlyInternetGateway } from "@aws-sdk/client-ec2";
import { slot, z } from "davit/provider";
import { inside } from "../../core/links.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";

export const gateways: Listing<EgressOnlyInternetGateway> = new Listing({
  resourceType: "egress-only-internet-gateway",
  id: (gateway) => gateway.EgressOnlyInternetGatewayId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeEgressOnlyInternetGateways", { Filters, NextToken })
      .then((page) => ({ items: page.EgressOnlyInternetGateways, next: page.NextToken })),
});

export const egressOnlyInternetGateway = defineEc2({
  type: "aws.egressOnlyInternetGateway",
  description: "Lets a VPC reach out over IPv6, and lets nothing in.",
  listing: gateways,
  props: z.strictObject({ vpc: inside("vpc"), tags }),
  claims: ({ vpc }) => [slot("VPC's egress-only gateway", vpc)],
  view: ({ Attachments = [] }) => ({ props: { vpc: Attachments.at(0)?.VpcId } }),
  async create(ctx, intent) {
    const { EgressOnlyInternetGateway } = await ec2(ctx, "CreateEgressOnlyInternetGateway", {
      VpcId: intent.props.vpc,
      ClientToken: intent.token,
      TagSpecifications: tagged(gateways, ctx, intent),
    });
    return { id: EgressOnlyInternetGateway!.EgressOnlyInternetGatewayId!, outputs: {} };
  },
  async delete(ctx, { id }) {
    await ec2.remove(ctx, "DeleteEgressOnlyInternetGateway", { EgressOnlyInternetGatewayId: id });
  },
});
