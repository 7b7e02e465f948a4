/** Lets Deno find `davit` in a project, with no registry. */
import { dirname, join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import config from "../../../deno.json" with { type: "json" };

/** Where a project keeps its copy of a build. */
export const LIBRARY = ".davit/library";

/** In a build, this module is part of a chunk at the top. */
const IS_BUILD = !import.meta.url.endsWith(".ts");
const HOME = new URL(IS_BUILD ? "./" : "../../../", import.meta.url);

export interface ImportSettings {
  readonly imports: Readonly<Record<string, string>>;
  readonly links?: readonly string[];
  readonly unstable: readonly string[];
}

/** What a project's `deno.json` needs. A checkout is linked, which brings its own import map along. */
export function settings(): ImportSettings {
  const locate = (source: string): string =>
    IS_BUILD ? `./${posix.join(LIBRARY, source.replace(/\.ts$/, ".js"))}` : new URL(source, HOME).href;
  const imports = Object.entries(config.exports).map(([path, source]) => [posix.join("davit", path), locate(source)]);
  return { imports: Object.fromEntries(imports), ...!IS_BUILD && { links: [HOME.href] }, unstable: config.unstable };
}

/** A checkout's lock file, so that the new project uses the package versions that are already installed. */
export async function initialLock(): Promise<string | undefined> {
  if (IS_BUILD) return undefined;
  // `workspace` lists the checkout's own imports. Deno would think that the project had removed them, and unpin them.
  const { workspace: _, ...lock } = JSON.parse(await Deno.readTextFile(new URL("deno.lock", HOME)));
  return `${JSON.stringify(lock, null, 2)}\n`;
}

/** Puts this build in place of the project's copy. Returns false for a checkout, which is used where it is. */
export async function copyLibrary(project: string): Promise<boolean> {
  if (!IS_BUILD) return false;
  const target = join(project, LIBRARY);
  // Copy first, since the running program may be the old copy.
  const draft = await Deno.makeTempDir({ dir: dirname(target) });
  try {
    await copy(fileURLToPath(HOME), join(draft, "new"));
    if (await Deno.lstat(target).catch(() => undefined)) await Deno.rename(target, join(draft, "old"));
    await Deno.rename(join(draft, "new"), target);
  } finally {
    await Deno.remove(draft, { recursive: true });
  }
  return true;
}

/** Copies by reading and writing, since the files inside an executable allow nothing else. */
async function copy(from: string, to: string): Promise<void> {
  const entries = await Array.fromAsync(Deno.readDir(from));
  await Deno.mkdir(to);
  for (const { name, isDirectory } of entries) {
    // Deno treats a folder with a deno.json as another project. Dot folders are not part of the build.
    if (name === "deno.json" || name.startsWith(".")) continue;
    if (isDirectory) await copy(join(from, name), join(to, name));
    else await Deno.writeFile(join(to, name), await Deno.readFile(join(from, name)));
  }
}
