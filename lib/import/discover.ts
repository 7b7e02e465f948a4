/** Reads the objects that are to be imported, and those inside them. It changes nothing. */
import { batched } from "../calls/batch.ts";
import type { Context } from "../model/context.ts";
import { spells } from "../model/mark.ts";
import { formatLocation, type Location } from "../model/provider.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { holdsSensitive } from "../model/sensitive.ts";
import type { Subject } from "../model/subject.ts";
import { kindsAt, linksAt } from "../model/traits.ts";
import { canonical, equal, pick, type Props, sorted } from "../model/values.ts";
import type { AnyLive } from "../runtime/instance.ts";
import { type ReadCache, Runtime } from "../runtime/runtime.ts";
import type { Session, Sessions } from "../runtime/sessions.ts";
import { attemptAll, DavitError } from "../util/errors.ts";
import type { Catalog } from "./catalog.ts";
import type { Candidate, Found, Skipped } from "./importer.ts";

/** Far more than anybody would keep in one file. */
const MOST_OBJECTS = 50_000;

export interface Reading extends Found {
  readonly session: Session;
}

export interface Discovered {
  readonly found: Reading[];
  readonly skipped: Skipped[];
  /** The candidates whose objects do not exist. They are among the skipped. */
  readonly absent: Set<Candidate>;
}

type Read = (subject: Subject<Props, Props>) => Promise<AnyLive | Error | undefined>;

export class Discovery {
  readonly #runtime: Runtime;
  readonly #cache: ReadCache = new Map();
  readonly #reads = new Map<Session, Map<ResourceType, Read>>();
  /** The objects that were asked for, and those that reads have returned. */
  readonly #seen = { asked: new Set<string>(), read: new Set<string>() };
  /** The owner in the mark of each object that was read, by its type, id and location. */
  readonly #owners = new Map<string, Promise<string | undefined>>();
  readonly #result: Discovered = { found: [], skipped: [], absent: new Set() };

  constructor(private readonly catalog: Catalog, private readonly sessions: Sessions, signal: AbortSignal) {
    this.#runtime = new Runtime(sessions, signal, true);
  }

  /** If two candidates are the same object, the first wins. */
  async run(candidates: readonly Candidate[], withContents: boolean): Promise<Discovered> {
    const placeOf = (each: Candidate): { address: string } => ({ address: sourceOf(each) });
    const { found, skipped } = this.#result;
    for (let next = candidates; next.length > 0;) {
      checkCount(found.length + next.length);
      const sessions = await attemptAll(next, (each) => this.#sessionFor(each), placeOf);
      const fresh = next.filter((each, i) => {
        const reason = outOfReach(each, sessions[i].location);
        if (reason) skipped.push({ source: sourceOf(each), reason });
        return !reason && this.#isFirst("asked", each, sessions[i].location);
      });
      const outcomes = await attemptAll(fresh, (each) => this.#read(each), placeOf);
      const refusals = await attemptAll(
        [...fresh.keys()],
        async (i) => typeof outcomes[i] === "string" ? undefined : await this.#insideForeign(outcomes[i]),
        (i) => placeOf(fresh[i]),
      );
      const read = outcomes.flatMap((each, i) => {
        const outcome = refusals[i] ?? each;
        if (typeof outcome === "string") skipped.push({ source: sourceOf(fresh[i]), reason: outcome });
        // It may have been asked for in another spelling, or in another place.
        else if (this.#isFirst("read", outcome, outcome.location)) return [outcome];
        return [];
      });
      for (const each of read) found.push(each);
      next = withContents ? (await attemptAll(read, (each) => this.#contents(each), placeOf)).flat() : [];
    }
    const sources = new Set(found.map(({ source }) => source));
    return { ...this.#result, skipped: sorted(skipped.filter(({ source }) => !sources.has(source))) };
  }

  /** A route or a record can bear no mark, so it is taken to belong to whoever owns its parent. */
  async #insideForeign({ type: name, props, place }: Reading): Promise<string | undefined> {
    const { behaviour, schema } = this.catalog.get(name)!.type;
    if (behaviour.mark) return undefined;
    for (const [key, id] of Object.entries(props)) {
      if (typeof id !== "string") continue;
      const types = linksAt(schema, [key]).flatMap(({ kind, types }) => kind === "parent" ? types : []);
      for (const type of types) {
        const { id: pattern } = this.catalog.get(type)?.rules ?? {};
        if (!this.catalog.get(type)?.type.behaviour.mark || (types.length > 1 && pattern && !pattern.test(id))) {
          continue;
        }
        const owner = await this.#ownerOf({ type, id, place });
        if (this.#isForeign(owner)) return `It is inside an object of another deployment (${owner}).`;
      }
    }
  }

  /** Reads the object, unless this import has done so already. */
  async #ownerOf(candidate: Candidate): Promise<string | undefined> {
    const { type } = this.catalog.get(candidate.type)!;
    const session = await this.#sessionFor(candidate);
    return await this.#owners.getOrInsertComputed(canonical([type.name, candidate.id, session.location]), async () => {
      const live = await this.#reader(session, type)(subjectOf(type, candidate));
      if (live instanceof Error) throw live;
      return live?.mark?.owner;
    });
  }

  #isForeign(owner: string | undefined): boolean {
    return owner !== undefined && !spells(owner, this.sessions.environment.owner);
  }

  #isFirst(stage: "asked" | "read", { type, id }: Candidate, location: Location): boolean {
    const key = canonical([type, id, location]);
    const isFirst = !this.#seen[stage].has(key);
    this.#seen[stage].add(key);
    return isFirst;
  }

  #sessionFor({ type: name, place = {} }: Candidate): Promise<Session> {
    const { type, importer } = this.catalog.get(name)!;
    const config = { provider: type.provider.name, settings: importer.settingsFor(place) };
    return this.sessions.declared(type, config, this.#runtime.signal);
  }

  #context(session: Session): Context<unknown> {
    return this.#runtime.context(session, undefined, this.#cache);
  }

  /** The object, or why it is left out. */
  async #read(given: Candidate): Promise<Reading | string> {
    const { type, rules } = this.catalog.get(given.type)!;
    const first = await this.#sessionFor(given);
    const more = await rules.inspect?.(this.#context(first), given);
    if (typeof more === "string") return more;
    const candidate = { ...given, ...more, props: { ...given.props, ...more?.props } };
    const session = equal(candidate.place, given.place) ? first : await this.#sessionFor(candidate);
    const live = await this.#reader(session, type)(subjectOf(type, candidate));
    if (live instanceof Error) throw live;
    if (!live) {
      this.#result.absent.add(given);
      return `It does not exist in ${formatLocation(session.location)}.`;
    }
    const owner = live.mark?.owner;
    this.#owners.set(canonical([type.name, live.id ?? candidate.id, session.location]), Promise.resolve(owner));
    if (this.#isForeign(owner)) return `It carries the mark of another deployment (${owner}).`;
    if (live.broken) return live.broken;
    // A read cannot show that a secret is unset, so the given one is kept.
    const secrets = pick(candidate.props, (key) => !live.props[key] && holdsSensitive(type.props.get(key)!.schema));
    return {
      ...candidate,
      id: live.id ?? candidate.id,
      source: sourceOf(candidate),
      props: { ...candidate.props, ...live.props, ...secrets },
      outputs: live.outputs ?? {},
      location: session.location,
      isMarked: owner !== undefined,
      session,
    };
  }

  #reader(session: Session, type: ResourceType): Read {
    const read = async (subjects: Subject<Props, Props>[]): Promise<readonly Awaited<ReturnType<Read>>[]> =>
      await type.behaviour.read!(this.#context(session), subjects);
    return this.#reads.getOrInsertComputed(session, () => new Map()).getOrInsertComputed(type, () => batched(read));
  }

  async #contents(object: Reading): Promise<Candidate[]> {
    const all = await this.catalog.get(object.type)!.rules.contents?.(this.#context(object.session), object) ?? [];
    for (const each of all) if ("reason" in each) this.#result.skipped.push(each);
    return all.flatMap((each) => "reason" in each ? [] : { place: object.place, ...each });
  }
}

export function checkCount(objects: number): void {
  if (objects <= MOST_OBJECTS) return;
  throw new DavitError(`One import takes at most ${MOST_OBJECTS.toLocaleString("en")} objects. Split it up.`);
}

/** Where ids are names, another account may have an object of the same name. */
function outOfReach({ place = {} }: Candidate, location: Location): string | undefined {
  const part = Object.keys(place).find((each) => (location[each] ?? place[each]) !== place[each]);
  return part && `It is in ${place[part]}, and the credentials lead to ${formatLocation(location)}.`;
}

function sourceOf({ source, id }: Candidate): string {
  return source ?? id;
}

/** Wants every prop, except the secrets that the candidate does not give. */
function subjectOf(type: ResourceType, { id, props = {} }: Candidate): Subject<Props, Props> {
  const isSecret = (key: string): boolean => key in props && holdsSensitive(type.props.get(key)!.schema);
  const blank = (key: string): unknown => kindsAt(type.schema, [key])[0] === "array" ? [] : undefined;
  const defaults = type.props.entries().map(([key, { fallback }]) => [key, fallback() ?? blank(key)]);
  return {
    id,
    address: type.name,
    token: "",
    uniqueName: "",
    props: { ...Object.fromEntries(defaults), ...props },
    outputs: {},
    isAdopted: true,
    isSecret,
    wants(key): boolean {
      const { chosen, schema } = type.props.get(key)!;
      return !(chosen && holdsSensitive(schema)) || isSecret(key);
    },
  };
}
