/** Auto scaling for `davit import`. */
import { arn, candidates, type Rules } from "../core/import.ts";
import * as types from "./mod.ts";
import { policiesOf } from "./scaling_policy.ts";

export const rules: readonly Rules[] = [
  {
    type: types.autoScalingGroup,
    id: arn("autoscaling", "autoScalingGroup:[^:]+:autoScalingGroupName/(?<id>.+)"),
    terraform: { aws_autoscaling_group: "id" },
    folds: {
      aws_autoscaling_attachment: "autoscaling_group_name",
      aws_autoscaling_group_tag: "autoscaling_group_name",
      aws_autoscaling_traffic_source_attachment: "autoscaling_group_name",
    },
    contents: async (ctx, { id, props }) => [
      ...candidates("launchTemplate", [props.launchTemplate as string]),
      ...candidates("scalingPolicy", (await policiesOf(ctx, id)).map(({ PolicyName }) => `${id}:${PolicyName}`)),
    ],
    // Left out, the version follows the template's.
    keep: ["launchTemplateVersion"],
    tidy({ props }, imported) {
      const template = imported("aws.launchTemplate").find(({ id }) => id === props.launchTemplate);
      const follows = template?.outputs.version === props.launchTemplateVersion;
      // Written down, today's capacity would undo all scaling.
      return { desiredCapacity: undefined, ...follows && { launchTemplateVersion: undefined } };
    },
  },
  {
    type: types.scalingPolicy,
    id: arn("autoscaling", "scalingPolicy:[^:]+:autoScalingGroupName/(?<id>.+)"),
    inspect: (_, { id }) => ({ id: id.replace(":policyName/", ":") }),
    terraform: {
      aws_autoscaling_policy: (each) => ({ id: `${each.text("autoscaling_group_name")}:${each.text("name")}` }),
    },
  },
];
