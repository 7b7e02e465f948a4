/** The disks and the public address that are attached to an instance. */
import { difference, equal, sorted } from "davit/provider";
import { amend, type Ctx, need } from "../api/calls.ts";
import { nameOf, pathOf } from "../api/paths.ts";
import type { Body } from "../api/transport.ts";
import { bareIp } from "../base/ips.ts";
import type { Attachment, Instance, Props } from "./schema.ts";

/** The normal form leaves out a device name that is the default. */
export function attachment({ disk, mode, deviceName }: Attachment): Attachment {
  return { disk, mode, deviceName: typeof disk === "string" && deviceName === nameOf(disk) ? undefined : deviceName };
}

export function attachmentsOf({ disks = [] }: Instance): Attachment[] {
  return sorted(
    disks.flatMap((each) => each.source && !each.boot ? attachment({ ...each, disk: pathOf(each.source) }) : []),
  );
}

export function bootDiskOf({ disks = [] }: Instance): string | undefined {
  return pathOf(disks.find(({ boot }) => boot)?.source);
}

export function toAttachedDisk({ disk, mode, deviceName = nameOf(disk) }: Attachment): Body {
  return { source: disk, mode, deviceName, autoDelete: false };
}

/** Detaches first, so that a new disk can take an old one's device name. */
export async function setDisks(ctx: Ctx, id: string, wanted: (now: Attachment[]) => Attachment[]): Promise<void> {
  const now = attachmentsOf(await need<Instance>(ctx, id));
  const { added, removed } = difference(now, wanted(now));
  const has = (doc: Instance, disk: Attachment): boolean => attachmentsOf(doc).some((each) => equal(each, disk));
  for (const disk of removed) {
    const query = { deviceName: toAttachedDisk(disk).deviceName };
    await amend<Instance>(ctx, id, "detachDisk", (doc) => has(doc, disk) && { query });
  }
  for (const disk of added) {
    await amend<Instance>(ctx, id, "attachDisk", (doc) => !has(doc, disk) && { body: toAttachedDisk(disk) });
  }
}

/** A disk that was attached by other means, as before an adoption, may be set to be deleted with its instance. */
export async function keepDisks(ctx: Ctx, { selfLink, disks = [] }: Instance): Promise<void> {
  for (const { deviceName } of disks.filter(({ source, boot, autoDelete }) => source && !boot && autoDelete)) {
    await amend(ctx, pathOf(selfLink), "setDiskAutoDelete", () => ({ query: { deviceName, autoDelete: false } }));
  }
}

export async function toAccessConfig(ctx: Ctx, publicIp: Props["publicIp"]): Promise<Body | undefined> {
  if (publicIp === false) return undefined;
  const natIP = publicIp === true ? undefined : await bareIp(ctx, publicIp);
  return { name: "External NAT", type: "ONE_TO_ONE_NAT", natIP };
}

export async function setPublicIp(ctx: Ctx, id: string, publicIp: Props["publicIp"]): Promise<void> {
  const body = await toAccessConfig(ctx, publicIp);
  await amend<Instance>(ctx, id, "deleteAccessConfig", ({ networkInterfaces: [nic] }) => {
    const old = nic.accessConfigs?.[0];
    const stays = body?.natIP !== undefined && old?.natIP === body.natIP;
    return old && !stays && { query: { networkInterface: nic.name, accessConfig: old.name } };
  });
  if (!body) return;
  const add = ({ networkInterfaces: [nic] }: Instance): { query: Body; body: Body } | false =>
    !nic.accessConfigs && { query: { networkInterface: nic.name }, body };
  await amend(ctx, id, "addAccessConfig", add);
}
