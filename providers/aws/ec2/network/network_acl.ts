import type { NetworkAcl } from "@aws-sdk/client-ec2";
import { DavitError, equal, type Handler, set, slot, sorted, z } from "davit/provider";
import { failedWith } from "../../core/errors.ts";
import { inside, uses } from "../../core/links.ts";
import type { Aws, Ctx } from "../../core/service.ts";
import { withLateArrivals } from "../../core/sets.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { entries, readEntries, writeEntries } from "./acl_entries.ts";
import type { Direction } from "./rules.ts";
import { subnets } from "./subnet.ts";

export const acls: Listing<NetworkAcl> = new Listing({
  resourceType: "network-acl",
  idFilter: "network-acl-id",
  id: (acl) => acl.NetworkAclId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeNetworkAcls", { Filters, NextToken })
      .then((page) => ({ items: page.NetworkAcls, next: page.NextToken })),
});

const aclsInVpc = acls.finder("vpc-id", (acl) => [acl.VpcId]);

const props = z.strictObject({
  vpc: inside("vpc"),
  ingress: entries.default([]).describe("What no entry allows is denied, replies to outgoing traffic included."),
  egress: entries.default([]).describe("What no entry allows is denied, replies to incoming traffic included."),
  subnets: set(uses("subnet", { blocks: false })).default([])
    .describe("One that is taken off the list goes back to the VPC's default ACL."),
  tags,
});

export const networkAcl = defineEc2({
  type: "aws.networkAcl",
  description: "A stateless firewall around subnets. They join it once its entries are in place.",
  listing: acls,
  props,
  claims: (p) => p.subnets.map((subnet) => ({ ...slot("subnet's network ACL", subnet), seized: true as const })),
  view: (item, { wants }) => ({
    props: {
      vpc: item.VpcId,
      ingress: readEntries(item, "ingress"),
      egress: readEntries(item, "egress"),
      // If the code sets no `subnets`, those that are associated anyway are left unmanaged.
      ...wants("subnets") && { subnets: sorted((item.Associations ?? []).map(({ SubnetId }) => SubnetId!)) },
    },
  }),
  async create(ctx, intent) {
    const { NetworkAcl } = await ec2(ctx, "CreateNetworkAcl", {
      VpcId: intent.props.vpc,
      ClientToken: intent.token,
      TagSpecifications: tagged(acls, ctx, intent),
    });
    return { id: NetworkAcl!.NetworkAclId!, outputs: {} };
  },
  handlers: {
    ingress: entriesHandler("ingress"),
    egress: entriesHandler("egress"),
    subnets: {
      keys: ["subnets"],
      after: ["ingress", "egress"],
      async run(ctx, { id, planned, props }) {
        const now = (await ctx.read())?.props.subnets ?? [];
        await setSubnets(ctx, id, props.vpc, withLateArrivals(now, planned.subnets, props.subnets));
      },
    },
  },
  async delete(ctx, { id, props }) {
    await setSubnets(ctx, id, props.vpc, []);
    await ec2.remove(ctx, "DeleteNetworkAcl", { NetworkAclId: id });
  },
});

function entriesHandler(direction: Direction): Handler<z.output<typeof props>, Record<string, never>, Aws> {
  return {
    keys: [direction],
    async run(ctx, { id, before, props }) {
      await writeEntries(ctx, id, direction, before[direction], props[direction]);
      await ctx.until("the entries to take effect", (live) => equal(live.props[direction], props[direction]));
    },
  };
}

/** A subnet is always in exactly one ACL. It moves by the id of its association, which each move changes. */
async function setSubnets(ctx: Ctx, id: string, vpc: string, wanted: readonly string[]): Promise<void> {
  await ctx.poll("the subnets to move", async () => {
    const all = await aclsInVpc(ctx, vpc);
    const held = all.flatMap(({ Associations = [] }) => Associations);
    const unseen = wanted.filter((subnet) => !held.some(({ SubnetId }) => SubnetId === subnet));
    await Promise.all(unseen.map((subnet) => checkIsIn(ctx, subnet, vpc)));

    const fallback = all.find(({ IsDefault }) => IsDefault)?.NetworkAclId;
    const misplaced = held.filter(({ SubnetId, NetworkAclId }) => wanted.includes(SubnetId!) !== (NetworkAclId === id));
    for (const { SubnetId, NetworkAclAssociationId: AssociationId } of misplaced) {
      const joins = wanted.includes(SubnetId!);
      if (!joins && fallback === id) {
        throw new DavitError(
          `${id} is its VPC's default ACL, which holds every subnet that no other does, such as ${SubnetId}. ` +
            "Leave `subnets` out, and set `retain: true`: it cannot be deleted.",
        );
      }
      await ec2(ctx, "ReplaceNetworkAclAssociation", { AssociationId, NetworkAclId: joins ? id : fallback })
        // Another ACL has taken the subnet since it was read.
        .catch((error) => failedWith(error, /^InvalidAssociationID\.NotFound/i) || Promise.reject(error));
    }
    return unseen.length + misplaced.length === 0;
  }, 5 * 60_000);
}

async function checkIsIn(ctx: Ctx, subnet: string, vpc: string): Promise<void> {
  const found = await subnets.get(ctx, subnet);
  if (found ? found.VpcId === vpc : ctx.isFresh(subnet)) return;
  throw new DavitError(`${vpc} has no subnet ${subnet}. An ACL takes only subnets of its own VPC.`);
}
