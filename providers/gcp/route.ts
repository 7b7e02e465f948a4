import { cidr, sorted, use, z } from "davit/provider";
import type { Doc } from "./api/calls.ts";
import { nameOf, pathOf } from "./api/paths.ts";
import { count, global, globalOutputs, networkTags, priority } from "./base/fields.ts";
import { linked, network, networkOrDefault, spelling } from "./base/links.ts";
import { defineObject } from "./base/object.ts";

const GATEWAY = "default-internet-gateway";

interface Route extends Doc {
  readonly network: string;
  readonly destRange: string;
  readonly priority: number;
  readonly tags?: readonly string[];
  readonly nextHopGateway?: string;
  readonly nextHopIp?: string;
  readonly nextHopInstance?: string;
}

export const route = defineObject({
  type: "gcp.route",
  description: "A static route. Any change replaces it.",
  collection: "routes",
  props: z.strictObject({
    ...global,
    network,
    destRange: cidr,
    nextHopGateway: z.string().overwrite(nameOf).refine((name): boolean => name === GATEWAY, `Takes "${GATEWAY}"`)
      .optional()
      .describe(`"${GATEWAY}", the only one.`),
    nextHopIp: z.ipv4().optional(),
    nextHopInstance: use("gcp.instance", { ...spelling("instances"), blocks: false }).optional(),
    networkTags: networkTags.describe("The instances that it applies to. Default: all."),
    priority,
  }).refine(
    (p) => count(p.nextHopGateway, p.nextHopIp, p.nextHopInstance) === 1,
    "Takes exactly one of nextHopGateway, nextHopIp and nextHopInstance",
  ),
  outputs: z.object(globalOutputs),
  normalize: { network: networkOrDefault, nextHopInstance: linked("instances") },
  body: ({ network, destRange, priority, networkTags, nextHopGateway, nextHopIp, nextHopInstance }, { scope }) => ({
    network,
    destRange,
    priority,
    tags: networkTags,
    nextHopIp,
    nextHopInstance,
    nextHopGateway: nextHopGateway && `${scope}/gateways/${nextHopGateway}`,
  }),
  view: (doc: Route) => ({
    props: {
      network: pathOf(doc.network),
      destRange: doc.destRange,
      priority: doc.priority,
      networkTags: sorted(doc.tags ?? []),
      nextHopGateway: doc.nextHopGateway && nameOf(doc.nextHopGateway),
      nextHopIp: doc.nextHopIp,
      nextHopInstance: pathOf(doc.nextHopInstance),
    },
  }),
});
