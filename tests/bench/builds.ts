// The builds of Davit that are measured: this checkout's, and that of an earlier commit.
import { join } from "node:path";
import { CHECKOUT, deno, run as runInCheckout } from "../../tools/build/shell.ts";
import { DAVIT } from "../harness/cli.ts";
import { ensureInstalled, run } from "../harness/install.ts";

export interface Build {
  readonly commit: string;
  /** The folder of its source. */
  readonly root: string;
  /** The words that start its package, as the installed command does. */
  readonly program: readonly string[];
}

/** Each is built when it is first asked for. */
export interface Builds {
  current(): Promise<Build>;
  earlier(): Promise<Build>;
}

/** Deno, with the network held to loopback. Add its configuration and a script. */
export const DENO_ON_LOOPBACK: readonly string[] = [
  Deno.execPath(),
  "run",
  "--no-prompt",
  "--allow-net=127.0.0.1,localhost",
  ...["read", "write", "env", "sys"].map((permission) => `--allow-${permission}`),
];

/** This checkout's package goes in `folder`. */
export function lazyBuilds(folder: string, against: string): Builds {
  let current: Promise<Build> | undefined;
  let earlier: Promise<Build> | undefined;
  return { current: () => current ??= buildCheckout(folder), earlier: () => earlier ??= buildCommit(against) };
}

/** It ends in "-dirty" if files have changed since. */
export async function currentCommit(): Promise<string> {
  const commit = await git("rev-parse", "--short=7", "HEAD");
  // Publishing one part changes these, which says nothing of the code that the next one measures.
  const changes = await git(
    "status",
    "--porcelain",
    "--untracked-files=no",
    "--",
    ":!docs",
    ":!tests/bench/results.json",
  );
  return changes ? `${commit}-dirty` : commit;
}

async function buildCheckout(folder: string): Promise<Build> {
  const build = { commit: await currentCommit(), root: CHECKOUT };
  if (Deno.env.get("DAVIT_BIN")) return { ...build, program: DAVIT };
  await deno("task", "package", "--out", folder);
  return { ...build, program: packageIn(folder) };
}

async function buildCommit(name: string): Promise<Build> {
  const commit = await git("rev-parse", "--verify", "--short=7", "--end-of-options", `${name}^{commit}`).catch(() => {
    throw new Error(
      `This clone has no commit "${name}" to compare with. Name another with --against, or in a shallow clone run ` +
        "`git fetch --unshallow`.",
    );
  });
  const root = await ensureInstalled(`davit-${commit}`, {
    async git(folder: string): Promise<void> {
      await Deno.mkdir(folder);
      await git("archive", "--output", join(folder, "source.tar"), commit);
      await run("tar", ["-xf", "source.tar"], { cwd: folder });
      await run(Deno.execPath(), ["install", "--frozen"], { cwd: folder });
      await run(Deno.execPath(), ["task", "package"], { cwd: folder });
    },
  }, "It is built with its own `deno task package`.");
  return { commit, root, program: packageIn(join(root, "dist")) };
}

function packageIn(folder: string): string[] {
  return [...DENO_ON_LOOPBACK, "--config", join(folder, "davit/deno.json"), join(folder, "davit/main.js")];
}

async function git(...args: string[]): Promise<string> {
  return (await runInCheckout("git", args)).stdout.trim();
}
