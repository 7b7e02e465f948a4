/** Compute Engine for `davit import`. */
import type { Found, Importer, ImportRules, Mention, TerraformObject } from "davit/provider";
import { type Ctx, type Doc, get, look } from "./api/calls.ts";
import { type Collection, partsOf, pathAt, pathOf } from "./api/paths.ts";
import { type Image, isObsolete } from "./base/images.ts";
import { bootDiskOf } from "./instance/attachments.ts";
import type { Instance } from "./instance/schema.ts";
import * as types from "./mod.ts";
import { type Compute, provider } from "./provider.ts";

/** What a disk, an image or a snapshot was made from. Google forgets a source that has been deleted. */
interface Sourced extends Doc {
  readonly sourceImage?: string;
  readonly sourceDisk?: string;
  readonly sourceSnapshot?: string;
}

const itself = (each: TerraformObject): Mention => ({ id: pathOf(each.text("self_link") ?? each.text("id")) });

/** The object that an attribute names, by its link or by a name in the same place. */
function named(collection: Collection, attribute: string): (each: TerraformObject) => Mention {
  return (each) => {
    const name = pathOf(each.text(attribute) ?? "");
    const place = { project: each.text("project")!, region: each.text("region"), zone: each.text("zone") };
    return { id: name.includes("/") ? name : pathAt(place, collection, name) };
  };
}

/** An image that a plan would accept in place of this one: itself, or else its family. */
async function usableImage(ctx: Ctx, link: string | undefined): Promise<unknown> {
  const image = link && await get<Image>(ctx, pathOf(link));
  if (!image) return undefined;
  if (!isObsolete(image)) return pathOf(link);
  return image.family && { family: image.family, project: partsOf(pathOf(link)).project };
}

/** The address that reserves an IP, if it is imported too. */
function reserving(ip: unknown, { outputs }: Found, addresses: readonly Found[]): string | undefined {
  const isIn = (region: unknown): boolean => `${outputs.zone ?? outputs.region}-`.startsWith(`${region}-`);
  const all = addresses.filter((each) => each.outputs.address === ip && isIn(each.outputs.region));
  return all.length === 1 ? all[0].id : undefined;
}

const rules: readonly ImportRules<Compute>[] = [
  { type: types.network, terraform: { google_compute_network: itself } },
  { type: types.subnetwork, terraform: { google_compute_subnetwork: itself } },
  { type: types.address, terraform: { google_compute_address: itself } },
  { type: types.firewall, terraform: { google_compute_firewall: itself } },
  {
    type: types.router,
    terraform: { google_compute_router: itself },
    folds: {
      google_compute_router_nat: named("routers", "router"),
      google_compute_router_nat_address: named("routers", "router"),
    },
  },
  {
    type: types.image,
    terraform: {
      // Google does not give an archive's address back.
      google_compute_image: (each) => ({
        ...itself(each),
        props: { source: each.blocks("raw_disk")[0]?.text("source") },
      }),
    },
    async inspect(ctx, { id, props }) {
      const { sourceDisk, sourceImage } = await look<Sourced>(ctx, id) ?? {};
      return props?.source
        ? undefined
        : { props: { disk: pathOf(sourceDisk), image: await usableImage(ctx, sourceImage) } };
    },
  },
  {
    type: types.disk,
    terraform: { google_compute_disk: itself },
    async inspect(ctx, { id }) {
      const { sourceImage, sourceSnapshot } = await look<Sourced>(ctx, id) ?? {};
      return { props: { image: await usableImage(ctx, sourceImage), snapshot: pathOf(sourceSnapshot) } };
    },
  },
  {
    type: types.snapshot,
    terraform: { google_compute_snapshot: itself },
    inspect: async (ctx, { id }) => ({ props: { disk: pathOf((await look<Sourced>(ctx, id))?.sourceDisk) } }),
  },
  {
    type: types.instance,
    terraform: { google_compute_instance: itself, google_compute_instance_from_template: itself },
    folds: { google_compute_attached_disk: named("instances", "instance") },
    async inspect(ctx, { id }) {
      const instance = await look<Instance>(ctx, id);
      const disk = instance && bootDiskOf(instance);
      const image = disk && await usableImage(ctx, (await look<Sourced>(ctx, disk))?.sourceImage);
      return image || !instance ? { props: { image } } : "The image of its boot disk is gone. Declare it with another.";
    },
    tidy: (instance, imported) => ({
      // The subnetwork implies it.
      ...instance.props.subnetwork ? { network: undefined } : {},
      privateIp: reserving(instance.props.privateIp, instance, imported("gcp.address")) ?? instance.props.privateIp,
      publicIp: reserving(instance.outputs.publicIp, instance, imported("gcp.address")) ?? instance.props.publicIp,
    }),
    freeText: ["metadata"],
  },
  { type: types.route, terraform: { google_compute_route: itself } },
  {
    type: types.instanceGroup,
    terraform: { google_compute_instance_group: itself },
    folds: {
      google_compute_instance_group_membership: named("instanceGroups", "instance_group"),
      google_compute_instance_group_named_port: named("instanceGroups", "group"),
    },
  },
  { type: types.healthCheck, terraform: { google_compute_region_health_check: itself } },
  { type: types.backendService, terraform: { google_compute_region_backend_service: itself } },
  {
    type: types.forwardingRule,
    terraform: { google_compute_forwarding_rule: itself },
    tidy: (rule, imported) => ({
      ipAddress: reserving(rule.props.ipAddress, rule, imported("gcp.address")) ?? rule.props.ipAddress,
    }),
  },
];

export const importer: Importer<Compute> = {
  provider,
  module: "davit/gcp",
  types: rules,
  settingsFor: ({ project }) => ({ project }),
  placeOfTerraform: (each) => ({ project: partsOf(itself(each).id ?? "").project ?? each.text("project") }),
  nameOf: ({ props }) => props.name as string,
};
