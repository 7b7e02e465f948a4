import { DavitError, defineLookup, sensitive, z } from "davit/provider";
import { provider } from "../core/provider.ts";
import { describe, readValues } from "./secrets.ts";
import { secretsManager } from "./service.ts";

export const secret = defineLookup({
  type: "aws.lookup.secret",
  description: "A secret in Secrets Manager. Its id is its ARN.",
  standsFor: "aws.secret",
  provider,
  query: z.strictObject({ name: z.string().min(1).describe("Or its ARN, as for another account's.") }),
  outputs: z.object({
    arn: z.string(),
    name: z.string(),
    value: sensitive(z.string()).describe("Read only if the deployment uses it."),
  }),
  async find(ctx, { name }) {
    const found = await describe(ctx, name);
    if (!found || found.DeletedDate) return [];
    const value = ctx.wants("value") ? await ctx.batch(readValues, found.ARN!) : undefined;
    if (value instanceof Error) throw value;
    if (ctx.wants("value") && value === undefined) {
      throw new DavitError(`${found.Name} holds no text yet. Set its value.`);
    }
    return [{ id: found.ARN!, outputs: { arn: found.ARN, name: found.Name, value } }];
  },
  candidates: async (ctx) =>
    (await secretsManager(ctx, "ListSecrets", { MaxResults: 100 })).SecretList?.map(({ Name }) => Name!) ?? [],
});
