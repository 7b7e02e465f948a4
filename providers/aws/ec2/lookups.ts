/** Look-ups in EC2. All of one kind share one list, which also tells what there is when nothing matches. */
import type { SecurityGroup, Subnet, Vpc } from "@aws-sdk/client-ec2";
import { defineLookup, ipv4Cidr, type Match, z } from "davit/provider";
import { inside } from "../core/links.ts";
import { hasTags, wantedTags } from "../core/lookups.ts";
import { provider } from "../core/provider.ts";
import type { Ctx } from "../core/service.ts";
import type { Tags } from "../core/tags.ts";
import type { Listing } from "./listing.ts";
import { associated } from "./network/blocks.ts";
import { groups } from "./network/security_group.ts";
import { outputsOf as subnetOutputs, subnets as subnetListing } from "./network/subnet.ts";
import { ipv6Of, vpcs } from "./network/vpc.ts";
import { ec2 } from "./service.ts";

type Fields = Readonly<Record<string, string | boolean | undefined>>;
type Query = { readonly tags: Tags; readonly vpc?: string };

interface Searcher<O> {
  find(ctx: Ctx, query: Query): Promise<Match<O>[]>;
  candidates(ctx: Ctx, query: Query): Promise<string[]>;
}

/** @param fieldsOf What a query is compared with, beside `id` and `tags`. */
function searcher<Item, O>(
  listing: Listing<Item>,
  fieldsOf: (item: Item) => Fields,
  outputsOf: (item: Item, ctx: Ctx) => Partial<O>,
): Searcher<O> {
  const { resourceType, id: idOf } = listing.spec;
  const all = (ctx: Ctx): Promise<Item[]> => ctx.shared(`every ${resourceType}`, () => listing.where(ctx, {}));
  const summarize = (item: Item): string =>
    Object.entries({ Name: listing.tagsOf(item).tags.Name, ...fieldsOf(item) }).filter(([, value]) => value)
      .map(([key, value]) => `${key}: ${JSON.stringify(value)}`).join(", ");
  return {
    async find(ctx, { tags, ...wanted }): Promise<Match<O>[]> {
      const matches = (await all(ctx)).filter((item) => {
        const fields: Fields = { id: idOf(item), ...fieldsOf(item) };
        return hasTags(listing.rawTags(item), tags) &&
          Object.entries(wanted).every(([key, value]) => value === undefined || fields[key] === value);
      });
      return matches.map((item) => ({ id: idOf(item)!, outputs: outputsOf(item, ctx), summary: summarize(item) }));
    },
    async candidates(ctx, { vpc }): Promise<string[]> {
      const items = await all(ctx);
      const near = items.filter((item) => fieldsOf(item).vpc === vpc);
      return (near.length > 0 ? near : items).map((item) => `${idOf(item)} (${summarize(item)})`);
    },
  };
}

/** An object that another account shares with this one keeps that account in its ARN. */
function arnFor({ client: { partition, region, account } }: Ctx, resource: string, owner: string = account): string {
  return `arn:${partition}:ec2:${region}:${owner}:${resource}`;
}

const id = z.string().min(1).optional();

export const vpc = defineLookup({
  type: "aws.lookup.vpc",
  description: "A VPC.",
  standsFor: "aws.vpc",
  provider,
  query: z.strictObject({
    id,
    tags: wantedTags,
    cidrBlock: ipv4Cidr.optional(),
    default: z.boolean().optional().describe("Whether it is the region's default VPC."),
  }),
  outputs: z.object({ arn: z.string(), cidrBlock: z.string(), ipv6CidrBlock: z.string().optional() }),
  ...searcher(vpcs, (item: Vpc) => ({ cidrBlock: item.CidrBlock, default: Boolean(item.IsDefault) }), (item, ctx) => ({
    arn: arnFor(ctx, `vpc/${item.VpcId}`, item.OwnerId),
    cidrBlock: item.CidrBlock,
    ipv6CidrBlock: associated(ipv6Of(item))[0],
  })),
});

const subnetQuery = {
  vpc: inside("vpc").optional(),
  tags: wantedTags,
  availabilityZone: z.string().optional(),
  defaultForAz: z.boolean().optional().describe("Whether it is the default VPC's subnet for its zone."),
};

const subnetSearch = searcher(subnetListing, (item: Subnet) => ({
  vpc: item.VpcId,
  cidrBlock: item.CidrBlock,
  availabilityZone: item.AvailabilityZone,
  defaultForAz: Boolean(item.DefaultForAz),
}), subnetOutputs);

export const subnet = defineLookup({
  type: "aws.lookup.subnet",
  description: "One subnet.",
  standsFor: "aws.subnet",
  provider,
  query: z.strictObject({ id, ...subnetQuery, cidrBlock: ipv4Cidr.optional() }),
  outputs: z.object({
    arn: z.string(),
    vpc: z.string(),
    cidrBlock: z.string(),
    availabilityZone: z.string(),
    ipv6CidrBlock: z.string().optional(),
  }),
  ...subnetSearch,
});

export const subnets = defineLookup({
  type: "aws.lookup.subnets",
  description: "All the subnets that match, in the order of their zones and then of their ids. None is an error.",
  provider,
  query: z.strictObject(subnetQuery),
  outputs: z.object({ ids: z.array(z.string()), availabilityZones: z.array(z.string()).describe("One for each id.") }),
  async find(ctx, query) {
    const found = (await subnetSearch.find(ctx, query)).map(({ id, outputs }) => [outputs.availabilityZone!, id])
      .sort();
    const availabilityZones = found.map(([zone]) => zone);
    const ids = found.map(([, id]) => id);
    return ids.length > 0 ? [{ id: ids.join(), outputs: { ids, availabilityZones } }] : [];
  },
  candidates: subnetSearch.candidates,
});

export const securityGroup = defineLookup({
  type: "aws.lookup.securityGroup",
  description: "A security group.",
  standsFor: "aws.securityGroup",
  provider,
  query: z.strictObject({ id, vpc: inside("vpc").optional(), groupName: z.string().optional(), tags: wantedTags }),
  outputs: z.object({ arn: z.string(), groupName: z.string(), vpc: z.string() }),
  ...searcher(groups, (item: SecurityGroup) => ({ vpc: item.VpcId, groupName: item.GroupName }), (item, ctx) => ({
    arn: arnFor(ctx, `security-group/${item.GroupId}`, item.OwnerId),
    groupName: item.GroupName,
    vpc: item.VpcId,
  })),
});

export const availabilityZones = defineLookup({
  type: "aws.lookup.availabilityZones",
  description: "The region's zones by name, without local and Wavelength zones. An outage does not change the list.",
  provider,
  query: z.strictObject({}),
  outputs: z.object({
    names: z.array(z.string()),
    zoneIds: z.array(z.string()).describe("The same in every account."),
  }),
  async find(ctx) {
    const { AvailabilityZones = [] } = await ctx.shared("zones", () => ec2(ctx, "DescribeAvailabilityZones", {}));
    const zones = AvailabilityZones.filter(({ ZoneType }) => (ZoneType ?? "availability-zone") === "availability-zone")
      .map(({ ZoneName, ZoneId }) => [ZoneName!, ZoneId!]).sort();
    const outputs = { names: zones.map(([name]) => name), zoneIds: zones.map(([, id]) => id) };
    return [{ id: ctx.client.region, outputs }];
  },
});
