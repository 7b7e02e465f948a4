/** Finds the state of a deployment whose file is gone or does not load, by the file that each state records. */
import { dirname, parse } from "node:path";
import type { OpenOptions } from "../site/options.ts";
import type { DatabaseContents } from "../site/origin.ts";
import type { Site } from "../site/site.ts";
import { DavitError } from "../util/errors.ts";
import { some } from "../util/suggest.ts";
import { titleOf } from "../util/title.ts";
import type { CliContext } from "./command.ts";
import { shorten } from "./files.ts";
import { modulesIn } from "./load.ts";
import { describeProblem } from "./render/error.ts";

export interface UnloadedFile {
  readonly file: string;
  /** Why it did not load. */
  readonly failure: DavitError;
  readonly options: OpenOptions;
  readonly mayBeEmpty: boolean;
  open(name: string | undefined): Site;
}

export async function openWithoutCode({ cwd, out }: CliContext, unloaded: UnloadedFile): Promise<Site> {
  const { file, failure, options, mayBeEmpty } = unloaded;
  const isThere = await Deno.stat(file).then(({ isFile }) => isFile, () => false);
  const refuse = (why: string): never => {
    throw new DavitError([...failure.problems, { message: why }], { cause: failure.cause });
  };
  if (options.name === undefined && options.state?.includes("://")) {
    refuse("State alone would do, but remote state needs the deployment's name. Pass --name NAME.");
  }

  const probe = unloaded.open(options.name);
  const database = await probe.describeDatabase().finally(() => probe.close());
  const { hasState, deployments } = database;
  const place = shorten(probe.state, cwd);
  const holds = `${place} holds ${some(deployments.map(titleOf))}.`;
  const { name } = options;
  const names = name === undefined ? await namesFor(file, database) : hasState || mayBeEmpty ? [name] : [];
  if (names.length > 1 || (names.length === 0 && hasState)) {
    refuse(
      `State alone would do, but it is not certain which is this file's. ${holds} Pass --name, or --state if it is elsewhere.`,
    );
  }
  if (names.length === 0) {
    if (deployments.length > 0) {
      refuse(`${titleOf(probe)} has no state. ${holds} Pass --name and --stage.`);
    }
    if (!isThere && !name && options.state === undefined) throw failure;
    refuse(`There is no state at ${place} to work from. If it is elsewhere, pass --state PATH_OR_URL.`);
  }
  const site = unloaded.open(names[0]);
  out.warn(
    `Working from the state of ${titleOf(site)} alone, as ${shorten(file, cwd)} ` +
      (isThere ? `does not load. ${describeProblem(failure.problems[0], cwd)}` : "is not there."),
  );
  return site;
}

/** State with no recorded file matches only if it is named after this file, and no other file could own it. */
async function namesFor(file: string, database: DatabaseContents): Promise<readonly string[]> {
  if (database.namesOfFile.length > 0) return database.namesOfFile;
  const stem = parse(file).name;
  const others = (await modulesIn(dirname(file))).map((module) => parse(module).name).filter((each) => each !== stem);
  const candidates = database.namesWithoutFile.filter((name) => !others.includes(name));
  return candidates.includes(stem) && database.isInProject ? candidates : [];
}
