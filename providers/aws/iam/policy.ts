import type { Policy, PolicyVersion } from "@aws-sdk/client-iam";
import { DavitError, echo, slot, z } from "davit/provider";
import { failedWith } from "../core/errors.ts";
import { policy as document } from "../core/policy.ts";
import type { Ctx } from "../core/service.ts";
import { creationTags, defineTagged, withTags } from "../core/tagged.ts";
import { tagList, tags } from "../core/tags.ts";
import { decodePolicy } from "./documents.ts";
import { iam, iamArn, iamName, listAll, path, STILL_ATTACHED } from "./service.ts";

const MOST_VERSIONS = 5;

export const policy = defineTagged({
  type: "aws.policy",
  description: "A managed policy, which many roles can share. Its id is its ARN.",
  props: z.strictObject({
    name: iamName(128),
    path,
    document: document.describe("An object or JSON text. Each change makes a version, and the last five are kept."),
    description: z.string().max(1000).default(""),
    tags,
  }),
  outputs: z.object({ arn: z.string(), name: echo(z.string()) }),
  spans: ["region"],
  claims: ({ name }) => [name !== undefined && slot("policy name", name.toLowerCase())],
  tagging: {
    add: (ctx, { id }, tags) => iam(ctx, "TagPolicy", { PolicyArn: id, Tags: tagList(tags) }),
    remove: (ctx, { id }, TagKeys) => iam(ctx, "UntagPolicy", { PolicyArn: id, TagKeys }),
  },
  async get(ctx, { id, wants }) {
    const found = await describe(ctx, id);
    if (!found) return undefined;
    const input = { PolicyArn: id, VersionId: found.DefaultVersionId };
    const version = wants("document") ? await iam(ctx, "GetPolicyVersion", input) : undefined;
    return {
      props: {
        name: found.PolicyName,
        path: found.Path,
        description: found.Description ?? "",
        ...version && { document: decodePolicy(version.PolicyVersion?.Document) },
      },
      outputs: { arn: id, name: found.PolicyName },
      tags: found.Tags,
    };
  },
  all: async (ctx, search) =>
    withTags((await list(ctx)).map(({ Arn }) => Arn!), search, async (id) => (await describe(ctx, id))?.Tags),
  idFor: (ctx, { props, uniqueName }) => iamArn(ctx, `policy${props.path}${props.name ?? uniqueName}`),
  // Policy names are unique across all paths.
  locate: async (ctx, { name }) =>
    name && (await list(ctx)).find(({ PolicyName }) => PolicyName!.toLowerCase() === name.toLowerCase())?.Arn,
  async create(ctx, intent) {
    const { name = intent.uniqueName, ...p } = intent.props;
    const { Policy } = await iam(ctx, "CreatePolicy", {
      PolicyName: name,
      Path: p.path,
      PolicyDocument: JSON.stringify(p.document),
      Description: p.description || undefined,
      Tags: tagList(creationTags(ctx, intent)),
    });
    return { id: Policy!.Arn! };
  },
  sets: ["document"],
  handlers: {
    document: {
      keys: ["document"],
      async run(ctx, { id: PolicyArn, props }) {
        await pruneVersions(ctx, PolicyArn, MOST_VERSIONS - 2);
        const PolicyDocument = JSON.stringify(props.document);
        await iam(ctx, "CreatePolicyVersion", { PolicyArn, PolicyDocument, SetAsDefault: true });
      },
    },
  },
  async delete(ctx, { id: PolicyArn }) {
    await pruneVersions(ctx, PolicyArn, 0);
    try {
      await iam.remove(ctx, "DeletePolicy", { PolicyArn }, { retry: STILL_ATTACHED });
    } catch (cause) {
      if (!failedWith(cause, /^DeleteConflict/)) throw cause;
      // The policy may be all that allows or denies those users something, so Davit does not detach it.
      throw new DavitError(`It is still used by ${await usersOf(ctx, PolicyArn)}. Detach it there first.`, { cause });
    }
    await ctx.untilGone();
  },
});

async function describe(ctx: Ctx, PolicyArn: string): Promise<Policy | undefined> {
  return (await iam.get(ctx, "GetPolicy", { PolicyArn }))?.Policy;
}

function list(ctx: Ctx): Promise<Policy[]> {
  return ctx.shared(
    "iam:policies",
    () => listAll((Marker) => iam(ctx, "ListPolicies", { Scope: "Local", MaxItems: 1000, Marker }), (p) => p.Policies),
  );
}

/** Keeps the default version, and the newest `keep` of the others. */
async function pruneVersions(ctx: Ctx, PolicyArn: string, keep: number): Promise<void> {
  const { Versions = [] } = await iam.get(ctx, "ListPolicyVersions", { PolicyArn }) ?? {};
  const number = ({ VersionId }: PolicyVersion): number => Number(VersionId!.slice(1));
  const others = Versions.filter((each) => !each.IsDefaultVersion).sort((a, b) => number(b) - number(a));
  for (const { VersionId } of others.slice(keep)) {
    await iam.remove(ctx, "DeletePolicyVersion", { PolicyArn, VersionId });
  }
}

async function usersOf(ctx: Ctx, PolicyArn: string): Promise<string> {
  const { PolicyRoles = [], PolicyUsers = [], PolicyGroups = [] } = await iam(ctx, "ListEntitiesForPolicy", {
    PolicyArn,
  });
  return [
    ...PolicyRoles.map(({ RoleName }) => `the role ${RoleName}`),
    ...PolicyUsers.map(({ UserName }) => `the user ${UserName}`),
    ...PolicyGroups.map(({ GroupName }) => `the group ${GroupName}`),
  ].join(", ") || "something";
}
