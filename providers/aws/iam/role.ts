import { duration, echo, slot, sorted, z } from "davit/provider";
import { creationTags, defineTagged } from "../core/tagged.ts";
import { tagList, tags } from "../core/tags.ts";
import { decodePolicy, newPrincipals, trust } from "./documents.ts";
import { dropPolicies, policyShape, readInline, setPolicies } from "./role_policies.ts";
import { allRoles, attachments, inlineNames, plainRoles, readRoles } from "./roles.ts";
import { iam, iamName, listAll, missingNames, path, STILL_ATTACHED } from "./service.ts";

const HOUR = 3_600_000;

export const role = defineTagged({
  type: "aws.role",
  description: "An IAM role, with its policies. Its id is its name.",
  props: z.strictObject({
    name: iamName(64),
    path,
    trust: trust.describe('Who may assume it: "ec2.amazonaws.com", an account, an ARN, a list of them, or a policy.'),
    ...policyShape,
    description: z.string().max(1000).default(""),
    maxSessionDuration: duration.refine((ms) => ms >= HOUR && ms <= 12 * HOUR && ms % 1000 === 0, 'Takes "1h" to "12h"')
      .default(HOUR),
    tags,
  }),
  outputs: z.object({ arn: z.string(), name: echo(z.string()) }),
  spans: ["region"],
  claims: ({ name }) => [name !== undefined && slot("role name", name.toLowerCase())],
  tagging: {
    add: (ctx, { id }, tags) => iam(ctx, "TagRole", { RoleName: id, Tags: tagList(tags) }),
    remove: (ctx, { id }, TagKeys) => iam(ctx, "UntagRole", { RoleName: id, TagKeys }),
  },
  async get(ctx, { id, wants }) {
    const inline = wants("grants") || wants("inlinePolicies");
    const attached = wants("managedPolicies");
    const found = await ctx.batch(readRoles, { RoleName: id.split("/").at(-1)!, inline, attached });
    return found && {
      id: found.RoleName,
      props: {
        name: found.RoleName,
        path: found.Path,
        trust: decodePolicy(found.AssumeRolePolicyDocument),
        ...inline && readInline(found),
        ...attached && { managedPolicies: sorted(found.AttachedManagedPolicies?.map((each) => each.PolicyArn!) ?? []) },
        permissionsBoundary: found.PermissionsBoundary?.PermissionsBoundaryArn,
        description: found.Description ?? "",
        maxSessionDuration: (found.MaxSessionDuration ?? 3600) * 1000,
      },
      outputs: { arn: found.Arn, name: found.RoleName },
      // A new role can show its unique id in place of its ARN.
      pending: found.Arn?.startsWith("arn:") ? undefined : "new",
      tags: found.Tags,
    };
  },
  all: async (ctx) => (await allRoles(ctx)).map(({ RoleName, Tags }) => ({ id: RoleName!, tags: Tags })),
  missing: async (ctx, ids) => missingNames(ids, (await plainRoles(ctx)).map(({ RoleName }) => RoleName)),
  idFor: (_, { props, uniqueName }) => props.name ?? uniqueName,
  locate: async (ctx, { name }) => name && (await iam.get(ctx, "GetRole", { RoleName: name }))?.Role?.RoleName,
  async create(ctx, intent) {
    const { name = intent.uniqueName, ...p } = intent.props;
    await iam(ctx, "CreateRole", {
      RoleName: name,
      Path: p.path,
      AssumeRolePolicyDocument: JSON.stringify(p.trust),
      PermissionsBoundary: p.permissionsBoundary,
      Description: p.description || undefined,
      MaxSessionDuration: p.maxSessionDuration / 1000,
      Tags: tagList(creationTags(ctx, intent)),
    }, { retry: newPrincipals(p.trust) });
    return { id: name };
  },
  sets: ["trust", "permissionsBoundary", "description", "maxSessionDuration"],
  handlers: {
    trust: {
      keys: ["trust"],
      async run(ctx, { id, props: { trust } }) {
        const input = { RoleName: id, PolicyDocument: JSON.stringify(trust) };
        await iam(ctx, "UpdateAssumeRolePolicy", input, { retry: newPrincipals(trust) });
      },
    },
    boundary: {
      keys: ["permissionsBoundary"],
      async run(ctx, { id: RoleName, props: { permissionsBoundary: PermissionsBoundary } }) {
        if (PermissionsBoundary) await iam(ctx, "PutRolePermissionsBoundary", { RoleName, PermissionsBoundary });
        else await iam.remove(ctx, "DeleteRolePermissionsBoundary", { RoleName });
      },
    },
    policies: {
      keys: ["grants", "managedPolicies", "inlinePolicies"],
      run: setPolicies,
    },
    settings: {
      keys: ["description", "maxSessionDuration"],
      async run(ctx, { id, props }) {
        const MaxSessionDuration = props.maxSessionDuration / 1000;
        await iam(ctx, "UpdateRole", { RoleName: id, Description: props.description, MaxSessionDuration });
      },
    },
  },
  // The boundary is never released: the role would be unbounded meanwhile.
  release: { managedPolicies: (ctx, { id }, arns) => dropPolicies(ctx, id, arns) },
  async delete(ctx, { id: RoleName }) {
    const [attached, inline, profiles] = await Promise.all([
      attachments(ctx, RoleName),
      inlineNames(ctx, RoleName),
      listAll((Marker) => iam.get(ctx, "ListInstanceProfilesForRole", { RoleName, Marker }), (p) => p.InstanceProfiles),
    ]);
    for (const { InstanceProfileName } of profiles) {
      await iam.remove(ctx, "RemoveRoleFromInstanceProfile", { InstanceProfileName, RoleName });
    }
    await dropPolicies(ctx, RoleName, attached.map((each) => each.PolicyArn!), inline);
    await iam.remove(ctx, "DeleteRole", { RoleName }, { retry: STILL_ATTACHED });
    await ctx.untilGone();
  },
});
