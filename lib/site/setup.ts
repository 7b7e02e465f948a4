/** Builds the parts of a site from a module and the caller's options. They are private to the site. */
import { resolve } from "node:path";
import { systemClock } from "../calls/clock.ts";
import { CREDENTIALS, processVariables, readCredentials, readVariable } from "../model/credentials.ts";
import { stageOptions } from "../model/deployment.ts";
import type { Env } from "../model/provider.ts";
import { Redactor } from "../model/redactor.ts";
import { Sessions } from "../runtime/sessions.ts";
import type { Database } from "../state/database.ts";
import { LEASE_TIMING } from "../state/lease.ts";
import { Store } from "../state/store.ts";
import { Vault } from "../state/vault.ts";
import { Code } from "./code.ts";
import { deploymentReader } from "./deployments.ts";
import { Locker } from "./locking.ts";
import type { InternalOptions, OpenOptions } from "./options.ts";
import { OriginGuard } from "./origin.ts";
import { databaseAt, locateState, resolvePlace } from "./state_location.ts";

export interface Setup {
  readonly code: Code;
  readonly store: Store;
  readonly locker: Locker;
  readonly origin: OriginGuard;
  readonly vault: Vault;
  readonly redactor: Redactor;
  readonly sessions: Sessions;
  /** This is CI with no state location configured, so the next job may not have the state. */
  readonly stateIsThrowaway: boolean;
}

export function setUp(module: object, options: OpenOptions, internal: InternalOptions): Setup {
  const code = new Code(module, options, internal);
  const { deployment, stage } = code;
  const ofStage = stageOptions(deployment, stage);
  const root = resolve(options.root ?? ".");
  const { env, redactor } = environmentOf(options);
  const { file, buckets = {}, timing = LEASE_TIMING } = internal;
  const location = locateState(code, options, { root, env, file });
  const openDatabase = (place: string): Database => databaseAt(place, buckets, { env, root, prompt: options.prompt });
  const database = internal.database ?? openDatabase(location.place);
  const store = new Store(database, location.name, stage);
  return {
    code,
    store,
    redactor,
    locker: new Locker(store, redactor, env, timing, root),
    origin: new OriginGuard(store, root, file, location.naming, location.formerPlace),
    vault: new Vault(env, store.database.remote, redactor, options.secretKey),
    sessions: new Sessions({
      env,
      root,
      redactor,
      readDeployment: deploymentReader({
        own: store,
        databaseAt: (place) => openDatabase(resolvePlace(root, place)),
        vaultFor: ({ remote }, secretKey) => new Vault(env, remote, redactor, secretKey ?? options.secretKey),
      }),
      clock: options.clock ?? systemClock,
      prompt: options.prompt,
      owner: `${location.name}:${stage}`,
      unnamedOwner: `${location.defaultName}:${stage}`,
      defaults: [...options.providers ?? [], ...ofStage.providers ?? [], ...deployment.options.providers ?? []],
    }),
    stateIsThrowaway: location.isDefault && !/^(false|0|)$/i.test(env("CI") ?? ""),
  };
}

/** The variables to read, and a redactor that knows the credentials among them. */
function environmentOf({ env = processVariables }: OpenOptions): { env: Env; redactor: Redactor } {
  const given = env === processVariables || env === globalThis.process.env ? undefined : env;
  const redactor = new Redactor();
  for (const name of CREDENTIALS) redactor.learnCredential(given?.[name]);
  for (const value of Object.values(readCredentials())) redactor.learnCredential(value);
  return { env: given ? (name) => given[name] : readVariable, redactor };
}
