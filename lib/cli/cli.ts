/** Runs one command line. The engine is loaded only by a command that needs it. */
import config from "../../deno.json" with { type: "json" };
import type { Site } from "../site/site.ts";
import { isDavitError, isInterruption } from "../util/errors.ts";
import {
  asksForVersion,
  fileNamedIn,
  type Invocation,
  parseCommandLine,
  type Request,
  UnknownName,
} from "./arguments.ts";
import { type CliContext, EXIT, type Program } from "./command.ts";
import { confirm } from "./confirm.ts";
import { deploymentFile } from "./deployment_file.ts";
import { helpFor, overview } from "./help.ts";
import { Output } from "./output.ts";
import { withPlugin } from "./program.ts";
import { renderError } from "./render/error.ts";
import type { System } from "./system.ts";
import { coreCommands } from "./table.ts";
import type { Line } from "./text.ts";

/** Returns the exit code. `--version` answers without calling `loadProgram`. */
export async function main(loadProgram: () => Promise<Program>, system: System): Promise<number> {
  const out = new Output(system);
  let verbose = false;
  let code: number = EXIT.done;
  try {
    if (asksForVersion(system.args, coreCommands([]))) out.print([`davit ${config.version}`]);
    else {
      const { program, request } = await parse(await loadProgram(), system);
      if (request.kind === "overview") out.print(await overviewFor(program, system, request.group));
      else if (request.kind === "help") out.print(helpFor(request.command));
      else {
        verbose = request.flags.has("verbose");
        code = await invoke(program, system, out, request) ?? EXIT.done;
      }
    }
  } catch (error) {
    out.status([], renderError(error, system.cwd, verbose));
    code = EXIT[isDavitError(error) ? error.kind : "failed"];
  }
  // Whatever the outcome, an interrupted script must not go on to its next line.
  return system.signal.aborted ? EXIT.interrupted : code;
}

/** Help runs no deployment unasked: only a file that the line names, or the script that is running already. */
async function overviewFor(builtin: Program, system: System, group: string): Promise<Line[]> {
  const named = fileNamedIn(system.args, builtin.commands);
  if (group || !(named ?? builtin.script)) return overview(builtin, group);
  const program = await withOwnPlugins(builtin, system, deploymentFile([named], builtin.script, system.cwd));
  return overview(program, group, program.requestFlags.slice(builtin.requestFlags.length));
}

async function withOwnPlugins(builtin: Program, system: System, file: string): Promise<Program> {
  const [{ loadModule }, { pluginsOf }] = await Promise.all([import("./load.ts"), import("./user_plugins.ts")]);
  const { module } = await loadModule({ program: builtin, system }, file);
  return pluginsOf(module).reduce(withPlugin, builtin);
}

/** The deployment is asked for its plugins only when the line has a name that Davit does not know. */
async function parse(builtin: Program, system: System): Promise<{ program: Program; request: Request }> {
  try {
    return { program: builtin, request: parseCommandLine(system.args, builtin.commands) };
  } catch (unknown) {
    if (!(unknown instanceof UnknownName)) throw unknown;
    const file = deploymentFile([fileNamedIn(system.args, builtin.commands)], builtin.script, system.cwd);
    if (!await Deno.stat(file).catch(() => undefined)) throw unknown;
    const program = await withOwnPlugins(builtin, system, file).catch((failure) => {
      // Either may be the cause: the name is mistyped, or its plugin did not load.
      throw isDavitError(failure) && !isInterruption(failure) ? unknown.and(failure) : failure;
    });
    return { program, request: parseCommandLine(system.args, program.commands) };
  }
}

async function invoke(program: Program, system: System, out: Output, invocation: Invocation): Promise<number | void> {
  await using stack = new AsyncDisposableStack();
  let opening: Promise<Site> | undefined;
  const context: CliContext = {
    ...invocation,
    program,
    system,
    out,
    cwd: system.cwd,
    signal: system.signal,
    open(need = "state", { stage } = {}) {
      opening ??= import("./open.ts").then(async ({ openNamedSite }) =>
        stack.use(await openNamedSite(context, need, stage))
      );
      return opening;
    },
    async lock() {
      const options = (await import("./options.ts")).lockOptionsOf(context);
      return await (await context.open()).lock({ ...options, command: invocation.command.name });
    },
    confirm: (question) => confirm(context, question),
    rollOut: async (rollout = {}) => await (await import("./rollout.ts")).rollOut(context, rollout),
  };
  const body = await invocation.command.load();
  try {
    return await body(context);
  } catch (error) {
    // A command's own error may hold a secret that it got from the site.
    const site = await opening?.catch(() => undefined);
    throw site ? site.maskError(error) : error;
  }
}
