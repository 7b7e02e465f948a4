/** With empty state, any object that has the deployment's mark refuses a plan, even one of a type that the code lacks. */
import { formatLocation } from "../model/provider.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { findUnrecorded, type Place, placeKey, placesBeside, type Unrecorded } from "../runtime/ownership.ts";
import type { ReadCache, Runtime } from "../runtime/runtime.ts";
import type { Session } from "../runtime/sessions.ts";
import { isInterruption, messageOf } from "../util/errors.ts";

/** Searches for `types` in the locations of `searched`, unless their provider can tell that nothing is marked there. */
export async function searchOtherTypes(
  runtime: Runtime,
  searched: readonly Place[],
  types: readonly ResourceType[],
  cache: ReadCache,
): Promise<{ found: Unrecorded[]; warnings: string[] }> {
  const known = new Set(searched.map(placeKey));
  const places = placesBeside(runtime, searched, types).filter((place) => !known.has(placeKey(place)));
  const warnings: string[] = [];
  const worthSearching = async (session: Session, group: Place[]): Promise<Place[]> => {
    try {
      return await group[0].type.provider.mayHaveMarks?.(runtime.context(session)) === false ? [] : group;
    } catch (error) {
      if (isInterruption(error)) throw error;
      const reason = runtime.environment.redactor.clean(messageOf(error));
      warnings.push(
        `Only the declared types were searched for marks in ${formatLocation(session.location)}: ${reason}`,
      );
      return [];
    }
  };
  const bySession = Map.groupBy(places, ({ session }) => session.base ?? session);
  const thorough = await Promise.all(Array.from(bySession, ([session, group]) => worthSearching(session, group)));
  return {
    found: await findUnrecorded(runtime, { thorough: thorough.flat(), present: [], gone: [], cache }),
    warnings,
  };
}
