/** Compares state with the ownership marks on objects. Where they disagree, the mark wins. */
import { type Mark, type Marked, spells } from "../model/mark.ts";
import { keyOfLocation } from "../model/provider.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { hasObject } from "../state/record.ts";
import { attemptAll, isInterruption } from "../util/errors.ts";
import type { ResourceInstance } from "./instance.ts";
import type { ReadCache, Runtime } from "./runtime.ts";
import type { Session } from "./sessions.ts";

/** The token written into the mark of a retained object when it leaves state. */
export const RETAINED = "00000000-0000-0000-0000-000000000000";

/** Who the object's mark says it belongs to, if that is not this state. */
export function otherOwner({ record, live }: ResourceInstance, runtime: Runtime): string | undefined {
  const { owner, state, token } = live?.mark ?? {};
  if (owner === undefined) return undefined;
  const { owner: ours, unnamedOwner } = runtime.environment;
  // A matching token proves that this record made the object, even before the deployment had a name or the state an id.
  if (token === record.token && [ours, unnamedOwner ?? ours].some((name) => spells(owner, name))) return undefined;
  if (!spells(owner, ours)) return `another deployment (${owner})`;
  return state === undefined || state === runtime.sessions.stateId ? undefined : `another state of ${ours}`;
}

/** `missing` is drift. An `outdated` mark is still ours, but has an earlier address, name or token. */
export function markDefect(object: ResourceInstance, runtime: Runtime): "missing" | "outdated" | undefined {
  const { type, record, live } = object;
  if (!live?.mark || !type.behaviour.mark || record.status !== "ready" || otherOwner(object, runtime)) return undefined;
  const { owner, state, address, token } = live.mark;
  if (!owner || !token || !state !== !address) return "missing";
  if (!spells(owner, runtime.environment.owner)) return "outdated";
  // A mark of 0.1.0 has no address, and is left as it is.
  return address && (!spells(address, record.address) || token !== record.token) ? "outdated" : undefined;
}

/** The objects of one type in one location. */
export interface Place {
  readonly type: ResourceType;
  readonly session: Session;
  /** The deployment does not use the type, so its credentials may well not be allowed to list it. */
  readonly isOptional?: boolean;
}

export function placeKey({ type, session }: Place): string {
  return type.name + keyOfLocation(session.location);
}

/** The places of those `types` that can list their objects, in the locations of these places. */
export function placesBeside(runtime: Runtime, places: readonly Place[], types: readonly ResourceType[]): Place[] {
  return [...new Set(places.map(({ session }) => session))].flatMap((session) =>
    types.filter(({ provider, behaviour }) => behaviour.list && provider.name === session.provider)
      .map((type) => ({ type, session: runtime.sessions.sessionFor(type, session), isOptional: true }))
  );
}

/** An object that is marked with this deployment's name and stage, but has no record. */
export interface Unrecorded extends Place, Marked {}

export function isRetained({ mark }: { readonly mark: Partial<Mark> }): boolean {
  return mark.token === RETAINED;
}

export interface SearchPlan {
  /** The places that may be listed with new calls. */
  readonly thorough: readonly Place[];
  /** The refreshed objects. In their places, only the lists that the refresh has loaded are searched. */
  readonly present: readonly ResourceInstance[];
  readonly gone: readonly ResourceInstance[];
  readonly cache: ReadCache;
}

export async function findUnrecorded(
  runtime: Runtime,
  { thorough, present, gone, cache }: SearchPlan,
): Promise<Unrecorded[]> {
  const places = new Map<string, Place & { held: Set<string>; thorough: boolean }>();
  const at = ({ type, session, isOptional }: Place): { held: Set<string>; thorough: boolean } =>
    places.getOrInsertComputed(
      placeKey({ type, session }),
      () => ({ type, session, isOptional, held: new Set(), thorough: false }),
    );
  for (const { type, session } of [...present, ...gone]) if (session && type.behaviour.list) at({ type, session });
  for (const place of thorough) if (place.type.behaviour.list) at(place).thorough = true;
  for (const { type, record } of present.filter(({ record }) => hasObject(record))) {
    places.get(type.name + keyOfLocation(record.location))?.held.add(record.id!);
  }
  let tokens: Set<string | undefined> | undefined;
  const isRecorded = ({ token }: Partial<Mark>): boolean =>
    (tokens ??= new Set([...present, ...gone].map(({ record }) => record.token))).has(token);

  const found: Unrecorded[] = [];
  await attemptAll(places.values(), async ({ type, session, isOptional, held, thorough }) => {
    const ctx = runtime.context(session, undefined, cache);
    let isCutShort = false;
    const refuse = (): Promise<never> => {
      isCutShort = true;
      return Promise.reject(new Error("This search makes no call."));
    };
    const free: typeof ctx = {
      ...ctx,
      call: refuse,
      shared: (key, load) => cache.get(session)?.has(key) ? ctx.shared(key, load) : refuse(),
    };
    try {
      const listed = await type.behaviour.list!(thorough ? ctx : free, { held, thorough });
      for (const { id, mark } of listed) {
        const isOurs = spells(mark.owner, ctx.owner);
        if (isOurs && !held.has(id) && !isRecorded(mark)) found.push({ type, session, id, mark });
      }
    } catch (error) {
      if (isInterruption(error) || !(isCutShort || isOptional)) throw error;
    }
  }, ({ type }) => ({ address: type.name }));
  return found.sort((a, b) => a.id < b.id ? -1 : 1);
}
