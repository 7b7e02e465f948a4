import { DavitError, defineDrain, duration, type Member, set, z } from "davit/provider";
import { uses } from "../core/links.ts";
import { provider } from "../core/provider.ts";
import type { Ctx } from "../core/service.ts";
import { existingGroup } from "./catalog.ts";
import { deregister, register, type Target, targetsOf, untilHealthy } from "./targets.ts";
import { port } from "./values.ts";

const group = uses("targetGroup", { fills: true, blocks: false });

const props = z.strictObject({
  targetGroups: z.union([group, set(group).min(1)], "Takes a target group, or a list of them"),
  port: port.optional().describe("Where the hosts get traffic. Default: each group's port."),
  timeout: duration.default(10 * 60_000).describe("How long a host may take to pass the group's health check."),
});

type Props = z.output<typeof props>;

/** For a release's `drain`. The release registers its hosts, so they need no `aws.targetAttachment`. */
export const drain = defineDrain({
  type: "aws.drain",
  description: "Keeps a release's hosts in target groups, and takes each out while it switches.",
  provider,
  props,
  main: "targetGroups",
  drain: (ctx, props, member) =>
    forEachGroup(ctx, props, member, async (arn, target) => {
      const ports = (await targetsOf(ctx, arn)).flatMap(({ Target }) => Target?.Id === target.Id ? Target.Port : []);
      if (ports.includes(target.Port)) return await deregister(ctx, arn, target);
      if (ports.length === 0 || props.port !== undefined) return;
      throw new DavitError(`${target.Id} is in ${arn} on port ${ports[0]}, not ${target.Port}. Give aws.drain a port.`);
    }),
  restore: (ctx, props, member) =>
    forEachGroup(ctx, props, member, async (arn, target) => {
      await register(ctx, arn, target);
      await untilHealthy(ctx, arn, target.Id, () => [target], props.timeout);
    }),
});

async function forEachGroup(
  ctx: Ctx,
  { targetGroups: arns, port }: Props,
  member: Member,
  action: (arn: string, target: Target) => Promise<void>,
): Promise<void> {
  const work = [arns].flat().map(async (arn) => await action(arn, await targetOf(ctx, arn, member, port)));
  // A failure is reported only when no other group is still being changed.
  await Promise.allSettled(work);
  await Promise.all(work);
}

async function targetOf(ctx: Ctx, arn: string, member: Member, port: number | undefined): Promise<Target> {
  const { TargetType, Port } = await existingGroup(ctx, arn);
  const { name, machine, privateIp, address } = member;
  if (TargetType === "ip") return { Id: privateIp ?? address, Port: port ?? Port! };
  if (TargetType === "instance" && machine?.startsWith("i-")) return { Id: machine, Port: port ?? Port! };
  throw new DavitError(
    `${arn} takes targets of type ${TargetType}, and ssh.host.${name} is none. ` +
      'Give the host an aws.instance as its `machine`, or use a group of type "ip".',
  );
}
