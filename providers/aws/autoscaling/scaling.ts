/** Finding auto scaling groups, and waiting for their background work. */
import type { AutoScalingGroup, AutoScalingGroupNamesType } from "@aws-sdk/client-auto-scaling";
import { allPages, chunks, DavitError, messageOf } from "davit/provider";
import { batchedByClient } from "../core/batch.ts";
import type { Patience } from "../core/errors.ts";
import type { Ctx } from "../core/service.ts";
import { OWNER_TAG } from "../core/tags.ts";
import { untilHealthy } from "../elb/targets.ts";
import { autoScaling } from "./service.ts";

const MOST_NAMES = 50;
const MOST_TARGET_GROUPS = 10;

export const GROUP_GONE: RegExp = /^ValidationError.*not found/i;

export const BUSY: Patience = {
  on: /^(ScalingActivityInProgress|ResourceContention|ResourceInUse)/,
  minutes: 10,
  why: "the group to finish scaling",
};

export const groupNamed: (ctx: Ctx, name: string) => Promise<AutoScalingGroup | undefined> = batchedByClient(
  async (ctx, names: string[]) => {
    const pages = chunks([...new Set(names)], MOST_NAMES).map((some) =>
      listGroups(ctx, { AutoScalingGroupNames: some })
    );
    const byName = new Map((await Promise.all(pages)).flat().map((group) => [group.AutoScalingGroupName, group]));
    return names.map((name) => byName.get(name));
  },
);

/** The groups that are marked with this deployment's name and stage. */
export function ownedGroups(ctx: Ctx): Promise<AutoScalingGroup[]> {
  return listGroups(ctx, { Filters: [{ Name: `tag:${OWNER_TAG}`, Values: [ctx.owner] }] });
}

export function listGroups(ctx: Ctx, query: AutoScalingGroupNamesType = {}): Promise<AutoScalingGroup[]> {
  return allPages(async (NextToken) => {
    const page = await autoScaling(ctx, "DescribeAutoScalingGroups", { ...query, NextToken });
    return { items: page.AutoScalingGroups, next: page.NextToken };
  });
}

/** Auto Scaling reports an id that it cannot see yet as a plain ValidationError. */
export function lagOf(ctx: Ctx, ids: readonly string[]): Patience[] {
  const lag = { on: /^ValidationError.*(not exist|not found|not be valid)/i, minutes: 2, why: "new ids to be known" };
  const version = { on: /^ValidationError.*version.*not exist/i, minutes: 1, why: "the template's new version" };
  return [ids.some(ctx.isFresh) ? lag : version];
}

/** A group accepts settings that it cannot launch, and reports the failure only in its activities. */
export async function untilInService(ctx: Ctx, name: string, timeout: number): Promise<void> {
  if (timeout === 0) return;
  try {
    await ctx.poll(`the instances of ${name} to be in service`, async () => {
      const group = await groupNamed(ctx, name);
      const serving = (group?.Instances ?? [])
        .filter(({ LifecycleState, HealthStatus }) => LifecycleState === "InService" && HealthStatus === "Healthy");
      return group && serving.length >= group.DesiredCapacity!;
    }, timeout);
  } catch (cause) {
    if (ctx.signal.aborted) throw cause;
    const { Activities } = await autoScaling(ctx, "DescribeScalingActivities", { AutoScalingGroupName: name });
    const failure = Activities?.find(({ StatusCode }) => StatusCode === "Failed" || StatusCode === "Cancelled");
    if (!failure) throw cause;
    throw new DavitError(`${messageOf(cause)} Its last failure: ${failure.StatusMessage}`, { cause });
  }
}

/** The state of each target group: Adding, Added, InService, Removing or Removed. */
export async function targetGroupStates(ctx: Ctx, name: string): Promise<Map<string, string>> {
  const all = await allPages(async (NextToken) => {
    const page = await autoScaling(ctx, "DescribeLoadBalancerTargetGroups", { AutoScalingGroupName: name, NextToken });
    return { items: page.LoadBalancerTargetGroups, next: page.NextToken };
  });
  return new Map(all.map((each) => [each.LoadBalancerTargetGroupARN!, each.State!]));
}

/** Whether all the group's instances are registered. Health is only checked once a listener uses the target group. */
export function hasJoined(state: string | undefined): boolean {
  return state === "Added" || state === "InService";
}

export async function join(ctx: Ctx, name: string, arns: readonly string[]): Promise<void> {
  for (const TargetGroupARNs of chunks(arns, MOST_TARGET_GROUPS)) {
    await autoScaling(ctx, "AttachLoadBalancerTargetGroups", { AutoScalingGroupName: name, TargetGroupARNs }, {
      retry: [BUSY, ...lagOf(ctx, [name, ...arns])],
    });
  }
  await untilAll(ctx, name, arns, "join", hasJoined);
}

export async function leave(ctx: Ctx, name: string, arns: readonly string[]): Promise<void> {
  for (const TargetGroupARNs of chunks(arns, MOST_TARGET_GROUPS)) {
    await autoScaling.remove(ctx, "DetachLoadBalancerTargetGroups", { AutoScalingGroupName: name, TargetGroupARNs }, {
      retry: BUSY,
      gone: /^ValidationError.*(not found|not part of)/i,
    });
  }
  await untilAll(ctx, name, arns, "leave", (state = "Removed") => state === "Removed");
}

async function untilAll(
  ctx: Ctx,
  name: string,
  arns: readonly string[],
  verb: string,
  test: (state: string | undefined) => boolean,
): Promise<void> {
  if (arns.length === 0) return;
  // A target group may drain for up to an hour.
  await ctx.poll(`the instances of ${name} to ${verb} target groups`, async () => {
    const states = await targetGroupStates(ctx, name);
    return arns.every((arn) => test(states.get(arn)));
  }, 65 * 60_000);
}

/** Waits until a group has its instances, and its balancers send traffic to them. */
export async function untilServing(ctx: Ctx, name: string, timeout: number): Promise<void> {
  const group = timeout > 0 && await groupNamed(ctx, name);
  if (!group) return;
  await untilInService(ctx, name, timeout);
  await untilHealthyIn(ctx, name, group.TargetGroupARNs ?? [], timeout);
  // An instance that failed its checks may have been ended meanwhile.
  await untilInService(ctx, name, timeout);
}

/** A target group that no balancer uses checks nothing, and is not waited for. */
export async function untilHealthyIn(ctx: Ctx, name: string, arns: readonly string[], timeout: number): Promise<void> {
  if (timeout === 0) return;
  const targets = async (): Promise<{ Id: string }[]> =>
    ((await groupNamed(ctx, name))?.Instances ?? [])
      .flatMap(({ InstanceId, LifecycleState }) =>
        /^(InService|Pending)/.test(LifecycleState!) ? { Id: InstanceId! } : []
      );
  for (const arn of arns) await untilHealthy(ctx, arn, `the instances of ${name}`, targets, timeout);
}
