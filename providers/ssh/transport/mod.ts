// Reaches machines over SSH. Describe the way there as a `Route`, ask a `Pool` for a `Link`, and run commands on it.
// This layer knows nothing of resources, plans or state.
export { CommandTimeout, HostKeyError, mayPass, mayStillRun, SshError, type SshErrorKind } from "./errors.ts";
export type { FreshLink, Link, RunOptions, RunResult, Sink } from "./link.ts";
export { Pool } from "./pool.ts";
export { quote } from "./quote.ts";
export type { Env, Pins, Route } from "./route.ts";
export {
  type Clock,
  type NewBootOptions,
  rebootAndWait,
  type RebootOptions,
  waitForLogin,
  waitForNewBoot,
  type WaitOptions,
} from "./wait.ts";
