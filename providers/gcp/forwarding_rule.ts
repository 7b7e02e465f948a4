import { chosen, type Claim, set, slot, sorted, use, z } from "davit/provider";
import type { Doc } from "./api/calls.ts";
import { pathOf } from "./api/paths.ts";
import {
  count,
  labels,
  loadBalancingScheme,
  port,
  ports,
  regional,
  regionalOutputs,
  shortPorts,
} from "./base/fields.ts";
import { asApplied, bareIp, ipOrAddress, linkedIp } from "./base/ips.ts";
import { linked, network, networkOrDefault, spelling, subnetwork } from "./base/links.ts";
import { defineObject } from "./base/object.ts";

const props = z.strictObject({
  ...regional,
  backendService: use("gcp.backendService", spelling("backendServices")),
  loadBalancingScheme,
  ipAddress: chosen(ipOrAddress).optional()
    .describe("A `gcp.address` or its IP. Default: one that is lost when the rule is replaced."),
  ipProtocol: z.string().toUpperCase().pipe(z.enum(["TCP", "UDP", "L3_DEFAULT"])).default("TCP"),
  ports: set(port).max(5).default([]),
  portRange: ports.optional().describe("For an external rule, instead of `ports`."),
  allPorts: z.boolean().default(false),
  network: chosen(network).describe("For an internal rule. Default: the project's default network."),
  subnetwork: chosen(subnetwork).describe("For an internal rule. It implies `network`."),
  allowGlobalAccess: z.boolean().default(false).describe("Lets other regions reach an internal rule."),
  labels,
})
  .refine((p) => count(p.ports, p.portRange, p.allPorts || undefined) === 1, {
    error: "Takes exactly one of ports, portRange and allPorts",
  })
  .refine((p) => p.loadBalancingScheme === "EXTERNAL" || !p.portRange, "An internal rule takes ports or allPorts")
  .refine((p) => p.loadBalancingScheme === "INTERNAL" || !(p.network || p.subnetwork || p.allowGlobalAccess), {
    error: "Only an internal rule takes network, subnetwork and allowGlobalAccess",
  });

type Props = z.output<typeof props>;

interface ForwardingRule extends Doc {
  readonly backendService?: string;
  readonly loadBalancingScheme: Props["loadBalancingScheme"];
  readonly IPAddress: string;
  readonly IPProtocol: string;
  readonly ports?: readonly string[];
  readonly portRange?: string;
  readonly allPorts?: boolean;
  readonly network?: string;
  readonly subnetwork?: string;
  readonly allowGlobalAccess?: boolean;
}

export const forwardingRule = defineObject({
  type: "gcp.forwardingRule",
  description: "The address and ports of a regional passthrough load balancer.",
  collection: "forwardingRules",
  props,
  outputs: z.object({ ...regionalOutputs, ipAddress: z.string() }),
  normalize: {
    backendService: linked("backendServices"),
    ipAddress: linkedIp,
    network: (value, holder) =>
      holder.props.loadBalancingScheme === "INTERNAL" ? networkOrDefault(value, holder) : value,
    subnetwork: linked("subnetworks"),
  },
  claims,
  body: async (props, { ctx }) => {
    const { backendService, loadBalancingScheme, portRange, network, subnetwork, allowGlobalAccess } = props;
    return {
      backendService,
      loadBalancingScheme,
      portRange,
      network,
      subnetwork,
      allowGlobalAccess,
      IPAddress: await bareIp(ctx, props.ipAddress),
      IPProtocol: props.ipProtocol,
      ports: props.ports.map(String),
      allPorts: props.allPorts || undefined,
    };
  },
  view: async (doc: ForwardingRule, ctx, { props }) => ({
    props: {
      backendService: pathOf(doc.backendService),
      loadBalancingScheme: doc.loadBalancingScheme,
      ipAddress: await asApplied(ctx, doc.IPAddress, props.ipAddress),
      ipProtocol: doc.IPProtocol.toUpperCase() as Props["ipProtocol"],
      ports: sorted(doc.ports?.map(Number) ?? []),
      portRange: doc.portRange && !doc.allPorts ? shortPorts(doc.portRange) : undefined,
      allPorts: doc.allPorts ?? false,
      network: pathOf(doc.network),
      subnetwork: pathOf(doc.subnetwork),
      allowGlobalAccess: doc.allowGlobalAccess ?? false,
    },
    outputs: { ipAddress: doc.IPAddress },
  }),
  later: ["labels"],
  patched: ["allowGlobalAccess"],
});

/** External rules may share an address as long as their ports do not overlap. */
function claims({ ipAddress, ipProtocol, loadBalancingScheme, ports, portRange, network, subnetwork }: Props): Claim[] {
  if (ipAddress === undefined) return [];
  if (loadBalancingScheme === "INTERNAL") {
    return [network, subnetwork].flatMap((at) => at ? slot("private address", at, ipAddress) : []);
  }
  return (ports.length > 0 ? ports.map(String) : [portRange ?? "0-65535"]).map((text) => {
    const [first, last = first] = text.split("-").map(BigInt);
    return { ...slot("port", ipAddress, ipProtocol), block: { family: 4, first, last, text, hasHostBits: false } };
  });
}
