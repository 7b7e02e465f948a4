/** Identifies a path by what its machine resolves it to, so that two spellings of one place compare equal. */
import { posix } from "node:path";
import type { Footprint } from "davit/provider";
import type { SshContext } from "../provider.ts";
import type { Pool, Route } from "../transport/mod.ts";
import { askAbout } from "./inspect.ts";
import { mayBeOneMachine, runningSystem } from "./machine.ts";
import type { Place } from "./run.ts";

/** A folder that does not exist yet is resolved as far as it does. */
const RESOLVE = `for path; do
  rest=
  while [ ! -d "$path/" ]; do rest=/\${path##*/}$rest; path=\${path%/*}; done
  (CDPATH= cd -P "$path/" && printf '%s%s\\0' "$PWD" "$rest")
done`;

/** What a resource stands for on its machine, each under a key of the type's choosing. */
export interface Things {
  /** Links are followed on the way to each, but not at its end, unless it ends in `/`. */
  readonly paths?: Readonly<Record<string, string>>;
  /** Whatever has one name on a machine, such as `"user app"`. */
  readonly names?: Readonly<Record<string, string>>;
}

/** The `footprint` of a type that lives on a host. */
export function onMachine<P extends Place, O>(
  thingsOf: (subject: Parameters<Footprint<P, O, Pool>["of"]>[1]) => Things,
): Footprint<P, O, Pool> {
  return {
    isNear: ({ route }, other) => mayBeOneMachine(route, other.route as Route | undefined),
    async of(ctx, subject): Promise<Record<string, string>> {
      const { paths = {}, names = {} } = thingsOf(subject);
      const [system, resolved] = await Promise.all([
        runningSystem(ctx, subject.props.route),
        resolvePaths(ctx, subject.props, Object.values(paths)),
      ]);
      const things = [...Object.keys(paths).map((key, index) => [key, resolved[index]]), ...Object.entries(names)];
      return Object.fromEntries(things.map(([key, thing]) => [key, `${system} ${thing}`]));
    },
  };
}

/** Absolute paths with no link on the way. A link at the end is followed only if the path ends in `/`. */
export async function resolvePaths(ctx: SshContext, place: Place, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const cut = paths.map((path) => path.endsWith("/") ? [path, "."] : [posix.dirname(path), posix.basename(path)]);
  const folders = [...new Set(cut.map(([folder]) => folder))];
  const fields = await askAbout(ctx, place, folders, RESOLVE);
  const resolved = new Map(folders.map((folder, index) => [folder, fields[index]]));
  return cut.map(([folder, name]) => posix.resolve(resolved.get(folder)!, name));
}
