/** Connections to providers: one for each configuration, kept from a plan to its apply. */
import type { z } from "zod";
import { Channel } from "../calls/call.ts";
import { whenIdle } from "../calls/clock.ts";
import { evaluate, textsOf } from "../model/evaluate.ts";
import type { ProviderConfig } from "../model/inputs.ts";
import type { ReadDeployment } from "../model/lookup_type.ts";
import { nothingKnown } from "../model/node.ts";
import { explain } from "../model/parse.ts";
import { formatLocation, type Location, type ProviderContext, type ProviderDefinition } from "../model/provider.ts";
import type { Redactor } from "../model/redactor.ts";
import type { ResourceType } from "../model/resource_type.ts";
import { sensitiveParts } from "../model/sensitive.ts";
import { canonical, equal, hasUnknown, type Props } from "../model/values.ts";
import type { StateRecord } from "../state/record.ts";
import { DavitError, failOn, isInterruption } from "../util/errors.ts";

type AnyProvider = ProviderDefinition<z.ZodObject, unknown>;

/** A configuration as plain data. */
export interface Settings {
  readonly value: unknown;
  readonly secret: boolean;
  /** The secret strings in it. A prop that comes to contain one becomes secret. */
  readonly masks: readonly string[];
}

export interface Session {
  readonly provider: string;
  readonly settings: Settings;
  readonly location: Location;
  readonly client: unknown;
  readonly channel: Channel;
  /** For the session of a global type: the same connection with its full location. */
  readonly base?: Session;
}

/** What all the runs of one site have in common. */
export interface Environment extends Pick<ProviderContext, "env" | "root" | "clock" | "prompt"> {
  readonly owner: string;
  /** What `owner` was before the deployment was given a name. */
  readonly unnamedOwner?: string;
  readonly redactor: Redactor;
  /** Absent where no deployment is open, and so no look-up is answered. */
  readonly readDeployment?: ReadDeployment;
  /** For resources that have no configuration of their own. */
  readonly defaults: readonly ProviderConfig[];
}

export class Sessions implements AsyncDisposable {
  /** The id of the state, for marks. Each run sets it when it loads the state. */
  stateId = "";
  /** The types that the current run will read. */
  expected: readonly ResourceType[] = [];
  readonly #declared = new Map<AnyProvider, Map<ProviderConfig | undefined, Settings>>();
  readonly #sessions = new Map<AnyProvider, Map<string, Promise<Session>>>();
  readonly #keys = new WeakMap<Settings, string>();
  readonly #global = new Map<Session, Map<string, Session>>();
  readonly #channels = new Map<string, Channel>();
  readonly #closing = new AsyncDisposableStack();

  constructor(readonly environment: Environment) {}

  /** The session for a configuration in the current code. */
  async declared(type: ResourceType, config: ProviderConfig | undefined, signal: AbortSignal): Promise<Session> {
    const { provider } = type;
    return this.sessionFor(type, await this.#connect(provider, this.settingsOf(provider, config), undefined, signal));
  }

  /** A session in the location of a recorded object. The current credentials are preferred to the recorded ones. */
  async recorded(
    type: ResourceType,
    record: StateRecord,
    config: ProviderConfig | undefined,
    signal: AbortSignal,
  ): Promise<Session> {
    const { provider } = type;
    const candidates = [
      () => this.settingsOf(provider, config),
      () => this.settingsOf(provider, undefined),
      () => ({ value: record.config ?? {}, secret: record.secret.config, masks: [] }),
    ];
    let elsewhere: Session | undefined;
    let failure: unknown;
    for (const settings of candidates) {
      for (const hint of [undefined, record.location]) {
        try {
          const session = this.sessionFor(type, await this.#connect(provider, settings(), hint, signal));
          if (equal(session.location, record.location)) return session;
          elsewhere ??= session;
        } catch (error) {
          if (isInterruption(error)) throw error;
          if (hint) failure ??= error;
        }
      }
    }
    if (!elsewhere) throw failure;
    throw new DavitError(
      `It lives in ${formatLocation(record.location)}, but the settings and credentials at hand lead to ` +
        `${formatLocation(elsewhere.location)}. Use those that it was deployed with, or another --stage.`,
    );
  }

  anySecret(): boolean {
    return this.#declared.values().some((all) => all.values().some(({ secret }) => secret));
  }

  /** Drops failed connections, so that the next run tries again, for example after a new login. */
  async forgetFailures(): Promise<void> {
    for (const sessions of this.#sessions.values()) {
      for (const [key, session] of sessions) await session.catch(() => sessions.delete(key));
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.forgetFailures();
    await this.#closing.disposeAsync();
  }

  /** Evaluates a configuration, and registers its secrets with the redactor. */
  settingsOf(provider: AnyProvider, own: ProviderConfig | undefined): Settings {
    return this.#declared.getOrInsertComputed(provider, () => new Map()).getOrInsertComputed(own, () => {
      const config = own ?? this.environment.defaults.find((each) => each.provider === provider.name);
      const masks = new Set<string>();
      const { value, secret } = evaluate(config?.settings ?? {}, nothingKnown, masks);
      if (hasUnknown(value)) {
        throw new DavitError(`${provider.name}.config() cannot use the output of a resource. Give it plain values.`);
      }
      const sensitive = sensitiveParts(provider.config, value);
      const texts = textsOf(sensitive);
      const words = new Set([...texts].filter((text) => text.length < LONG_SECRET && !sensitive.includes(text)));
      this.environment.redactor.learn(masks.union(texts.difference(words)));
      return { value, secret: secret || sensitive.length > 0, masks: [...masks.union(texts).difference(words)] };
    });
  }

  /** A global type shares the connection, but its location leaves out the parts in `spans`. */
  sessionFor({ behaviour: { spans } }: ResourceType, given: Session): Session {
    const session = given.base ?? given;
    if (!spans) return session;
    return this.#global.getOrInsertComputed(session, () => new Map()).getOrInsertComputed(spans.join(), () => {
      const location = Object.fromEntries(Object.entries(session.location).filter(([part]) => !spans.includes(part)));
      return { ...session, base: session, location, channel: this.#channelTo(session.provider, location) };
    });
  }

  /** A failure is reported later, by the call that needs what did not load. */
  async #preload(provider: AnyProvider, connected: AbortSignal): Promise<void> {
    try {
      // Loading blocks the thread, so the request has to be on its way first.
      await whenIdle(connected);
      const types = this.expected.filter((type) => type.provider === provider);
      await Promise.all(types.map(({ behaviour }) => behaviour.preload?.()));
    } catch {
      // The provider has answered already, or loading failed.
    }
  }

  #channelTo(provider: string, location: Location): Channel {
    return this.#channels.getOrInsertComputed(
      canonical([provider, location]),
      () => new Channel(this.environment.clock),
    );
  }

  #connect(
    provider: AnyProvider,
    settings: Settings,
    hint: Location | undefined,
    signal: AbortSignal,
  ): Promise<Session> {
    const sessions = this.#sessions.getOrInsertComputed(provider, () => new Map());
    const key = this.#keys.getOrInsertComputed(settings, ({ value, secret }) => canonical([value, secret]));
    return sessions.getOrInsertComputed(hint ? key + canonical(hint) : key, async () => {
      const { env, root, clock, prompt } = this.environment;
      const channel = new Channel(clock);
      const connected = new AbortController();
      using _ = { [Symbol.dispose]: () => connected.abort() };
      let preloading: Promise<void> | undefined;
      const ctx: ProviderContext = {
        env,
        root,
        clock,
        prompt,
        signal,
        call: (spec, send) => {
          preloading ??= this.#preload(provider, connected.signal);
          return channel.call({ signal }, spec, send);
        },
      };
      const connection = await provider.connect(parseSettings(provider, settings), ctx, hint);
      this.#closing.defer(async () => await connection.close?.());
      const { location, client } = connection;
      refuseSecretLocation(provider, settings, location);
      return { provider: provider.name, settings, location, client, channel: this.#channelTo(provider.name, location) };
    });
  }
}

function refuseSecretLocation({ name }: AnyProvider, { masks }: Settings, location: Location): void {
  const message = "Cannot be secret, because state keeps in the clear where each object lives. Give a plain value.";
  const secret = Object.keys(location).filter((part) => masks.includes(location[part]));
  failOn(secret.map((prop) => ({ address: `${name}.config()`, prop, message })));
}

/** Shorter strings inside credentials, such as a project's name, are not masked, so that messages can show them. */
const LONG_SECRET = 32;

function parseSettings({ name, config }: AnyProvider, { value, secret }: Settings): Props {
  const { data, error } = config.safeParse(value);
  const hidden = new Set(secret ? Object.keys(config.shape) : []);
  const problems = error?.issues.flatMap((issue) => explain(config, value, issue, { secret: hidden })) ?? [];
  failOn(problems.map(({ prop, message }) => ({ address: `${name}.config()`, prop, message })));
  return data!;
}
