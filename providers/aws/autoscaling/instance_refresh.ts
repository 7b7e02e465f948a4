/** Replacing the instances of an auto scaling group, bit by bit. */
import type { AutoScalingGroup, InstanceRefresh } from "@aws-sdk/client-auto-scaling";
import { DavitError, messageOf } from "davit/provider";
import { failedWith } from "../core/errors.ts";
import type { Ctx } from "../core/service.ts";
import { instances } from "../ec2/compute/instances.ts";
import type { Refresh } from "./schema.ts";
import { autoScaling } from "./service.ts";

/** The given subnets in which the group still runs an instance. */
export async function occupied(ctx: Ctx, group: AutoScalingGroup | undefined, subnets: string[]): Promise<string[]> {
  if (subnets.length === 0) return [];
  const staying = (group?.Instances ?? []).filter(({ LifecycleState }) => !LifecycleState?.startsWith("Terminat"));
  const found = await Promise.all(staying.map(({ InstanceId }) => instances.get(ctx, InstanceId!)));
  return subnets.filter((subnet) => found.some((instance) => instance?.SubnetId === subnet));
}

/** @param which AWS can skip the instances that match the group's template, but does not compare subnets. */
export async function refreshInstances(
  ctx: Ctx,
  name: string,
  refresh: Refresh,
  which: "outdated" | "all",
): Promise<void> {
  const { instanceWarmup, scaleInProtectedInstances = "Refresh", timeout } = refresh;
  const input = {
    AutoScalingGroupName: name,
    Preferences: {
      MinHealthyPercentage: refresh.minHealthyPercentage,
      MaxHealthyPercentage: refresh.maxHealthyPercentage,
      InstanceWarmup: instanceWarmup && instanceWarmup / 1000,
      SkipMatching: which === "outdated",
      // For both of these, AWS's default is to wait an hour and then fail.
      ScaleInProtectedInstances: scaleInProtectedInstances,
      StandbyInstances: "Ignore" as const,
    },
  };
  const retry = { on: /^InstanceRefreshInProgress/, minutes: 2, why: "an earlier refresh to end" };
  const { InstanceRefreshId } = await autoScaling(ctx, "StartInstanceRefresh", input).catch(async (error) => {
    if (!failedWith(error, retry.on)) throw error;
    await untilEnded(ctx, name, undefined, timeout);
    return await autoScaling(ctx, "StartInstanceRefresh", input, { retry });
  });
  const { Status, StatusReason = "AWS gives no reason." } = await untilEnded(ctx, name, InstanceRefreshId, timeout);
  if (Status !== "Successful") throw new DavitError(`The instance refresh did not finish (${Status}): ${StatusReason}`);
}

const ENDED = /^(Successful|Failed|Cancelled|RollbackFailed|RollbackSuccessful)$/;

/** Waits for a refresh to end: the latest, if there is no `id`. Fails if it makes no progress for `timeout`. */
async function untilEnded(ctx: Ctx, name: string, id: string | undefined, timeout: number): Promise<InstanceRefresh> {
  let last: InstanceRefresh = {};
  const progress = (): string => [last.Status, last.PercentageComplete, last.InstancesToUpdate].join();
  const seen = new Set([progress()]);
  while (!ENDED.test(last.Status ?? "")) {
    await ctx.poll(`the refresh of ${name} to get past ${last.PercentageComplete ?? 0}%`, async () => {
      const { InstanceRefreshes } = await autoScaling(ctx, "DescribeInstanceRefreshes", {
        AutoScalingGroupName: name,
        InstanceRefreshIds: id ? [id] : undefined,
      });
      last = InstanceRefreshes?.[0] ?? {};
      return !seen.has(progress());
    }, timeout).catch((cause) => {
      if (ctx.signal.aborted || !last.StatusReason) throw cause;
      throw new DavitError(`${messageOf(cause)} AWS says: ${last.StatusReason}`, { cause });
    });
    seen.add(progress());
  }
  return last;
}
