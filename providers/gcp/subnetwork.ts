import { difference, echo, ipv4Cidr, parseCidr, range, set, sorted, z } from "davit/provider";
import { amend, type Doc } from "./api/calls.ts";
import { pathOf } from "./api/paths.ts";
import { label, regional, regionalOutputs } from "./base/fields.ts";
import { network, networkOrDefault } from "./base/links.ts";
import { merged } from "./base/merge.ts";
import { defineObject } from "./base/object.ts";

const secondaryRange = z.strictObject({ rangeName: label, ipCidrRange: ipv4Cidr });

type SecondaryRange = z.output<typeof secondaryRange>;

export interface Subnetwork extends Doc {
  readonly network: string;
  readonly ipCidrRange: string;
  readonly gatewayAddress: string;
  readonly privateIpGoogleAccess?: boolean;
  readonly secondaryIpRanges?: readonly SecondaryRange[];
  readonly logConfig?: { readonly enable?: boolean };
}

export const subnetwork = defineObject({
  type: "gcp.subnetwork",
  description: "A range of a network's addresses in one region.",
  collection: "subnetworks",
  props: z.strictObject({
    ...regional,
    network,
    ipCidrRange: ipv4Cidr.describe("It can be widened in place."),
    privateIpGoogleAccess: z.boolean().default(false)
      .describe("Lets instances without a public address reach Google's APIs."),
    secondaryIpRanges: set(secondaryRange).default([]),
    flowLogs: z.boolean().default(false),
  }),
  outputs: z.object({ ...regionalOutputs, ipCidrRange: echo(z.string()), gatewayAddress: z.string() }),
  normalize: { network: networkOrDefault },
  claims: ({ network, ipCidrRange, secondaryIpRanges }) =>
    [{ ipCidrRange }, ...secondaryIpRanges].map((each) => range(network, each.ipCidrRange)),
  body: ({ network, ipCidrRange, privateIpGoogleAccess, secondaryIpRanges, flowLogs }) => ({
    network,
    ipCidrRange,
    privateIpGoogleAccess,
    secondaryIpRanges,
    logConfig: { enable: flowLogs },
  }),
  view: (doc: Subnetwork) => ({
    props: {
      network: pathOf(doc.network),
      ipCidrRange: doc.ipCidrRange,
      privateIpGoogleAccess: doc.privateIpGoogleAccess ?? false,
      secondaryIpRanges: rangesOf(doc),
      flowLogs: doc.logConfig?.enable ?? false,
    },
    outputs: { ipCidrRange: doc.ipCidrRange, gatewayAddress: doc.gatewayAddress },
  }),
  patched: ["flowLogs"],
  handlers: {
    secondaryRanges: {
      keys: ["secondaryIpRanges"],
      // Google does not take removals and additions in one request.
      async run(ctx, update): Promise<void> {
        const changes = (doc: Subnetwork): { added: SecondaryRange[]; removed: SecondaryRange[] } =>
          difference(rangesOf(doc), merged(update, "secondaryIpRanges", rangesOf(doc), "rangeName"));
        await amend<Subnetwork>(ctx, update.id, "patch", (doc) => {
          const removed = changes(doc).removed.map(({ rangeName }) => rangeName);
          const secondaryIpRanges = doc.secondaryIpRanges?.filter(({ rangeName }) => !removed.includes(rangeName));
          return removed.length > 0 && { body: { secondaryIpRanges, fingerprint: doc.fingerprint } };
        });
        await amend<Subnetwork>(ctx, update.id, "patch", (doc) => {
          const { added } = changes(doc);
          const secondaryIpRanges = [...doc.secondaryIpRanges ?? [], ...added];
          return added.length > 0 && { body: { secondaryIpRanges, fingerprint: doc.fingerprint } };
        });
      },
    },
    range: {
      keys: ["ipCidrRange"],
      affects: ["ipCidrRange", "gatewayAddress"],
      accepts(before, after): "update" | "replace" {
        const old = parseCidr(before.ipCidrRange!)!;
        const wanted = parseCidr(after.ipCidrRange)!;
        return wanted.first <= old.first && old.last <= wanted.last ? "update" : "replace";
      },
      run: (ctx, { id, props: { ipCidrRange } }) =>
        amend<Subnetwork>(
          ctx,
          id,
          "expandIpCidrRange",
          (doc) => doc.ipCidrRange !== ipCidrRange && { body: { ipCidrRange } },
        ),
    },
    googleAccess: {
      keys: ["privateIpGoogleAccess"],
      run: (ctx, { id, props: { privateIpGoogleAccess } }) =>
        amend(ctx, id, "setPrivateIpGoogleAccess", () => ({ body: { privateIpGoogleAccess } })),
    },
  },
});

function rangesOf({ secondaryIpRanges = [] }: Subnetwork): SecondaryRange[] {
  return sorted(secondaryIpRanges.map(({ rangeName, ipCidrRange }) => ({ rangeName, ipCidrRange })));
}
