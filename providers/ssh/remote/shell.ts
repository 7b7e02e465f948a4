/** Builds the text that a host's `sh` runs. */
import { quote } from "../transport/quote.ts";
import type { Sudo } from "../transport/shell.ts";

export { quote, type Sudo };

/** A user's command. */
export interface UserCommand {
  readonly run: string | readonly string[];
  readonly environment?: Readonly<Record<string, string>>;
  readonly cwd?: string;
}

/**
 * The only command line that a script needs. The script is the first line of standard input, so its secrets show in no
 * process list or log, the login shell need not be a POSIX one, and a script that arrives in part does not run.
 */
export const LAUNCHER = `IFS= read -r davit_script && eval "$(printf %b "$davit_script")"`;

/** A script as the line that `LAUNCHER` reads. What follows that line is the script's own input. */
export function asInput(script: string): string {
  return `${script.replaceAll("\\", "\\\\").replaceAll("\n", "\\n")}\n`;
}

/** A path as one word that starts with `/` or `./`, so that no program takes it for an option. */
export function pathWord(path: string): string {
  return quote(path.startsWith("/") ? path : `./${path}`);
}

/** Script text that runs a user's command in a subshell with no input, and has its exit code. */
export function userScript({ run, environment = {}, cwd }: UserCommand): string {
  return [
    "(",
    "set +eu",
    ...cwd === undefined ? [] : [`cd ${pathWord(cwd)} || exit`],
    ...Object.entries(environment).map(([name, value]) => `export ${quote(`${name}=${value}`)}`),
    // The space keeps a leading dash from being an option of bash's `eval`.
    typeof run === "string" ? `eval ${quote(` ${run}`)}` : run.map(quote).join(" "),
    ") </dev/null",
  ].join("\n");
}

/** Script text that gives the words in `paths` to an owner and a group, or nothing if there is neither. */
export function chown({ owner, group }: { owner?: string; group?: string }, paths: string, flags = "-h"): string {
  if (owner === undefined && group === undefined) return "";
  return `chown ${flags} ${quote(`${owner ?? ""}${group === undefined ? "" : `:${group}`}`)} ${paths}`;
}

/** Sets `$sha256` to a program that prints checksums: GNU's or BusyBox's, or the one on macOS and the BSDs. */
export const FIND_SHA256 =
  `if command -v sha256sum >/dev/null 2>&1; then sha256=sha256sum; else sha256='shasum -a 256'; fi`;

/**
 * Starts a script that stops at the first failure. `$draft` is a private folder that is removed however the script
 * ends. It is inside `folder`, which is made if need be, so a rename from it is atomic.
 */
export function withDraft(folder: string): string {
  return [
    "set -e",
    "umask 022",
    `mkdir -p ${pathWord(folder)}`,
    `draft=$(mktemp -d ${pathWord(`${folder}/.davit-XXXXXXXX`)})`,
    `trap 'rm -rf "$draft"' EXIT`,
    "trap 'exit 1' HUP INT PIPE TERM",
  ].join("\n");
}
