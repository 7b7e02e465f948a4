/** AWS's index of tags, which answers for nearly all services in one call. It lacks roles and scaling groups. */
import type * as Sdk from "@aws-sdk/client-resource-groups-tagging-api";
import { allPages } from "davit/provider";
import { statusOf } from "./errors.ts";
import { type Ctx, defineService, type Service } from "./service.ts";
import { OWNER_TAG } from "./tags.ts";

const index: Service<typeof Sdk> = defineService({
  name: "tag",
  id: "Resource Groups Tagging API",
  load: () => import("@aws-sdk/client-resource-groups-tagging-api"),
  client: "ResourceGroupsTaggingAPIClient",
  absent: /^ResourceNotFound/,
});

/** For each partition, the region whose index holds the global objects, such as hosted zones. */
const HOME_REGIONS: Readonly<Record<string, string>> = {
  "aws": "us-east-1",
  "aws-cn": "cn-northwest-1",
  "aws-us-gov": "us-gov-west-1",
};

/** A private network may have no way to this service, and drop the request without a word. */
const TIMEOUT = 5000;

/** The index also lists objects that were deleted a while ago, so `true` proves nothing. */
export async function mayHaveMarks(ctx: Pick<Ctx, "call" | "client" | "owner">): Promise<boolean> {
  const { region, partition, clients } = ctx.client;
  // If only some services are emulated, the index would be that of the real AWS.
  if (clients.endpointOf("EC2") && !clients.endpointOf("Resource Groups Tagging API")) return false;
  const caller = { ...ctx, isFresh: () => false };
  const TagFilters = [{ Key: OWNER_TAG, Values: [ctx.owner] }];
  const markedIn = (region: string): Promise<unknown[]> =>
    allPages(async (PaginationToken) => {
      const page = await index(caller, "GetResources", { TagFilters, PaginationToken }, { region, timeout: TIMEOUT });
      return { items: page.ResourceTagMappingList, next: page.PaginationToken };
    });
  try {
    const lists = await Promise.all([...new Set([region, HOME_REGIONS[partition] ?? region])].map(markedIn));
    return lists.some(({ length }) => length > 0);
  } catch (error) {
    if (statusOf(error) === undefined) throw error;
    // Credentials that may not ask the index may still list some types.
    return true;
  }
}
