/** Reads parameters, whose values, settings and tags each come from another call. */
import type { Parameter, ParameterMetadata, ParameterStringFilter } from "@aws-sdk/client-ssm";
import { allPages, chunks } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import type { Tag } from "../core/tags.ts";
import { ssm } from "./service.ts";

/** "name" and "/name" are one parameter. */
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

export async function readValues(ctx: Ctx, names: string[]): Promise<(Parameter | undefined)[]> {
  const pages = chunks(names, 10).map((Names) => ssm(ctx, "GetParameters", { Names, WithDecryption: true }));
  return inOrder(names, (await Promise.all(pages)).flatMap(({ Parameters = [] }) => Parameters));
}

/** Undefined if there is no such parameter. Unlike the search, this does not lag. */
export async function tagsOf(ctx: Ctx, ResourceId: string): Promise<Tag[] | undefined> {
  const found = await ssm.get(ctx, "ListTagsForResource", { ResourceType: "Parameter", ResourceId });
  return found && (found.TagList ?? []);
}
