/** Some creates return an identical object that exists already. Recording it would later delete someone else's. */
import { DavitError, type Intent } from "davit/provider";
import type { Ctx } from "../../core/service.ts";
import type { Listing } from "../listing.ts";

/** The id in a create's reply, if that create made the object. `locate` misses one that was made a moment ago. */
export async function ownId<Item>(
  listing: Listing<Item>,
  ctx: Ctx,
  { token }: Intent<unknown>,
  reply: Item,
): Promise<string> {
  const id = listing.spec.id(reply)!;
  const isOurs = (item: Item): boolean => listing.tagsOf(item).mark.token === token;
  if (isOurs(reply) || isOurs(await ctx.poll(`${id} to become visible`, () => listing.get(ctx, id)))) return id;
  throw new DavitError(
    `${id} exists already, and this resource did not make it. Take it over with the option \`adopt: true\`, or remove it.`,
  );
}
