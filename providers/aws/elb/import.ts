/** Load balancers for `davit import`. */
import type { Mention, TerraformObject } from "davit/provider";
import { arn, candidates, type Rules } from "../core/import.ts";
import type { Ctx } from "../core/service.ts";
import { instances } from "../ec2/compute/instances.ts";
import { groupOf } from "../ec2/contents.ts";
import { listeners, rules as listenerRules, targetGroups } from "./catalog.ts";
import * as types from "./mod.ts";
import { mappingsOf, type Place } from "./placement.ts";
import { isRegistered, targetsOf } from "./targets.ts";

const elbArn = (kind: string): RegExp => arn("elasticloadbalancing", `${kind}/[^,]+`);

/** Without a port, the id is completed from the group. */
function attachment(each: TerraformObject): Mention {
  return { id: [each.text("target_group_arn"), each.text("target_id"), each.text("port") ?? ""].join() };
}

/** An auto scaling group registers its own instances. */
async function attachmentsOf(ctx: Ctx, group: string): Promise<(string | undefined)[]> {
  return await Promise.all(
    (await targetsOf(ctx, group)).filter(isRegistered).map(async ({ Target }) => {
      const instance = Target!.Id!.startsWith("i-") ? await instances.get(ctx, Target!.Id!) : undefined;
      return groupOf(instance) ? undefined : [group, Target!.Id, Target!.Port].join();
    }),
  );
}

export const rules: readonly Rules[] = [
  {
    type: types.targetGroup,
    id: elbArn("targetgroup"),
    terraform: { aws_lb_target_group: "arn", aws_alb_target_group: "arn" },
    contents: async (ctx, { id }) => candidates("targetAttachment", await attachmentsOf(ctx, id)),
    tidy: ({ props }) => /^HTTP/.test(String(props.protocol)) ? { preserveClientIp: undefined } : {},
  },
  {
    type: types.targetAttachment,
    id: arn("elasticloadbalancing", "targetgroup/[^,]+,[^,]+,\\d+"),
    terraform: { aws_lb_target_group_attachment: attachment, aws_alb_target_group_attachment: attachment },
    inspect: async (ctx, { id }) =>
      id.endsWith(",") ? { id: id + (await targetGroups.get(ctx, id.split(",")[0]))?.Port } : undefined,
    tidy({ props }, imported) {
      const group = imported("aws.targetGroup").find(({ id }) => id === props.targetGroup);
      return group?.props.port === props.port ? { port: undefined } : {};
    },
  },
  {
    type: types.loadBalancer,
    id: elbArn("loadbalancer"),
    terraform: { aws_lb: "arn", aws_alb: "arn" },
    contents: async (ctx, { id, props }) => [
      ...candidates("listener", (await listeners.list(ctx, id)).map(listeners.spec.arn)),
      ...candidates("elasticIp", mappingsOf(props.subnets as Place[]).map(({ elasticIp }) => elasticIp)),
      ...candidates(
        "targetGroup",
        (await targetGroups.list(ctx, "")).filter((each) => each.LoadBalancerArns?.includes(id))
          .map(targetGroups.spec.arn),
      ),
    ],
    inspect: (_, { id }) => id.includes(":loadbalancer/gwy/") ? "Davit has no type for gateway balancers." : undefined,
    tidy: ({ props }) => props.crossZone === (props.type === "application") ? { crossZone: undefined } : {},
  },
  {
    type: types.listener,
    id: elbArn("listener"),
    terraform: { aws_lb_listener: "arn", aws_alb_listener: "arn" },
    label: ({ props }) => props.port,
    folds: { aws_lb_listener_certificate: "listener_arn", aws_alb_listener_certificate: "listener_arn" },
    async contents(ctx, { id }) {
      const all = id.includes(":listener/app/") ? await listenerRules.list(ctx, id) : [];
      return candidates("listenerRule", all.filter(({ IsDefault }) => !IsDefault).map(listenerRules.spec.arn));
    },
    tidy: ({ props }) => (props.extraCertificates as string[]).length > 0 ? {} : { extraCertificates: undefined },
  },
  {
    type: types.listenerRule,
    id: elbArn("listener-rule"),
    terraform: { aws_lb_listener_rule: "arn", aws_alb_listener_rule: "arn" },
    label: ({ props }) => props.priority,
  },
];
