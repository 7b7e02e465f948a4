import type { NatGateway } from "@aws-sdk/client-ec2";
import { chosen, echo, z } from "davit/provider";
import { addressInUse, inside, internetFor, privateAddress, uses } from "../../core/links.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { elasticIp } from "./elastic_ip.ts";

export const gateways: Listing<NatGateway> = new Listing({
  resourceType: "natgateway",
  idFilter: "nat-gateway-id",
  id: (gateway) => gateway.NatGatewayId,
  isGone: ({ State }) => State === "deleted",
  page: (ctx, Filter, NextToken) =>
    ec2(ctx, "DescribeNatGateways", { Filter, NextToken }).then((page) => ({
      items: page.NatGateways,
      next: page.NextToken,
    })),
});

export const natGateway = defineEc2({
  type: "aws.natGateway",
  description: "Lets private subnets reach out.",
  listing: gateways,
  props: z.strictObject({
    subnet: inside("subnet"),
    elasticIp: uses("elasticIp").optional().describe("Left out, a public gateway allocates one, as its part `[ip]`."),
    connectivityType: z.enum(["public", "private"]).default("public"),
    privateIp: chosen(z.ipv4()).optional(),
    tags,
  }).refine((p) => p.connectivityType === "public" || !p.elasticIp, {
    path: ["elasticIp"],
    message: "A private gateway takes none",
  }),
  outputs: z.object({ publicIp: z.string().optional(), privateIp: echo(z.string()), networkInterface: z.string() }),
  expand: (p, part) =>
    p.elasticIp || p.connectivityType === "private" ? {} : { elasticIp: part("ip", elasticIp, { tags: p.tags }) },
  parts: [elasticIp],
  claims: (
    p,
  ) => [
    p.elasticIp !== undefined && addressInUse(p.elasticIp),
    p.privateIp !== undefined && privateAddress(p.subnet, p.privateIp),
  ],
  needs: { subnet: (p, lookup) => p.connectivityType === "private" ? [] : internetFor([p.subnet], lookup) },
  view({ NatGatewayAddresses = [], State, ...item }) {
    const address = NatGatewayAddresses.find(({ IsPrimary }) => IsPrimary) ?? NatGatewayAddresses.at(0);
    const failure = `The NAT gateway failed: ${item.FailureMessage} (${item.FailureCode})`;
    return {
      props: {
        subnet: item.SubnetId,
        elasticIp: address?.AllocationId,
        connectivityType: item.ConnectivityType ?? "public",
        privateIp: address?.PrivateIp,
      },
      outputs: {
        publicIp: address?.PublicIp,
        privateIp: address?.PrivateIp,
        networkInterface: address?.NetworkInterfaceId,
      },
      pending: State === "pending" ? State : undefined,
      broken: State === "failed" ? failure : State === "deleting" ? "It is being deleted." : undefined,
    };
  },
  async create(ctx, intent) {
    const { subnet, elasticIp, connectivityType, privateIp } = intent.props;
    const { NatGateway } = await ec2(ctx, "CreateNatGateway", {
      SubnetId: subnet,
      AllocationId: elasticIp,
      ConnectivityType: connectivityType,
      PrivateIpAddress: privateIp,
      ClientToken: intent.token,
      TagSpecifications: tagged(gateways, ctx, intent),
    });
    return { id: NatGateway!.NatGatewayId! };
  },
  async delete(ctx, { id }) {
    await ec2.remove(ctx, "DeleteNatGateway", { NatGatewayId: id });
    // A gateway holds its address and its subnet until it is deleted. A failed one holds nothing.
    await ctx.poll(
      `${id} to be deleted`,
      async () => ((await gateways.get(ctx, id))?.State ?? "failed") === "failed",
      30 * 60_000,
    );
  },
});
