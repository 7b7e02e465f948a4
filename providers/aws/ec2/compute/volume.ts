import { chosen, echo, z } from "davit/provider";
import { report } from "../../core/schemas.ts";
import { arnOf } from "../../core/service.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { onceFree } from "../network/blockers.ts";
import { ec2 } from "../service.ts";
import {
  capacityOf,
  encryptionOf,
  modifyVolume,
  refuseShrink,
  takesIops,
  takesThroughput,
  volumes,
  volumeType,
} from "./ebs.ts";

const CAPACITY = ["size", "volumeType", "iops", "throughput"] as const;

const props = z.strictObject({
  availabilityZone: z.string().min(1)
    .describe("Take it from the subnet: an instance's is unknown while the instance is replaced."),
  size: chosen(z.int().min(1)).optional().describe("In GiB. It can only grow. Default: the snapshot's."),
  volumeType: volumeType.default("gp3"),
  iops: chosen(z.int().min(100)).optional(),
  throughput: chosen(z.int().min(125)).optional().describe("In MiB/s."),
  encrypted: chosen(z.boolean()).default(true),
  kmsKey: chosen(z.string().min(1)).optional().describe("An ARN or an alias."),
  snapshot: chosen(z.string().regex(/^snap-\w+$/, "Takes the id of a snapshot")).optional(),
  tags,
}).superRefine((p, ctx) =>
  report(ctx, [
    [!p.size && !p.snapshot, "size", "Takes a size in GiB, unless there is a snapshot"],
    [Boolean(p.iops) && !takesIops(p.volumeType), "iops", `A ${p.volumeType} volume takes none`],
    [!p.iops && p.volumeType.startsWith("io"), "iops", `Takes a number, for an ${p.volumeType} volume`],
    [Boolean(p.throughput) && !takesThroughput(p.volumeType), "throughput", `A ${p.volumeType} volume takes none`],
    [Boolean(p.kmsKey) && !p.encrypted, "kmsKey", "Needs encrypted: true"],
  ])
);

export const volume = defineEc2({
  type: "aws.volume",
  description: "An EBS volume, which outlives the instances that it is attached to.",
  listing: volumes,
  props,
  outputs: z.object({ arn: z.string(), availabilityZone: echo(z.string()) }),
  loses: "the volume's data",
  view: ({ State, ...item }, { id, props }, ctx) => ({
    props: {
      availabilityZone: item.AvailabilityZone,
      ...capacityOf(item),
      ...encryptionOf(item, props),
      snapshot: item.SnapshotId || undefined,
    },
    outputs: { arn: arnOf(ctx, "ec2", `volume/${id}`), availabilityZone: item.AvailabilityZone },
    pending: State === "creating" ? State : undefined,
    broken: State === "error" ? "AWS reports it as failed." : State === "deleting" ? "It is being deleted." : undefined,
  }),
  async create(ctx, intent) {
    const p = intent.props;
    const { VolumeId } = await ec2(ctx, "CreateVolume", {
      AvailabilityZone: p.availabilityZone,
      Size: p.size,
      VolumeType: p.volumeType,
      Iops: p.iops,
      Throughput: p.throughput,
      Encrypted: p.encrypted || undefined,
      KmsKeyId: p.kmsKey,
      SnapshotId: p.snapshot,
      ClientToken: intent.token,
      TagSpecifications: tagged(volumes, ctx, intent),
    });
    return { id: VolumeId! };
  },
  sets: CAPACITY,
  handlers: {
    capacity: {
      keys: CAPACITY,
      accepts: (before, after) => refuseShrink(before.size, after.size),
      run: (ctx, { id, props }) => modifyVolume(ctx, id, props),
    },
  },
  delete: (ctx, { id }) =>
    onceFree(
      ctx,
      (options) => ec2.remove(ctx, "DeleteVolume", { VolumeId: id }, options),
      async () =>
        ((await volumes.get(ctx, id))?.Attachments ?? []).map((each) => `its attachment to ${each.InstanceId}`),
    ),
});
