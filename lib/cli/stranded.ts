/** Finds the state of a deployment whose file is gone or does not load, by the file that each state remembers. */
import { dirname, parse } from "node:path";
import { DavitError } from "../model/errors.ts";
import { some } from "../plan/describe.ts";
import type { OpenOptions, Setup } from "../site/setup.ts";
import type { Context } from "./command.ts";
import { shorten } from "./files.ts";
import { modulesIn } from "./load.ts";
import { describeProblem } from "./render/error.ts";

export interface Stranded {
  readonly file: string;
  /** Why it did not load. */
  readonly failure: DavitError;
  readonly options: OpenOptions;
  readonly mayBeEmpty: boolean;
  open(name: string | undefined): Setup;
}

export async function openWithoutCode({ host, out }: Context, stranded: Stranded): Promise<Setup> {
  const { file, failure, options, mayBeEmpty } = stranded;
  const isThere = await Deno.stat(file).then(({ isFile }) => isFile, () => false);
  const refuse = (why: string): never => {
    throw new DavitError([...failure.problems, { message: why }], { cause: failure.cause });
  };
  if (options.name === undefined && options.state?.includes("://")) {
    refuse("State alone would do, but remote state needs the deployment's name. Pass --name NAME.");
  }

  const probe = stranded.open(options.name);
  let name = options.name;
  try {
    const { store, home } = probe;
    const place = shorten(store.database.label, host.cwd);
    const [{ serial }, neighbours] = await Promise.all([store.meta(), store.neighbours()]);
    const all = [...serial > 0 ? [store] : [], ...neighbours].map(({ name, stage }) => `${name} (stage ${stage})`);
    const holds = `${place} holds ${some(all)}.`;
    const names = name === undefined ? await namesFor(file, home) : serial > 0 || mayBeEmpty ? [name] : [];
    if (names.length > 1 || (names.length === 0 && serial > 0)) {
      refuse(
        `State alone would do, but it is not certain which is this file's. ${holds} Pass --name, or --state if it is elsewhere.`,
      );
    }
    if (names.length === 0) {
      if (all.length > 0) {
        refuse(`${store.name} (stage ${store.stage}) has no state. ${holds} Pass --name and --stage.`);
      }
      if (!isThere && !name && options.state === undefined) throw failure;
      refuse(`There is no state at ${place} to work from. If it is elsewhere, pass --state PATH_OR_URL.`);
    }
    name = names[0];
  } finally {
    await probe.store.database.close();
  }
  const setup = stranded.open(name);
  out.warn(
    `Working from the state of ${name} (stage ${setup.store.stage}) alone, as ${shorten(file, host.cwd)} ` +
      (isThere ? `does not load. ${describeProblem(failure.problems[0], host.cwd)}` : "is not there."),
  );
  return setup;
}

/** State that remembers no file is this one's only if it is named after it, and no other could be. */
async function namesFor(file: string, home: Setup["home"]): Promise<string[]> {
  const remembered = await home.namesOfFile();
  if (remembered.length > 0) return remembered;
  const stem = parse(file).name;
  const others = (await modulesIn(dirname(file))).map((module) => parse(module).name).filter((each) => each !== stem);
  const candidates = (await home.namesWithoutFile()).filter((name) => !others.includes(name));
  return candidates.includes(stem) && home.holdsDatabase ? candidates : [];
}
