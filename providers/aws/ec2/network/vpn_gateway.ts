import type { VpcAttachment, VpnGateway } from "@aws-sdk/client-ec2";
import { chosen, difference, echo, equal, set, slot, sorted, z } from "davit/provider";
import type { Patience } from "../../core/errors.ts";
import { inside, uses } from "../../core/links.ts";
import type { Ctx } from "../../core/service.ts";
import { withLateArrivals } from "../../core/sets.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { routeTables } from "./route_table.ts";
import { BUSY, CONNECTED, progressOf, VPN_TYPE } from "./vpn.ts";

export const gateways: Listing<VpnGateway> = new Listing({
  resourceType: "vpn-gateway",
  idFilter: "vpn-gateway-id",
  id: (gateway) => gateway.VpnGatewayId,
  isGone: ({ State }) => State === "deleted",
  page: (ctx, Filters) => ec2(ctx, "DescribeVpnGateways", { Filters }).then((page) => ({ items: page.VpnGateways })),
});

const tablesInVpc = routeTables.finder("vpc-id", (table) => [table.VpcId]);

const PENDING_VPNS: Patience = { on: /^InvalidParameterValue.*pending/i, minutes: 30, why: "its VPNs to be ready" };
const ATTACHING: Patience = { on: /^Gateway\.NotAttached/, minutes: 2, why: "the attachment to take effect" };

export const vpnGateway = defineEc2({
  type: "aws.vpnGateway",
  description: "A VPC's end of its VPNs.",
  listing: gateways,
  props: z.strictObject({
    vpc: inside("vpc"),
    amazonSideAsn: chosen(z.int().min(1).max(2 ** 32 - 2)).optional().describe("A private ASN. AWS chooses 64512."),
    availabilityZone: chosen(z.string()).optional(),
    propagateTo: set(uses("routeTable", { blocks: false, fills: true })).default([])
      .describe("The route tables that learn the routes of its VPNs."),
    tags,
  }),
  outputs: z.object({ amazonSideAsn: echo(z.number()) }),
  patience: 15 * 60_000,
  claims: ({ vpc }) => [vpc !== undefined && slot("VPC's VPN gateway", vpc)],
  async view(item, { id, wants }, ctx) {
    const { VpcId: vpc, State } = attachmentsOf(item).find(({ State }) => State !== "detaching") ?? {};
    return {
      props: {
        vpc,
        amazonSideAsn: item.AmazonSideAsn,
        availabilityZone: item.AvailabilityZone,
        ...wants("propagateTo") && { propagateTo: vpc ? await propagatingTables(ctx, id, vpc) : [] },
      },
      outputs: { amazonSideAsn: item.AmazonSideAsn },
      pending: State === "attaching" ? State : undefined,
      ...progressOf(item.State),
    };
  },
  async create(ctx, intent) {
    const { VpnGateway } = await ec2(ctx, "CreateVpnGateway", {
      Type: VPN_TYPE,
      AmazonSideAsn: intent.props.amazonSideAsn,
      AvailabilityZone: intent.props.availabilityZone,
      TagSpecifications: tagged(gateways, ctx, intent),
    }, { retry: BUSY });
    return { id: VpnGateway!.VpnGatewayId! };
  },
  handlers: {
    attachment: {
      keys: ["vpc"],
      async run(ctx, { id, before, props: { vpc } }) {
        if (before.vpc !== vpc) {
          await detach(ctx, id);
          await ec2(ctx, "AttachVpnGateway", { VpnGatewayId: id, VpcId: vpc }, { retry: PENDING_VPNS });
        }
        await ctx.until(`the attachment to ${vpc}`, ({ props }) => props.vpc === vpc);
      },
    },
    propagation: {
      keys: ["propagateTo"],
      after: ["attachment"],
      async run(ctx, { id, planned, props: { vpc, propagateTo } }) {
        const now = await propagatingTables(ctx, id, vpc);
        const wanted = withLateArrivals(now, planned.propagateTo, propagateTo);
        const { added, removed } = difference(now, wanted);
        for (const RouteTableId of added) {
          await ec2(ctx, "EnableVgwRoutePropagation", { GatewayId: id, RouteTableId }, { retry: ATTACHING });
        }
        await stopPropagating(ctx, id, removed);
        await ctx.poll(
          "the tables to show the change",
          async () => equal(await propagatingTables(ctx, id, vpc), wanted),
        );
      },
    },
  },
  release: { propagateTo: (ctx, { id }, tables) => stopPropagating(ctx, id, tables) },
  async delete(ctx, { id, props }) {
    await stopPropagating(ctx, id, props.propagateTo);
    await detach(ctx, id);
    await ec2.remove(ctx, "DeleteVpnGateway", { VpnGatewayId: id }, { retry: CONNECTED });
    await ctx.untilGone();
  },
});

/** AWS keeps listing detached attachments. */
function attachmentsOf(item: VpnGateway | undefined): VpcAttachment[] {
  return item?.VpcAttachments?.filter(({ State }) => State !== "detached") ?? [];
}

async function propagatingTables(ctx: Ctx, id: string, vpc: string): Promise<string[]> {
  const tables = await tablesInVpc(ctx, vpc);
  const learning = tables.filter(({ PropagatingVgws = [] }) => PropagatingVgws.some((each) => each.GatewayId === id));
  return sorted(learning.map(({ RouteTableId }) => RouteTableId!));
}

async function stopPropagating(ctx: Ctx, GatewayId: string, tables: readonly string[]): Promise<void> {
  for (const RouteTableId of tables) await ec2.remove(ctx, "DisableVgwRoutePropagation", { GatewayId, RouteTableId });
}

/** Also waits out a detachment that an interrupted run began: until it ends, neither side is free. */
async function detach(ctx: Ctx, id: string): Promise<void> {
  const held = async (): Promise<VpcAttachment[]> => attachmentsOf(await gateways.get(ctx, id));
  const going = await held();
  for (const { VpcId } of going.filter(({ State }) => State !== "detaching")) {
    await ec2.remove(ctx, "DetachVpnGateway", { VpnGatewayId: id, VpcId }, { retry: PENDING_VPNS });
  }
  if (going.length > 0) await ctx.poll(`${id} to be detached`, async () => (await held()).length === 0, 30 * 60_000);
}
