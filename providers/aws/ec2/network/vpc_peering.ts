import type { VpcPeeringConnection } from "@aws-sdk/client-ec2";
import { borrowed, chosen, DavitError, derived, type Handler, slot, sorted, z } from "davit/provider";
import type { Patience } from "../../core/errors.ts";
import { inside } from "../../core/links.ts";
import type { Aws, Ctx } from "../../core/service.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { ownId } from "./lookalike.ts";

const listings = new Map<string | undefined, Listing<VpcPeeringConnection>>();

/** Each of a connection's two regions has its own view of it. Default: the provider's region. */
function peeringsIn(region?: string): Listing<VpcPeeringConnection> {
  const listing = listings.get(region) ?? new Listing<VpcPeeringConnection>({
    resourceType: region ? `vpc-peering-connection in ${region}` : "vpc-peering-connection",
    idFilter: "vpc-peering-connection-id",
    id: (peering) => peering.VpcPeeringConnectionId,
    isGone: (peering) => statusOf(peering) === "deleted",
    page: (ctx, Filters, NextToken) =>
      ec2(ctx, "DescribeVpcPeeringConnections", { Filters, NextToken }, { region })
        .then((page) => ({ items: page.VpcPeeringConnections, next: page.NextToken })),
  });
  listings.set(region, listing);
  return listing;
}

export const peerings: Listing<VpcPeeringConnection> = peeringsIn();
const requestedBy = peerings.finder("requester-vpc-info.vpc-id", (item) => [item.RequesterVpcInfo?.VpcId]);

/** Connections in these states hold nothing and cannot be deleted. AWS stops listing them after a while. */
const DEAD = /^(failed|rejected|expired)$/;
const IN_TRANSITION: Patience = { on: /^InvalidStateTransition/, minutes: 2, why: "the peering to settle" };

const props = z.strictObject({
  vpc: inside("vpc").describe("The VPC that asks."),
  peerVpc: inside("vpc", { anywhere: true }).describe("The VPC that accepts, in any region or account."),
  peerRegion: chosen(z.string().regex(/^[a-z]+(-[a-z]+)+-\d+$/, 'Takes a region such as "eu-west-1"')).optional()
    .describe("Needed only where `peerVpc` is a plain id in another region."),
  peerOwnerId: chosen(z.string().regex(/^\d{12}$/, "Takes twelve digits, as a string")).optional()
    .describe("Needed only where `peerVpc` is a plain id in another account."),
  allowDnsResolution: z.boolean().default(false)
    .describe("From the peer, the public names of this VPC's instances lead to their private addresses."),
  peerAllowDnsResolution: z.boolean().default(false).describe("The same the other way round, within one account."),
  peerArn: borrowed<string | undefined>("peerVpc", "arn"),
  acceptedByDavit: derived(z.boolean()).describe("False where the peer is in another account."),
  tags,
});

const outputs = z.object({ status: z.string().describe('"active", or "pending-acceptance" by another account.') });

type Props = z.output<typeof props>;

export const vpcPeering = defineEc2({
  type: "aws.vpcPeering",
  description: "Joins two VPCs. Davit accepts the request too, unless the peer is in another account.",
  listing: peerings,
  props,
  outputs,
  claims: (p) => [slot("pair of VPCs", sorted([p.vpc, p.peerVpc]))],
  resolve: {
    acceptedByDavit: {
      from: ["peerArn", "peerRegion", "peerOwnerId", "peerAllowDnsResolution"],
      run(ctx, p) {
        const { region = ctx.client.region, account } = peerOf(ctx, p);
        if ((p.peerRegion ?? region) !== region || (p.peerOwnerId ?? account) !== account) {
          throw new DavitError(`peerVpc is in ${region} of account ${account}. Remove peerRegion and peerOwnerId.`);
        }
        if (account === ctx.client.account || !p.peerAllowDnsResolution) return account === ctx.client.account;
        throw new DavitError(`Only account ${account} can set the options of its side. Remove peerAllowDnsResolution.`);
      },
    },
  },
  async view(item, { id, wants }, ctx) {
    const { RequesterVpcInfo: ours, AccepterVpcInfo: theirs, Status } = item;
    const status = statusOf(item);
    const isFar = wants("peerAllowDnsResolution") && theirs?.Region !== ctx.client.region;
    const peerSide = isFar ? (await peeringsIn(theirs?.Region).get(ctx, id))?.AccepterVpcInfo : theirs;
    return {
      props: {
        vpc: ours?.VpcId,
        peerVpc: theirs?.VpcId,
        peerRegion: theirs?.Region,
        peerOwnerId: theirs?.OwnerId,
        allowDnsResolution: Boolean(ours?.PeeringOptions?.AllowDnsResolutionFromRemoteVpc),
        peerAllowDnsResolution: Boolean(peerSide?.PeeringOptions?.AllowDnsResolutionFromRemoteVpc),
        acceptedByDavit: theirs?.OwnerId === ctx.client.account && status === "active",
      },
      outputs: { status },
      pending: status === "initiating-request" || status === "provisioning" ? status : undefined,
      broken: DEAD.test(status) || status === "deleting"
        ? `AWS reports the peering as ${status} (${Status?.Message}).${status === "failed" ? ADVICE : ""}`
        : undefined,
    };
  },
  async locate(ctx, { vpc, peerVpc }) {
    const [ours, theirs] = await Promise.all([requestedBy(ctx, vpc), requestedBy(ctx, peerVpc)]);
    const to = (target: string) => (item: VpcPeeringConnection): boolean =>
      item.AccepterVpcInfo?.VpcId === target && !DEAD.test(statusOf(item));
    return (ours.find(to(peerVpc)) ?? theirs.find(to(vpc)))?.VpcPeeringConnectionId;
  },
  async create(ctx, intent) {
    const { region, account } = peerOf(ctx, intent.props);
    const { VpcPeeringConnection } = await ec2(ctx, "CreateVpcPeeringConnection", {
      VpcId: intent.props.vpc,
      PeerVpcId: intent.props.peerVpc,
      PeerRegion: region,
      PeerOwnerId: account,
      TagSpecifications: tagged(peerings, ctx, intent),
    });
    return { id: await ownId(peerings, ctx, intent, VpcPeeringConnection!) };
  },
  handlers: {
    accept: {
      keys: ["acceptedByDavit"],
      affects: ["status"],
      async run(ctx, { id, props }) {
        const { region } = peerOf(ctx, props);
        const { outputs } = await ctx.until(`${id} to reach the peer`);
        if (outputs?.status !== "active") {
          await ec2(ctx, "AcceptVpcPeeringConnection", { VpcPeeringConnectionId: id }, {
            region,
            retry: IN_TRANSITION,
          });
        }
        await ctx.until(`${id} to be active`, (live) => live.outputs?.status === "active");
        if (!region) return;
        await ctx.poll(
          `${id} to be active in ${region}`,
          async () => statusOf(await peeringsIn(region).get(ctx, id)) === "active",
        );
      },
    },
    dns: dnsHandler("allowDnsResolution"),
    peerDns: dnsHandler("peerAllowDnsResolution"),
  },
  async delete(ctx, { id }) {
    const isOver = async (): Promise<boolean> => {
      const item = await peerings.get(ctx, id);
      return !item || DEAD.test(statusOf(item));
    };
    const status = statusOf(await peerings.get(ctx, id));
    if (!DEAD.test(status) && status !== "deleting") {
      await ec2.remove(ctx, "DeleteVpcPeeringConnection", { VpcPeeringConnectionId: id }, { retry: IN_TRANSITION });
    }
    await ctx.poll(`${id} to be deleted`, isOver);
  },
});

const ADVICE = " Check that the VPCs' ranges do not overlap, and the peer's id, region and account.";

function statusOf(item: VpcPeeringConnection | undefined): string {
  return item?.Status?.Code ?? "unknown";
}

/** Where the peer is. The region is undefined if it is ours. */
function peerOf({ client }: Ctx, { peerArn, peerRegion, peerOwnerId }: Props): { region?: string; account: string } {
  const [region = peerRegion, account = peerOwnerId ?? client.account] = peerArn?.split(":").slice(3, 5) ?? [];
  return { region: region === client.region ? undefined : region, account };
}

/** Each side's option is set in that side's region. */
function dnsHandler(
  key: "allowDnsResolution" | "peerAllowDnsResolution",
): Handler<Props, z.output<typeof outputs>, Aws> {
  const side = key === "allowDnsResolution" ? "Requester" : "Accepter";
  return {
    keys: [key],
    after: ["accept"],
    async run(ctx, { id, props }) {
      const { region, account } = peerOf(ctx, props);
      if ((await ctx.until(`${id} to settle`)).outputs?.status !== "active") {
        throw new DavitError(`${key} can be set once account ${account} has accepted ${id}. Apply again after that.`);
      }
      await ec2(ctx, "ModifyVpcPeeringConnectionOptions", {
        VpcPeeringConnectionId: id,
        [`${side}PeeringConnectionOptions`]: { AllowDnsResolutionFromRemoteVpc: props[key] },
      }, { region: side === "Accepter" ? region : undefined });
      await ctx.until(`${key} to take effect`, (live) => live.props[key] === props[key]);
    },
  };
}
