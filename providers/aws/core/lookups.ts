/** What AWS's look-ups share, and the one that needs no service. */
import { defineLookup, z } from "davit/provider";
import { provider } from "./provider.ts";
import type { Tag, Tags } from "./tags.ts";

export const wantedTags = z.record(z.string(), z.string()).default({}).describe("It has all of these, and maybe more.");

export function hasTags(found: readonly Tag[] = [], wanted: Readonly<Tags>): boolean {
  return Object.entries(wanted).every(([key, value]) => found.some(({ Key, Value }) => Key === key && Value === value));
}

export const account = defineLookup({
  type: "aws.lookup.account",
  description: "The provider's account. Its id is the account's number.",
  provider,
  query: z.strictObject({}),
  outputs: z.object({ region: z.string(), partition: z.string() }),
  find: ({ client: { account, region, partition } }) => [{ id: account, outputs: { region, partition } }],
});
