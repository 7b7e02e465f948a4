import type { GetHostedZoneResponse, ResourceRecordSet, VPC, VPCRegion } from "@aws-sdk/client-route-53";
import { chunks, DavitError, derived, echo, equal, set, setting, slot, sorted, type Subject, z } from "davit/provider";
import { whileNew } from "../core/calls.ts";
import type { Patience } from "../core/errors.ts";
import { uses } from "../core/links.ts";
import type { Ctx } from "../core/service.ts";
import { creationTags, defineTagged, type Tagging } from "../core/tagged.ts";
import { readTags, tagList, tags } from "../core/tags.ts";
import { changeRecords } from "./changes.ts";
import { dnsName, plainName } from "./names.ts";
import { propsOf, recordId } from "./record_schema.ts";
import { route53 } from "./service.ts";
import { isValidation } from "./validation.ts";
import { allZones, isBuiltIn, recordsIn, tagsOfZones, zoneArn, zoneId } from "./zones.ts";

const vpc = uses("vpc", { blocks: false, foreign: true });

const props = z.strictObject({
  name: dnsName.refine((name) => !name.startsWith("*"), "A zone's name has no wildcard"),
  vpcs: set(z.union([vpc, z.strictObject({ vpc, region: z.string().min(1) })], "Takes a VPC, or { vpc, region }"))
    .default([]).describe("With any, the zone is private to them. One in another region is `{ vpc, region }`."),
  comment: z.string().max(256).default(""),
  deleteRecords: setting(z.boolean()).default(false).describe(
    "Deleting the zone also deletes records that others added.",
  ),
  tags,
  // The create takes no tags. They stay pending, across runs, until the handler has set them.
  tagged: derived(z.boolean()),
});

const outputs = z.object({
  arn: z.string(),
  name: echo(z.string()),
  nameServers: z.array(z.string()).describe("For the registrar, or an NS record in the parent zone. None if private."),
});

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;
type Network = Props["vpcs"][number];

const MOST_TAGS = 10;

const tagging: Tagging<Props, Outputs> = {
  async add(ctx, { id: ResourceId }, tags) {
    for (const AddTags of chunks(tagList(tags), MOST_TAGS)) {
      await route53(ctx, "ChangeTagsForResource", { ResourceType: "hostedzone", ResourceId, AddTags });
    }
  },
  async remove(ctx, { id: ResourceId }, keys) {
    for (const RemoveTagKeys of chunks(keys, MOST_TAGS)) {
      await route53(ctx, "ChangeTagsForResource", { ResourceType: "hostedzone", ResourceId, RemoveTagKeys });
    }
  },
};

export const hostedZone = defineTagged({
  type: "aws.hostedZone",
  description: "The DNS records of a domain, for the internet or for some VPCs.",
  spans: ["region"],
  props,
  outputs,
  loses: "its name servers",
  protection: {
    off: { deleteRecords: true },
    reason: async (ctx, { id }, children) => whyNotEmpty(id, await contentsOf(ctx, id), children),
  },
  expand: () => ({ tagged: true }),
  claims: ({ name, vpcs }) => vpcs.map((each) => slot("private zone name in a VPC", name, idOf(each))),
  tagging,
  async get(ctx, subject) {
    const { HostedZone: zone, VPCs = [], DelegationSet } = await describe(ctx, subject) ?? {};
    if (!zone) return undefined;
    const id = zoneId(zone);
    const name = plainName(zone.Name!);
    const vpcs = sorted(VPCs.map((each) => asDeclared(ctx, each, subject.props.vpcs)));
    const nameServers = DelegationSet?.NameServers ?? [];
    return {
      id,
      props: { name, vpcs, comment: zone.Config?.Comment ?? "" },
      outputs: { arn: zoneArn(ctx, id), name, nameServers },
      tags: await ctx.batch(tagsOfZones, id),
    };
  },
  async all(ctx, { held }) {
    const ids = (await allZones(ctx)).filter((zone) => !zone.LinkedService).map(zoneId).filter((id) => !held.has(id));
    return (await tagsOfZones(ctx, ids)).map((tags, index) => ({ id: ids[index], tags }));
  },
  async missing(ctx, ids) {
    const existing = new Set((await allZones(ctx)).map(zoneId));
    return ids.filter((id) => !existing.has(id));
  },
  find: async (ctx, { token }) => (await allZones(ctx)).filter((zone) => zone.CallerReference === token).map(zoneId),
  async predict(ctx, { props: { name, vpcs } }) {
    if (equal(vpcs, [])) await refuseTwin(ctx, name);
    return {};
  },
  async create(ctx, { token, props: { name, comment, vpcs } }) {
    const isPrivate = vpcs.length > 0;
    const { HostedZone } = await route53(ctx, "CreateHostedZone", {
      Name: name,
      CallerReference: token,
      HostedZoneConfig: { Comment: comment, PrivateZone: isPrivate },
      VPC: isPrivate ? vpcInput(ctx, vpcs[0]) : undefined,
    }, { retry: lagOf(ctx, vpcs) });
    return { id: zoneId(HostedZone!) };
  },
  sets: ["comment"],
  handlers: {
    tagged: {
      keys: ["tagged"],
      run: async (ctx, zone) => void await tagging.add(ctx, zone, creationTags(ctx, zone)),
    },
    comment: {
      keys: ["comment"],
      run: async (ctx, { id, props }) =>
        void await route53(ctx, "UpdateHostedZoneComment", { Id: id, Comment: props.comment }),
    },
    vpcs: {
      keys: ["vpcs"],
      accepts: (before, after) => !before.vpcs?.length === !after.vpcs.length ? "update" : "replace",
      // In this order, since a private zone cannot lose its last VPC.
      async run(ctx, { id: HostedZoneId, planned, props: { vpcs } }) {
        const { VPCs = [] } = await route53(ctx, "GetHostedZone", { Id: HostedZoneId });
        for (const each of vpcs.filter((each) => !VPCs.some(({ VPCId }) => VPCId === idOf(each)))) {
          const input = { HostedZoneId, VPC: vpcInput(ctx, each) };
          await route53(ctx, "AssociateVPCWithHostedZone", input, { retry: lagOf(ctx, [each]) });
        }
        const going = new Set(planned.vpcs?.map(idOf)).difference(new Set(vpcs.map(idOf)));
        for (const VPC of VPCs.filter(({ VPCId }) => going.has(VPCId!))) {
          await route53.remove(ctx, "DisassociateVPCFromHostedZone", { HostedZoneId, VPC }, {
            gone: /^VPCAssociationNot/,
          });
        }
      },
    },
  },
  async delete(ctx, { id, props }) {
    const left = await contentsOf(ctx, id);
    const why = !props.deleteRecords && whyNotEmpty(id, left, []);
    if (why) throw new DavitError(`${why}. Delete them, or set \`deleteRecords: true\`.`);
    await Promise.all(left.map((set) => changeRecords(ctx, id, [{ Action: "DELETE", ResourceRecordSet: set }])));
    await route53.remove(ctx, "DeleteHostedZone", { Id: id });
  },
});

/** Route 53 would make a second public zone of the name, which nobody asks, since the domain is delegated to the first. */
async function refuseTwin(ctx: Ctx, name: string): Promise<void> {
  const ids = (await allZones(ctx)).filter((zone) => plainName(zone.Name!) === name && !zone.Config?.PrivateZone).map(
    zoneId,
  );
  const marks = (await tagsOfZones(ctx, ids)).map((tags) => readTags(tags).mark);
  const twin = ids.find((_, index) => marks[index].owner !== ctx.owner);
  if (!twin) return;
  throw new DavitError(
    `${twin} is a zone for ${name} already, and this deployment did not make it. ` +
      `Use it through aws.lookup.hostedZone(), or take it over with the option \`adopt: "${twin}"\`.`,
  );
}

async function contentsOf(ctx: Ctx, zone: string): Promise<ResourceRecordSet[]> {
  const records = await recordsIn(ctx, zone);
  return [...records.values()].flat().filter((set) => !isBuiltIn(set, records));
}

/** Names the records that block the zone's delete: all but those that the plan deletes, and certificate validations. */
function whyNotEmpty(zone: string, sets: ResourceRecordSet[], leaving: readonly { id: string }[]): string | undefined {
  const ids = new Set(leaving.map(({ id }) => id));
  const others = sets.filter((set) => !isValidation(set)).map((set) => propsOf(zone, set))
    .filter((record) => !ids.has(recordId(record))).map(({ name, type }) => `${name} ${type}`);
  if (others.length === 0) return undefined;
  const more = others.length > 3 ? ` and ${others.length - 3} more` : "";
  return `It holds records that are not this deployment's (${others.slice(0, 3).join(", ")}${more})`;
}

/** The list of zones lacks only the VPCs, and the name servers, which never change. */
async function describe(
  ctx: Ctx,
  { id, outputs: { nameServers } }: Subject<Props, Outputs>,
): Promise<Partial<GetHostedZoneResponse> | undefined> {
  const listed = ctx.refreshing && nameServers?.length && (await allZones(ctx)).find((zone) => zoneId(zone) === id);
  if (listed) return { HostedZone: listed, DelegationSet: { NameServers: nameServers } };
  return await route53.get(ctx, "GetHostedZone", { Id: id });
}

function idOf(network: Network): string {
  return (network as { vpc?: string }).vpc ?? network as string;
}

function vpcInput(ctx: Ctx, network: Network): VPC {
  const region = typeof network === "string" ? ctx.client.region : network.region;
  return { VPCId: idOf(network), VPCRegion: region as VPCRegion };
}

/** Keeps a VPC in the form in which it was given, so that changing the default region causes no diff. */
function asDeclared(ctx: Ctx, { VPCId, VPCRegion }: VPC, declared: readonly Network[] = []): Network {
  return [declared].flat().find((each) => idOf(each) === VPCId) ??
    (VPCRegion === ctx.client.region ? VPCId! : { vpc: VPCId!, region: VPCRegion! });
}

function lagOf(ctx: Ctx, vpcs: readonly Network[]): Patience[] {
  return whileNew(ctx, vpcs.map(idOf), /^InvalidVPCId/);
}
