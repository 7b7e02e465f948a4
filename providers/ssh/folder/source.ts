/** Decides what of a local folder goes to a host. */
import { join, posix, sep } from "node:path";
import { DavitError, localPath, type Manifest, parseEntry, scanFolder, z } from "davit/provider";
import type { SshContext } from "../provider.ts";

const ENV_FILE = /^\.env(\.[^/]+)?$/;
const ENV_SAMPLE = /\.(example|sample|template|dist)$/;

export const include = z.array(
  z.string().refine((name) => name === ".git" || ENV_FILE.test(name), 'Takes ".git", ".env" or ".env.NAME"'),
).optional().describe("What is sent only if it is named here: `.git`, and the project's own `.env` and `.env.*`.");

interface Selection {
  readonly source: string;
  readonly exclude: readonly string[];
  readonly include?: readonly string[];
}

/**
 * Where sending a file could leak it and leaving it out could break the application, the user has to choose.
 *
 * @param deployed What was last sent.
 */
export async function scanSource(ctx: SshContext, selection: Selection, deployed: Manifest = {}): Promise<Manifest> {
  const { exclude, include = [] } = selection;
  const source = localPath(ctx, selection.source);
  const globs = [".davit", ...include.includes(".git") ? [] : [".git/*", "*/.git/*"], ...exclude];
  const scan = (): Promise<Manifest> => scanFolder(source, globs, { skipState: true });
  const files = { ...await ctx.shared(JSON.stringify(["scan", source, globs]), scan) };
  const undecided = (path: string, why: string): DavitError =>
    new DavitError(
      `${source} holds ${path}, which ${why}. Add "${posix.basename(path)}" to \`include\` to send it, or to ` +
        "`exclude` to leave it out.",
    );
  for (const path of Object.keys(files)) {
    const name = posix.basename(path);
    if (include.includes(name)) continue;
    if (name === ".git") {
      if (Object.hasOwn(deployed, path)) throw undecided(path, "was deployed, and is not sent by default");
      delete files[path];
    } else if (ENV_FILE.test(name) && !ENV_SAMPLE.test(name) && parseEntry(files[path]).kind === "file") {
      if (await holdsProject(ctx, join(source, path, ".."))) {
        throw undecided(path, "may hold the project's credentials");
      }
    }
  }
  return files;
}

/** Whether the deployment file is in this folder, or below it. */
async function holdsProject({ root }: SshContext, folder: string): Promise<boolean> {
  const [inner, outer] = await Promise.all([root, folder].map((path) => Deno.realPath(path)));
  return join(inner, sep).startsWith(join(outer, sep));
}
