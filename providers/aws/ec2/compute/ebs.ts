/** What volumes and the root volumes of instances have in common. */
import type { Volume } from "@aws-sdk/client-ec2";
import { DavitError, z } from "davit/provider";
import type { Ctx } from "../../core/service.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";

export const volumes: Listing<Volume> = new Listing({
  resourceType: "volume",
  idFilter: "volume-id",
  id: (volume) => volume.VolumeId,
  isGone: ({ State }) => State === "deleted",
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeVolumes", { Filters, NextToken }).then((page) => ({ items: page.Volumes, next: page.NextToken })),
});

export const volumeType = z.enum(["gp3", "gp3a", "gp2", "io1", "io2", "io2a", "st1", "sc1", "standard"]);

/** What can change while a volume is in use. */
export interface Capacity {
  readonly size?: number;
  readonly volumeType?: z.output<typeof volumeType>;
  readonly iops?: number;
  readonly throughput?: number;
}

export interface Encryption {
  readonly encrypted?: boolean;
  readonly kmsKey?: string;
}

export const takesIops = (type = ""): boolean => /^(gp3|io)/.test(type);
export const takesThroughput = (type = ""): boolean => type.startsWith("gp3");

/** Leaves out the IOPS and throughput that AWS only derives from the size. */
export function capacityOf({ Size, VolumeType, Iops, Throughput }: Volume): Capacity {
  return {
    size: Size,
    volumeType: VolumeType as Capacity["volumeType"],
    iops: takesIops(VolumeType) ? Iops : undefined,
    throughput: takesThroughput(VolumeType) ? Throughput : undefined,
  };
}

/** An account may encrypt every volume by default, and a key alias reads back as an ARN. Neither counts as drift. */
export function encryptionOf({ Encrypted, KmsKeyId }: Volume, applied: Encryption): Encryption {
  const byAlias = applied.kmsKey !== undefined && !applied.kmsKey.includes(":key/");
  return { encrypted: applied.encrypted !== false && Boolean(Encrypted), kmsKey: byAlias ? applied.kmsKey : KmsKeyId };
}

export function refuseShrink(before: number | undefined, after: number | undefined): "update" | { refuse: string } {
  if (before === undefined || after === undefined || after >= before) return "update";
  return { refuse: `A volume cannot shrink. Set it to ${before} or more, or pass --replace to lose its data.` };
}

export async function modifyVolume(ctx: Ctx, id: string, capacity: Capacity): Promise<void> {
  const { size, volumeType, iops = 0, throughput } = capacity;
  // IOPS left over from another volume type may be invalid for this one.
  const suits = takesIops(volumeType) && iops >= (volumeType === "gp3" ? 3000 : 1);
  const target = {
    Size: size,
    VolumeType: volumeType,
    Iops: suits ? iops : undefined,
    Throughput: takesThroughput(volumeType) ? throughput : undefined,
  };
  const isDone = async (): Promise<boolean> => {
    const volume = await volumes.get(ctx, id);
    return Object.entries(target).every(([key, value]) => value === undefined || volume?.[key as "Size"] === value);
  };
  // AWS allows four changes a day, so one that an interrupted run sent is not sent again.
  await ctx.poll(`an earlier change of ${id}`, async () => (await lastChange(ctx, id)).state !== "modifying");
  if (await isDone()) return;
  await untilOptimized(ctx, id);
  const { VolumeModification: sent } = await ec2(ctx, "ModifyVolume", { VolumeId: id, ...target });
  await ctx.poll(`${id} to change`, async () => {
    const { state, message, started } = await lastChange(ctx, id);
    if (state === "failed" && started >= Number(sent?.StartTime)) {
      throw new DavitError(`AWS could not change ${id}: ${message}`);
    }
    return state !== "modifying" && await isDone();
  });
}

/** A volume is usable while AWS optimizes it after a change, but takes no further one. */
async function untilOptimized(ctx: Ctx, id: string): Promise<void> {
  let last: Change | undefined;
  await ctx.poll(`AWS to finish optimizing ${id} after its last change`, async () => {
    last = await lastChange(ctx, id);
    return last.state !== "optimizing";
  }).catch((cause) => {
    if (ctx.signal.aborted || last?.state !== "optimizing") throw cause;
    throw new DavitError(
      `AWS is still optimizing ${id} after its last change (${last.progress ?? 0}% done), and takes no other until ` +
        "that ends. A large volume needs hours. Apply again then.",
      { cause },
    );
  });
}

interface Change {
  readonly state?: string;
  readonly message?: string;
  readonly progress?: number;
  readonly started: number;
}

async function lastChange(ctx: Ctx, id: string): Promise<Change> {
  const { VolumesModifications = [] } = await ec2(ctx, "DescribeVolumesModifications", {
    Filters: [{ Name: "volume-id", Values: [id] }],
  });
  const last = VolumesModifications.toSorted((a, b) => Number(a.StartTime) - Number(b.StartTime)).at(-1);
  return {
    state: last?.ModificationState,
    message: last?.StatusMessage,
    progress: last?.Progress,
    started: Number(last?.StartTime),
  };
}
