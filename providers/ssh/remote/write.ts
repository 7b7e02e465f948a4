/** Puts one file on a host. */
import { posix } from "node:path";
import type { SshContext } from "../provider.ts";
import { displacing } from "./original.ts";
import { type Job, type Place, runScript } from "./run.ts";
import { chown, FIND_SHA256, pathWord, quote, type UserCommand, withDraft } from "./shell.ts";

export interface FileToWrite {
  readonly path: string;
  readonly content: NonNullable<Job["input"]>;
  readonly sha256: string;
  readonly mode: number;
  readonly owner?: string;
  readonly group?: string;
  /** What is at the path is somebody else's, and is kept aside. */
  readonly keepOriginal?: boolean;
  /** Must succeed on the new file, for which `%s` stands. */
  readonly validate?: UserCommand["run"];
  readonly quiet?: Job["quiet"];
}

/** Script text that gives a file its owner, or says why that may have failed. */
export function giving(account: Pick<FileToWrite, "owner" | "group">, word: string): string {
  const script = chown(account, word);
  const fix = "A file keeps the owner and group that it has, unless others are given. Set `sudo: true`, or give them.";
  return script && `${script} || { echo ${quote(fix)} >&2; exit 1; }`;
}

/** The file takes its place in one step, once its checksum, owner and mode are right. Until then nobody can read it. */
export async function writeFile(ctx: SshContext, place: Place, file: FileToWrite): Promise<void> {
  const folder = posix.dirname(file.path);
  const staged = `"$draft"/${pathWord(posix.basename(file.path))}`;
  const script = [
    withDraft(folder),
    `cat >${staged}`,
    FIND_SHA256,
    `case $($sha256 <${staged}) in ${file.sha256}*) ;; *)`,
    `  echo 'What arrived is not what was planned. If the source has changed, plan again.' >&2; exit 1`,
    "esac",
    // A change of owner clears the setuid bit, so the mode comes after it.
    giving(file, staged),
    `chmod ${file.mode.toString(8)} ${staged}`,
    file.validate ? validating(file.validate, staged, posix.basename(file.path)) : "",
    file.keepOriginal ? displacing(file.path) : "",
    // Given a folder, mv replaces a link of this name instead of following it.
    `mv -f ${staged} ${pathWord(`${folder}/`)}`,
  ].join("\n");
  const name = `${file.validate ? "Validating and writing" : "Writing"} ${file.path}`;
  await runScript(ctx, place, { name, kind: "idempotent", script, input: file.content, quiet: file.quiet });
}

/** The command sees the file in its final folder, under a hidden name, so that relative includes are found. */
function validating(run: UserCommand["run"], staged: string, name: string): string {
  const command = typeof run === "string"
    ? `eval ${quote(` ${run.replace(/(["']?)%s\1/g, '"$davit_file"')}`)}`
    : run.map((word) => word.split("%s").map(quote).join('"$davit_file"')).join(" ");
  return `davit_file=$(cd "$draft" && pwd)-${quote(name)}
trap 'rm -rf "$draft" "$davit_file"' EXIT
cp -p ${staged} "$davit_file"
(set +e; ${command}) </dev/null >&2 ||
  { echo 'The new file did not pass validate, so it was not put in place.' >&2; exit 1; }`;
}
