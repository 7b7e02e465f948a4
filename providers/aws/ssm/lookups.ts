import type { Parameter } from "@aws-sdk/client-ssm";
import { defineLookup, z } from "davit/provider";
import { provider } from "../core/provider.ts";
import type { Ctx } from "../core/service.ts";
import { readValues } from "./parameters.ts";
import { ssm } from "./service.ts";

export const parameter = defineLookup({
  type: "aws.lookup.parameter",
  description: "A value in Parameter Store. Its id is its name.",
  standsFor: "aws.parameter",
  provider,
  query: z.strictObject({
    name: z.string().regex(/^[\w./-]+$/, 'Takes a name or a path, such as "/shop/db-url"')
      .describe("AWS's public parameters, under `/aws/service/`, work too."),
  }),
  outputs: z.object({
    arn: z.string(),
    name: z.string(),
    version: z.int(),
    value: z.string().describe("Secret if it is a SecureString."),
  }),
  async find(ctx, { name }) {
    const found = await ctx.batch(ctx.wants("value") ? readValues : readEncrypted, name);
    if (!found) return [];
    const outputs = { arn: found.ARN, name: found.Name, version: found.Version, value: found.Value };
    return [{ id: found.Name!, outputs, secret: found.Type === "SecureString" ? ["value"] : [] }];
  },
  async candidates(ctx, { name }) {
    const folder = name.slice(0, name.lastIndexOf("/") + 1);
    const ParameterFilters = folder ? [{ Key: "Name", Option: "BeginsWith", Values: [folder] }] : undefined;
    const { Parameters = [] } = await ssm(ctx, "DescribeParameters", { ParameterFilters, MaxResults: 50 });
    return Parameters.map(({ Name }) => Name!);
  },
});

/** It needs no access to the key. */
function readEncrypted(ctx: Ctx, names: string[]): Promise<(Parameter | undefined)[]> {
  return readValues(ctx, names, false);
}
