/** The outside world as one run sees it. It makes the contexts that types' functions receive. */
import { unlessAborted } from "../calls/abort.ts";
import { batched } from "../calls/batch.ts";
import type { Caller } from "../calls/call.ts";
import { poll } from "../calls/poll.ts";
import type { Context } from "../model/context.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { DavitError } from "../util/errors.ts";
import { withoutInherited } from "./inherited.ts";
import { type AnyLive, type ResourceInstance, subjectOf } from "./instance.ts";
import { secretsOf } from "./secrecy.ts";
import type { Environment, Session, Sessions } from "./sessions.ts";

/** The run or step for which a type's function is called. */
export interface StepReporter extends Caller {
  log?(line: string): void;
  isQuiet?(): boolean;
  /** Called when a change is requested, before it is queued. */
  changeAsked?(): void;
}

/** What `ctx.shared` has loaded. */
export type ReadCache = Map<Session, Map<string, Promise<unknown>>>;

export type Read = (object: ResourceInstance) => Promise<AnyLive | undefined>;

/** How long "not found" for a new id is treated as eventual consistency. */
const FRESH_FOR = 5 * 60_000;

export class Runtime {
  readonly #freshUntil = new Map<string, number>();
  readonly #batches = new Map<Session, Map<unknown, unknown>>();
  readonly environment: Environment;
  /** The run's objects, which `ctx.ask` searches. */
  objects: Iterable<ResourceInstance> = [];
  /** Reads an object as it is now, in one call with others that are asked for at the same time. */
  readonly read: Read = this.reader();

  /** @param isPlanning A plan waits for a new object only for its type's `lag`, and an apply for `FRESH_FOR`. */
  constructor(readonly sessions: Sessions, readonly signal: AbortSignal, private readonly isPlanning = false) {
    this.environment = sessions.environment;
  }

  /** Registers a new id as fresh. */
  made(id: string, freshFor: number = FRESH_FOR): void {
    this.#freshUntil.set(id, this.environment.clock.now() + freshFor);
  }

  /** Registers a record's secrets with the redactor, and its id as fresh if the object is new. */
  track({ type, record }: ResourceInstance): void {
    const { id, at } = record;
    const age = Math.max(0, this.environment.clock.now() - at);
    const left = (this.isPlanning ? type.lag : FRESH_FOR) - age;
    if (id && !record.adopted && type.lag > 0 && left > 0 && !this.#freshUntil.has(id)) this.made(id, left);
    this.environment.redactor.learn(secretsOf({ type, record }));
  }

  /** When an object made at `at` must be visible. `at` may come from a machine whose clock runs ahead. */
  visibleBy(type: ResourceType, at: number): number {
    return Math.min(at, this.environment.clock.now()) + type.lag;
  }

  isFresh(id: string): boolean {
    return (this.#freshUntil.get(id) ?? -Infinity) > this.environment.clock.now();
  }

  /** @param cache Given during a refresh, so that all of its reads share what they load. */
  context(session: Session, reporter: StepReporter = { signal: this.signal }, cache?: ReadCache): Context<unknown> {
    const { env, root, clock, owner } = this.environment;
    const loaded = cache ? cache.getOrInsertComputed(session, () => new Map()) : new Map<string, Promise<unknown>>();
    return {
      env,
      root,
      clock,
      owner,
      client: session.client,
      location: session.location,
      signal: reporter.signal,
      markFor: ({ address, token }) => ({ owner, state: this.sessions.stateId, address, token }),
      refreshing: cache !== undefined,
      call: (spec, send) => {
        if (spec.kind !== "read") reporter.changeAsked?.();
        return session.channel.call(reporter, spec, send);
      },
      shared: <T>(key: string, load: () => Promise<T>) => loaded.getOrInsertComputed(key, () => load()) as Promise<T>,
      batch: (read, item) => {
        const answer = this.#batch(session, read)(item);
        return reporter.signal === this.signal ? answer : unlessAborted(answer, reporter.signal);
      },
      isFresh: (id) => this.isFresh(id),
      poll: (what, check, timeout) => poll(clock, reporter, what, check, timeout),
      ask: async (id, offer, input) => {
        const other = Iterator.from(this.objects).find(({ record, type }) =>
          record.id === id && type.behaviour.offers?.[offer]
        );
        if (!other?.session) throw new DavitError(`Nothing in this run with the id ${id} offers "${offer}".`);
        return await other.type.behaviour.offers![offer](
          this.context(other.session, reporter),
          subjectOf(other),
          input,
        ) ??
          undefined;
      },
      waiting: (what) => reporter.waiting?.(what),
      log: (line) => reporter.log?.(line),
      isQuiet: () => reporter.isQuiet?.() ?? false,
    };
  }

  #batch<T, R>(
    session: Session,
    read: (ctx: Context<unknown>, items: T[]) => Promise<readonly R[]>,
  ): (item: T) => Promise<R> {
    const start = (): (item: T) => Promise<R> => batched((items: T[]) => read(this.context(session), items));
    return this.#batches.getOrInsertComputed(session, () => new Map()).getOrInsertComputed(read, start) as ReturnType<
      typeof start
    >;
  }

  reader(cache?: ReadCache): Read {
    const batches = new Map<
      Session,
      Map<ResourceType, (object: ResourceInstance) => Promise<AnyLive | Error | undefined>>
    >();
    return async (object) => {
      const { type, session } = object;
      if (!type.behaviour.read) return { props: {} };
      const batch = batches.getOrInsertComputed(session!, () => new Map()).getOrInsertComputed(
        type,
        () =>
          batched(async (objects: ResourceInstance[]) => {
            const subjects = objects.map((each) => ({
              ...subjectOf(each),
              props: { ...each.record.props, ...each.settings },
            }));
            const answers = await type.behaviour.read!(this.context(session!, undefined, cache), subjects);
            // Missing answers must not be mistaken for absent objects.
            if (answers.length === objects.length) return answers;
            throw new DavitError(
              `The read of ${type.name} gave ${answers.length} answers for ${objects.length} objects.`,
            );
          }),
      );
      const answer = await batch(object);
      if (answer instanceof Error) throw answer;
      // Ignoring this field would let another deployment's object be adopted.
      if (answer && "owner" in answer) {
        throw new DavitError(`The read of ${type.name} gave \`owner\`. Return it as \`mark: { owner, token }\`.`);
      }
      return answer && withoutInherited(object.record, answer);
    };
  }
}
