/** Finds the objects that have the deployment's mark, and the ids that do not exist. */
import { asLabel, type Marked, type Search } from "davit/provider";
import { byName, type Ctx, type Doc, everywhere } from "../api/calls.ts";
import { above, type Collection, COLLECTIONS, nameOf, partsOf, pathOf } from "../api/paths.ts";
import { markOn } from "./marks.ts";

export async function listMarked(ctx: Ctx, collection: Collection, search: Search): Promise<Marked[]> {
  const owner = asLabel(ctx.owner);
  const { level } = COLLECTIONS[collection];
  return (await candidates(ctx, collection, search)).filter(({ status }) => status !== "DELETING")
    .map((doc) => ({ id: pathOf(doc.selfLink), mark: markOn(doc) }))
    // Some collections have both global and regional objects. A type covers only one level.
    .filter(({ id, mark }) => mark.owner === owner && (level === "global" || partsOf(id)[level]));
}

/** Another project may let us use what it does not let us list. */
export async function findMissing(ctx: Ctx, collection: Collection, ids: readonly string[]): Promise<string[]> {
  const own = ids.filter((id) => partsOf(id).collection === collection && partsOf(id).project === ctx.location.project);
  const lists = await Promise.all(own.map((id) => byName(ctx, above(id))));
  return own.filter((id, index) => !lists[index].has(nameOf(id)));
}

async function candidates(ctx: Ctx, collection: Collection, { held, thorough }: Search): Promise<Doc[]> {
  const isGlobal = COLLECTIONS[collection].level === "global";
  if (thorough && !isGlobal) return await everywhere(ctx, collection);
  const places = isGlobal ? [`projects/${ctx.location.project}/global/${collection}`] : new Set([...held].map(above));
  const lists = await Promise.all([...places].map((place) => byName(ctx, place)));
  return lists.flatMap((docs) => [...docs.values()]);
}
