import type { SecurityGroup, SecurityGroupRule } from "@aws-sdk/client-ec2";
import {
  chosen,
  difference,
  echo,
  type Handler,
  identifying,
  set,
  slot,
  sorted,
  type Subject,
  z,
} from "davit/provider";
import { inside } from "../../core/links.ts";
import { arnOf, type Aws, type Ctx } from "../../core/service.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { onceFree, usersOfGroup } from "./blockers.ts";
import { associated } from "./blocks.ts";
import {
  authorize,
  checkRule,
  type Direction,
  exchange,
  modify,
  normalRule,
  readRule,
  revoke,
  type Rule,
  ruleClaim,
  ruleListing,
  ruleShape,
  rulesOfGroup,
} from "./rules.ts";
import { ipv6Of, vpcs } from "./vpc.ts";

export const groups: Listing<SecurityGroup> = new Listing({
  resourceType: "security-group",
  idFilter: "group-id",
  id: (group) => group.GroupId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeSecurityGroups", { Filters, NextToken }).then((page) => ({
      items: page.SecurityGroups,
      next: page.NextToken,
    })),
});

const inVpc = groups.finder("vpc-id", ({ VpcId }) => [VpcId]);

const rules = set(z.strictObject(ruleShape).superRefine(checkRule).transform(normalRule)).refine(
  (list) => new Set(list.map((rule) => ruleClaim("", "ingress", rule).key)).size === list.length,
  { message: "Two rules differ only in their description. Remove one", when: ({ issues }) => issues.length === 0 },
);

const label = z.string().regex(
  /^[\w .:/()#,@[\]+=&;{}!$*-]{1,255}$/,
  "Takes up to 255 ASCII letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*",
);

const props = z.strictObject({
  vpc: inside("vpc"),
  groupName: identifying(chosen(label)).optional().describe(
    "Default: a generated name, so that a replacement can be created first.",
  ),
  description: label.default("Managed by Davit"),
  ingress: rules.optional().describe("The complete list, except for rules that an `aws.securityGroupRule` owns."),
  egress: rules.optional().describe("Left out, AWS's allow-all stays. An empty list allows nothing."),
  tags,
});

const outputs = z.object({ arn: z.string(), groupName: echo(z.string()) });

type Props = z.output<typeof props>;
const DIRECTIONS = ["ingress", "egress"] as const;

export const securityGroup = defineEc2({
  type: "aws.securityGroup",
  description: "A firewall for the interfaces that use it.",
  listing: groups,
  props,
  outputs,
  claims: (p, { id }) => [
    typeof p.groupName === "string" && slot("name", p.vpc, p.groupName.toLowerCase()),
    ...DIRECTIONS.flatMap((direction) =>
      Array.isArray(p[direction]) ? p[direction].map((rule) => ruleClaim(id, direction, rule)) : []
    ),
  ],
  readMore: (ctx, { id, props, wants }) =>
    Promise.all(
      DIRECTIONS.filter(wants).map(async (direction) => {
        const namesItself = props[direction]?.some(({ group }) => group === id) ?? false;
        return [direction, sorted((await inlineRules(ctx, id, direction)).map((rule) => readRule(rule, namesItself)))];
      }),
    ),
  view: (item, { id }, ctx, lists) => ({
    props: { vpc: item.VpcId, groupName: item.GroupName, description: item.Description, ...Object.fromEntries(lists) },
    outputs: { arn: arnOf(ctx, "ec2", `security-group/${id}`), groupName: item.GroupName },
  }),
  async locate(ctx, { vpc, groupName }) {
    // Filters are case-sensitive, but group names are unique regardless of case.
    const all = groupName ? await inVpc(ctx, vpc) : [];
    return all.find(({ GroupName }) => GroupName!.toLowerCase() === groupName!.toLowerCase())?.GroupId;
  },
  async create(ctx, intent) {
    // AWS reserves names that start with "sg-".
    const { vpc, description, groupName = intent.uniqueName.replace(/^sg-/, "sg_") } = intent.props;
    const { GroupId } = await ec2(ctx, "CreateSecurityGroup", {
      VpcId: vpc,
      GroupName: groupName,
      Description: description,
      TagSpecifications: tagged(groups, ctx, intent),
    });
    return { id: GroupId!, outputs: { arn: arnOf(ctx, "ec2", `security-group/${GroupId}`), groupName } };
  },
  handlers: { egress: rulesHandler("egress"), ingress: rulesHandler("ingress") },
  release: { ingress: releaser("ingress"), egress: releaser("egress") },
  delete: (ctx, { id }) =>
    onceFree(
      ctx,
      (options) => ec2.remove(ctx, "DeleteSecurityGroup", { GroupId: id }, options),
      () => usersOfGroup(ctx, id),
    ),
});

/** What AWS gives an interface that names no group. */
export async function defaultGroupsOf(ctx: Ctx, vpc: string): Promise<string[]> {
  return (await groups.where(ctx, { "vpc-id": [vpc], "group-name": ["default"] })).map(({ GroupId }) => GroupId!);
}

/** A rule with a mark belongs to an `aws.securityGroupRule`, of this deployment or another. */
async function inlineRules(ctx: Ctx, id: string, direction: Direction): Promise<SecurityGroupRule[]> {
  const all = await rulesOfGroup(ctx, id);
  return all.filter((rule) => rule.IsEgress === (direction === "egress") && !ruleListing.tagsOf(rule).mark.owner);
}

/** What AWS gives a new group, less what an `aws.securityGroupRule` provides. */
async function defaultRules(ctx: Ctx, id: string, direction: Direction, vpc: string): Promise<Rule[]> {
  if (direction === "ingress") return [];
  const hasIpv6 = associated(ipv6Of(await vpcs.get(ctx, vpc))).length > 0;
  const owned = (await rulesOfGroup(ctx, id)).filter((rule) => rule.IsEgress && ruleListing.tagsOf(rule).mark.owner)
    .map((rule) => readRule(rule, false)).filter(({ protocol }) => protocol === "all").map(({ cidr }) => cidr);
  return difference(owned, ["0.0.0.0/0", ...hasIpv6 ? ["::/0"] : []]).added.map((cidr) => ({ protocol: "all", cidr }));
}

function rulesHandler(direction: Direction): Handler<Props, z.output<typeof outputs>, Aws> {
  return {
    keys: [direction],
    async run(ctx, { id, before, planned, props }) {
      const wanted = props[direction] ?? await defaultRules(ctx, id, direction, props.vpc);
      // A group that was just made has not been read. It has no rule for ingress, and AWS's own for egress.
      const known = before[direction] ?? (direction === "ingress" ? [] : undefined);
      const { added, removed } = difference(known, wanted);
      if (known && removed.length === 0) return void await authorize(ctx, id, direction, added);

      const held = await ctx.poll("the group's rules to become visible", async () => {
        const found = await inlineRules(ctx, id, direction);
        return (known !== undefined || found.length > 0) && found;
      });
      const keyOf = (rule: Rule): string => ruleClaim(id, direction, rule).key;
      const spare = new Map(held.map((item) => [keyOf(readRule(item, false)), item]));
      const missing: Rule[] = [];
      const reworded: { id: string; rule: Rule }[] = [];
      for (const rule of wanted) {
        const item = spare.get(keyOf(rule));
        spare.delete(keyOf(rule));
        if (!item) missing.push(rule);
        else if ((item.Description || undefined) !== rule.description) {
          reworded.push({ id: item.SecurityGroupRuleId!, rule });
        }
      }
      // A rule that was added since the plan stays.
      const shown = new Set((planned[direction] ?? known)?.map(keyOf) ?? spare.keys());
      await modify(ctx, id, reworded);
      await exchange(ctx, id, direction, [...spare].flatMap(([key, item]) => shown.has(key) ? item : []), missing);
    },
  };
}

function releaser(direction: Direction): (ctx: Ctx, subject: Subject<Props, unknown>, ids: string[]) => Promise<void> {
  return async (ctx, { id }, ids) => {
    const naming = (await inlineRules(ctx, id, direction)).filter((rule) =>
      ids.includes(rule.ReferencedGroupInfo?.GroupId ?? "")
    );
    await revoke(ctx, id, direction, naming.map((rule) => rule.SecurityGroupRuleId!));
  };
}
