import type * as Sdk from "@aws-sdk/client-iam";
import { allPages, chosen, identifying, z } from "davit/provider";
import type { Patience } from "../core/errors.ts";
import { type Ctx, defineService, type Service } from "../core/service.ts";

export const iam: Service<typeof Sdk> = defineService({
  name: "iam",
  id: "IAM",
  load: () => import("@aws-sdk/client-iam"),
  client: "IAMClient",
  repeatable: /^(Tag|Untag|Put|Update|Attach|AddClientID)/,
  absent: /^NoSuchEntity/,
  throttled: /^ConcurrentModification/,
});

/** What was detached a moment ago can still stand in the way of a delete. */
export const STILL_ATTACHED: Patience = { on: /^DeleteConflict/, minutes: 2, why: "IAM to see that nothing uses it" };

/** Follows one of IAM's lists to its end. A page is undefined if the object that it is about is gone. */
export function listAll<Page extends { Marker?: string }, Item>(
  ask: (Marker: string | undefined) => Promise<Page | undefined>,
  items: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  return allPages(async (marker) => {
    const page = await ask(marker);
    return { items: page && items(page), next: page?.Marker };
  });
}

/** The given names that do not exist, ignoring case. ARNs are skipped, since they may be another account's. */
export function missingNames(ids: readonly string[], existing: readonly (string | undefined)[]): string[] {
  const names = new Set(existing.map((name) => name?.toLowerCase()));
  return ids.filter((id) => !id.startsWith("arn:") && !names.has(id.toLowerCase()));
}

/** IAM's ARNs have no region. */
export function iamArn({ client: { partition, account } }: Ctx, resource: string): string {
  return `arn:${partition}:iam::${account}:${resource}`;
}

export function iamName(longest: number): z.ZodOptional<z.ZodString> {
  const rule = `Takes up to ${longest} letters, digits and _+=,.@-`;
  return identifying(chosen(z.string().regex(/^[\w+=,.@-]+$/, rule).max(longest, rule))).optional()
    .describe("Unique in the account, whatever its case. Default: a generated name.");
}

export const path = identifying(z.string().regex(/^\/([\w+=,.@-]+\/)*$/, 'Takes a path such as "/team/"')).default("/");
