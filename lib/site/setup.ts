/** Puts a module and the caller's options together: which deployment, which state, which graph. */
import { join, parse, resolve } from "node:path";
import process from "node:process";
import { NAME, NAME_RULE } from "../model/address.ts";
import { type Clock, systemClock } from "../calls/clock.ts";
import { CREDENTIALS, readCredentials, readVariable } from "../model/credentials.ts";
import { type Deployment, readModule, stageOptions } from "../model/deployment.ts";
import { DavitError, isDavitError, messageOf } from "../model/errors.ts";
import { siteOf } from "../model/frames.ts";
import { collect, type Graph } from "../model/graph.ts";
import type { Env, ProviderConfig } from "../model/provider.ts";
import { Redactor } from "../model/redactor.ts";
import { type Declaration, takeLooseDeclarations, watchDeclarations } from "../model/resource.ts";
import { findStrays } from "../model/strays.ts";
import { equal, isPlainObject, type Props } from "../model/values.ts";
import { parseVars } from "../model/vars.ts";
import { type Database, database, IN_MEMORY, isUrl } from "../state/database.ts";
import { LEASE_TIMING, type LeaseTiming } from "../state/lease.ts";
import { Store } from "../state/store.ts";
import { Vault } from "../state/vault.ts";
import { Sessions } from "../world/sessions.ts";
import type { Builtins } from "../world/types.ts";
import { Home } from "./home.ts";

export interface OpenOptions {
  /** Tells this deployment from others in one database. It wins over the module's own. */
  readonly name?: string;
  /** Default: "default". */
  readonly stage?: string;
  /** A path, the URL of a Deno KV server, or ":memory:". Default: `DAVIT_STATE`, the module's, or `.davit/state.db`. */
  readonly state?: string;
  readonly vars?: Readonly<Record<string, unknown>>;
  /** The folder at which relative local paths start. Default: the working directory. */
  readonly root?: string;
  /** Stands in for the process's environment, for Davit and its providers. `secretEnv` still reads the real one. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** 32 bytes in base64. Default: `DAVIT_SECRET_KEY`, or for local state a key file in the user's config folder. */
  readonly secretKey?: string;
  /** They win over the module's own. */
  readonly providers?: readonly ProviderConfig[];
  /** Custom types that only state still holds. */
  readonly types?: readonly unknown[];
  readonly clock?: Clock;
  /** Answers a provider's question, such as one for an MFA code. Without it, what needs an answer fails. */
  readonly prompt?: (question: string) => Promise<string>;
}

/** What only the command and Davit's own tests hand in. */
export interface Wiring {
  readonly builtins: Builtins;
  /** The deployment file. Its stem is the name if nobody gives one. */
  readonly file?: string;
  /** All that the module declared while it loaded. */
  readonly declared?: readonly Declaration[];
  readonly database?: Database;
  readonly timing?: LeaseTiming;
}

export class Setup {
  readonly store: Store;
  readonly home: Home;
  readonly vault: Vault;
  readonly sessions: Sessions;
  readonly env: Env;
  readonly redactor: Redactor = new Redactor();
  readonly timing: LeaseTiming;
  readonly types: readonly unknown[];
  readonly builtins: Builtins;
  /** This is CI, and nobody said where state is to be kept, so the next job may not have it. */
  readonly stateIsThrowaway: boolean;
  /** As the caller gave them. */
  vars: Props;
  readonly #deployment: Deployment;
  readonly #exports: Props;
  readonly #declared: { readonly all: readonly Declaration[]; readonly areOurs: boolean };
  #graph: Promise<Graph> | undefined;

  constructor(module: object, options: OpenOptions, wiring: Wiring) {
    const { deployment, exports } = readModule(module);
    const { stage = "default", clock = systemClock, prompt } = options;
    const [own, ofStage] = [deployment.options, stageOptions(deployment, stage)];
    const root = resolve(options.root ?? ".");
    const standIn = options.env === process.env ? undefined : options.env;
    const env = this.env = standIn ? (name: string) => standIn[name] : readVariable;
    for (const name of CREDENTIALS) this.redactor.learnCredential(standIn?.[name]);
    for (const value of Object.values(readCredentials())) this.redactor.learnCredential(value);

    const [given, declared] = [options.state ?? env("DAVIT_STATE"), ofStage.state ?? own.state];
    if (given?.trim() === "") {
      throw new DavitError(
        "The state's location (--state or DAVIT_STATE) is empty. Give a path or a URL, or unset it.",
      );
    }
    const byDefault = join(root, ".davit", "state.db");
    const place = given ? locate(".", given) : locate(root, declared ?? byDefault);
    const explicit = options.name ?? own.name;
    if (!explicit && isUrl(place)) {
      throw new DavitError(
        "Remote state needs an explicit name, so that two projects cannot take each other's resources for their own. " +
          'Write: export default deployment({ name: "…" }).',
      );
    }
    if (explicit !== undefined && !NAME.test(explicit)) {
      throw new DavitError(`"${explicit}" cannot name a deployment. ${NAME_RULE}`);
    }
    const stem = wiring.file ? parse(wiring.file).name : "deploy";
    const name = explicit ?? stem;

    this.store = new Store(wiring.database ?? database(place), name, stage);
    const naming = options.name ? "caller" : own.name ? "module" : "none";
    this.home = new Home(this.store, root, wiring.file, naming, !given && declared ? byDefault : undefined);
    this.vault = new Vault(env, this.store.database.remote, this.redactor, options.secretKey);
    const defaults = [...options.providers ?? [], ...ofStage.providers ?? [], ...own.providers ?? []];
    this.sessions = new Sessions({
      env,
      root,
      clock,
      prompt,
      owner: `${name}:${stage}`,
      unnamedOwner: `${stem}:${stage}`,
      redactor: this.redactor,
      defaults,
    });
    this.timing = wiring.timing ?? LEASE_TIMING;
    this.types = [...options.types ?? [], ...own.types ?? []];
    this.builtins = wiring.builtins;
    this.stateIsThrowaway = !given && !declared && !/^(false|0|)$/i.test(env("CI") ?? "");
    this.vars = { ...options.vars };
    this.#deployment = deployment;
    this.#exports = exports;
    this.#declared = { all: wiring.declared ?? takeLooseDeclarations(), areOurs: wiring.declared !== undefined };
  }

  /** Built on first use, so that commands which only read state need no variables. */
  graph(): Promise<Graph> {
    return this.#graph ??= this.#build();
  }

  /** The variables that the caller gave, and that mean something else than they do in `others`. */
  varsUnlike(others: Props): string[] {
    const respelt = Object.keys(this.vars).filter((name) => !equal(this.vars[name], others[name]));
    if (respelt.length === 0) return [];
    const [ours, theirs] = [{ ...others, ...this.vars }, others].map((vars) => this.#parseVars(vars));
    return respelt.filter((name) => !equal(ours[name], theirs[name]));
  }

  replaceVars(vars: Props): void {
    this.vars = vars;
    this.#graph = undefined;
  }

  #parseVars(given: Props): Props {
    const { vars } = stageOptions(this.#deployment, this.store.stage);
    return parseVars(this.#deployment.options.vars ?? {}, { ...vars, ...given });
  }

  async #build(): Promise<Graph> {
    const { build } = this.#deployment;
    const { stage } = this.store;
    const vars = this.#parseVars(this.vars);
    const inBuild: Declaration[] = [];
    let built: unknown;
    try {
      built = await watchDeclarations(inBuild, () => build?.({ stage, vars }));
    } catch (cause) {
      if (isDavitError(cause)) throw cause;
      throw new DavitError([{
        address: "deployment()",
        message: messageOf(cause),
        site: siteOf((cause as Error | null)?.stack),
      }], { cause });
    }
    const { all, areOurs } = this.#declared;
    const graph = collect({
      ...this.#exports,
      ...isPlainObject(built) ? built : built === undefined ? {} : { default: built },
    });
    return {
      ...graph,
      strays: areOurs ? findStrays(graph, [...inBuild, ...all], []) : findStrays(graph, inBuild, all),
    };
  }
}

function locate(base: string, place: string): string {
  if (isUrl(place) || place === IN_MEMORY) return place;
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(place)) {
    throw new DavitError(
      `State is a path, or the http(s) URL of a Deno KV server. ${place.split(":")[0]}:// is neither.`,
    );
  }
  return resolve(base, place);
}
