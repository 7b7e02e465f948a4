import type { NetworkInterfaceAttachment } from "@aws-sdk/client-ec2";
import { defineResource, slot, z } from "davit/provider";
import { inside } from "../../core/links.ts";
import { provider } from "../../core/provider.ts";
import type { Ctx } from "../../core/service.ts";
import { ec2 } from "../service.ts";
import { instances, settled } from "./instances.ts";
import { interfaces } from "./interfaces.ts";

const props = z.strictObject({
  instance: inside("instance", { vanishes: true }),
  networkInterface: inside("networkInterface"),
  deviceIndex: z.int().min(1, "Takes 1 or more, since 0 is the instance's own interface").default(1),
});

export const networkInterfaceAttachment = defineResource({
  type: "aws.networkInterfaceAttachment",
  description: "Gives an instance a further network interface.",
  provider,
  props,
  claims: (p) => [slot("network interface", p.networkInterface), slot("device index", p.instance, p.deviceIndex)],
  read: (ctx, attachments) =>
    Promise.all(attachments.map(async ({ props }) => {
      const found = await lookUp(ctx, props);
      return found && {
        id: found.AttachmentId,
        props: { ...props, deviceIndex: found.DeviceIndex },
        pending: found.Status === "attaching" ? found.Status : undefined,
        broken: found.Status === "detaching" ? "It is being detached." : undefined,
      };
    })),
  locate: async (ctx, props) => (await lookUp(ctx, props))?.AttachmentId,
  childrenOf: {
    networkInterface: async (ctx, id) => idsOf([await interfaces.get(ctx, id) ?? {}]),
    instance: async (ctx, id) => idsOf((await instances.get(ctx, id))?.NetworkInterfaces ?? []),
  },
  async create(ctx, { props }) {
    await settled(ctx, props.instance);
    const { AttachmentId } = await ec2(ctx, "AttachNetworkInterface", {
      InstanceId: props.instance,
      NetworkInterfaceId: props.networkInterface,
      DeviceIndex: props.deviceIndex,
    }, { retry: { on: /^InvalidNetworkInterface\.InUse/, minutes: 1, why: "the interface to be free" } });
    return { id: AttachmentId! };
  },
  async delete(ctx, { id }) {
    await ec2.remove(ctx, "DetachNetworkInterface", { AttachmentId: id });
    await ctx.untilGone();
  },
});

function idsOf(found: readonly { Attachment?: NetworkInterfaceAttachment }[]): string[] {
  return found.flatMap(({ Attachment: it }) => it?.DeviceIndex && it.Status !== "detached" ? it.AttachmentId! : []);
}

async function lookUp(ctx: Ctx, pair: z.output<typeof props>): Promise<NetworkInterfaceAttachment | undefined> {
  const found = (await interfaces.get(ctx, pair.networkInterface))?.Attachment;
  return found?.InstanceId === pair.instance && found.Status !== "detached" ? found : undefined;
}
