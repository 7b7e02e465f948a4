import type { VolumeAttachment } from "@aws-sdk/client-ec2";
import { defineResource, slot, z } from "davit/provider";
import { inside } from "../../core/links.ts";
import { provider } from "../../core/provider.ts";
import type { Ctx } from "../../core/service.ts";
import { ec2 } from "../service.ts";
import { volumes } from "./ebs.ts";
import { instances, isEnding, setPower, settled } from "./instances.ts";

const props = z.strictObject({
  instance: inside("instance", { vanishes: true }),
  volume: inside("volume"),
  device: z.string().regex(/^(\/dev\/)?(sd|xvd)[a-z]+\d*$/, 'Takes a device name such as "/dev/sdf"'),
});

type Pair = Omit<z.output<typeof props>, "device">;

export const volumeAttachment = defineResource({
  type: "aws.volumeAttachment",
  description: "Attaches a volume to an instance. Its id is `VOLUME_INSTANCE`.",
  provider,
  props,
  claims: (p) => [slot("volume", p.volume), slot("device", p.instance, p.device)],
  read: (ctx, attachments) =>
    Promise.all(attachments.map(async ({ id }) => {
      const [volume, instance] = id.split("_");
      const found = await lookUp(ctx, { volume, instance });
      return found && {
        props: { volume, instance, device: found.Device },
        pending: found.State === "attaching" ? found.State : undefined,
        // The state is "busy" while a detach waits for the instance to release the volume.
        broken: found.State === "detaching" || found.State === "busy" ? "It is being detached." : undefined,
      };
    })),
  locate: async (ctx, props) => await lookUp(ctx, props) && idOf(props),
  childrenOf: {
    volume: async (ctx, volume) =>
      (await volumes.get(ctx, volume))?.Attachments?.filter(({ State }) => State !== "detached")
        .map(({ InstanceId }) => idOf({ volume, instance: InstanceId! })) ?? [],
    async instance(ctx, instance) {
      const { BlockDeviceMappings = [], RootDeviceName } = await instances.get(ctx, instance) ?? {};
      // The others came with the image.
      return BlockDeviceMappings
        .filter(({ DeviceName, Ebs }) => DeviceName !== RootDeviceName && Ebs && !Ebs.DeleteOnTermination)
        .map(({ Ebs }) => idOf({ volume: Ebs!.VolumeId!, instance }));
    },
  },
  async create(ctx, { props }) {
    await settled(ctx, props.instance);
    await ec2(ctx, "AttachVolume", { VolumeId: props.volume, InstanceId: props.instance, Device: props.device }, {
      retry: { on: /^VolumeInUse/, minutes: 1, why: "the volume to be free" },
    });
    return { id: idOf(props) };
  },
  async delete(ctx, { props }) {
    const { volume, instance } = props;
    // A mounted volume does not detach. If the instance is about to be deleted anyway, stop it first.
    const toBeDeleted = ctx.parentIsGoing ? await instances.get(ctx, instance) : undefined;
    if (toBeDeleted && !isEnding(toBeDeleted)) await setPower(ctx, instance, "stopped");
    // The detach is never forced, since that would lose unwritten data.
    await ec2.remove(ctx, "DetachVolume", { VolumeId: volume, InstanceId: instance }, {
      gone: /^IncorrectState.*'(available|detaching|busy)'/,
    });
    await ctx.poll(
      `${instance} to let go of ${volume} (unmount it, or stop the instance)`,
      async () => !await lookUp(ctx, props),
    );
  },
});

function idOf({ volume, instance }: Pair): string {
  return `${volume}_${instance}`;
}

async function lookUp(ctx: Ctx, { volume, instance }: Pair): Promise<VolumeAttachment | undefined> {
  return (await volumes.get(ctx, volume))?.Attachments
    ?.find(({ InstanceId, State }) => InstanceId === instance && State !== "detached");
}
