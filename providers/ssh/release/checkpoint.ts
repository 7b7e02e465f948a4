/**
 * The files that trigger a host, as they were while it was healthy. Each is copied into a private, hidden folder beside
 * it before it is written. An empty folder stands for a file that was not there.
 */
import { posix } from "node:path";
import { sha256Of, z } from "davit/provider";
import { remotePath, sudo } from "../props.ts";
import type { SshContext } from "../provider.ts";
import { runScript } from "../remote/run.ts";
import { pathWord } from "../remote/shell.ts";
import type { Folder } from "./layout.ts";

export const triggerFile = z.strictObject({ path: remotePath, sudo });

export interface TriggerFiles {
  readonly files?: readonly z.output<typeof triggerFile>[];
}

type Host = Folder & TriggerFiles;

/** A copy that an interrupted run left stands, since the file may have been written since. */
export async function saveFiles(ctx: SshContext, host: Host): Promise<void> {
  const script = `[ ! -d "$copy" ] && [ -d "\${copy%/*}" ] || exit 0
rm -rf "$copy.new"
mkdir -m 700 "$copy.new"
if [ -L "$path" ] || [ -e "$path" ]; then cp -pP "$path" "$copy.new/file"; fi
mv "$copy.new" "$copy"`;
  await forEachFile(ctx, host, "Keeping a copy of", script);
}

/** Resolves to the paths of the files that are now as they were. */
export function restoreFiles(ctx: SshContext, host: Host): Promise<string[]> {
  // The copy outlasts the rename, so that an interruption never leaves an empty folder.
  const script = `[ -d "$copy" ] || exit 0
if [ -L "$copy/file" ] || [ -e "$copy/file" ]; then
  mkdir -p "$copy/back"
  rm -f "$copy/back/\${path##*/}"
  cp -pP "$copy/file" "$copy/back/\${path##*/}"
  mv -f "$copy/back/\${path##*/}" "\${path%/*}/"
else
  rm -f "$path"
fi
${DISCARD}
echo restored`;
  return forEachFile(ctx, host, "Putting back", script);
}

export async function discardCopies(ctx: SshContext, host: Host): Promise<void> {
  await forEachFile(ctx, host, "Removing the copy of", DISCARD);
}

const DISCARD = `rm -rf "$copy.new"
[ ! -d "$copy" ] || { mv "$copy" "$copy.new" && rm -rf "$copy.new"; }`;

/** Runs a script as each file's own user, and resolves to the paths for which it printed something. */
async function forEachFile(ctx: SshContext, host: Host, doing: string, body: string): Promise<string[]> {
  // One file may trigger several releases.
  const suffix = `davit-previous-${sha256Of(host.path).slice(0, 8)}`;
  const paths = await Promise.all((host.files ?? []).map(async ({ path, sudo }) => {
    const copy = posix.join(posix.dirname(path), `.${posix.basename(path)}.${suffix}`);
    const script = `set -e\npath=${pathWord(path)} copy=${pathWord(copy)}\n${body}`;
    const job = { name: `${doing} ${path}`, kind: "idempotent", script } as const;
    return await runScript(ctx, { route: host.route, sudo }, job) ? [path] : [];
  }));
  return paths.flat();
}
