import type { ScalingPolicy, TargetTrackingConfiguration } from "@aws-sdk/client-auto-scaling";
import { allPages, chosen, defineResource, echo, equal, identifying, type Live, parent, slot, z } from "davit/provider";
import { batchedByClient } from "../core/batch.ts";
import type { Patience } from "../core/errors.ts";
import { uses } from "../core/links.ts";
import { provider } from "../core/provider.ts";
import { report, SECOND, seconds, WEEK_IN_SECONDS } from "../core/schemas.ts";
import { arnOf, type Ctx } from "../core/service.ts";
import { autoScaling } from "./service.ts";

const REQUESTS = "ALBRequestCountPerTarget";
const PREDEFINED = [
  "ASGAverageCPUUtilization",
  "ASGAverageCPUUtilizationHighResolution",
  "ASGAverageNetworkIn",
  "ASGAverageNetworkOut",
  REQUESTS,
] as const;

const customMetric = z.strictObject({
  namespace: z.string().min(1),
  metricName: z.string().min(1),
  statistic: z.enum(["Average", "Minimum", "Maximum", "SampleCount", "Sum"]).default("Average"),
  dimensions: z.record(z.string(), z.string()).default({}),
  unit: z.string().min(1).optional(),
});

const props = z.strictObject({
  autoScalingGroup: parent("aws.autoScalingGroup", { vanishes: true, startsEmpty: true }),
  policyName: identifying(chosen(z.string().min(1).max(255))).optional().describe("Default: a generated name."),
  metric: z.union([z.enum(PREDEFINED), customMetric], `Takes ${PREDEFINED.join(", ")}, or { namespace, metricName }`)
    .default("ASGAverageCPUUtilization").describe("One of AWS's, or any metric in CloudWatch."),
  loadBalancer: uses("loadBalancer", { blocks: false }).optional().describe(`For ${REQUESTS}.`),
  targetGroup: uses("targetGroup", { blocks: false }).optional().describe(`For ${REQUESTS}.`),
  targetValue: z.number().positive().describe("The group grows and shrinks to keep the metric near this."),
  disableScaleIn: z.boolean().default(false),
  estimatedInstanceWarmup: seconds(0, WEEK_IN_SECONDS).optional().describe("Default: the group's."),
  enabled: z.boolean().default(true),
}).superRefine((p, ctx) =>
  report(
    ctx,
    (["loadBalancer", "targetGroup"] as const).map((key) => [
      (p.metric === REQUESTS) !== Boolean(p[key]),
      key,
      `The metric ${REQUESTS} needs this, and no other takes it`,
    ]),
  )
);

const outputs = z.object({ arn: z.string(), policyName: echo(z.string()) });

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

const METRIC = ["metric", "loadBalancer", "targetGroup"] as const;
const SETTINGS = [...METRIC, "targetValue", "disableScaleIn", "estimatedInstanceWarmup", "enabled"] as const;

const NOT_ROUTED: Patience = {
  on: /^ValidationError.*does not route traffic/,
  minutes: 5,
  why: "a listener to send traffic to the target group",
};

export const scalingPolicy = defineResource({
  type: "aws.scalingPolicy",
  description: "Sizes an auto scaling group so that a metric stays near a target. Its id is `GROUP:NAME`.",
  provider,
  props,
  outputs,
  // AWS allows a group one policy for each metric.
  claims: (p) => [
    slot("metric in a group", p.autoScalingGroup, ...METRIC.map((key) => p[key])),
    p.policyName !== undefined && slot("policy name in a group", p.autoScalingGroup, p.policyName),
  ],
  read: (ctx, subjects) =>
    Promise.all(subjects.map(async ({ id }) => {
      const found = (await policiesOf(ctx, id.split(":")[0])).find((each) => idOf(each) === id);
      return found && view(ctx, found);
    })),
  async locate(ctx, p) {
    const inGroup = await policiesOf(ctx, p.autoScalingGroup);
    const found = inGroup.find(({ PolicyName }) => PolicyName === p.policyName) ??
      inGroup.find((each) => METRIC.every((key) => equal(view(ctx, each).props[key], p[key])));
    return found && idOf(found);
  },
  childrenOf: { autoScalingGroup: async (ctx, group) => (await policiesOf(ctx, group)).map(idOf) },
  async create(ctx, { props, uniqueName }) {
    const policyName = props.policyName ?? uniqueName;
    const arn = await put(ctx, policyName, props);
    return { id: `${props.autoScalingGroup}:${policyName}`, outputs: { arn, policyName } };
  },
  sets: SETTINGS,
  handlers: {
    settings: { keys: SETTINGS, run: async (ctx, { id, props }) => void await put(ctx, nameIn(id), props) },
  },
  async delete(ctx, { id, props }) {
    await autoScaling.remove(ctx, "DeletePolicy", {
      AutoScalingGroupName: props.autoScalingGroup,
      PolicyName: nameIn(id),
    });
  },
});

/** One list of the region's policies serves all the groups. */
export const policiesOf: (ctx: Ctx, group: string) => Promise<ScalingPolicy[]> = batchedByClient(
  async (ctx, groups) => {
    const all = await allPages(async (NextToken) => {
      const page = await autoScaling(ctx, "DescribePolicies", { NextToken });
      return { items: page.ScalingPolicies, next: page.NextToken };
    });
    const byGroup = Map.groupBy(all, ({ AutoScalingGroupName }) => AutoScalingGroupName);
    return groups.map((group) => byGroup.get(group) ?? []);
  },
);

function idOf({ AutoScalingGroupName, PolicyName }: ScalingPolicy): string {
  return `${AutoScalingGroupName}:${PolicyName}`;
}

/** A group's name has no colon. */
function nameIn(id: string): string {
  return id.slice(id.indexOf(":") + 1);
}

function view(ctx: Ctx, policy: ScalingPolicy): Live<Props, Outputs> {
  const { TargetTrackingConfiguration: tracking, EstimatedInstanceWarmup: warmup } = policy;
  const { PredefinedMetricSpecification: predefined, CustomizedMetricSpecification: custom } = tracking ?? {};
  const metric = predefined?.PredefinedMetricType ?? (custom?.MetricName && {
    namespace: custom.Namespace!,
    metricName: custom.MetricName,
    statistic: custom.Statistic!,
    dimensions: Object.fromEntries(custom.Dimensions?.map(({ Name, Value }) => [Name, Value]) ?? []),
    ...custom.Unit && { unit: custom.Unit },
  });
  const [balancer, group] = predefined?.ResourceLabel?.split(/\/(?=targetgroup\/[^/]+\/[^/]+$)/) ?? [];
  return {
    props: {
      autoScalingGroup: policy.AutoScalingGroupName,
      policyName: policy.PolicyName,
      metric: metric || undefined,
      loadBalancer: balancer && arnOf(ctx, "elasticloadbalancing", `loadbalancer/${balancer}`),
      targetGroup: group && arnOf(ctx, "elasticloadbalancing", group),
      targetValue: tracking?.TargetValue,
      disableScaleIn: tracking?.DisableScaleIn ?? false,
      estimatedInstanceWarmup: warmup && warmup * SECOND,
      enabled: policy.Enabled ?? true,
    },
    outputs: { arn: policy.PolicyARN, policyName: policy.PolicyName },
    broken: metric ? undefined : "It does not track a single metric.",
  };
}

function metricInput({ metric, loadBalancer, targetGroup }: Props): Partial<TargetTrackingConfiguration> {
  if (typeof metric === "string") {
    const label = `${loadBalancer?.split(":loadbalancer/")[1]}/${targetGroup?.split(":").at(-1)}`;
    const ResourceLabel = metric === REQUESTS ? label : undefined;
    return { PredefinedMetricSpecification: { PredefinedMetricType: metric, ResourceLabel } };
  }
  const dimensions = Object.entries(metric.dimensions).map(([Name, Value]) => ({ Name, Value }));
  return {
    CustomizedMetricSpecification: {
      Namespace: metric.namespace,
      MetricName: metric.metricName,
      Statistic: metric.statistic,
      Dimensions: dimensions.length > 0 ? dimensions : undefined,
      Unit: metric.unit,
    },
  };
}

async function put(ctx: Ctx, PolicyName: string, p: Props): Promise<string> {
  const { PolicyARN } = await autoScaling(ctx, "PutScalingPolicy", {
    AutoScalingGroupName: p.autoScalingGroup,
    PolicyName,
    PolicyType: "TargetTrackingScaling",
    TargetTrackingConfiguration: { ...metricInput(p), TargetValue: p.targetValue, DisableScaleIn: p.disableScaleIn },
    EstimatedInstanceWarmup: p.estimatedInstanceWarmup && p.estimatedInstanceWarmup / SECOND,
    Enabled: p.enabled,
  }, { retry: NOT_ROUTED });
  return PolicyARN!;
}
