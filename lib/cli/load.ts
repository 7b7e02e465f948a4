/** Imports a deployment file, and explains in one line why that failed. */
import { basename, dirname, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { unlessAborted } from "../calls/abort.ts";
import { type Declaration, takeLooseDeclarations } from "../model/declaration.ts";
import { newSha256 } from "../util/digest.ts";
import { DavitError, isDavitError, isInterruption, messageOf } from "../util/errors.ts";
import { framesOf, pathOf } from "../util/frames.ts";
import { didYouMean } from "../util/suggest.ts";
import type { CliContext } from "./command.ts";
import { MODULE_NAME } from "./deployment_file.ts";
import { isSavedPlan } from "./documents.ts";
import { shorten } from "./files.ts";
import { syntaxErrorIn } from "./parse_diagnostic.ts";
import type { System } from "./system.ts";
import { withoutColour } from "./text.ts";

export interface Loaded {
  readonly module: object;
  readonly declared: readonly Declaration[];
}

type Loader = Pick<CliContext, "program" | "system">;

const loaded = new WeakMap<System, { file: string; result: Promise<Loaded> }>();

/** Memoised, because importing a module a second time declares nothing. */
export function loadModule(loader: Loader, file: string): Promise<Loaded> {
  const earlier = loaded.get(loader.system);
  const result = earlier?.file === file ? earlier.result : importModule(loader, file);
  loaded.set(loader.system, { file, result });
  return result;
}

async function importModule(loader: Loader, file: string): Promise<Loaded> {
  const { system } = loader;
  await ensureFile(file, system.cwd);
  try {
    const module = await unlessAborted(system.import(pathToFileURL(file).href), system.signal);
    return { module, declared: takeLooseDeclarations() };
  } catch (cause) {
    takeLooseDeclarations();
    if (isInterruption(cause)) throw cause;
    if (await isSavedPlan(file, system.cwd)) {
      const shown = shorten(file, system.cwd);
      throw new DavitError(`${shown} is a saved plan, not a deployment. Run it with \`davit apply --plan ${shown}\`.`);
    }
    const syntaxError = system.isCompiled && await syntaxErrorIn(messageOf(cause));
    if (syntaxError) throw new DavitError([syntaxError]);
    const site = siteOf(cause, file);
    const unserved = system.isCompiled && cause instanceof TypeError ? await remoteImportIn(file) : undefined;
    const problems = isDavitError(cause) ? cause.problems : [{ message: explain(cause, loader, unserved) }];
    throw new DavitError(problems.map((problem) => ({ ...problem, site: problem.site ?? site })), { cause });
  }
}

async function ensureFile(file: string, cwd: string): Promise<void> {
  const shown = shorten(file, cwd);
  const info = await Deno.stat(file).catch((cause) => {
    if (cause instanceof Deno.errors.NotFound || cause instanceof Deno.errors.NotADirectory) return undefined;
    throw new DavitError(`Cannot read ${shown}: ${messageOf(cause)}`, { cause });
  });
  if (info?.isDirectory) throw new DavitError(`${shown} is a folder. Name the deployment file in it.`);
  if (info) return;
  const hint = didYouMean(basename(file), await modulesIn(dirname(file)));
  throw new DavitError(
    `There is no ${shown}.${hint || " Name the deployment with -f FILE, or start one with `davit init`."}`,
  );
}

/** The names of the files in a folder that could be deployments. */
export async function modulesIn(folder: string): Promise<string[]> {
  const entries = await Array.fromAsync(Deno.readDir(folder)).catch(() => []);
  return entries.map(({ name }) => name).filter((name) => MODULE_NAME.test(name));
}

/** Davit's own files, as source or as a bundle. */
const OWN = [".", "../model/", "../util/"].map((folder) => pathOf(new URL(folder, import.meta.url).href));

/** The innermost place in the user's code. */
function siteOf(error: unknown, file: string): string {
  const frames = framesOf(withoutColour(error instanceof Error ? error.stack ?? "" : ""))
    .filter(({ path }) => !OWN.some((own) => path.startsWith(own)) && !/[\\/](node_modules|npm)[\\/]/.test(path));
  const frame = frames.find(({ path }) => path.startsWith(dirname(file))) ?? frames[0];
  return frame ? `${frame.path}:${frame.line}` : file;
}

/** @param unserved An import that this build cannot fetch. Deno's own message for that varies. */
function explain(error: unknown, { system, program }: Loader, unserved: string | undefined): string {
  const message = withoutColour(messageOf(error));
  // The lines after the first quote the source.
  const headline = message.split("\n")[0].replace(/ at file:\S+$/, "").replace(/\.$/, "")
    .replace(/file:\/\/[^\s"']+/g, (url) => shorten(pathOf(url), system.cwd));
  const own = ["davit", ...[...Object.keys(program.builtins), "provider", "testing"].map((name) => `davit/${name}`)];
  const asScript = "run the file with Deno: end it with `if (import.meta.main) run(import.meta);` " +
    "and use `deno run -A FILE COMMAND`";

  const bare = headline.match(/(?:Import|import path) "(.+?)" not /)?.[1];
  if (bare?.startsWith("davit")) return `Cannot import "${bare}".${didYouMean(bare, own)} Davit has ${own.join(", ")}.`;
  if (bare) {
    return `Cannot import "${bare}". For a file of yours, write "./${bare}" with its extension. ` +
      `For a package or your own import map, ${asScript}.`;
  }
  const missing = headline.match(/Module not found:? "?([^"]+)/)?.[1];
  if (missing && !/^(npm|jsr|https?):/.test(missing)) {
    return `Cannot import ${missing}: there is no such file. Check the path and its extension.`;
  }
  if (/^(SyntaxError: |The module's source code could not be parsed)/.test(headline)) {
    return `Syntax error: ${headline.replace(/^.*?: /, "")}.`;
  }
  if (error instanceof SyntaxError && / at file:/.test(message)) return `${headline}. Check the spelling.`;
  if (unserved) {
    return `Cannot import "${unserved}": the compiled binary holds only Davit, and fetches nothing (${headline}). ` +
      `Copy the code into a file of yours, or ${asScript}.`;
  }
  if ((error as { code?: string } | null)?.code === "ERR_MODULE_NOT_FOUND") {
    return `Cannot load an import: ${headline}. If it is a package that this command cannot fetch, ${asScript}.`;
  }
  return `The deployment threw while it loaded: ${message}`;
}

const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*(["'])(\.\.?\/.+?)\1/g;
const REMOTE_IMPORT = /\b(?:from|import)\s*\(?\s*["']((?:npm|jsr|https?):[^"'\s]+)/;

/** A file, and all that it imports by relative paths. */
async function* sourcesOf(file: string): AsyncGenerator<{ path: string; source: string }> {
  const paths = new Set([file]);
  for (const path of paths) {
    // An import in a comment may name a file that is not there.
    const source = await Deno.readTextFile(path).catch(() => "");
    yield { path, source };
    for (const [, , specifier] of source.matchAll(RELATIVE_IMPORT)) {
      paths.add(pathOf(new URL(specifier, pathToFileURL(path)).href));
    }
  }
}

async function remoteImportIn(file: string): Promise<string | undefined> {
  for await (const { source } of sourcesOf(file)) {
    const found = source.match(REMOTE_IMPORT);
    if (found) return found[1];
  }
}

/** A digest of a file and its relative imports. It is the same wherever they are checked out. */
export async function digestOfCode(file: string): Promise<string> {
  const hash = newSha256();
  for await (const { path, source } of sourcesOf(file)) {
    hash.update(JSON.stringify([relative(file, path).replaceAll("\\", "/"), source.replaceAll("\r\n", "\n")]));
  }
  return hash.digest("hex");
}
