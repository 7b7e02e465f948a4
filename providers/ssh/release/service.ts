/** Runs the user's commands in a host's current release. */
import { DavitError, formatDuration, type z } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { failure, type Job, runScript, tryScript } from "../remote/run.ts";
import { type UserCommand, userScript } from "../remote/shell.ts";
import type { Checkpoint } from "./checkpoint.ts";
import type { Folder } from "./layout.ts";
import type { commands } from "./props.ts";

export type Service = Folder & Checkpoint & z.output<z.ZodObject<typeof commands>> & {
  readonly release?: string;
  /** It has a secret input. */
  readonly quiet: boolean;
};

export async function runCommand(ctx: SshContext, service: Service, name: "activate" | "deactivate"): Promise<void> {
  const { [name]: run, timeout, quiet } = service;
  if (!run) return;
  await runScript(ctx, service, { name, kind: "once", script: scriptOf(service, run), timeout, log: true, quiet });
}

export async function isHealthy(ctx: SshContext, service: Service): Promise<boolean> {
  const job = checkOf(service);
  return !job || (await tryScript(ctx, service, job)).code === 0;
}

export async function awaitHealth(ctx: SshContext, service: Service): Promise<void> {
  const job = checkOf(service);
  if (!job) return;
  const { timeout } = job;
  const deadline = ctx.clock.now() + timeout;
  await ctx.poll("the health check to pass", async () => {
    const last = ctx.clock.now() >= deadline;
    const result = await tryScript(ctx, service, job);
    if (result.code === 0 || !last) return result.code === 0;
    throw new DavitError(`Not healthy after ${formatDuration(timeout)}. ${failure(job, result).message}`);
  }, Infinity);
}

function checkOf(service: Service): Job & { readonly timeout: number } | undefined {
  const { healthCheck, quiet } = service;
  if (!healthCheck) return undefined;
  const { run, timeout } = healthCheck;
  return { name: "The health check", kind: "read", script: scriptOf(service, run), timeout, quiet };
}

function scriptOf({ path, environment, release = "" }: Service, run: UserCommand["run"]): string {
  return userScript({ run, cwd: `${path}/current`, environment: { ...environment, DAVIT_RELEASE: release } });
}
