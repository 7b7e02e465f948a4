import type { Address } from "@aws-sdk/client-ec2";
import { type Claim, DavitError, defineResource, type Lookup, slot, z } from "davit/provider";
import { addressInUse, inside, internetFor, uses } from "../../core/links.ts";
import { provider } from "../../core/provider.ts";
import type { Ctx } from "../../core/service.ts";
import { addresses, addressesOn } from "../network/elastic_ip.ts";
import { ec2 } from "../service.ts";
import { PUBLIC } from "./instance_schema.ts";
import { instances, primaryInterface, settled } from "./instances.ts";
import { interfaces } from "./interfaces.ts";

const props = z.strictObject({
  elasticIp: inside("elasticIp", { vanishes: true, startsEmpty: true }),
  instance: uses("instance", { blocks: false, affects: PUBLIC }).optional().describe("Its primary interface gets it."),
  networkInterface: uses("networkInterface", { blocks: false, affects: ["publicIp"] }).optional(),
  privateIp: z.ipv4().optional().describe("A secondary address to map it to, in place of the primary one."),
}).refine((p) => (p.instance === undefined) !== (p.networkInterface === undefined), {
  message: "Takes either an instance or a networkInterface",
});

type Props = z.output<typeof props>;

const TARGET = ["instance", "networkInterface", "privateIp"] as const;

export const elasticIpAssociation = defineResource({
  type: "aws.elasticIpAssociation",
  description: "Gives an elastic IP to an instance or a network interface.",
  provider,
  props,
  outputs: z.object({ publicIp: z.string() }),
  claims: (p) => [addressInUse(p.elasticIp), slot("public address", p.instance ?? p.networkInterface, p.privateIp)],
  needs: { instance: gatewayOf("instance"), networkInterface: gatewayOf("networkInterface") },
  // Looked up by its address, since the association's id changes with each move.
  read: (ctx, associations) =>
    Promise.all(associations.map(async ({ props }) => {
      const found = await addresses.get(ctx, props.elasticIp);
      if (!found?.AssociationId) return undefined;
      return {
        id: found.AssociationId,
        // AWS reports all three fields, so keep only those that the user gave.
        props: {
          elasticIp: props.elasticIp,
          instance: props.instance && found.InstanceId,
          networkInterface: props.networkInterface && found.NetworkInterfaceId,
          privateIp: props.privateIp && found.PrivateIpAddress,
        },
        outputs: { publicIp: found.PublicIp },
      };
    })),
  locate: async (ctx, { elasticIp }) => (await addresses.get(ctx, elasticIp))?.AssociationId,
  childrenOf: {
    networkInterface: associationsOf,
    async instance(ctx, id) {
      const found = await instances.get(ctx, id);
      const primary = found && primaryInterface(found)?.NetworkInterfaceId;
      return primary ? await associationsOf(ctx, primary) : [];
    },
  },
  create: (ctx, { props }) => associate(ctx, props, false),
  sets: TARGET,
  handlers: {
    move: {
      keys: TARGET,
      affects: ["id"],
      async run(ctx, { before, props }) {
        const moved = await associate(ctx, props, true);
        // An interface and the instance that it belongs to may be the same target.
        const left = (["instance", "networkInterface"] as const)
          .some((key) => before[key] && props[key] && before[key] !== props[key]);
        if (left) await untilLost(ctx, before, moved.outputs.publicIp);
        return moved;
      },
    },
  },
  async delete(ctx, { id, props, outputs }) {
    await ec2.remove(ctx, "DisassociateAddress", { AssociationId: id });
    await ctx.poll(`${id} to end`, async () => (await addresses.get(ctx, props.elasticIp))?.AssociationId !== id);
    await untilLost(ctx, props, outputs.publicIp);
  },
});

async function associationsOf(ctx: Ctx, networkInterface: string): Promise<string[]> {
  return (await addressesOn(ctx, networkInterface)).flatMap(({ AssociationId }) => AssociationId ?? []);
}

function gatewayOf(key: "instance" | "networkInterface"): (props: Props, lookup: Lookup) => Claim[] {
  return (props, lookup) => internetFor([lookup(props[key])?.subnet], lookup);
}

async function associate(
  ctx: Ctx,
  { elasticIp, instance, networkInterface, privateIp }: Props,
  AllowReassociation: boolean,
): Promise<{ id: string; outputs: { publicIp?: string } }> {
  // Associate by interface, since AWS refuses the id of an instance that has several.
  const [{ PublicIp: publicIp }, target] = await Promise.all([
    addresses.existing(ctx, elasticIp),
    instance ? settled(ctx, instance).then(primaryInterface) : interfaces.existing(ctx, networkInterface!),
  ]);
  const { NetworkInterfaceId, PrivateIpAddress: primaryIp } = target!;
  const PrivateIpAddress = privateIp ?? primaryIp;
  const isRival = (other: Address): boolean =>
    other.AllocationId !== elasticIp && other.PrivateIpAddress === PrivateIpAddress;
  const rival = (await addressesOn(ctx, NetworkInterfaceId!)).find(isRival);
  // AWS would silently disassociate the other address.
  if (rival) {
    throw new DavitError(
      `${instance ?? networkInterface} has the elastic IP ${rival.PublicIp} already. Disassociate that one first.`,
    );
  }
  const { AssociationId } = await ec2(ctx, "AssociateAddress", {
    AllocationId: elasticIp,
    NetworkInterfaceId,
    PrivateIpAddress,
    AllowReassociation,
  });
  // Wait until the target shows the address, since its outputs are read again next.
  if (PrivateIpAddress === primaryIp) {
    const shows = async (): Promise<boolean> => await shownBy(ctx, { instance, networkInterface }) === publicIp;
    await ctx.poll(`${publicIp} to take effect`, shows);
  }
  return { id: AssociationId!, outputs: { publicIp } };
}

async function shownBy(ctx: Ctx, { instance, networkInterface }: Partial<Props>): Promise<string | undefined> {
  if (instance) return (await instances.get(ctx, instance))?.PublicIpAddress;
  return networkInterface && (await interfaces.get(ctx, networkInterface))?.Association?.PublicIp;
}

async function untilLost(ctx: Ctx, target: Partial<Props>, publicIp: string | undefined): Promise<void> {
  if (publicIp) await ctx.poll(`${publicIp} to be taken off`, async () => await shownBy(ctx, target) !== publicIp);
}
