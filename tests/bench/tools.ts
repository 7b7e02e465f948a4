// The three tools: how each is installed, and its command for each step.
import { join } from "node:path";
import { deno } from "../../tools/build/shell.ts";
import type { Env } from "../harness/cli.ts";
import { cachePath, ensureInstalled, installFromCondaForge } from "../harness/install.ts";
import { type Build, DENO_ON_LOOPBACK } from "./builds.ts";
import type { Step, Tool, Workload } from "./life.ts";
import { prepare } from "./measure.ts";
import { RESOURCES_PER_NETWORK } from "./workload/networks.ts";
import { workloadPath } from "./workloads.ts";

export const OPENTOFU = { version: "1.11.5", aws: "6.46.0", random: "3.9.0" };

const DAVIT_COMMANDS: Record<Step, string[]> = {
  create: ["apply", "--yes"],
  plan: ["plan", "--detailed-exitcode"],
  tag: ["apply", "--yes"],
  destroy: ["destroy", "--yes"],
};

const OPENTOFU_COMMANDS: Record<Step, string[]> = {
  create: ["apply", "-auto-approve"],
  plan: ["plan", "-detailed-exitcode"],
  tag: ["apply", "-auto-approve"],
  destroy: ["destroy", "-auto-approve"],
};

export function davit({ program }: Build, workload: Workload, env: Env = {}): Tool {
  const vars = (step: Step): string[] => workload.vars(step).flatMap((each) => ["--var", each]);
  return {
    files: workload.files.davit,
    env: () => env,
    prepare: (cli) => prepare(cli, [...program, "plan", ...vars("create")]),
    command: (step) => [...program, ...DAVIT_COMMANDS[step], ...vars(step)],
  };
}

export async function openTofu(
  workload: Pick<Workload, "vars"> & { files: Pick<Workload["files"], "opentofu"> },
): Promise<Tool> {
  const { version, aws, random } = OPENTOFU;
  const packages = [`opentofu=${version}`, `terraform-provider-aws=${aws}`, `terraform-provider-random=${random}`];
  const prefix = await ensureInstalled(
    `opentofu-${version}-aws-${aws}-random-${random}`,
    { micromamba: (folder) => installFromCondaForge(folder, packages) },
    "It needs micromamba, and a way to reach conda-forge. To leave OpenTofu out, give --opentofu-runs 0.",
  );
  const tofu = join(prefix, "bin", "tofu");
  return {
    files: workload.files.opentofu,
    // Deno's permissions do not hold it to loopback, so a request for any other host goes to the stand-in too.
    env: ({ endpoint }) => ({ CHECKPOINT_DISABLE: "1", TF_INPUT: "0", HTTP_PROXY: endpoint, HTTPS_PROXY: endpoint }),
    prepare: (cli) => prepare(cli, [tofu, "init", `-plugin-dir=${join(prefix, "plugins")}`]),
    command: (
      step,
    ) => [tofu, ...OPENTOFU_COMMANDS[step], "-no-color", ...workload.vars(step).map((each) => `-var=${each}`)],
  };
}

/** The networks on the bare SDK. It is bundled too, or loading the SDK's many files would make it easy to beat. */
export async function floor(resources: number): Promise<Tool> {
  const script = cachePath("bench", "floor.js");
  await deno("bundle", "--frozen", "--minify", "--output", script, workloadPath("floor.ts"));
  const program = [...DENO_ON_LOOPBACK, "--no-config", script];
  return {
    prepare: (cli) => prepare(cli, [...program, "plan"]),
    command: (step) => [...program, step, String(resources / RESOURCES_PER_NETWORK)],
  };
}
