/** Which file is the deployment. */
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { DavitError } from "../util/errors.ts";
import type { CliContext } from "./command.ts";

/** The names that a deployment file may have. */
export const MODULE_NAME: RegExp = /\.[cm]?[jt]sx?$/;

/** The absolute path of the file that the command line names. */
export function fileOf({ command, operands, flags, cwd, program }: CliContext): string {
  const operand = command.operands?.[0] === "[FILE]" ? operands[0] : undefined;
  return deploymentFile([operand, flags.value("file")], program.script, cwd);
}

/** @param script The URL of the deployment, if it runs itself. */
export function deploymentFile(
  named: readonly (string | undefined)[],
  script: string | undefined,
  cwd: string,
): string {
  const files = new Set([script && fileURLToPath(script), ...named].flatMap((path) => path ? resolve(cwd, path) : []));
  if (files.size <= 1) return [...files][0] ?? resolve(cwd, "deploy.ts");
  throw new DavitError(
    script
      ? "This script is the deployment, so it takes no other file. Leave the file out."
      : "Two deployment files are named. Give one, as an argument or with -f.",
  );
}
