import { allPages, chosen, echo, identifying, sensitive, setting, slot, z } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { creationTags, defineTagged } from "../core/tagged.ts";
import { OWNER_TAG, readTags, tagChanges, tagList, type Tags, tags, TOKEN_TAG } from "../core/tags.ts";
import { DELETED, deletedNamed, describe, isRestorable, readValues } from "./secrets.ts";
import { secretsManager } from "./service.ts";

const DEFAULT_KEY = "alias/aws/secretsmanager";

const props = z.strictObject({
  name: identifying(chosen(z.string().regex(/^[\w/+=.@-]{1,512}$/, "Takes up to 512 letters, digits and _/+=.@-")))
    .optional().describe("Default: a generated name."),
  value: chosen(sensitive(z.string().min(1).max(65_536))).optional()
    .describe("Left out, it is for others to set, and is never read."),
  description: z.string().max(2048).default(""),
  kmsKey: z.string().min(1).transform((key) => key === DEFAULT_KEY ? undefined : key).optional()
    .describe("An ARN or an alias. Default: the account's key for Secrets Manager."),
  recoveryWindowInDays: setting(z.int().min(7).max(30)).default(30).describe("How long a deleted one can be restored."),
  tags,
});

export const secret = defineTagged({
  type: "aws.secret",
  description: "A secret in Secrets Manager. Its id is its ARN.",
  props,
  outputs: z.object({ arn: z.string(), name: echo(z.string()) }),
  loses: "its value (after the recovery window)",
  claims: ({ name }) => [name !== undefined && slot("secret name", name)],
  tagging: { add: (ctx, { id }, tags) => tag(ctx, id, tags), remove: (ctx, { id }, keys) => untag(ctx, id, keys) },
  async get(ctx, { id, wants }) {
    const [found, value] = await Promise.all([
      describe(ctx, id),
      wants("value") ? ctx.batch(readValues, id) : undefined,
    ]);
    if (!found || found.DeletedDate) return undefined;
    if (value instanceof Error) throw value;
    return {
      id: found.ARN,
      props: {
        name: found.Name,
        ...wants("value") && { value },
        description: found.Description ?? "",
        kmsKey: found.KmsKeyId === DEFAULT_KEY ? undefined : found.KmsKeyId || undefined,
      },
      outputs: { arn: found.ARN, name: found.Name },
      tags: found.Tags,
    };
  },
  all: (ctx) =>
    allPages(async (NextToken) => {
      const Filters = [{ Key: "tag-key" as const, Values: [OWNER_TAG] }];
      const page = await secretsManager(ctx, "ListSecrets", { Filters, MaxResults: 100, NextToken });
      const live = page.SecretList?.filter(({ DeletedDate }) => !DeletedDate);
      return { items: live?.map(({ ARN, Tags }) => ({ id: ARN!, tags: Tags })), next: page.NextToken };
    }),
  // A restore cannot set the new mark, so an interrupted one still has the mark that the delete left.
  async find(ctx, { props, uniqueName, token }) {
    const found = await describe(ctx, props.name ?? uniqueName);
    const isOurs = found && (readTags(found.Tags).mark.token === token || isRestorable(ctx, found));
    return isOurs && !found.DeletedDate ? [found.ARN!] : [];
  },
  async locate(ctx, { name }) {
    const found = name ? await describe(ctx, name) : undefined;
    return found?.DeletedDate ? undefined : found?.ARN;
  },
  async create(ctx, intent) {
    const { name, value, description, kmsKey } = intent.props;
    const deleted = name && await deletedNamed(ctx, name);
    if (deleted) {
      const id = deleted.ARN!;
      await secretsManager(ctx, "RestoreSecret", { SecretId: id });
      await setSettings(ctx, id, intent.props);
      await setValue(ctx, id, value);
      await untag(ctx, id, tagChanges(readTags(deleted.Tags).tags, intent.props.tags).removed);
      await tag(ctx, id, creationTags(ctx, intent));
      return { id };
    }
    const { ARN } = await secretsManager(ctx, "CreateSecret", {
      Name: name ?? intent.uniqueName,
      Description: description || undefined,
      KmsKeyId: kmsKey,
      Tags: tagList(creationTags(ctx, intent)),
      ...value !== undefined && { SecretString: value, ClientRequestToken: intent.token },
    });
    return { id: ARN! };
  },
  sets: ["value", "description", "kmsKey"],
  handlers: {
    settings: { keys: ["description", "kmsKey"], run: (ctx, { id, props }) => setSettings(ctx, id, props) },
    value: { keys: ["value"], run: (ctx, { id, props }) => setValue(ctx, id, props.value) },
  },
  async delete(ctx, { id, props }) {
    if (!await ctx.read()) return;
    await tag(ctx, id, { [TOKEN_TAG]: DELETED });
    const input = { SecretId: id, RecoveryWindowInDays: props.recoveryWindowInDays };
    await secretsManager.remove(ctx, "DeleteSecret", input, { gone: /(marked|scheduled) for deletion/ });
    await ctx.untilGone();
  },
});

async function tag(ctx: Ctx, SecretId: string, tags: Tags): Promise<void> {
  await secretsManager(ctx, "TagResource", { SecretId, Tags: tagList(tags) });
}

async function untag(ctx: Ctx, SecretId: string, TagKeys: string[]): Promise<void> {
  if (TagKeys.length > 0) await secretsManager(ctx, "UntagResource", { SecretId, TagKeys });
}

/** An empty key means the default one. */
async function setSettings(ctx: Ctx, SecretId: string, p: z.output<typeof props>): Promise<void> {
  await secretsManager(ctx, "UpdateSecret", { SecretId, Description: p.description, KmsKeyId: p.kmsKey ?? "" });
}

/** The token becomes the id of the version, so each value needs its own. */
async function setValue(ctx: Ctx, SecretId: string, SecretString: string | undefined): Promise<void> {
  if (SecretString === undefined) return;
  await secretsManager(ctx, "PutSecretValue", { SecretId, SecretString, ClientRequestToken: crypto.randomUUID() });
}
