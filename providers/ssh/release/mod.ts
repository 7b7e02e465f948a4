/**
 * A release is a record of what the whole fleet runs. Its parts do the work:
 *
 * ```text
 * [source] ─► [web1:upload] ─► [web1] ─┐
 *          ─► [web2:upload] ─► [web2] ◄┘ the next batch ─► the release
 * [migrate], after the first upload and before every switch
 * [drain], which the hosts ask
 * ```
 *
 * @module
 */
import { defineResource, derived, echo, setting, use, z } from "davit/provider";
import { provider } from "../provider.ts";
import { expand } from "./expand.ts";
import { releaseHost } from "./host.ts";
import { releaseMigration } from "./migration.ts";
import { hidden, written } from "./props.ts";
import { releaseSource } from "./source.ts";
import { releaseUpload } from "./upload.ts";

// Linking to the parts keeps removed hosts in service until the new hosts are.
const parts = hidden(z.array(use([], { blocks: false })));

export const release = defineResource({
  type: "ssh.release",
  description: "A local folder, rolled out to hosts in batches, with health checks, draining and rollback.",
  provider,
  props: z.strictObject({
    ...Object.fromEntries(Object.entries(written).map(([key, schema]) => [key, setting(schema)])) as typeof written,
    release: derived(z.string()),
    releases: hidden(z.array(z.string())),
    digest: hidden(z.string()),
    switches: parts,
    uploads: parts,
    balancers: hidden(z.array(use([], { blocks: false, fills: true }))),
  }),
  outputs: z.object({ release: echo(z.string()).describe("The name of the release that every host runs.") }),
  lag: 0,
  expand,
  confines: { rollback: ["release", "releases", "digest"] },
  parts: [releaseSource, releaseUpload, releaseMigration, releaseHost],
  create: (_ctx, { token, props: { release } }) => ({ id: token, outputs: { release } }),
  sets: ["release"],
  handlers: { release: { keys: ["release"], run: (_ctx, { props: { release } }) => ({ outputs: { release } }) } },
  summarize({ props: { releases: [current, ...earlier], digest } }) {
    const held = current === digest ? "" : `, rolled back from ${digest}`;
    return `last complete release ${current}${held}${earlier.length > 0 ? `; before it ${earlier.join(", ")}` : ""}`;
  },
});
