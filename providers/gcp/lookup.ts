/** `gcp.lookup`: finds what exists, and never changes it. */
import { DavitError, defineLookup, z } from "davit/provider";
import { byName, type Ctx, type Doc, everywhere, look } from "./api/calls.ts";
import { nameOf, partsOf, pathAt, pathOf } from "./api/paths.ts";
import { globalOutputs, label, projectId, regionalOutputs, regionName } from "./base/fields.ts";
import { idFor, network as networkLink } from "./base/links.ts";
import { provider } from "./provider.ts";
import type { Subnetwork } from "./subnetwork.ts";

const project = projectId.optional().describe("Default: the provider's. Give the host project of a shared VPC.");

export const network = defineLookup({
  type: "gcp.lookup.network",
  description: "A VPC network.",
  standsFor: "gcp.network",
  provider,
  query: z.strictObject({ name: label, project }),
  outputs: z.object(globalOutputs),
  async find(ctx, { name, project = ctx.location.project }) {
    const doc = await read(ctx, pathAt({ project }, "networks", name));
    return doc ? [{ id: pathOf(doc.selfLink), outputs: { name, selfLink: doc.selfLink, uid: doc.id } }] : [];
  },
  candidates: async (ctx, { project = ctx.location.project }) =>
    Array.from((await byName(ctx, `projects/${project}/global/networks`)).keys()),
});

const query = z.strictObject({
  name: label.optional(),
  network: networkLink.describe("The network that it is in."),
  region: regionName.optional().describe("Default: the provider's, or else any."),
  project,
});

export const subnetwork = defineLookup({
  type: "gcp.lookup.subnetwork",
  description: "A subnetwork.",
  standsFor: "gcp.subnetwork",
  provider,
  query,
  outputs: z.object({ ...regionalOutputs, network: z.string(), ipCidrRange: z.string(), gatewayAddress: z.string() }),
  async find(ctx, wanted) {
    const { project, region, network } = placeOf(ctx, wanted);
    const docs = wanted.name && region
      ? [await read<Subnetwork>(ctx, pathAt({ project, region }, "subnetworks", wanted.name))]
      : await subnetworksIn(ctx, project, region);
    return docs.filter((doc) => doc !== undefined)
      .filter((doc) =>
        [undefined, doc.name].includes(wanted.name) && [undefined, pathOf(doc.network)].includes(network)
      )
      .map((doc) => {
        const { name, selfLink, id: uid, ipCidrRange, gatewayAddress } = doc;
        const id = pathOf(selfLink);
        const network = pathOf(doc.network);
        const outputs = { name, selfLink, uid, region: partsOf(id).region, network, ipCidrRange, gatewayAddress };
        return { id, outputs, summary: summarize(doc) };
      });
  },
  async candidates(ctx, wanted) {
    const { project, region } = placeOf(ctx, wanted);
    const docs = await subnetworksIn(ctx, project, project === ctx.location.project ? undefined : region);
    return docs.map((doc) => `${pathOf(doc.selfLink)} (${summarize(doc)})`);
  },
});

/** A host project may let us use one object, and not list them. */
function read<D extends Doc>(ctx: Ctx, path: string): Promise<D | undefined> {
  return look(partsOf(path).project === ctx.location.project ? ctx : { ...ctx, refreshing: false }, path);
}

/** If the network is in another project, that project is searched. */
function placeOf(ctx: Ctx, wanted: z.output<typeof query>): { project: string; region?: string; network?: string } {
  const location = { project: wanted.project ?? ctx.location.project };
  const network = wanted.network && idFor("networks", wanted.network, { location, props: {} });
  return { ...network ? partsOf(network) : location, region: wanted.region ?? ctx.client.defaults.region, network };
}

async function subnetworksIn(ctx: Ctx, project: string, region: string | undefined): Promise<Subnetwork[]> {
  if (region) return [...(await byName<Subnetwork>(ctx, `projects/${project}/regions/${region}/subnetworks`)).values()];
  if (project !== ctx.location.project) throw new DavitError("To search another project, give a region.");
  return await ctx.shared("every subnetwork", () => everywhere(ctx, "subnetworks")) as Subnetwork[];
}

function summarize({ network, ipCidrRange }: Subnetwork): string {
  return `${ipCidrRange} in ${nameOf(network)}`;
}
