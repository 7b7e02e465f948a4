/** `--help`, from the table of commands. */
import type { CoreCommand, Program } from "./command.ts";
import { commonFlagsOf, GENERAL_FLAGS, SITE_FLAGS, VERSION } from "./flags.ts";
import type { Flag } from "./plugin.ts";
import { type Line, styled } from "./text.ts";

export function usageOf({ name, operands = [], rest }: CoreCommand): string {
  const tail = !rest ? [] : rest.startsWith("[") ? [`[-- ${rest.slice(1)}`] : [`-- ${rest}`];
  return ["davit", name, ...operands, "[FLAGS]", ...tail].join(" ");
}

/** @param own The flags that the deployment adds. Undefined if it was not loaded. */
export function overview({ commands }: Program, group: string, own?: readonly Flag[]): Line[] {
  const listed = commands.filter(({ name }) => !group || name.startsWith(`${group} `));
  const takers = commands.filter(({ takesRequests }) => takesRequests).map(({ name }) => name);
  return [
    "Davit plans and applies deployments that are written as TypeScript modules.",
    ...section("Usage", [`  davit ${group && `${group} `}COMMAND [FLAGS]`]),
    ...section("Commands", definitions(listed.map(({ name, summary }) => [name, summary]))),
    ...flagSection("Common flags", [...SITE_FLAGS, ...GENERAL_FLAGS, VERSION]),
    ...flagSection(`The deployment's flags for ${takers.join(", ")}`, own ?? []),
    ...section("Exit codes", ["  0 done, 1 failed, 2 changes pending or drift, 3 refused, 4 locked, 130 interrupted"]),
    "",
    "`davit COMMAND --help` shows a command's own flags, and an example.",
    ...own || group ? [] : ["`davit --help -f FILE` runs that deployment's code, to list the commands that it adds."],
  ];
}

export function helpFor(command: CoreCommand): Line[] {
  return [
    command.summary,
    ...command.details?.split("\n") ?? [],
    ...section("Usage", [`  ${usageOf(command)}`]),
    ...flagSection("Flags", command.flags ?? []),
    ...flagSection("Common flags", commonFlagsOf(command)),
    ...section("Example", [`  ${command.example}`]),
  ];
}

function section(title: string, lines: readonly Line[]): Line[] {
  return lines.length > 0 ? ["", styled("bold", `${title}:`), ...lines] : [];
}

function flagSection(title: string, flags: readonly Flag[]): Line[] {
  const rows = flags.map(({ name, short, value, optional, choices, help }): [string, string] => {
    const takes = !value ? "" : optional ? `[=${value}]` : ` ${choices?.join("|") ?? value}`;
    return [`${short ? `-${short}, ` : "    "}--${name}${takes}`, help];
  });
  return section(title, definitions(rows));
}

function definitions(rows: readonly [term: string, meaning: string][]): Line[] {
  const width = Math.max(...rows.map(([term]) => term.length)) + 2;
  return rows.map(([term, meaning]) => ["  ", styled("cyan", term), " ".repeat(width - term.length), meaning]);
}
