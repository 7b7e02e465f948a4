/** Opens the site that a command line names. */
import { dirname, resolve } from "node:path";
import { readModule } from "../model/deployment.ts";
import type { OpenOptions } from "../site/options.ts";
import { createSite, type Site } from "../site/site.ts";
import { IN_MEMORY } from "../state/database.ts";
import { isDavitError, isInterruption } from "../util/errors.ts";
import type { CliContext } from "./command.ts";
import { promptOf } from "./confirm.ts";
import { fileOf } from "./deployment_file.ts";
import { type Loaded, loadModule } from "./load.ts";
import type { Need } from "./plugin.ts";
import { readVars } from "./vars/vars.ts";
import { openWithoutCode } from "./without_code.ts";

export async function openNamedSite(context: CliContext, need: Need, stage?: string): Promise<Site> {
  const { flags, cwd, system: { env }, out, program: { builtins, buckets } } = context;
  const varsFor = await readVars(flags, cwd);
  const file = fileOf(context);
  const state = flags.value("state") ?? env.DAVIT_STATE;
  const isPath = state?.trim() && state !== IN_MEMORY && !state.includes(":/");
  const options: OpenOptions = {
    name: flags.value("name"),
    stage: flags.value("stage") ?? stage,
    state: isPath ? resolve(cwd, state!) : state,
    root: dirname(file),
    env,
    prompt: promptOf(context),
  };
  const create = ({ module, declared }: Loaded, more: OpenOptions): Site =>
    createSite(module, { ...options, ...more }, { builtins, buckets, declared, file });

  const site = await loadModule(context, file).then(
    (loaded) => create(loaded, { vars: varsFor(readModule(loaded.module).deployment.options.vars ?? {}) }),
    (failure) => {
      if (need === "code" || !isDavitError(failure) || isInterruption(failure)) throw failure;
      const open = (name?: string): Site => create({ module: {}, declared: [] }, { name });
      return openWithoutCode(context, { file, failure, options, open, mayBeEmpty: need === "database" });
    },
  );
  if (site.stateIsThrowaway) {
    out.warn(
      "CI is set, and state is in .davit/state.db beside the deployment, which the next job may not have. " +
        "Pass --state or set DAVIT_STATE.",
    );
  }
  return site;
}
