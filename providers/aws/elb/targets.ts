/** The targets of a group: reading their health, registering them, and draining them. */
import type { TargetDescription, TargetHealthDescription } from "@aws-sdk/client-elastic-load-balancing-v2";
import { DavitError, messageOf } from "davit/provider";
import { whileNew } from "../core/calls.ts";
import type { Ctx } from "../core/service.ts";
import { perParent, targetGroups } from "./catalog.ts";
import { elb } from "./service.ts";

/** An instance, an address or a balancer, with a port. */
export type Target = TargetDescription & { Id: string; Port: number };

/** All the targets of a group, with those that are draining. Questions that are asked together share one call. */
export const targetsOf: (ctx: Ctx, group: string) => Promise<TargetHealthDescription[]> = perParent(
  async (ctx, TargetGroupArn) => {
    const { TargetHealthDescriptions = [] } = await elb(ctx, "DescribeTargetHealth", { TargetGroupArn });
    return TargetHealthDescriptions.filter(({ TargetHealth }) => TargetHealth?.Reason !== "Target.NotRegistered");
  },
);

/** With AWS's defaults, a target that has recovered takes two and a half minutes to count as healthy. */
const PEER_TIMEOUT = 3 * 60_000;

/** Without a port, any will do. */
type Wanted = Pick<TargetDescription, "Id" | "Port">;

function isAbout({ Target }: TargetHealthDescription, { Id, Port = Target?.Port }: Wanted): boolean {
  return Target?.Id === Id && Target?.Port === Port;
}

export async function healthOf(ctx: Ctx, group: string, target: Target): Promise<TargetHealthDescription | undefined> {
  return (await targetsOf(ctx, group)).find((each) => isAbout(each, target));
}

/** An `unused` or unhealthy target counts as registered. A draining one does not. */
export function isRegistered(health: TargetHealthDescription | undefined): health is TargetHealthDescription {
  return health !== undefined && health.TargetHealth?.Reason !== "Target.DeregistrationInProgress";
}

/** Waits until a group's balancer sends traffic to some targets. They are asked for anew in each round. */
export async function untilHealthy(
  ctx: Ctx,
  group: string,
  who: string,
  targets: () => readonly Wanted[] | Promise<readonly Wanted[]>,
  timeout: number,
): Promise<void> {
  let said: string | undefined;
  await ctx.poll(`${who} to be healthy in the target group`, async () => {
    const [wanted, all] = await Promise.all([targets(), targetsOf(ctx, group)]);
    const others = wanted.map((target) => all.find((each) => isAbout(each, target))?.TargetHealth ?? {})
      .filter(({ State, Reason }) => State !== "healthy" && Reason !== "Target.HealthCheckDisabled");
    said = others[0]?.Description ?? others[0]?.Reason;
    if (others.length === 0) return true;
    // "NotInUse" is fine if the group has no balancer. With one, it means a zone that the balancer does not serve.
    return others.every(({ Reason }) => Reason === "Target.NotInUse") &&
      !(await targetGroups.get(ctx, group))?.LoadBalancerArns?.length;
  }, timeout).catch((cause) => {
    throw said && !ctx.signal.aborted ? new DavitError(`${messageOf(cause)} AWS says: ${said}`, { cause }) : cause;
  });
}

/** Targets that are leaving, stopped or out of the balancer's reach get no traffic anyway, and are not waited for. */
export async function awaitPeers(ctx: Ctx, group: string, target: Target): Promise<void> {
  const stateOf = (health?: TargetHealthDescription): string | undefined => health?.TargetHealth?.State;
  if (stateOf(await healthOf(ctx, group, target)) !== "healthy") return;
  const unready = async (): Promise<Wanted[]> =>
    (await targetsOf(ctx, group))
      .filter((each) => each.Target!.Id !== target.Id && ["initial", "unhealthy"].includes(stateOf(each)!))
      .map(({ Target }) => Target!);
  const peers = await unready();
  if (peers.length > 0) await untilHealthy(ctx, group, peers.map(({ Id }) => Id).join(", "), unready, PEER_TIMEOUT);
}

export async function register(ctx: Ctx, group: string, target: Target): Promise<void> {
  const retry = whileNew(ctx, [target.Id], /^InvalidTarget\b/);
  await elb(ctx, "RegisterTargets", { TargetGroupArn: group, Targets: [target] }, { retry });
}

/** A group's delay is an hour at most. */
const LONGEST_DRAIN = 65 * 60_000;

/** Returns once the target's connections have drained, so that it is safe to stop. */
export async function deregister(ctx: Ctx, group: string, target: Target): Promise<void> {
  const input = { TargetGroupArn: group, Targets: [target] };
  await elb.remove(ctx, "DeregisterTargets", input, { gone: /^InvalidTarget\b/ });
  await ctx.poll(`${target.Id} to drain`, async () => !await healthOf(ctx, group, target), LONGEST_DRAIN);
}
