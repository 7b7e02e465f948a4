/** The folders under `shared/` that every release links to. Nothing here ever deletes what is in them. */
import { posix } from "node:path";
import { DavitError, isFolder, type Manifest } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { runScript } from "../remote/run.ts";
import { chown, pathWord, quote } from "../remote/shell.ts";
import { type Folder, look, OURS, targetOf } from "./layout.ts";

type Sharing = Folder & { readonly shared?: readonly string[]; readonly owner?: string; readonly group?: string };

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

export function withoutShared(files: Manifest, shared: readonly string[] = []): Manifest {
  return Object.fromEntries(Object.entries(files).filter(([path]) => !shared.some((name) => isWithin(path, name))));
}

/** A link takes the place of a shared folder, so files there would never arrive. Placeholders for git do not count. */
export function checkUnshared(files: Manifest, shared: readonly string[] = []): void {
  for (const [path, entry] of Object.entries(files)) {
    const name = isFolder(entry) ? undefined : shared.find((each) => isWithin(path, each) || isWithin(each, path));
    if (!name || /\/\.(gitkeep|gitignore|keep)$/.test(path)) continue;
    throw new DavitError(`${path} is in the way of the shared folder ${name}. Remove it, or list it in \`exclude\`.`);
  }
}

/** The shared folders that exist and that the release links to. */
export async function linkedIn(ctx: SshContext, sharing: Sharing, release: string): Promise<string[] | undefined> {
  const { shared } = sharing;
  if (!shared?.length) return shared && [];
  const tests = shared.map((name) =>
    `if [ ${pathWord(`${targetOf(release)}/${name}`)} -ef ${
      pathWord(`shared/${name}`)
    } ]; then printf y; else printf n; fi`
  );
  const answers = await look(ctx, sharing, tests.join("\n"));
  return shared.filter((_, index) => answers[index] === "y");
}

/**
 * Links the shared folders into all of Davit's releases, so that any can be rolled back to. A real folder in the
 * running release becomes the shared one, or is moved beside it if that has content already.
 */
export async function linkShared(ctx: SshContext, sharing: Sharing, unmarked: readonly string[]): Promise<void> {
  if (!sharing.shared?.length) return;
  const linking = (name: string): string =>
    `shared=${pathWord(`shared/${name}`)}
mkdir -p "\${shared%/*}"
for release; do
  link=releases/$release/${quote(name)}
  if [ -e "$link" ] && [ ! -L "$link" ]; then
    if [ ! -e "$shared" ]; then mv "$link" "$shared"
    elif ! rmdir "$link" 2>/dev/null; then
      mv "$link" "$shared.from-$release-$$"
      echo "What $link held is now in $shared.from-$release-$$."
    fi
  fi
  if [ ! -e "$shared" ] && [ -d "$link" ]; then
    echo "$link leads to another folder. Move that to $shared, or link it there." >&2; exit 1
  fi
  mkdir -p "$shared" "\${link%/*}"
  [ "$link" -ef "$shared" ] || ln -sfn ${
      quote(posix.relative(posix.dirname(`/releases/x/${name}`), `/shared/${name}`))
    } "$link"
done
${chown(sharing, '"$shared/"')}`;
  const script = `set -e
umask 022
cd ${pathWord(sharing.path)}
running=$(readlink current || :)
set --
for release in ${OURS}/* ${unmarked.map(quote).join(" ")}; do
  release=\${release##*/}
  [ -d "releases/$release" ] || continue
  if [ "$running" = "releases/$release" ]; then set -- "$release" "$@"; else set -- "$@" "$release"; fi
done
${sharing.shared.map(linking).join("\n")}`;
  await runScript(ctx, sharing, { name: "Linking the shared folders", kind: "idempotent", script, log: true });
}
