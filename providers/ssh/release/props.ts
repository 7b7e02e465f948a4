/** The props of a release, which its parts share. */
import { type Derived, derived, type Drain, isDrain, set, setting, triggers, use, z } from "davit/provider";
import { include } from "../folder/source.ts";
import { environment, limit, placement, remotePath, script, sudo } from "../props.ts";

const BATCH = 'Takes a number of hosts, or a percentage such as "25%"';

/** What runs on a host. */
export const commands = {
  activate: script.optional().describe(
    "Runs in `current` after each switch, and must be safe to run again. DAVIT_RELEASE names the release.",
  ),
  deactivate: script.optional().describe("Runs when a host leaves the release, unless its machine is deleted too."),
  healthCheck: z.strictObject({ run: script, timeout: limit.default(60_000) }).optional()
    .describe("Runs in `current` after `activate`, again and again until it succeeds or its time is up."),
  environment,
  timeout: limit.default(10 * 60_000).describe("For each run of `migrate`, `activate` or `deactivate`."),
};

const sharedFolders = set(
  remotePath.refine(
    (path) => !/^\/|^\.$|(^|\/)\.\.(\/|$)/.test(path),
    'Takes a folder inside the release, such as "uploads"',
  ),
).refine(
  (names) => !names.some((name) => names.some((other) => other.startsWith(`${name}/`))),
  "One of these lies inside another. Keep the outer one",
);

/** What users write. */
export const written = {
  hosts: z.array(use("ssh.host", { blocks: false })).min(1, "Takes at least one ssh.host")
    .describe("In the order in which they are released."),
  source: z.string().min(1).describe("A local folder, relative to the deployment file."),
  exclude: z.array(z.string().min(1)).default([]).describe("Globs for what to leave out, as in ssh.directory."),
  include,
  path: placement.path.describe("The folder on each host that holds `releases` and the `current` link."),
  owner: placement.owner,
  group: placement.group,
  sudo,
  shared: sharedFolders.optional().describe(
    "Folders that every release links to. They are in `shared` under `path`, and outlive pruning and destroy.",
  ),
  migrate: script.optional().describe(
    "Runs once for each release, in its folder on the first host, before any host switches. A rollback never runs it.",
  ),
  ...commands,
  batch: z.union([z.int().min(1, BATCH), z.string().regex(/^(100|[1-9]\d?)%$/, BATCH)], BATCH).default(1)
    .describe("How many hosts switch at a time. A percentage is rounded down, to one host at least."),
  keep: z.int().min(2, "Takes 2 or more, so that there is a release to go back to").default(5)
    .describe("How many releases stay on each host, the current one included."),
  drain: z.custom<Drain>(isDrain, "Takes a drain, such as aws.drain(targetGroup)").optional()
    .describe("Takes each host out of its load balancer while it switches, and adds the hosts that are new."),
  triggers: triggers().optional().describe(
    "A change to one of these activates the hosts again, in batches. A resource on one of the hosts affects only that host.",
  ),
};

/** A prop that only passes values between the parts. Plans do not show it. */
export function hidden<S extends z.ZodType>(schema: S): z.ZodType<z.output<S>, Derived> {
  return derived(setting(schema));
}
