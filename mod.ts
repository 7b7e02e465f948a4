/**
 * Davit: deployments as TypeScript modules.
 *
 * ```ts
 * import { open } from "davit";
 * import * as infra from "./deploy.ts";
 *
 * await using site = await open(infra, { name: "site", stage: "prod" });
 * await site.apply(await site.plan());
 * ```
 *
 * @module
 */
import type { OpenOptions } from "./lib/site/options.ts";
import { openSite, type Site } from "./lib/site/site.ts";
import * as providers from "./providers/mod.ts";

export { z } from "zod";
export { ApplyError } from "./lib/apply/events.ts";
export { defineResource } from "./lib/model/define.ts";
export { deployment } from "./lib/model/deployment.ts";
export { DavitError } from "./lib/util/errors.ts";
export { outputsOf } from "./lib/model/outputs_of.ts";
export { all, lazy, secret, secretEnv, text } from "./lib/model/ref.ts";
export { scope } from "./lib/model/scope.ts";

export type { ApplyEvent, StepInfo, Summary } from "./lib/apply/events.ts";
export type { Clock } from "./lib/calls/clock.ts";
export type { BuildContext, Deployment, DeploymentOptions, StageOptions } from "./lib/model/deployment.ts";
export type { ErrorKind, Problem } from "./lib/util/errors.ts";
export type { Location } from "./lib/model/provider.ts";
export type { ProviderConfig } from "./lib/model/inputs.ts";
export type { HiddenSecret } from "./lib/model/ref.ts";
export type { Ref } from "./lib/model/inputs.ts";
export type { Id, Input, Resource, ResourceOptions } from "./lib/model/inputs.ts";
export type { Refs } from "./lib/model/lookup.ts";
export type { OutputsOfOptions } from "./lib/model/outputs_of.ts";
export type { ScopeOptions } from "./lib/model/scope.ts";
export type { Json } from "./lib/model/values.ts";
export type { CheckReport, Drift, Unfinished } from "./lib/plan/drift.ts";
export type { Action, Change, Permission, Plan, PlannedStep, ValueChange } from "./lib/plan/plan.ts";
export type { ApplyOptions, CheckOptions } from "./lib/site/applying.ts";
export type { UnrecordedObject } from "./lib/plan/ownership.ts";
export type { Recovery } from "./lib/plan/recovery.ts";
export type { RecoverOptions } from "./lib/site/recovering.ts";
export type { Rekeyed, RekeyOptions } from "./lib/site/rekeying.ts";
export type { PlanOptions } from "./lib/site/planning.ts";
export type { ResourceDetails, ResourceSummary } from "./lib/site/reading.ts";
export type { AppliedPlan, HistoryOptions, RunDetails } from "./lib/site/history.ts";
export type { HistoryEntry } from "./lib/state/history.ts";
export type { Holder, LockOptions } from "./lib/state/lease.ts";
export type { OpenOptions, Site };

/** Opens one stage of a deployment: a module, any object of exports, or what `deployment()` returned. */
export async function open(module: object, options: OpenOptions = {}): Promise<Site> {
  return await openSite(module, options, { builtins: providers.builtins, buckets: providers.buckets });
}

/** Makes a deployment its own command. End the file with: `if (import.meta.main) run(import.meta);` */
export function run({ url }: ImportMeta): void {
  // Nothing is returned to await: the command imports the calling module, which has to finish first.
  import("./lib/cli/process.ts").then(({ launch }) => launch(() => Promise.resolve(providers), url));
}
