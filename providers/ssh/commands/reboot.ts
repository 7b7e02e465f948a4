import { chunks, type CommandContext, count, formatDuration, hanging, messageOf, styled } from "davit/provider";
import { rebootHost } from "../boot.ts";
import type { Route } from "../transport/mod.ts";
import { countFlag, type DeployedHost, findHosts } from "./hosts.ts";

export async function reboot(context: CommandContext): Promise<number> {
  const { operands, flags, out, signal } = context;
  const size = countFlag(flags, "batch", 1);
  // Keeps applies away while hosts are down.
  await using _lock = await context.lock();
  const hosts = await findHosts(context, operands);
  const batches = batchesOf(hosts, size);
  out.note([`To reboot: ${batches.map(namesOf).join("; then ")}`]);
  await context.confirm(`Reboot ${count(hosts.length, "host")}?`);

  for (const [index, batch] of batches.entries()) {
    const back = await Promise.all(batch.map((host) => rebootOne(context, host)));
    if (back.every(Boolean)) continue;
    const spared = batches.slice(index + 1).flat();
    if (spared.length > 0) out.note([`Not rebooted: ${namesOf(spared)}`]);
    signal.throwIfAborted();
    return 1;
  }
  out.print([`Rebooted ${count(hosts.length, "host")}.`]);
  return 0;
}

/** The farthest hosts go first, and never in the same batch as a bastion that they are reached through. */
function batchesOf(hosts: readonly DeployedHost[], size: number): DeployedHost[][] {
  const hops = ({ via }: Route): number => via ? hops(via) + 1 : 0;
  return [...Map.groupBy(hosts, ({ route }) => hops(route))].sort(([a], [b]) => b - a)
    .flatMap(([, group]) => chunks(group, size));
}

function namesOf(hosts: readonly DeployedHost[]): string {
  return hosts.map(({ name }) => name).join(", ");
}

async function rebootOne(
  { out, signal }: CommandContext,
  { name, ctx, route, boot, mask }: DeployedHost,
): Promise<boolean> {
  const started = ctx.clock.now();
  out.note([`${name}: rebooting`]);
  try {
    await rebootHost(ctx, route, boot);
    out.note([`${name}: ready again after ${formatDuration(ctx.clock.now() - started)}`]);
    return true;
  } catch (error) {
    const why = signal.aborted ? "no longer watched; it may still be rebooting" : mask(messageOf(error));
    out.note(hanging(styled("red", `${name}: `), why));
    return false;
  }
}
