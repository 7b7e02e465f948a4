import { chosen, derived, duration, echo, identifying, set, setting, z } from "davit/provider";
import { uses } from "../core/links.ts";
import { tags } from "../core/tags.ts";

const size = z.int().min(0);
const version = z.union([z.int().min(1), z.enum(["$Default", "$Latest"])], 'Takes a number, "$Default" or "$Latest"')
  .default("$Default");
const seconds = duration.refine((milliseconds) => milliseconds % 1000 === 0, 'Takes whole seconds, such as "90s"');

export const instanceRefresh = z.strictObject({
  minHealthyPercentage: z.int().min(0).max(100).default(100),
  maxHealthyPercentage: z.int().min(100).max(200).default(100)
    .describe("With both at 100, a new instance starts before an old one stops."),
  instanceWarmup: seconds.optional(),
  scaleInProtectedInstances: z.enum(["Refresh", "Ignore", "Wait"]).optional()
    .describe('Default: "Refresh", which replaces them too.'),
  timeout: duration.prefault("1h").describe("How long the refresh may go without progress."),
});

export const props = z.strictObject({
  autoScalingGroupName: identifying(
    chosen(z.string().regex(/^[!-9;-~]{1,255}$/, "Takes up to 255 ASCII characters, without spaces or colons")),
  ).optional().describe("Default: a generated name."),
  launchTemplate: uses("launchTemplate"),
  launchTemplateVersion: version
    .describe("Left out, it follows the `version` of a template that is given as a resource."),
  subnets: set(uses("subnet")).min(1, "Takes at least one subnet"),
  minSize: size,
  maxSize: size,
  desiredCapacity: chosen(size).optional().describe("Leave it out if scaling policies set it."),
  targetGroups: set(uses("targetGroup", { fills: true })).default([]),
  healthCheckType: z.enum(["EC2", "ELB"]).default("EC2").describe(
    '"ELB" also replaces instances that are unhealthy in a target group.',
  ),
  healthCheckGracePeriod: seconds.prefault("5m"),
  defaultInstanceWarmup: seconds.optional(),
  maxInstanceLifetime: seconds.refine((milliseconds) => milliseconds >= 86_400_000, "Takes a day or more").optional(),
  terminationPolicies: z.array(z.string()).min(1).default(["Default"]),
  capacityRebalance: z.boolean().default(false).describe("Replaces Spot Instances before they are interrupted."),
  newInstancesProtectedFromScaleIn: z.boolean().default(false),
  instanceRefresh: setting(instanceRefresh).optional()
    .describe("If set, even to `{}`, running instances are replaced in batches when the template changes."),
  capacityTimeout: setting(duration).prefault("10m").describe("How long to wait for instances. 0 does not wait."),
  tags: tags.describe("The instances that it launches get them too."),
  // AWS stores neither of these. They stay pending, across runs, until their handlers have seen the work finish.
  inService: derived(z.boolean()),
  instancesRun: derived(chosen(z.object({ launchTemplate: uses("launchTemplate", { blocks: false }), version }))),
}).superRefine(({ minSize, maxSize, desiredCapacity = minSize }, ctx) => {
  if (maxSize < minSize) ctx.addIssue({ code: "custom", path: ["maxSize"], message: "Cannot be less than minSize" });
  else if (desiredCapacity < minSize || desiredCapacity > maxSize) {
    ctx.addIssue({ code: "custom", path: ["desiredCapacity"], message: "Must lie between minSize and maxSize" });
  }
});

export const outputs = z.object({ arn: z.string(), autoScalingGroupName: echo(z.string()) });

export type Props = z.output<typeof props>;
export type Refresh = z.output<typeof instanceRefresh>;
export type Outputs = z.output<typeof outputs>;
