import { chosen, difference, echo, set, sorted, z } from "davit/provider";
import { inside, privateAddress } from "../../core/links.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { ec2 } from "../service.ts";
import { interfaces, leaveGroups, readGroups, securityGroups, setGroups, setSourceDestCheck } from "./interfaces.ts";

export const networkInterface = defineEc2({
  type: "aws.networkInterface",
  description: "A network interface, whose addresses outlive the instances that it is attached to.",
  listing: interfaces,
  props: z.strictObject({
    subnet: inside("subnet"),
    description: z.string().max(255).default(""),
    securityGroups,
    privateIp: chosen(z.ipv4()).optional(),
    secondaryPrivateIps: set(z.ipv4()).default([]),
    sourceDestCheck: z.boolean().default(true).describe("Turn it off for an interface that routes for others."),
    tags,
  }),
  outputs: z.object({ privateIp: echo(z.string()), publicIp: z.string().optional(), macAddress: z.string() }),
  claims: (p) => [p.privateIp ?? [], p.secondaryPrivateIps].flat().map((address) => privateAddress(p.subnet, address)),
  view: ({ PrivateIpAddress: privateIp, PrivateIpAddresses = [], ...item }, { props }) => ({
    props: {
      subnet: item.SubnetId,
      description: item.Description ?? "",
      securityGroups: readGroups(item.Groups, props.securityGroups),
      privateIp,
      secondaryPrivateIps: sorted(PrivateIpAddresses.flatMap((each) => each.Primary ? [] : each.PrivateIpAddress!)),
      sourceDestCheck: item.SourceDestCheck ?? true,
    },
    outputs: { privateIp, publicIp: item.Association?.PublicIp, macAddress: item.MacAddress },
  }),
  async create(ctx, intent) {
    const { subnet, description, securityGroups, privateIp } = intent.props;
    const { NetworkInterface } = await ec2(ctx, "CreateNetworkInterface", {
      SubnetId: subnet,
      Description: description,
      Groups: securityGroups.length > 0 ? securityGroups : undefined,
      PrivateIpAddress: privateIp,
      ClientToken: intent.token,
      TagSpecifications: tagged(interfaces, ctx, intent),
    });
    return { id: NetworkInterface!.NetworkInterfaceId! };
  },
  sets: ["description", "securityGroups"],
  handlers: {
    description: {
      keys: ["description"],
      async run(ctx, { id, props: { description: Value } }) {
        await ec2(ctx, "ModifyNetworkInterfaceAttribute", { NetworkInterfaceId: id, Description: { Value } });
      },
    },
    securityGroups: {
      keys: ["securityGroups"],
      run: (ctx, { id, planned, props }) => setGroups(ctx, id, planned.securityGroups, props.securityGroups),
    },
    sourceDestCheck: {
      keys: ["sourceDestCheck"],
      run: (ctx, { id, props }) => setSourceDestCheck(ctx, id, props.sourceDestCheck),
    },
    addresses: {
      keys: ["secondaryPrivateIps"],
      async run(ctx, { id: NetworkInterfaceId, before, props }) {
        const { added, removed } = difference(before.secondaryPrivateIps, props.secondaryPrivateIps);
        // The old ones go first, since an instance's type limits how many there are.
        if (removed.length > 0) {
          await ec2(ctx, "UnassignPrivateIpAddresses", { NetworkInterfaceId, PrivateIpAddresses: removed });
        }
        if (added.length > 0) {
          await ec2(ctx, "AssignPrivateIpAddresses", { NetworkInterfaceId, PrivateIpAddresses: added });
        }
      },
    },
  },
  release: { securityGroups: (ctx, { id, props }, ids) => leaveGroups(ctx, id, props.securityGroups, ids) },
  async delete(ctx, { id }) {
    await ec2.remove(ctx, "DeleteNetworkInterface", { NetworkInterfaceId: id });
    await ctx.untilGone();
  },
});
