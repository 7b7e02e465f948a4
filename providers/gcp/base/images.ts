/** The `image` prop: a selector that is diffed, and the concrete image that it resolved to at creation. */
import { DavitError, derived, type Id, type Resource, use, z } from "davit/provider";
import { ask, type Ctx, type Doc, get } from "../api/calls.ts";
import { LINK_START, NAME, nameOf, partsOf, pathAt, pathOf, PROJECT } from "../api/paths.ts";
import { label, projectId } from "./fields.ts";
import { type Holder, idFor, spelling } from "./links.ts";

const FORMS = "Takes a gcp.image resource, a name or link, { name, project } or { family, project }";
const FAMILY_LINK = `(?:(?:${LINK_START})?projects/${PROJECT}/)?global/images/family/${NAME}`;

const traits = { ...spelling("images", FAMILY_LINK), anywhere: true, blocks: false, forms: FORMS };

type Selector = string | Named | Family;
type Named = { readonly name: string; readonly project?: string };
type Family = { readonly family: string; readonly project?: string };

/** Without the `never`s, any resource that has a name would pass for `{ name }`. */
type Written =
  | Resource<"gcp.image">
  | Id<"gcp.image">
  | Named & { id?: never; family?: never }
  | Family & { name?: never };

export const image: z.ZodType<Selector, Written> = z.union([
  use("gcp.image", traits),
  z.strictObject({ name: label, project: projectId.optional() }),
  z.strictObject({ family: label, project: projectId.optional() }),
], FORMS).describe(`${FORMS}. The project defaults to the provider's.`);

export const sourceImage = derived(z.string().optional()).describe("The image that `image` led to.");

/** A `normalize`: an id, or a family with its project. */
export function selectedImage<T extends Selector | undefined>(selector: T, holder: Holder): T | Selector {
  if (selector === undefined) return selector;
  if (typeof selector === "string") {
    const id = idFor("images", selector, holder);
    return id.includes("/images/family/") ? { family: nameOf(id), project: partsOf(id).project } : id;
  }
  const project = selector.project ?? holder.location.project;
  return "name" in selector ? pathAt({ project }, "images", selector.name) : { family: selector.family, project };
}

export interface Image extends Doc {
  readonly family?: string;
  readonly deprecated?: { readonly state?: string };
}

/** Google makes no disk from such an image. */
export function isObsolete({ deprecated }: Image): boolean {
  return deprecated?.state === "OBSOLETE" || deprecated?.state === "DELETED";
}

/**
 * A family changes whenever its vendor publishes an image. It is resolved `once`, so that no disk is replaced for that.
 */
export const imageResolver = {
  from: ["image"],
  once: true,
  async run(ctx: Ctx, { image }: { readonly image?: Selector }): Promise<string | undefined> {
    if (image === undefined) return undefined;
    const found = typeof image === "string" ? await named(ctx, image) : await newest(ctx, image as Family);
    if (isObsolete(found)) {
      throw new DavitError(`The image ${found.name} is obsolete. Choose a newer one, or its family.`);
    }
    return pathOf(found.selfLink);
  },
} as const;

async function named(ctx: Ctx, id: string): Promise<Image> {
  const found = await ctx.shared(id, () => get<Image>(ctx, id));
  if (found) return found;
  throw new DavitError(`The project ${partsOf(id).project} has no image named ${nameOf(id)}. ${HINT}`);
}

async function newest(ctx: Ctx, { family, project }: Family): Promise<Image> {
  const request = { method: "getFromFamily", path: `projects/${project}/global/images`, query: { family } };
  const path = `${request.path}/family/${family}`;
  const found = await ctx.shared(path, () => ask<Image>(ctx, request, path));
  if (found) return found;
  throw new DavitError(`The project ${project} has no image in the family ${family}. ${HINT}`);
}

const HINT = 'A public image needs its project, as in { family: "debian-12", project: "debian-cloud" }.';
