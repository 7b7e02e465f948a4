import type { Address } from "@aws-sdk/client-ec2";
import { chosen, z } from "davit/provider";
import { failedWith } from "../../core/errors.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { type Finder, Listing } from "../listing.ts";
import { ec2 } from "../service.ts";

export const addresses: Listing<Address> = new Listing({
  resourceType: "elastic-ip",
  idFilter: "allocation-id",
  id: (address) => address.AllocationId,
  page: (ctx, Filters) => ec2(ctx, "DescribeAddresses", { Filters }).then((page) => ({ items: page.Addresses })),
});

/** The elastic IPs of a network interface. */
export const addressesOn: Finder<Address> = addresses.finder(
  "network-interface-id",
  (each) => [each.NetworkInterfaceId],
);

export const elasticIp = defineEc2({
  type: "aws.elasticIp",
  description: "A public IPv4 address that stays. Its id is its allocation's.",
  listing: addresses,
  props: z.strictObject({
    publicIpv4Pool: chosen(z.string()).optional().describe("A pool of your own addresses."),
    networkBorderGroup: chosen(z.string()).optional(),
    tags,
  }),
  outputs: z.object({ publicIp: z.string() }),
  loses: "its public address",
  view: (item) => ({
    props: { publicIpv4Pool: item.PublicIpv4Pool, networkBorderGroup: item.NetworkBorderGroup },
    outputs: { publicIp: item.PublicIp },
  }),
  async create(ctx, intent) {
    const { AllocationId, PublicIp } = await ec2(ctx, "AllocateAddress", {
      Domain: "vpc",
      PublicIpv4Pool: intent.props.publicIpv4Pool,
      NetworkBorderGroup: intent.props.networkBorderGroup,
      TagSpecifications: tagged(addresses, ctx, intent),
    });
    return { id: AllocationId!, outputs: { publicIp: PublicIp } };
  },
  async delete(ctx, { id, props }) {
    await ctx.poll("what still uses the address to let go of it", async () => {
      try {
        await ec2.remove(ctx, "ReleaseAddress", { AllocationId: id, NetworkBorderGroup: props.networkBorderGroup }, {
          retry: [],
        });
        return true;
      } catch (error) {
        // AuthFailure stands both for an address that is released already and for one that is in use.
        if (!failedWith(error, /^(AuthFailure|InvalidIPAddress\.InUse)/)) throw error;
        const address = await addresses.get(ctx, id);
        if (address?.InstanceId) await ec2.remove(ctx, "DisassociateAddress", { AssociationId: address.AssociationId });
        return !address;
      }
    });
  },
});
