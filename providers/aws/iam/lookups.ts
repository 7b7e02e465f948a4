import { defineLookup, z } from "davit/provider";
import { provider } from "../core/provider.ts";
import { plainRoles, readRoles } from "./roles.ts";

export const role = defineLookup({
  type: "aws.lookup.role",
  description: "An IAM role. Its id is its name.",
  standsFor: "aws.role",
  provider,
  spans: ["region"],
  query: z.strictObject({ name: z.string().regex(/^[\w+=,.@-]{1,64}$/, "Takes a role's name, without its path") }),
  outputs: z.object({ arn: z.string(), name: z.string() }),
  async find(ctx, { name }) {
    const found = await ctx.batch(readRoles, { RoleName: name, inline: false, attached: false });
    return found ? [{ id: found.RoleName!, outputs: { arn: found.Arn, name: found.RoleName } }] : [];
  },
  candidates: async (ctx) => (await plainRoles(ctx)).map(({ RoleName }) => RoleName!),
});
