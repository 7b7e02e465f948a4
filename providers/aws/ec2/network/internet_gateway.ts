import type { InternetGateway } from "@aws-sdk/client-ec2";
import { z } from "davit/provider";
import { inside, internetOf } from "../../core/links.ts";
import type { Ctx } from "../../core/service.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { interfacesWith, onceFree } from "./blockers.ts";

export const gateways: Listing<InternetGateway> = new Listing({
  resourceType: "internet-gateway",
  idFilter: "internet-gateway-id",
  id: (gateway) => gateway.InternetGatewayId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeInternetGateways", { Filters, NextToken })
      .then((page) => ({ items: page.InternetGateways, next: page.NextToken })),
});

export const internetGateway = defineEc2({
  type: "aws.internetGateway",
  description: "A VPC's way to the internet. What is public in the VPC is made after it, and deleted before it.",
  listing: gateways,
  props: z.strictObject({ vpc: inside("vpc"), tags }),
  claims: ({ vpc }) => [vpc !== undefined && internetOf(vpc)],
  provides: ({ vpc }) => [internetOf(vpc)],
  view({ Attachments = [] }) {
    const attachment = Attachments.find(({ State }) => State !== "detached" && State !== "detaching");
    return { props: { vpc: attachment?.VpcId }, pending: attachment?.State === "attaching" ? "attaching" : undefined };
  },
  async create(ctx, intent) {
    const { InternetGateway } = await ec2(ctx, "CreateInternetGateway", {
      TagSpecifications: tagged(gateways, ctx, intent),
    });
    return { id: InternetGateway!.InternetGatewayId!, outputs: {} };
  },
  handlers: {
    attachment: {
      keys: ["vpc"],
      async run(ctx, { id, before, props: { vpc } }) {
        if (before.vpc !== vpc) {
          await detach(ctx, id, before.vpc);
          await ec2(ctx, "AttachInternetGateway", { InternetGatewayId: id, VpcId: vpc });
        }
        await ctx.until(`the attachment to ${vpc}`, ({ props }) => props.vpc === vpc);
      },
    },
  },
  async delete(ctx, { id, props }) {
    await detach(ctx, id, props.vpc);
    await ec2.remove(ctx, "DeleteInternetGateway", { InternetGatewayId: id });
  },
});

async function detach(ctx: Ctx, id: string, vpc: string | undefined): Promise<void> {
  if (!vpc) return;
  const input = { InternetGatewayId: id, VpcId: vpc };
  const gone = /^Gateway.NotAttached/;
  await onceFree(
    ctx,
    (options) => ec2.remove(ctx, "DetachInternetGateway", input, { ...options, gone }),
    () => interfacesWith(ctx, "vpc-id", vpc, true),
  );
}
