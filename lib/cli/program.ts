/** Puts the command together from Davit's own commands and those of plugins. */
import { DavitError } from "../util/errors.ts";
import type { BuiltinProviders, CoreCommand, Program } from "./command.ts";
import { flagsOf, USED_FLAGS } from "./flags.ts";
import { importCommands, importTerraform } from "./import_table.ts";
import type { Command, Plugin } from "./plugin.ts";
import { coreCommands } from "./table.ts";

export function programOf({ plugins, ...providers }: BuiltinProviders, script?: string): Program {
  const commands = [...coreCommands(Object.keys(providers.templates)), importTerraform];
  return plugins.reduce(withPlugin, { ...providers, script, commands, requestFlags: [], importers: [] });
}

export function withPlugin(program: Program, { commands = [], flags = [], importers = [] }: Plugin): Program {
  const withRequests = (command: CoreCommand): CoreCommand =>
    command.takesRequests ? { ...command, flags: [...command.flags ?? [], ...flags] } : command;
  const all = [...program.commands.map(withRequests), ...importCommands(importers), ...commands.map(withUsedFlags)];
  refuseRepeats(all.map(({ name }) => `the command "${name}"`));
  refuseRepeats(all.flatMap((command) => flagsOf(command).map(({ name }) => `--${name} to "${command.name}"`)));
  return {
    ...program,
    commands: all,
    requestFlags: [...program.requestFlags, ...flags],
    importers: [...program.importers, ...importers],
  };
}

function withUsedFlags(command: Command): Command {
  const used = new Map(command.uses?.flatMap((use) => USED_FLAGS[use]).map((flag) => [flag.name, flag]));
  return { ...command, flags: [...command.flags ?? [], ...used.values()] };
}

function refuseRepeats(names: readonly string[]): void {
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated) throw new DavitError(`A plugin adds ${repeated}, and that name is taken. Give it another.`);
}
