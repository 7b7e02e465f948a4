import type { CustomerGateway } from "@aws-sdk/client-ec2";
import { canonical, slot, z } from "davit/provider";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { ownId } from "./lookalike.ts";
import { CONNECTED, progressOf, VPN_TYPE } from "./vpn.ts";

const gateways = new Listing<CustomerGateway>({
  resourceType: "customer-gateway",
  idFilter: "customer-gateway-id",
  id: (gateway) => gateway.CustomerGatewayId,
  isGone: ({ State }) => State === "deleted",
  page: (ctx, Filters) =>
    ec2(ctx, "DescribeCustomerGateways", { Filters }).then((page) => ({ items: page.CustomerGateways })),
});

const withIdentity = gateways.finder(undefined, (item) => [canonical(identityOf(propsOf(item)))]);

const props = z.strictObject({
  ipAddress: z.union([z.ipv4(), z.ipv6()], "Takes an IP address").optional().describe("The device's outside address."),
  bgpAsn: z.int().min(1).max(2 ** 32 - 2).default(65000),
  deviceName: z.string().min(1).max(255).optional().describe("Tells apart gateways with the same address and ASN."),
  certificate: z.string().regex(/^arn:[\w-]+:acm:/, "Takes the ARN of a certificate in ACM").optional()
    .describe("A private certificate, with which the device needs no fixed address."),
  tags,
}).refine((p) => p.ipAddress !== undefined || p.certificate !== undefined, {
  message: "Takes an ipAddress, a certificate, or both",
});

type Device = Omit<z.output<typeof props>, "tags">;

export const customerGateway = defineEc2({
  type: "aws.customerGateway",
  description: "Your own end of a VPN.",
  listing: gateways,
  props,
  claims: (p) => [slot("address, ASN and device name", ...identityOf(p))],
  view: (item) => ({ props: propsOf(item), ...progressOf(item.State) }),
  locate: async (ctx, p) => (await withIdentity(ctx, canonical(identityOf(p)))).at(0)?.CustomerGatewayId,
  async create(ctx, intent) {
    const { ipAddress, bgpAsn, deviceName, certificate } = intent.props;
    const { CustomerGateway } = await ec2(ctx, "CreateCustomerGateway", {
      Type: VPN_TYPE,
      IpAddress: ipAddress,
      [bgpAsn < 2 ** 31 ? "BgpAsn" : "BgpAsnExtended"]: bgpAsn,
      DeviceName: deviceName,
      CertificateArn: certificate,
      TagSpecifications: tagged(gateways, ctx, intent),
    });
    return { id: await ownId(gateways, ctx, intent, CustomerGateway!) };
  },
  async delete(ctx, { id }) {
    await ec2.remove(ctx, "DeleteCustomerGateway", { CustomerGatewayId: id }, { retry: CONNECTED });
    await ctx.untilGone();
  },
});

function propsOf(item: CustomerGateway): Device {
  return {
    ipAddress: item.IpAddress || undefined,
    bgpAsn: Number(item.BgpAsnExtended || item.BgpAsn),
    deviceName: item.DeviceName || undefined,
    certificate: item.CertificateArn || undefined,
  };
}

/** The fields by which AWS identifies a gateway. */
function identityOf({ ipAddress, certificate, bgpAsn, deviceName }: Device): unknown[] {
  return [ipAddress ?? certificate, bgpAsn, deviceName];
}
