import { derived, echo, set, setting, sorted, z } from "davit/provider";
import { whileNew } from "../core/calls.ts";
import { uses } from "../core/links.ts";
import { creationTags } from "../core/tagged.ts";
import { tagList, tags } from "../core/tags.ts";
import { instances, subnetGroups } from "./catalogs.ts";
import { defineRds, listAll, name, nameFor } from "./define.ts";
import { rds } from "./service.ts";

export const subnets = set(uses("subnet")).min(2, "RDS needs subnets in at least two zones");

export const description = z.string().min(1).max(255).default("Managed by Davit");

const UNSEEN_SUBNET = /^(InvalidSubnet|InvalidParameterValue: .*subnets)/;

export const dbSubnetGroup = defineRds({
  type: "aws.dbSubnetGroup",
  description: "The subnets that a database may be placed in. Its id is its name.",
  catalog: subnetGroups,
  props: z.strictObject({
    name,
    description,
    subnets: subnets.describe(
      "In at least two zones. Removing all, or one that a database is in, replaces the group.",
    ),
    occupied: derived(setting(z.array(z.string()))),
    tags,
  }),
  outputs: z.object({ name: echo(z.string()), arn: z.string(), vpc: z.string() }),
  async view({ Subnets = [], ...item }, { id }, ctx) {
    const zones = (await listAll(ctx, instances)).filter(({ DBSubnetGroup }) => DBSubnetGroup?.DBSubnetGroupName === id)
      .flatMap((each) => [each.AvailabilityZone, each.SecondaryAvailabilityZone ?? []].flat());
    const idsOf = (some: typeof Subnets): string[] => sorted(some.map((subnet) => subnet.SubnetIdentifier!));
    return {
      props: {
        description: item.DBSubnetGroupDescription,
        subnets: idsOf(Subnets),
        occupied: idsOf(Subnets.filter((subnet) => zones.includes(subnet.SubnetAvailabilityZone?.Name))),
      },
      outputs: { vpc: item.VpcId },
    };
  },
  async create(ctx, intent) {
    await rds(ctx, "CreateDBSubnetGroup", {
      DBSubnetGroupName: nameFor(intent),
      DBSubnetGroupDescription: intent.props.description,
      SubnetIds: intent.props.subnets,
      Tags: tagList(creationTags(ctx, intent)),
    }, { retry: whileNew(ctx, intent.props.subnets, UNSEEN_SUBNET) });
    return { id: nameFor(intent) };
  },
  sets: ["subnets", "description"],
  handlers: {
    subnets: {
      keys: ["subnets", "description"],
      // A group cannot change its VPC. Keeping at least one subnet proves that it does not.
      accepts({ subnets: before = [], occupied = [] }, { subnets }) {
        const stays = (subnet: string): boolean => subnets.includes(subnet);
        return before.some(stays) && occupied.every(stays) ? "update" : "replace";
      },
      async run(ctx, { id, props }) {
        await rds(ctx, "ModifyDBSubnetGroup", {
          DBSubnetGroupName: id,
          DBSubnetGroupDescription: props.description,
          SubnetIds: props.subnets,
        }, { retry: whileNew(ctx, props.subnets, UNSEEN_SUBNET) });
      },
    },
  },
  async delete(ctx, { id }) {
    const retry = { on: /^InvalidDBSubnetGroupState/, minutes: 5, why: "its databases to go" };
    await rds.remove(ctx, "DeleteDBSubnetGroup", { DBSubnetGroupName: id }, { retry });
  },
});
