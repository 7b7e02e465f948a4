import type { ModifySubnetAttributeRequest, Subnet } from "@aws-sdk/client-ec2";
import { chosen, echo, type Handler, ipv6Cidr, range, z } from "davit/provider";
import { inside } from "../../core/links.ts";
import type { Aws, Ctx } from "../../core/service.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { interfacesWith, onceFree } from "./blockers.ts";
import { associated, type Association, ensureAssociated, ensureDisassociated, sizedBlock } from "./blocks.ts";
import { evictFromSubnet } from "./guard_duty.ts";

export const subnets: Listing<Subnet> = new Listing({
  resourceType: "subnet",
  idFilter: "subnet-id",
  id: (subnet) => subnet.SubnetId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeSubnets", { Filters, NextToken }).then((page) => ({ items: page.Subnets, next: page.NextToken })),
});

const props = z.strictObject({
  vpc: inside("vpc"),
  cidrBlock: sizedBlock,
  availabilityZone: chosen(z.string()).optional(),
  ipv6CidrBlock: ipv6Cidr.optional().describe("A part of the VPC's `ipv6CidrBlock`, usually a /64."),
  assignIpv6AddressOnCreation: z.boolean().default(false),
  mapPublicIpOnLaunch: z.boolean().default(false),
  enableDns64: z.boolean().default(false),
  tags,
}).refine((p) => p.ipv6CidrBlock !== undefined || !p.assignIpv6AddressOnCreation, {
  path: ["assignIpv6AddressOnCreation"],
  message: "Needs an ipv6CidrBlock",
});

const outputs = z.object({
  arn: z.string(),
  vpc: echo(z.string()),
  cidrBlock: echo(z.string()),
  availabilityZone: echo(z.string()),
  ipv6CidrBlock: echo(z.string().optional()),
});

type Flag = "AssignIpv6AddressOnCreation" | "MapPublicIpOnLaunch" | "EnableDns64";

export const subnet = defineEc2({
  type: "aws.subnet",
  description: "A range of a VPC's addresses in one zone.",
  listing: subnets,
  props,
  outputs,
  claims: (p) => [range(p.vpc, p.cidrBlock), p.ipv6CidrBlock !== undefined && range(p.vpc, p.ipv6CidrBlock)],
  view: (item) => ({
    props: {
      vpc: item.VpcId,
      cidrBlock: item.CidrBlock,
      availabilityZone: item.AvailabilityZone,
      ipv6CidrBlock: associated(ipv6Of(item))[0],
      assignIpv6AddressOnCreation: Boolean(item.AssignIpv6AddressOnCreation),
      mapPublicIpOnLaunch: Boolean(item.MapPublicIpOnLaunch),
      enableDns64: Boolean(item.EnableDns64),
    },
    outputs: outputsOf(item),
    pending: isSettled(item) ? undefined : "pending",
    broken: item.State?.startsWith("failed") ? `AWS reports the subnet as ${item.State}.` : undefined,
  }),
  async create(ctx, intent) {
    const { vpc, cidrBlock, availabilityZone, ipv6CidrBlock } = intent.props;
    const { Subnet } = await ec2(ctx, "CreateSubnet", {
      VpcId: vpc,
      CidrBlock: cidrBlock,
      AvailabilityZone: availabilityZone,
      Ipv6CidrBlock: ipv6CidrBlock,
      TagSpecifications: tagged(subnets, ctx, intent),
    });
    return { id: Subnet!.SubnetId!, outputs: isSettled(Subnet!) ? outputsOf(Subnet!) : undefined };
  },
  sets: ["ipv6CidrBlock"],
  handlers: {
    ipv6: {
      keys: ["ipv6CidrBlock", "assignIpv6AddressOnCreation"],
      affects: ["ipv6CidrBlock"],
      async run(ctx, { id, before, props: { ipv6CidrBlock: block, assignIpv6AddressOnCreation: assign }, changed }) {
        const moves = changed("ipv6CidrBlock");
        if (before.assignIpv6AddressOnCreation && (moves || !assign)) {
          await setFlag(ctx, id, "AssignIpv6AddressOnCreation", false);
        }
        if (moves) await setIpv6Block(ctx, id, block);
        if (assign) await setFlag(ctx, id, "AssignIpv6AddressOnCreation", true);
      },
    },
    publicIp: flag("mapPublicIpOnLaunch", "MapPublicIpOnLaunch"),
    dns64: { ...flag("enableDns64", "EnableDns64"), after: ["ipv6"] },
  },
  delete: (ctx, { id, props }) =>
    onceFree(ctx, (options) => ec2.remove(ctx, "DeleteSubnet", { SubnetId: id }, options), async () => {
      await evictFromSubnet(ctx, props.vpc, id);
      return await interfacesWith(ctx, "subnet-id", id);
    }),
});

function ipv6Of(item: Subnet | undefined): Association[] {
  return (item?.Ipv6CidrBlockAssociationSet ?? [])
    .map((each) => ({ id: each.AssociationId!, block: each.Ipv6CidrBlock!, ...each.Ipv6CidrBlockState }));
}

function isSettled(item: Subnet): boolean {
  return item.State === "available" && !ipv6Of(item).some(({ State }) => State === "associating");
}

export function outputsOf(item: Subnet): Partial<z.output<typeof outputs>> {
  const { SubnetArn: arn, CidrBlock: cidrBlock, AvailabilityZone: availabilityZone } = item;
  return { arn, vpc: item.VpcId, cidrBlock, availabilityZone, ipv6CidrBlock: associated(ipv6Of(item))[0] };
}

function flag(
  key: "mapPublicIpOnLaunch" | "enableDns64",
  name: Flag,
): Handler<z.output<typeof props>, z.output<typeof outputs>, Aws> {
  return { keys: [key], run: (ctx, { id, props }) => setFlag(ctx, id, name, props[key]) };
}

/** Waits for the flag to read back, since an instance launched before then would not get it. */
async function setFlag(ctx: Ctx, id: string, name: Flag, Value: boolean): Promise<void> {
  await ec2(ctx, "ModifySubnetAttribute", { SubnetId: id, [name]: { Value } } satisfies ModifySubnetAttributeRequest);
  await ctx.poll(`${name} to take effect`, async () => (await subnets.get(ctx, id))?.[name] === Value, 5 * 60_000);
}

async function setIpv6Block(ctx: Ctx, id: string, block: string | undefined): Promise<void> {
  const current = async (): Promise<Association[]> => ipv6Of(await subnets.get(ctx, id));
  await ensureDisassociated(
    ctx,
    current,
    (other) => other !== block,
    (AssociationId) => ec2.remove(ctx, "DisassociateSubnetCidrBlock", { AssociationId }),
  );
  if (!block) return;
  await ensureAssociated(
    ctx,
    current,
    block,
    () => ec2(ctx, "AssociateSubnetCidrBlock", { SubnetId: id, Ipv6CidrBlock: block }),
  );
}
