import { chosen, echo, z } from "davit/provider";
import { inside } from "../../core/links.ts";
import { tags } from "../../core/tags.ts";
import { checkRootVolume, launchShape, rootVolumeShape } from "./launch.ts";

export const props = z.strictObject({
  subnet: inside("subnet"),
  ...launchShape,
  ...rootVolumeShape(chosen),
  privateIp: chosen(z.ipv4()).optional(),
  sourceDestCheck: z.boolean().default(true).describe("Turn it off for an instance that routes for others."),
  ebsOptimized: chosen(z.boolean()).optional(),
  tenancy: chosen(z.enum(["default", "dedicated"])).optional(),
  disableApiTermination: z.boolean().default(false).describe(
    "AWS then refuses to terminate it, and Davit refuses any plan that would.",
  ),
  state: z.enum(["running", "stopped"]).default("running")
    .describe("Left out, an instance that somebody stops stays stopped."),
  tags,
}).superRefine(checkRootVolume);

export const outputs = z.object({
  arn: z.string(),
  availabilityZone: z.string(),
  imageId: echo(z.string()),
  privateIp: echo(z.string()),
  privateDnsName: z.string(),
  publicIp: z.string().optional().describe("Its elastic IP, or else its automatic address while it runs."),
  publicDnsName: z.string().optional(),
  ipv6Address: z.string().optional(),
  networkInterface: z.string().describe("The id of its primary interface."),
  rootVolume: z.string().optional().describe("The id of its root volume."),
});

export type Props = z.output<typeof props>;
export type Outputs = z.output<typeof outputs>;

/** The outputs that change with the public address. */
export const PUBLIC = ["publicIp", "publicDnsName"] as const;
