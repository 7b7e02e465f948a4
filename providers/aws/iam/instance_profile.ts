import type { InstanceProfile } from "@aws-sdk/client-iam";
import { type DeclarePart, derived, echo, isUnknown, type Resource, setting, slot, use, z } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { creationTags, defineTagged, withTags } from "../core/tagged.ts";
import { tagList, tags } from "../core/tags.ts";
import { iam, iamName, listAll, missingNames, path, STILL_ATTACHED } from "./service.ts";

const roleLink = { by: ["id", "arn", "name"], pattern: /^[\w+=,.@-]{1,64}$/ };

export const instanceProfile = defineTagged({
  type: "aws.instanceProfile",
  description: "What gives instances a role. `role` on an instance or a template makes one. Its id is its name.",
  props: z.strictObject({
    name: iamName(128),
    path,
    role: use("aws.role", roleLink).optional().describe("Also the name of one that exists."),
    // It has no handler, so changing the role replaces the profile.
    pinnedRole: derived(use("aws.role", { ...roleLink, blocks: false })),
    tags,
  }),
  outputs: z.object({ arn: z.string(), name: echo(z.string()) }),
  spans: ["region"],
  claims: ({ name }) => [name !== undefined && slot("instance profile name", name.toLowerCase())],
  tagging: {
    add: (ctx, { id }, tags) => iam(ctx, "TagInstanceProfile", { InstanceProfileName: id, Tags: tagList(tags) }),
    remove: (ctx, { id }, TagKeys) => iam(ctx, "UntagInstanceProfile", { InstanceProfileName: id, TagKeys }),
  },
  async get(ctx, { id }) {
    const found = await describe(ctx, id.split("/").at(-1)!);
    const name = found?.InstanceProfileName;
    return found && {
      id: name,
      props: { name, path: found.Path, role: found.Roles?.[0]?.RoleName },
      outputs: { arn: found.Arn, name },
      tags: found.Tags,
    };
  },
  all: async (ctx, search) => withTags(await allNames(ctx), search, async (id) => (await describe(ctx, id))?.Tags),
  missing: async (ctx, ids) => missingNames(ids, await allNames(ctx)),
  idFor: (_, { props, uniqueName }) => props.name ?? uniqueName,
  locate: async (ctx, { name }) => name && (await describe(ctx, name))?.InstanceProfileName,
  async create(ctx, intent) {
    const { name = intent.uniqueName, path } = intent.props;
    const Tags = tagList(creationTags(ctx, intent));
    await iam(ctx, "CreateInstanceProfile", { InstanceProfileName: name, Path: path, Tags });
    return { id: name };
  },
  handlers: {
    role: {
      keys: ["role"],
      run: (ctx, { id, props }) => setRole(ctx, id, props.role),
    },
  },
  release: { role: (ctx, { id }) => setRole(ctx, id, undefined) },
  async delete(ctx, { id }) {
    await setRole(ctx, id, undefined);
    await iam.remove(ctx, "DeleteInstanceProfile", { InstanceProfileName: id }, { retry: STILL_ATTACHED });
    await ctx.untilGone();
  },
});

async function describe(ctx: Ctx, InstanceProfileName: string): Promise<InstanceProfile | undefined> {
  return (await iam.get(ctx, "GetInstanceProfile", { InstanceProfileName }))?.InstanceProfile;
}

async function setRole(ctx: Ctx, InstanceProfileName: string, wanted: string | undefined): Promise<void> {
  const RoleName = (await describe(ctx, InstanceProfileName))?.Roles?.[0]?.RoleName;
  if (RoleName === wanted) return;
  // A misspelt name must fail while the profile still has its role.
  if (RoleName && wanted) await iam(ctx, "GetRole", { RoleName: wanted });
  if (RoleName) await iam.remove(ctx, "RemoveRoleFromInstanceProfile", { InstanceProfileName, RoleName });
  if (wanted) await iam(ctx, "AddRoleToInstanceProfile", { InstanceProfileName, RoleName: wanted });
}

/** The props by which an instance or a launch template gets a role. */
export const profileShape = {
  role: setting(use("aws.role", { ...roleLink, blocks: false })).optional()
    .describe("Also the name of one that exists. It makes the instance profile."),
  iamInstanceProfile: use("aws.instanceProfile", { by: ["id", "arn", "name"], blocks: false })
    .refine((name) => isUnknown(name) || /^[\w+=,.@-]{1,128}$/.test(name), "Takes the name of a profile, not its ARN")
    .optional().describe("In place of `role`. Also the name of one that exists."),
};

/**
 * For `expand`: declares the profile that `role` asks for. A running instance can take an hour to notice another role in
 * its profile, and so gets a new one. A template keeps its own, which the instances that it has launched still use.
 */
export function profileFor(
  { role, iamInstanceProfile }: { readonly role?: unknown; readonly iamInstanceProfile?: unknown },
  part: DeclarePart,
  user: "instance" | "template",
): { iamInstanceProfile?: Resource } {
  if (role === undefined) return {};
  if (iamInstanceProfile !== undefined) throw new Error("`role` makes its own profile. Remove `iamInstanceProfile`.");
  const props = { role: role as string, ...user === "instance" && { pinnedRole: role } };
  return { iamInstanceProfile: part("profile", instanceProfile, props) };
}

function allNames(ctx: Ctx): Promise<string[]> {
  return listAll(
    (Marker) => iam(ctx, "ListInstanceProfiles", { MaxItems: 1000, Marker }),
    (page) => page.InstanceProfiles?.map((each) => each.InstanceProfileName!),
  );
}
