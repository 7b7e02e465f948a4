/** The flags that several commands share. */
import type { CoreCommand } from "./command.ts";
import type { Flag } from "./plugin.ts";

export const HELP: Flag = { name: "help", short: "h", help: "Show help." };
export const VERSION: Flag = { name: "version", short: "V", help: "Show the version." };
export const JSON_OUTPUT: Flag = { name: "json", help: "Write JSON to stdout." };
export const YES: Flag = { name: "yes", short: "y", help: "Do not ask." };
export const SHOW_SECRETS: Flag = { name: "show-secrets", help: "Reveal secrets." };

export const LOCK_TIMEOUT: Flag = {
  name: "lock-timeout",
  value: "DURATION",
  help: "Wait this long for another run's lock, such as 10m.",
};

export const SCOPE_FLAGS: readonly Flag[] = [
  { name: "target", value: "GLOB", repeats: true, help: "Only these resources, and what they need." },
  { name: "exclude", value: "GLOB", repeats: true, help: "Not these resources, nor what depends on them." },
];

export const SELECTION_FLAGS: readonly Flag[] = [
  ...SCOPE_FLAGS,
  { name: "replace", value: "ADDRESS", repeats: true, help: "Replace this resource although nothing forces it." },
];

export const ALLOW_FLAGS: readonly Flag[] = ["replace", "delete", "reboot"].map((verb) => ({
  name: `allow-${verb}`,
  value: "GLOB",
  optional: true,
  repeats: true,
  help: `With --yes, let the plan ${verb} anything, or what matches.`,
}));

/** What `CliContext.rollOut` reads, besides the selection and `ALLOW_FLAGS`. */
export const ROLLOUT_FLAGS: readonly Flag[] = [
  YES,
  { name: "plan-only", help: "Show the plan and stop." },
  LOCK_TIMEOUT,
  { name: "json", help: "Write one JSON event a line to stdout." },
];

/** The flags that a command gets for each thing that it `uses`. */
export const USED_FLAGS: Readonly<Record<NonNullable<CoreCommand["uses"]>[number], readonly Flag[]>> = {
  confirm: [YES],
  lock: [LOCK_TIMEOUT],
  json: [JSON_OUTPUT],
  rollOut: [...ROLLOUT_FLAGS, ...ALLOW_FLAGS],
};

export const GENERAL_FLAGS: readonly Flag[] = [
  { name: "verbose", short: "v", help: "Show long values whole, and stack traces." },
  HELP,
];

export const SITE_FLAGS: readonly Flag[] = [
  { name: "file", short: "f", value: "FILE", help: "The deployment. Default: deploy.ts." },
  { name: "stage", value: "NAME", help: 'Default: "default".' },
  { name: "var", value: "K=V", repeats: true, help: "Set a variable. Wins over --vars." },
  { name: "vars", value: "FILE", repeats: true, help: "Read variables from YAML, JSON or .env. The last wins." },
  { name: "state", value: "PATH_OR_URL", help: "Default: DAVIT_STATE, the deployment's own, or .davit/state.db." },
  { name: "name", value: "NAME", help: "The deployment's name in state, for when its file cannot tell." },
];

export function commonFlagsOf({ standalone }: CoreCommand): readonly Flag[] {
  return standalone ? GENERAL_FLAGS : [...SITE_FLAGS, ...GENERAL_FLAGS];
}

export function flagsOf(command: CoreCommand): readonly Flag[] {
  return [...command.flags ?? [], ...commonFlagsOf(command)];
}
