import { chosen, defineResource, derived, setting, slot, z } from "davit/provider";
import { inside, uses } from "../core/links.ts";
import { provider } from "../core/provider.ts";
import { shortestIpv6 } from "../core/schemas.ts";
import { existingGroup } from "./catalog.ts";
import { portOn } from "./listener.ts";
import {
  awaitPeers,
  deregister,
  healthOf,
  isRegistered,
  register,
  type Target,
  targetsOf,
  untilHealthy,
} from "./targets.ts";
import { port } from "./values.ts";

const props = z.strictObject({
  targetGroup: inside("targetGroup", { fills: true, vanishes: true, startsEmpty: true }),
  target: z.union([
    uses(["instance", "loadBalancer"], { blocks: false, serves: true }),
    z.ipv4(),
    z.ipv6().overwrite(shortestIpv6),
  ], "Takes an instance, an IP address or an application load balancer").describe("As the group's `targetType` says."),
  port: setting(port).optional().describe("Default: the group's."),
  targetPort: derived(port),
  availabilityZone: chosen(z.string().min(1)).optional().describe('For an address outside the VPC: a zone, or "all".'),
});

const HEALTH_TIMEOUT = 10 * 60_000;

type Props = z.output<typeof props>;

export const targetAttachment = defineResource({
  type: "aws.targetAttachment",
  description: "Registers a target with a group. Deleting it waits for the target's connections to drain.",
  provider,
  props,
  resolve: {
    targetPort: {
      from: ["targetGroup", "port"],
      once: true,
      run: async (ctx, p) => p.port ?? (await existingGroup(ctx, p.targetGroup)).Port!,
    },
  },
  claims: (p) => [slot("target", p.targetGroup, p.target, p.targetPort)],
  // A balancer can be a target only while it listens on that port.
  needs: { target: (p, lookup) => [portOn(p.target, p.port ?? lookup(p.targetGroup)?.port)] },
  read: (ctx, attachments) =>
    Promise.all(attachments.map(async ({ id, duty }) => {
      const [targetGroup, target] = parseId(id);
      const health = await healthOf(ctx, targetGroup, target);
      if (!isRegistered(health)) return duty ? { props: {} } : undefined;
      const availabilityZone = health.Target!.AvailabilityZone;
      return { props: { targetGroup, target: target.Id, targetPort: target.Port, availabilityZone } };
    })),
  locate: async (ctx, p) => isRegistered(await healthOf(ctx, p.targetGroup, targetOf(p))) ? idOf(p) : undefined,
  childrenOf: {
    targetGroup: async (ctx, targetGroup) =>
      (await targetsOf(ctx, targetGroup)).filter(isRegistered)
        .map(({ Target }) => idOf({ targetGroup, target: Target!.Id!, targetPort: Target!.Port! })),
  },
  async create(ctx, { props }) {
    await register(ctx, props.targetGroup, targetOf(props));
    return { id: idOf(props), outputs: {} };
  },
  // The window opens for a restart of the target. A stopped target gets no traffic, so it stays registered.
  window: {
    opening: "drain",
    closing: "restore",
    awaitPeers: (ctx, { props }) => awaitPeers(ctx, props.targetGroup, targetOf(props)),
    async duty(ctx, { props }): Promise<boolean> {
      const health = await healthOf(ctx, props.targetGroup, targetOf(props));
      return isRegistered(health) && health.TargetHealth?.Reason !== "Target.InvalidState";
    },
    async open(ctx, { props }, wasServing): Promise<void> {
      if (wasServing) await deregister(ctx, props.targetGroup, targetOf(props));
    },
    async close(ctx, { props }, wasServing): Promise<void> {
      if (!wasServing) return;
      await register(ctx, props.targetGroup, targetOf(props));
      await untilHealthy(ctx, props.targetGroup, props.target, () => [targetOf(props)], HEALTH_TIMEOUT);
    },
  },
  delete: (ctx, { props }) => deregister(ctx, props.targetGroup, targetOf(props)),
});

function targetOf({ target, targetPort, availabilityZone }: Props): Target {
  return { Id: target, Port: targetPort, AvailabilityZone: availabilityZone };
}

function idOf({ targetGroup, target, targetPort }: Pick<Props, "targetGroup" | "target" | "targetPort">): string {
  return [targetGroup, target, targetPort].join();
}

function parseId(id: string): [group: string, target: Target] {
  const [group, Id, port] = id.split(",");
  return [group, { Id, Port: Number(port) }];
}
