/** Opens the site that a command line names. */
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { readModule } from "../model/deployment.ts";
import { DavitError, isDavitError, isInterruption } from "../model/errors.ts";
import { type OpenOptions, Setup } from "../site/setup.ts";
import { Site } from "../site/site.ts";
import { IN_MEMORY } from "../state/database.ts";
import type { Context } from "./command.ts";
import { prompt } from "./confirm.ts";
import { type Loaded, loadModule } from "./load.ts";
import { openWithoutCode } from "./stranded.ts";
import { readVars } from "./vars/vars.ts";

/**
 * - `code`: the file has to load.
 * - `state`: state alone will do, if it is certain which state is meant.
 * - `place`: the same, and that state may be empty or damaged.
 */
export type Need = "code" | "state" | "place";

export interface Project {
  readonly site: Site;
  /** What the site is made of, for the little that the library does not offer. */
  readonly setup: Setup;
  /** The absolute path of the deployment file. */
  readonly file: string;
}

export async function openProject(context: Context, need: Need, stage?: string): Promise<Project> {
  const { flags, host: { env, cwd }, out, program: { builtins } } = context;
  const varsFor = await readVars(flags, cwd);
  const file = fileOf(context);
  const state = flags.value("state") ?? env.DAVIT_STATE;
  const isPath = state?.trim() && state !== IN_MEMORY && !state.includes("://");
  const options: OpenOptions = {
    ...{ name: flags.value("name"), stage: flags.value("stage") ?? stage, root: dirname(file), env },
    prompt: context.host.stdin.isTerminal ? (question) => prompt(context, question) : undefined,
    state: isPath ? resolve(cwd, state!) : state,
  };
  const setUp = ({ module, declared }: Loaded, more: OpenOptions): Setup =>
    new Setup(module, { ...options, ...more }, { builtins, declared, file });

  const setup = await loadModule(context, file).then(
    (loaded) => setUp(loaded, { vars: varsFor(readModule(loaded.module).deployment.options.vars ?? {}) }),
    (failure) => {
      if (need === "code" || !isDavitError(failure) || isInterruption(failure)) throw failure;
      const open = (name?: string): Setup => setUp({ module: {}, declared: [] }, { name });
      return openWithoutCode(context, { file, failure, options, open, mayBeEmpty: need === "place" });
    },
  );
  if (setup.stateIsDefault && setup.isInCi) {
    out.warn(
      "CI is set, and state is in .davit/state.db beside the deployment, which the next job may not have. " +
        "Pass --state or set DAVIT_STATE.",
    );
  }
  return { site: new Site(setup), setup, file };
}

function fileOf({ command, operands, flags, host, program }: Context): string {
  const named = [command.operands?.[0] === "[FILE]" ? operands[0] : undefined, flags.value("file")];
  const script = program.script && fileURLToPath(program.script);
  const files = new Set([script, ...named].flatMap((path) => path ? resolve(host.cwd, path) : []));
  if (files.size <= 1) return [...files][0] ?? resolve(host.cwd, "deploy.ts");
  throw new DavitError(
    script
      ? "This script is the deployment, so it takes no other file. Leave the file out."
      : "Two deployment files are named. Give one, as an argument or with -f.",
  );
}
