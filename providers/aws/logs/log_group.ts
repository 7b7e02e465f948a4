import type { LogGroup } from "@aws-sdk/client-cloudwatch-logs";
import { allPages, chosen, chunks, echo, identifying, slot, z } from "davit/provider";
import { arnOf, type Ctx } from "../core/service.ts";
import { creationTags, defineTagged, withTags } from "../core/tagged.ts";
import { OWNER_TAG, type Tags, tags } from "../core/tags.ts";
import { logs } from "./service.ts";

// deno-fmt-ignore
const DAYS = [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653];

export const logGroup = defineTagged({
  type: "aws.logGroup",
  description: "A log group in CloudWatch Logs. Its id is its name.",
  props: z.strictObject({
    name: identifying(chosen(z.string().regex(/^[\w./#-]{1,512}$/, "Takes up to 512 letters, digits and _./#-")))
      .optional().describe("Default: a generated name."),
    retentionInDays: z.int().refine((days) => DAYS.includes(days), `Takes one of ${DAYS.join(", ")}`).optional()
      .describe("Left out, events are kept for ever."),
    kmsKey: z.string().regex(/^arn:[\w-]+:kms:.+:key\/.+/, "Takes the ARN of a key").optional(),
    tags,
  }),
  outputs: z.object({ arn: z.string().describe("Without a final `:*`."), name: echo(z.string()) }),
  loses: "its logs",
  claims: ({ name }) => [name !== undefined && slot("log group name", name)],
  tagging: {
    add: (ctx, { id }, tags) => logs(ctx, "TagResource", { resourceArn: arnFor(ctx, id), tags }),
    remove: (ctx, { id }, tagKeys) => logs(ctx, "UntagResource", { resourceArn: arnFor(ctx, id), tagKeys }),
  },
  async get(ctx, { id }) {
    const [tags, found] = await Promise.all([tagsOf(ctx, id), ctx.batch(describe, id)]);
    return tags && {
      props: found ? { name: id, retentionInDays: found.retentionInDays, kmsKey: found.kmsKeyId } : {},
      outputs: { arn: arnFor(ctx, id), name: id },
      pending: found ? undefined : "new",
      tags,
    };
  },
  async all(ctx, search) {
    const ours = await allPages(async (nextToken) => {
      const page = await logs(ctx, "ListLogGroups", { logGroupTags: [{ key: OWNER_TAG }], limit: 1000, nextToken });
      return { items: page.logGroups?.map(({ logGroupName }) => logGroupName!), next: page.nextToken };
    });
    return withTags(ours, search, (id) => tagsOf(ctx, id));
  },
  idFor: (_, { props, uniqueName }) => props.name ?? uniqueName,
  locate: async (ctx, { name }) => name && await tagsOf(ctx, name) && name,
  async create(ctx, intent) {
    const { name = intent.uniqueName, kmsKey } = intent.props;
    await logs(ctx, "CreateLogGroup", { logGroupName: name, kmsKeyId: kmsKey, tags: creationTags(ctx, intent) });
    return { id: name };
  },
  sets: ["kmsKey"],
  handlers: {
    retention: {
      keys: ["retentionInDays"],
      async run(ctx, { id: logGroupName, props: { retentionInDays } }) {
        if (retentionInDays) await logs(ctx, "PutRetentionPolicy", { logGroupName, retentionInDays });
        else await logs(ctx, "DeleteRetentionPolicy", { logGroupName });
      },
    },
    kmsKey: {
      keys: ["kmsKey"],
      async run(ctx, { id: logGroupName, props: { kmsKey } }) {
        if (kmsKey) await logs(ctx, "AssociateKmsKey", { logGroupName, kmsKeyId: kmsKey });
        else await logs(ctx, "DisassociateKmsKey", { logGroupName });
      },
    },
  },
  delete: async (ctx, { id }) => void await logs.remove(ctx, "DeleteLogGroup", { logGroupName: id }),
});

function arnFor(ctx: Ctx, name: string): string {
  return arnOf(ctx, "logs", `log-group:${name}`);
}

/** Undefined if there is no such group. */
async function tagsOf(ctx: Ctx, name: string): Promise<Tags | undefined> {
  const found = await logs.get(ctx, "ListTagsForResource", { resourceArn: arnFor(ctx, name) });
  return found && (found.tags ?? {});
}

async function describe(ctx: Ctx, names: string[]): Promise<(LogGroup | undefined)[]> {
  const found = await Promise.all(
    chunks(names, 50).map((logGroupIdentifiers) =>
      allPages(async (nextToken) => {
        const page = await logs(ctx, "DescribeLogGroups", { logGroupIdentifiers, nextToken });
        return { items: page.logGroups, next: page.nextToken };
      })
    ),
  );
  const byName = new Map(found.flat().map((group) => [group.logGroupName, group]));
  return names.map((name) => byName.get(name));
}
