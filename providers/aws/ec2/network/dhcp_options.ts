import type { DhcpOptions } from "@aws-sdk/client-ec2";
import { difference, equal, set, slot, sorted, z } from "davit/provider";
import { uses } from "../../core/links.ts";
import type { Ctx } from "../../core/service.ts";
import { withLateArrivals } from "../../core/sets.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { vpcs } from "./vpc.ts";

const optionSets = new Listing<DhcpOptions>({
  resourceType: "dhcp-options",
  idFilter: "dhcp-options-id",
  id: (options) => options.DhcpOptionsId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeDhcpOptions", { Filters, NextToken })
      .then((page) => ({ items: page.DhcpOptions, next: page.NextToken })),
});

const vpcsWithOptions = vpcs.finder("dhcp-options-id", (vpc) => [vpc.DhcpOptionsId]);

/** AWS's name for each option. */
const KEYS = {
  domainName: "domain-name",
  domainNameServers: "domain-name-servers",
  ntpServers: "ntp-servers",
  netbiosNameServers: "netbios-name-servers",
  netbiosNodeType: "netbios-node-type",
  ipv6AddressPreferredLeaseTime: "ipv6-address-preferred-lease-time",
} as const;

type Option = keyof typeof KEYS;
const OPTIONS = Object.keys(KEYS) as Option[];

const address = z.union([z.ipv4(), z.ipv6()], "Takes an IP address");
const nameServer = z.union([address, z.literal("AmazonProvidedDNS")], 'Takes an IP address or "AmazonProvidedDNS"');

export const dhcpOptions = defineEc2({
  type: "aws.dhcpOptions",
  description: "What instances are told about DNS and time. A changed option makes a new set, which the VPCs move to.",
  listing: optionSets,
  props: z.strictObject({
    domainName: z.string().min(1).optional(),
    domainNameServers: z.array(nameServer).max(8).default([])
      .describe('In order of preference. Left out, instances get none: name "AmazonProvidedDNS" to keep AWS\'s.'),
    ntpServers: z.array(address).max(8).default([]),
    netbiosNameServers: z.array(z.ipv4()).max(4).default([]),
    netbiosNodeType: z.literal([1, 2, 4, 8]).optional(),
    ipv6AddressPreferredLeaseTime: z.int().min(140).max(2 ** 31 - 1).optional().describe("In seconds."),
    vpcs: set(uses("vpc", { blocks: false })).default([])
      .describe("The VPCs that use it. One that is taken off the list gets AWS's `default`, which is no set."),
    tags,
  }).refine((p) => OPTIONS.some((option) => valuesOf(p[option]).length > 0), {
    message: `Takes at least one of ${OPTIONS.join(", ")}`,
  }),
  claims: (p) => p.vpcs.map((vpc) => ({ ...slot("VPC's DHCP options", vpc), seized: true as const })),
  async view({ DhcpConfigurations = [] }, { id, wants }, ctx) {
    const list = (option: Option): string[] =>
      DhcpConfigurations.find(({ Key }) => Key === KEYS[option])?.Values?.map(({ Value }) => Value!) ?? [];
    const number = (option: Option): number | undefined => list(option).map(Number).at(0);
    return {
      props: {
        domainName: list("domainName").join(" ") || undefined,
        domainNameServers: list("domainNameServers"),
        ntpServers: list("ntpServers"),
        netbiosNameServers: list("netbiosNameServers"),
        netbiosNodeType: number("netbiosNodeType") as 1 | 2 | 4 | 8 | undefined,
        ipv6AddressPreferredLeaseTime: number("ipv6AddressPreferredLeaseTime"),
        ...wants("vpcs") && { vpcs: await usersOf(ctx, id) },
      },
    };
  },
  async create(ctx, intent) {
    const { DhcpOptions } = await ec2(ctx, "CreateDhcpOptions", {
      DhcpConfigurations: OPTIONS.map((option) => ({ Key: KEYS[option], Values: valuesOf(intent.props[option]) }))
        .filter(({ Values }) => Values.length > 0),
      TagSpecifications: tagged(optionSets, ctx, intent),
    });
    return { id: DhcpOptions!.DhcpOptionsId!, outputs: {} };
  },
  handlers: {
    vpcs: {
      keys: ["vpcs"],
      run: async (ctx, { id, planned, props }) =>
        await setUsers(ctx, id, withLateArrivals(await usersOf(ctx, id), planned.vpcs, props.vpcs)),
    },
  },
  async delete(ctx, { id }) {
    await setUsers(ctx, id, []);
    await ec2.remove(ctx, "DeleteDhcpOptions", { DhcpOptionsId: id });
  },
});

function valuesOf(option: string | number | string[] | undefined): string[] {
  return [option ?? []].flat().map(String);
}

async function usersOf(ctx: Ctx, id: string): Promise<string[]> {
  return sorted((await vpcsWithOptions(ctx, id)).map(({ VpcId }) => VpcId!));
}

/** It asks who uses the set now, since a VPC that has moved to another one must stay there. */
async function setUsers(ctx: Ctx, id: string, wanted: string[]): Promise<void> {
  const { added, removed } = difference(await usersOf(ctx, id), wanted);
  if (added.length + removed.length === 0) return;
  for (const VpcId of added) await ec2(ctx, "AssociateDhcpOptions", { VpcId, DhcpOptionsId: id });
  for (const VpcId of removed) await ec2.remove(ctx, "AssociateDhcpOptions", { VpcId, DhcpOptionsId: "default" });
  await ctx.poll("the VPCs to change their options", async () => equal(await usersOf(ctx, id), wanted));
}
