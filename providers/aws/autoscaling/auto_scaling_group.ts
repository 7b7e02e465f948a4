import type { AutoScalingGroup, UpdateAutoScalingGroupType } from "@aws-sdk/client-auto-scaling";
import { difference, equal, type Live, type Ref, slot, sorted, type Subject } from "davit/provider";
import { internetFor } from "../core/links.ts";
import type { Ctx } from "../core/service.ts";
import { withLateArrivals } from "../core/sets.ts";
import { creationTags, defineTagged, type Tagged } from "../core/tagged.ts";
import { NEW_PROFILE } from "../ec2/compute/launch.ts";
import { occupied, refreshInstances } from "./instance_refresh.ts";
import {
  BUSY,
  GROUP_GONE,
  groupNamed,
  hasJoined,
  join,
  lagOf,
  leave,
  ownedGroups,
  targetGroupStates,
  untilHealthyIn,
  untilInService,
  untilServing,
} from "./scaling.ts";
import { instanceRefresh, type Outputs, outputs, type Props, props } from "./schema.ts";
import { autoScaling } from "./service.ts";
import { groupTags, tagging } from "./tagging.ts";

type Request = Omit<UpdateAutoScalingGroupType, "AutoScalingGroupName">;

const SIZE = ["minSize", "maxSize", "desiredCapacity"] as const;
const SETTINGS = [
  "launchTemplate",
  "launchTemplateVersion",
  "subnets",
  "healthCheckType",
  "healthCheckGracePeriod",
  "defaultInstanceWarmup",
  "maxInstanceLifetime",
  "terminationPolicies",
  "capacityRebalance",
  "newInstancesProtectedFromScaleIn",
] as const satisfies (keyof Props)[];

export const autoScalingGroup = defineTagged({
  type: "aws.autoScalingGroup",
  description: "Keeps a number of instances running, and in its target groups. Its id is its name.",
  props,
  outputs,
  loses: "its instances",
  expand({ launchTemplate, launchTemplateVersion, instanceRefresh }) {
    // With a number in place of "$Default", a plan shows that the group is affected by a change to its template.
    const version = launchTemplateVersion ?? (launchTemplate as { version?: Ref<number> }).version;
    const instancesRun = instanceRefresh && { launchTemplate, version };
    return { launchTemplateVersion: version, inService: true, instancesRun };
  },
  claims: ({ autoScalingGroupName: name }) => [name !== undefined && slot("name", "auto scaling group", name)],
  needs: { subnets: (p, lookup) => lookup(p.launchTemplate)?.publicIp ? internetFor(p.subnets, lookup) : [] },
  tagging,
  async get(ctx, subject) {
    const group = await groupNamed(ctx, subject.id);
    return group && await view(ctx, group, subject);
  },
  idFor: (_, { props, uniqueName }) => props.autoScalingGroupName ?? uniqueName,
  locate: async (ctx, { autoScalingGroupName: name }) => name && (await groupNamed(ctx, name))?.AutoScalingGroupName,
  all: async (ctx) =>
    (await ownedGroups(ctx)).filter(({ Status }) => !Status)
      .map((group) => ({ id: group.AutoScalingGroupName!, tags: group.Tags })),
  async create(ctx, intent) {
    const p = intent.props;
    const name = p.autoScalingGroupName ?? intent.uniqueName;
    await autoScaling(ctx, "CreateAutoScalingGroup", {
      AutoScalingGroupName: name,
      ...settingsOf(p),
      MinSize: p.minSize,
      MaxSize: p.maxSize,
      DesiredCapacity: await startingCapacity(ctx, p, ctx.predecessor),
      TargetGroupARNs: p.targetGroups.length > 0 ? p.targetGroups : undefined,
      Tags: groupTags(name, creationTags(ctx, intent)),
    }, { retry: [NEW_PROFILE, ...lagOf(ctx, [p.launchTemplate, ...p.subnets, ...p.targetGroups])] });
    return { id: name };
  },
  sets: [...SETTINGS, ...SIZE, "targetGroups", "instancesRun"],
  // These run after the tags and in this order, so that new instances get the new tags, template and target groups.
  handlers: {
    settings: {
      keys: SETTINGS,
      reboots: (before, after) => difference(before.subnets, after.subnets).removed.length > 0,
      async run(ctx, { id, planned, props, changed }) {
        // Unchanged settings are sent with their current values, which may differ from those in the plan.
        const now = (await ctx.read())?.props ?? planned;
        const next: Props = {
          ...props,
          ...now,
          ...Object.fromEntries(SETTINGS.filter(changed).map((key) => [key, props[key]])),
        };
        next.subnets = withLateArrivals(now.subnets ?? [], planned.subnets, props.subnets);
        await update(ctx, id, props, {
          ...settingsOf(next),
          // AWS keeps a setting that is left out, so each of these is cleared with a special value.
          ...changed("defaultInstanceWarmup") && props.defaultInstanceWarmup === undefined &&
            { DefaultInstanceWarmup: -1 },
          ...changed("maxInstanceLifetime") && !props.maxInstanceLifetime && { MaxInstanceLifetime: 0 },
        });
        // AWS does not move running instances, so they would block the removed subnets for ever.
        const { removed } = difference(planned.subnets, props.subnets);
        if ((await occupied(ctx, await groupNamed(ctx, id), removed)).length === 0) return;
        await refreshInstances(ctx, id, props.instanceRefresh ?? instanceRefresh.parse({}), "all");
      },
    },
    targetGroups: {
      keys: ["targetGroups"],
      async run(ctx, { id, planned, props, lingering = [] }) {
        const { added, removed } = difference(planned.targetGroups, props.targetGroups);
        await join(ctx, id, added);
        if (removed.length + lingering.length > 0) {
          // The new target groups may check for something that only the new template serves.
          if (props.instanceRefresh && !equal(planned.instancesRun, props.instancesRun)) {
            await refreshInstances(ctx, id, props.instanceRefresh, "outdated");
          }
          const staying = props.targetGroups.filter((arn) => !lingering.includes(arn));
          await untilHealthyIn(ctx, id, staying, props.capacityTimeout);
        }
        await leave(ctx, id, removed);
      },
    },
    size: {
      keys: SIZE,
      async run(ctx, { id, props, changed }) {
        const DesiredCapacity = changed("desiredCapacity") ? props.desiredCapacity : undefined;
        await update(ctx, id, props, { MinSize: props.minSize, MaxSize: props.maxSize, DesiredCapacity });
        await untilInService(ctx, id, props.capacityTimeout);
      },
    },
    launch: { keys: ["inService"], run: (ctx, { id, props }) => untilInService(ctx, id, props.capacityTimeout) },
    refresh: {
      keys: ["instancesRun"],
      reboots: true,
      run: (ctx, { id, props }) =>
        props.instanceRefresh && refreshInstances(ctx, id, props.instanceRefresh, "outdated"),
    },
  },
  release: {
    // The listeners have moved by now, so target groups that had no balancer have begun their checks.
    async targetGroups(ctx, { id, props }, arns) {
      await untilHealthyIn(ctx, id, difference(arns, props.targetGroups).added, props.capacityTimeout);
      await leave(ctx, id, arns);
    },
  },
  async delete(ctx, { id }) {
    const options = { retry: BUSY, gone: GROUP_GONE };
    if (ctx.successor) await untilServing(ctx, ctx.successor.id, ctx.successor.props.capacityTimeout);
    if (!(await groupNamed(ctx, id))?.Status) {
      // Scaling in drains connections and runs lifecycle hooks. Force is used only for instances protected from it.
      const empty = { AutoScalingGroupName: id, MinSize: 0, MaxSize: 0, DesiredCapacity: 0 };
      await autoScaling.remove(ctx, "UpdateAutoScalingGroup", empty, options);
      await ctx.poll(`the instances of ${id} to end`, async () => {
        const { Instances = [], SuspendedProcesses = [] } = await groupNamed(ctx, id) ?? {};
        return SuspendedProcesses.some(({ ProcessName }) => ProcessName === "Terminate") ||
          Instances.every((each) => each.ProtectedFromScaleIn || each.LifecycleState === "Standby");
      }, 65 * 60_000);
      await autoScaling.remove(ctx, "DeleteAutoScalingGroup", { AutoScalingGroupName: id, ForceDelete: true }, options);
    }
    await ctx.untilGone(20 * 60_000);
  },
});

async function view(
  ctx: Ctx,
  group: AutoScalingGroup,
  { id, props, wants }: Subject<Props, Outputs>,
): Promise<Live<Props, Outputs> & Tagged> {
  const { LaunchTemplateId, Version = "$Default" } = group.LaunchTemplate ?? {};
  const { TargetGroupARNs: listed = [], DefaultInstanceWarmup: warmup = -1 } = group;
  // A target group that is still being attached reads as missing, so that an interrupted run's wait is repeated.
  const states = wants("targetGroups") && listed.length > 0 && !group.Status && await targetGroupStates(ctx, id);
  // Likewise, a removed subnet is still reported until the instances have left it.
  const subnets = [...group.VPCZoneIdentifier?.match(/[^,\s]+/g) ?? []];
  subnets.push(...await occupied(ctx, group, difference(subnets, props.subnets).added));
  return {
    props: {
      autoScalingGroupName: id,
      launchTemplate: LaunchTemplateId,
      launchTemplateVersion: Version === "$Default" || Version === "$Latest" ? Version : Number(Version),
      subnets: sorted(subnets),
      minSize: group.MinSize,
      maxSize: group.MaxSize,
      desiredCapacity: group.DesiredCapacity,
      targetGroups: sorted(listed.filter((arn) => !states || hasJoined(states.get(arn)))),
      healthCheckType: group.HealthCheckType as Props["healthCheckType"],
      healthCheckGracePeriod: (group.HealthCheckGracePeriod ?? 0) * 1000,
      defaultInstanceWarmup: warmup < 0 ? undefined : warmup * 1000,
      maxInstanceLifetime: group.MaxInstanceLifetime ? group.MaxInstanceLifetime * 1000 : undefined,
      terminationPolicies: group.TerminationPolicies,
      capacityRebalance: Boolean(group.CapacityRebalance),
      newInstancesProtectedFromScaleIn: Boolean(group.NewInstancesProtectedFromScaleIn),
    },
    outputs: { arn: group.AutoScalingGroupARN, autoScalingGroupName: id },
    broken: group.Status ? "It is being deleted." : undefined,
    tags: group.Tags,
  };
}

/** A group that replaces another takes over its load, and so its capacity, unless the code manages that. */
async function startingCapacity(
  ctx: Ctx,
  p: Props,
  predecessor?: Subject<Props, Outputs>,
): Promise<number | undefined> {
  if (!predecessor || predecessor.wants("desiredCapacity")) return p.desiredCapacity;
  // If the old group was deleted first, use the capacity that the plan read.
  const capacity = (await groupNamed(ctx, predecessor.id))?.DesiredCapacity ?? predecessor.props.desiredCapacity ?? 0;
  return Math.min(p.maxSize, Math.max(p.minSize, capacity));
}

function settingsOf(p: Props): Request {
  return {
    LaunchTemplate: { LaunchTemplateId: p.launchTemplate, Version: String(p.launchTemplateVersion) },
    VPCZoneIdentifier: p.subnets.join(),
    HealthCheckType: p.healthCheckType,
    HealthCheckGracePeriod: p.healthCheckGracePeriod / 1000,
    DefaultInstanceWarmup: p.defaultInstanceWarmup && p.defaultInstanceWarmup / 1000,
    MaxInstanceLifetime: p.maxInstanceLifetime && p.maxInstanceLifetime / 1000,
    TerminationPolicies: p.terminationPolicies,
    CapacityRebalance: p.capacityRebalance,
    NewInstancesProtectedFromScaleIn: p.newInstancesProtectedFromScaleIn,
  };
}

async function update(ctx: Ctx, id: string, p: Props, request: Request): Promise<void> {
  await autoScaling(ctx, "UpdateAutoScalingGroup", { AutoScalingGroupName: id, ...request }, {
    retry: [BUSY, NEW_PROFILE, ...lagOf(ctx, [id, p.launchTemplate, ...p.subnets])],
  });
}
