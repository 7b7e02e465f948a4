import type { Vpc } from "@aws-sdk/client-ec2";
import { difference, echo, set, sorted, z } from "davit/provider";
import { arnOf, type Ctx } from "../../core/service.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { blockersOfVpc, onceFree } from "./blockers.ts";
import { associated, type Association, ensureAssociated, ensureDisassociated, sizedBlock } from "./blocks.ts";
import { evictFromVpc } from "./guard_duty.ts";

export const vpcs: Listing<Vpc> = new Listing({
  resourceType: "vpc",
  idFilter: "vpc-id",
  id: (vpc) => vpc.VpcId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeVpcs", { Filters, NextToken }).then((page) => ({ items: page.Vpcs, next: page.NextToken })),
});

export const vpc = defineEc2({
  type: "aws.vpc",
  description: "A private network.",
  listing: vpcs,
  props: z.strictObject({
    cidrBlock: sizedBlock,
    secondaryCidrBlocks: set(sizedBlock).default([]),
    amazonProvidedIpv6CidrBlock: z.boolean().default(false).describe("Asks for a /56 from Amazon's pool."),
    enableDnsSupport: z.boolean().default(true),
    enableDnsHostnames: z.boolean().default(false),
    instanceTenancy: z.enum(["default", "dedicated"]).default("default"),
    tags,
  }).refine((p) => p.enableDnsSupport || !p.enableDnsHostnames, {
    path: ["enableDnsHostnames"],
    message: "Needs enableDnsSupport",
  }),
  outputs: z.object({ arn: z.string(), cidrBlock: echo(z.string()), ipv6CidrBlock: z.string().optional() }),
  async view(item, { id, wants }, ctx) {
    // Each of these needs its own call.
    const [support, hostnames] = await Promise.all([
      wants("enableDnsSupport") && ec2(ctx, "DescribeVpcAttribute", { VpcId: id, Attribute: "enableDnsSupport" }),
      wants("enableDnsHostnames") && ec2(ctx, "DescribeVpcAttribute", { VpcId: id, Attribute: "enableDnsHostnames" }),
    ]);
    const [ipv6CidrBlock] = associated(ipv6Of(item));
    return {
      props: {
        cidrBlock: item.CidrBlock,
        secondaryCidrBlocks: sorted(associated(ipv4Of(item)).filter((block) => block !== item.CidrBlock)),
        amazonProvidedIpv6CidrBlock: ipv6CidrBlock !== undefined,
        instanceTenancy: item.InstanceTenancy as "default" | "dedicated",
        ...support && { enableDnsSupport: support.EnableDnsSupport?.Value },
        ...hostnames && { enableDnsHostnames: hostnames.EnableDnsHostnames?.Value },
      },
      outputs: { arn: arnOf(ctx, "ec2", `vpc/${id}`), cidrBlock: item.CidrBlock, ipv6CidrBlock },
      pending: item.State === "available" ? undefined : item.State,
    };
  },
  async create(ctx, intent) {
    const { cidrBlock: CidrBlock, instanceTenancy: InstanceTenancy } = intent.props;
    const { Vpc } = await ec2(ctx, "CreateVpc", {
      CidrBlock,
      InstanceTenancy,
      TagSpecifications: tagged(vpcs, ctx, intent),
    });
    return { id: Vpc!.VpcId! };
  },
  sets: ["instanceTenancy"],
  handlers: {
    dns: {
      keys: ["enableDnsSupport", "enableDnsHostnames"],
      async run(ctx, { id, props, changed }) {
        // AWS takes one attribute per call, and host names can be on only while DNS support is.
        const changes = [
          changed("enableDnsSupport") && { EnableDnsSupport: { Value: props.enableDnsSupport } },
          changed("enableDnsHostnames") && { EnableDnsHostnames: { Value: props.enableDnsHostnames } },
        ];
        for (const change of props.enableDnsSupport ? changes : changes.reverse()) {
          if (change) await ec2(ctx, "ModifyVpcAttribute", { VpcId: id, ...change });
        }
      },
    },
    blocks: {
      keys: ["secondaryCidrBlocks"],
      evicts: (before, after) => difference(before.secondaryCidrBlocks, after.secondaryCidrBlocks).removed.length > 0,
      async run(ctx, { id, before, props }) {
        const { added, removed } = difference(before.secondaryCidrBlocks, props.secondaryCidrBlocks);
        await disassociate(ctx, id, ipv4Of, (block) => removed.includes(block));
        for (const CidrBlock of added) await associate(ctx, id, ipv4Of, { CidrBlock });
      },
    },
    ipv6: {
      keys: ["amazonProvidedIpv6CidrBlock"],
      affects: ["ipv6CidrBlock"],
      evicts: (_, after) => !after.amazonProvidedIpv6CidrBlock,
      async run(ctx, { id, props }) {
        if (props.amazonProvidedIpv6CidrBlock) await associate(ctx, id, ipv6Of, { AmazonProvidedIpv6CidrBlock: true });
        else await disassociate(ctx, id, ipv6Of, () => true);
      },
    },
    tenancy: {
      keys: ["instanceTenancy"],
      accepts: (_, after) => after.instanceTenancy === "default" ? "update" : "replace",
      run: async (ctx, { id }) => void await ec2(ctx, "ModifyVpcTenancy", { VpcId: id, InstanceTenancy: "default" }),
    },
  },
  delete: (ctx, { id }) =>
    onceFree(ctx, (options) => ec2.remove(ctx, "DeleteVpc", { VpcId: id }, options), async () => {
      await evictFromVpc(ctx, id);
      return await blockersOfVpc(ctx, id);
    }),
});

function ipv4Of(item: Vpc | undefined): Association[] {
  return (item?.CidrBlockAssociationSet ?? [])
    .map((each) => ({ id: each.AssociationId!, block: each.CidrBlock!, ...each.CidrBlockState }));
}

export function ipv6Of(item: Vpc | undefined): Association[] {
  return (item?.Ipv6CidrBlockAssociationSet ?? [])
    .map((each) => ({ id: each.AssociationId!, block: each.Ipv6CidrBlock!, ...each.Ipv6CidrBlockState }));
}

async function associate(
  ctx: Ctx,
  id: string,
  of: typeof ipv4Of,
  request: { CidrBlock?: string; AmazonProvidedIpv6CidrBlock?: true },
): Promise<void> {
  const current = async (): Promise<Association[]> => of(await vpcs.get(ctx, id));
  await ensureAssociated(
    ctx,
    current,
    request.CidrBlock,
    () => ec2(ctx, "AssociateVpcCidrBlock", { VpcId: id, ...request }),
  );
}

function disassociate(ctx: Ctx, id: string, of: typeof ipv4Of, unwanted: (block: string) => boolean): Promise<void> {
  const current = async (): Promise<Association[]> => of(await vpcs.get(ctx, id));
  return ensureDisassociated(
    ctx,
    current,
    unwanted,
    (AssociationId) => ec2.remove(ctx, "DisassociateVpcCidrBlock", { AssociationId }),
  );
}
