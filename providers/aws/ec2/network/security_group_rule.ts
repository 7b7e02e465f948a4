import { DavitError, type Intent, setting, z } from "davit/provider";
import { failedWith } from "../../core/errors.ts";
import { inside } from "../../core/links.ts";
import type { Ctx } from "../../core/service.ts";
import { creationTags } from "../../core/tagged.ts";
import { type Tags, tags } from "../../core/tags.ts";
import { defineEc2, setTags, tagged } from "../define.ts";
import {
  authorize,
  checkRule,
  type Direction,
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
import { groups } from "./security_group.ts";

export const securityGroupRule = defineEc2({
  type: "aws.securityGroupRule",
  description: "One rule of a security group, which may be declared elsewhere. The group's own lists leave it alone.",
  listing: ruleListing,
  props: z.strictObject({
    securityGroup: inside("securityGroup", { vanishes: true }),
    direction: z.enum(["ingress", "egress"]).default("ingress"),
    ...ruleShape,
    port: setting(ruleShape.port).describe("Short for the same `fromPort` and `toPort`."),
    tags,
  }).superRefine(checkRule),
  normalize: {
    fromPort: (_, { props }) => normalRule(props).fromPort,
    toPort: (_, { props }) => normalRule(props).toPort,
    self: (self) => self || undefined,
  },
  claims: (p) => [ruleClaim(p.securityGroup, p.direction, p)],
  view: (item, { props }) => ({
    props: {
      securityGroup: item.GroupId,
      direction: item.IsEgress ? "egress" as const : "ingress" as const,
      ...readRule(item, props.group === item.GroupId),
    },
  }),
  async create(ctx, intent) {
    const { securityGroup, direction } = intent.props;
    const [id] = await authorize(ctx, securityGroup, direction, [intent.props], tagged(ruleListing, ctx, intent))
      .catch(async (error) => {
        if (!failedWith(error, /^InvalidPermission\.Duplicate/)) throw error;
        return [await takeOverDefault(ctx, intent)];
      });
    return { id, outputs: {} };
  },
  sets: ["protocol", "fromPort", "toPort", "description"],
  handlers: {
    rule: {
      keys: ["protocol", "fromPort", "toPort", "description"],
      run: (ctx, { id, props }) => modify(ctx, props.securityGroup, [{ id, rule: props }]),
    },
  },
  delete: (ctx, { id, props }) => revoke(ctx, props.securityGroup, props.direction, [id]),
});

type Props = Rule & { securityGroup: string; direction: Direction; tags: Tags };

/** AWS puts an allow-all egress rule into each new group. In a group of ours, that becomes the declared rule. */
async function takeOverDefault(ctx: Ctx, intent: Intent<Props>): Promise<string> {
  const { securityGroup, direction, protocol, cidr } = intent.props;
  const { key } = ruleClaim(securityGroup, direction, intent.props);
  const [group, twin] = await ctx.poll("the rule that is there already to become visible", async () => {
    const [group, rules] = await Promise.all([groups.get(ctx, securityGroup), rulesOfGroup(ctx, securityGroup)]);
    const twin = rules.find((item) =>
      ruleClaim(securityGroup, item.IsEgress ? "egress" : "ingress", readRule(item, false)).key === key
    );
    return group && twin && [group, twin] as const;
  }, 60_000);
  const id = twin.SecurityGroupRuleId!;
  const isDefault = direction === "egress" && protocol === "all" && cidr?.endsWith("/0");
  if (!isDefault || ruleListing.tagsOf(twin).mark.owner || groups.tagsOf(group).mark.owner !== ctx.owner) {
    throw new DavitError(`${securityGroup} has this rule already. Take it over with \`adopt: "${id}"\`, or remove it.`);
  }
  await setTags(ctx, id, creationTags(ctx, intent));
  if (twin.Description !== intent.props.description) await modify(ctx, securityGroup, [{ id, rule: intent.props }]);
  return id;
}
