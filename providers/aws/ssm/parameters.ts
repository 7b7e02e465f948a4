/** Reads and writes parameters, whose values, settings and tags each come from another call. */
import type { Parameter, ParameterMetadata, ParameterStringFilter, PutParameterRequest } from "@aws-sdk/client-ssm";
import { allPages, chunks, type Outcome } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import type { Tag } from "../core/tags.ts";
import { ssm } from "./service.ts";

/** The name without its leading slash, since "name" and "/name" are one parameter. */
export function bare(name: string): string {
  return name.replace(/^\//, "");
}

function inOrder<T extends { Name?: string }>(names: string[], found: T[]): (T | undefined)[] {
  const byName = new Map(found.map((each) => [bare(each.Name!), each]));
  return names.map((name) => byName.get(bare(name)));
}

export function search(ctx: Ctx, filter: ParameterStringFilter): Promise<ParameterMetadata[]> {
  return allPages(async (NextToken) => {
    const page = await ssm(ctx, "DescribeParameters", { ParameterFilters: [filter], MaxResults: 50, NextToken });
    return { items: page.Parameters, next: page.NextToken };
  });
}

export async function readSettings(ctx: Ctx, names: string[]): Promise<(ParameterMetadata | undefined)[]> {
  const pages = chunks(names, 50).map((Values) => search(ctx, { Key: "Name", Option: "Equals", Values }));
  return inOrder(names, (await Promise.all(pages)).flat());
}

export async function readValues(ctx: Ctx, names: string[], WithDecryption = true): Promise<(Parameter | undefined)[]> {
  const pages = chunks(names, 10).map((Names) => ssm(ctx, "GetParameters", { Names, WithDecryption }));
  return inOrder(names, (await Promise.all(pages)).flatMap(({ Parameters = [] }) => Parameters));
}

/** Undefined if there is no such parameter. Unlike the search, this does not lag. */
export async function tagsOf(ctx: Ctx, ResourceId: string): Promise<Tag[] | undefined> {
  const found = await ssm.get(ctx, "ListTagsForResource", { ResourceType: "Parameter", ResourceId });
  return found && (found.TagList ?? []);
}

/** PutParameter overwrites every setting, so the unchanged ones are sent again. */
export async function overwrite(
  ctx: Ctx,
  Name: string,
  changes: Partial<PutParameterRequest>,
): Promise<Outcome<{ version: number }>> {
  const [{ Description, KeyId, Tier, AllowedPattern, DataType }, current] = await Promise.all([
    ctx.poll(`${Name} to be visible`, () => ctx.batch(readSettings, Name)),
    changes.Value ? undefined : ctx.batch(readValues, Name),
  ]);
  const kept = { Description, KeyId, Tier, AllowedPattern, DataType, Type: current?.Type, Value: current?.Value };
  const { Version } = await ssm(ctx, "PutParameter", { Name, Overwrite: true, ...kept, ...changes });
  return { outputs: { version: Version } };
}
