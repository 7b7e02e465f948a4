import type { PutParameterRequest } from "@aws-sdk/client-ssm";
import { chosen, echo, identifying, type Intent, sensitive, shared, slot, type Subject, z } from "davit/provider";
import { report } from "../core/schemas.ts";
import { arnOf, type Ctx } from "../core/service.ts";
import { creationTags, defineTagged, type Tagging, withTags } from "../core/tagged.ts";
import { OWNER_TAG, readTags, tagChanges, tagList, tags } from "../core/tags.ts";
import { bare, overwrite, readSettings, readValues, search, tagsOf } from "./parameters.ts";
import { ssm } from "./service.ts";

const DEFAULT_KEY = "alias/aws/ssm";
const MOST_BYTES = { Standard: 4096, Advanced: 8192 };

const name = z.string().max(900).regex(
  /^([\w.-]+|(\/[\w.-]+){1,15})$/,
  'Takes a name or a path, such as "/shop/db-url"',
)
  .refine((name) => !/^\/?(aws|ssm)/i.test(name), 'Cannot start with "aws" or "ssm"');

const props = z.strictObject({
  name: identifying(chosen(name)).optional().describe("Default: a generated name."),
  value: sensitive(z.string().min(1)).optional().describe("Stored as a SecureString."),
  plainValue: z.union([z.string().min(1), z.array(z.string().regex(/^[^,]+$/, "Takes text without commas")).min(1)])
    .optional().describe("In place of `value`, for what is not secret: a String, or a StringList."),
  description: z.string().max(1024).default(""),
  kmsKey: z.string().min(1).transform((key) => key === DEFAULT_KEY ? undefined : key).optional()
    .describe("For `value`: an ARN or an alias. Default: the account's key for SSM."),
  tier: z.enum(["Standard", "Advanced"]).default("Standard").describe("Advanced holds 8 kB, not 4, and is billed."),
  tags,
}).superRefine((p, ctx) => {
  const key = p.plainValue === undefined ? "value" : "plainValue";
  const bytes = new TextEncoder().encode(String(p[key])).length;
  report(ctx, [
    [(p.value === undefined) === (p.plainValue === undefined), key, "Give either value or plainValue"],
    [Boolean(p.kmsKey && p.plainValue), "kmsKey", "A plainValue is not encrypted. Use value"],
    [bytes > MOST_BYTES[p.tier], key, 'Takes up to 4096 bytes, or 8192 with tier: "Advanced"'],
  ]);
});

type Props = z.output<typeof props>;

const tagging: Tagging = {
  add: (ctx, { id }, tags) =>
    ssm(ctx, "AddTagsToResource", { ResourceType: "Parameter", ResourceId: id, Tags: tagList(tags) }),
  remove: (ctx, { id }, TagKeys) =>
    ssm(ctx, "RemoveTagsFromResource", { ResourceType: "Parameter", ResourceId: id, TagKeys }),
};

export const parameter = defineTagged({
  type: "aws.parameter",
  description: "A value in Systems Manager's Parameter Store. Its id is its name.",
  props,
  outputs: z.object({ arn: z.string(), name: echo(z.string()), version: z.int() }),
  loses: "its value and the earlier ones",
  normalize: {
    plainValue(value, { isSecret }) {
      if (isSecret("plainValue")) throw new Error("This is a secret, and AWS would hold it in the clear. Use `value`.");
      return value;
    },
  },
  // A renamed resource takes the parameter over, with its history. That needs the same tier, which cannot go down.
  claims: ({ name, tier }) =>
    name === undefined ? [] : [
      shared(tier, slot("parameter name", bare(name))),
      { ...slot("parameter name", bare(name), tier), seized: true },
    ],
  footprint: {
    isNear: ({ name }, other) => "tier" in other && (!name || !other.name || bare(name) === bare(String(other.name))),
    of: (ctx, subject) => ({ parameter: subject.outputs.arn ?? arnFor(ctx, nameFor(subject)) }),
  },
  tagging,
  async get(ctx, { id, wants }) {
    const [tags, settings, current] = await Promise.all([
      tagsOf(ctx, id),
      ctx.batch(readSettings, id),
      wants("value") || wants("plainValue") ? ctx.batch(readValues, id) : undefined,
    ]);
    if (!tags || !settings) return tags && { props: {}, pending: "new", tags };
    const { Type, Value, Version = settings.Version } = current ?? {};
    const [value, plain] = Type === "SecureString" ? [Value] : [undefined, Value];
    return {
      props: {
        name: id,
        ...wants("value") && { value },
        ...wants("plainValue") && { plainValue: Type === "StringList" ? plain?.split(",") : plain },
        description: settings.Description ?? "",
        kmsKey: settings.KeyId === DEFAULT_KEY ? undefined : settings.KeyId,
        tier: (settings.Tier ?? "Standard") as keyof typeof MOST_BYTES,
      },
      outputs: { arn: arnFor(ctx, id), name: id, version: Version },
      tags,
    };
  },
  async all(ctx, wanted) {
    const ours = await search(ctx, { Key: `tag:${OWNER_TAG}`, Values: [ctx.owner] });
    return withTags(ours.map(({ Name }) => Name!), wanted, (id) => tagsOf(ctx, id));
  },
  idFor: (_, intent) => nameFor(intent),
  locate: async (ctx, { name }) => name && await tagsOf(ctx, name) && name,
  async create(ctx, intent) {
    const Name = nameFor(intent);
    if (ctx.takesOver) {
      if (bare(ctx.predecessor?.id ?? "") !== bare(Name)) return await takeOver(ctx, Name, intent);
      // A replacement under the same name was asked for, so the earlier values go.
      await ssm.remove(ctx, "DeleteParameter", { Name });
    }
    const Tags = tagList(creationTags(ctx, intent));
    const retry = { on: /^ParameterAlreadyExists/, minutes: 1, why: "the name of a deleted parameter to be free" };
    await ssm(ctx, "PutParameter", { Name, Tags, Tier: intent.props.tier, ...request(intent.props) }, { retry });
    return { id: Name };
  },
  sets: ["value", "plainValue", "description", "kmsKey", "tier"],
  handlers: {
    tier: {
      keys: ["tier"],
      accepts: (before) => before.tier === "Advanced" ? "replace" : "update",
      affects: ["version"],
      run: (ctx, { id, props }) => overwrite(ctx, id, { Tier: props.tier }),
    },
    value: {
      keys: ["value", "plainValue", "description", "kmsKey"],
      affects: ["version"],
      run(ctx, { id, props, changed }) {
        const { Type, Value, ...settings } = request(props);
        // Send the value only if it changed. One that the code ignores may have been changed outside Davit.
        return overwrite(ctx, id, { ...settings, ...(changed("value") || changed("plainValue")) && { Type, Value } });
      },
    },
  },
  delete: async (ctx, { id }) => void await ssm.remove(ctx, "DeleteParameter", { Name: id }),
});

/** The mark comes last, so that recovery finds the parameter under the new resource only once all else is done. */
async function takeOver(ctx: Ctx, id: string, intent: Intent<Props>): Promise<{ id: string }> {
  const subject = { ...intent, id, outputs: {}, wants: () => true } as Subject<unknown, unknown>;
  await overwrite(ctx, id, request(intent.props));
  const { removed } = tagChanges(readTags(await tagsOf(ctx, id)).tags, intent.props.tags);
  if (removed.length > 0) await tagging.remove(ctx, subject, removed);
  await tagging.add(ctx, subject, creationTags(ctx, intent));
  return { id };
}

function arnFor(ctx: Ctx, name: string): string {
  return arnOf(ctx, "ssm", `parameter/${bare(name)}`);
}

/** The resource's own name might start with a reserved word. */
function nameFor({ props, uniqueName }: Intent<Props>): string {
  return props.name ?? `/davit/${uniqueName}`;
}

function request({ value, plainValue, description: Description, kmsKey }: Props): Omit<PutParameterRequest, "Name"> {
  if (plainValue === undefined) {
    return { Description, Type: "SecureString", Value: value, KeyId: kmsKey ?? DEFAULT_KEY };
  }
  const Type = Array.isArray(plainValue) ? "StringList" : "String";
  return { Description, Type, Value: [plainValue].flat().join(","), KeyId: undefined };
}
