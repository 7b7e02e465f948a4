/** A deployment's code, with its variables, and the graph that they give. */
import { type Declaration, takeLooseDeclarations, watchDeclarations } from "../model/declaration.ts";
import { type Deployment, readModule, stageOptions } from "../model/deployment.ts";
import { collect, type Graph } from "../model/graph.ts";
import { findUnexported } from "../model/unexported.ts";
import { equal, isPlainObject, type Props } from "../model/values.ts";
import { parseVars } from "../model/vars.ts";
import type { Builtins } from "../runtime/types.ts";
import { DavitError, isDavitError, messageOf } from "../util/errors.ts";
import { siteOf } from "../util/frames.ts";
import type { InternalOptions, OpenOptions } from "./options.ts";

export class Code {
  readonly deployment: Deployment;
  readonly stage: string;
  /** Custom types that may be in state but no longer in the code. */
  readonly types: readonly unknown[];
  readonly builtins: Builtins;
  readonly #exports: Props;
  /** What was declared outside `build`. If `areOurs` is false, some of it may belong to another module. */
  readonly #declared: { readonly all: readonly Declaration[]; readonly areOurs: boolean };
  #vars: Props;
  #graph: Promise<Graph> | undefined;

  constructor(
    module: object,
    { stage = "default", vars, types = [] }: OpenOptions,
    { builtins, declared }: InternalOptions,
  ) {
    const { deployment, exports } = readModule(module);
    this.deployment = deployment;
    this.stage = stage;
    this.types = [...types, ...deployment.options.types ?? []];
    this.builtins = builtins;
    this.#exports = exports;
    this.#declared = { all: declared ?? takeLooseDeclarations(), areOurs: declared !== undefined };
    this.#vars = { ...vars };
  }

  /** The variables as the caller gave them. */
  get vars(): Props {
    return this.#vars;
  }

  /** Built on first use, so that commands which only read state need no variables. */
  graph(): Promise<Graph> {
    return this.#graph ??= this.#build();
  }

  /** The variables that the caller gave, and whose parsed values differ from those in `others`. */
  varsUnlike(others: Props): string[] {
    const respelt = Object.keys(this.#vars).filter((name) => !equal(this.#vars[name], others[name]));
    if (respelt.length === 0) return [];
    const [ours, theirs] = [{ ...others, ...this.#vars }, others].map((vars) => this.#parseVars(vars));
    return respelt.filter((name) => !equal(ours[name], theirs[name]));
  }

  replaceVars(vars: Props): void {
    this.#vars = vars;
    this.#graph = undefined;
  }

  #parseVars(given: Props): Props {
    const { vars } = stageOptions(this.deployment, this.stage);
    return parseVars(this.deployment.options.vars ?? {}, { ...vars, ...given });
  }

  async #build(): Promise<Graph> {
    const { build } = this.deployment;
    const vars = this.#parseVars(this.#vars);
    const inBuild: Declaration[] = [];
    let built: unknown;
    try {
      built = await watchDeclarations(inBuild, () => build?.({ stage: this.stage, vars }));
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
      unexported: areOurs ? findUnexported(graph, [...inBuild, ...all], []) : findUnexported(graph, inBuild, all),
    };
  }
}
