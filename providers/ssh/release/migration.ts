/** The part that runs `migrate`, once for each release. It takes no part in a rollback. */
import { access, borrowed, defineResource, derived, setting, type Update, use, z } from "davit/provider";
import { provider, type SshContext } from "../provider.ts";
import { runScript } from "../remote/run.ts";
import { userScript } from "../remote/shell.ts";
import type { Route } from "../transport/mod.ts";
import { targetOf } from "./layout.ts";
import { commands, hidden, written } from "./props.ts";

const props = z.strictObject({
  // Not a parent, so that the migration does not run again when another host becomes the first.
  host: access(use("ssh.host")),
  route: borrowed<Route | undefined>("host", "route"),
  sudo: access(written.sudo),
  path: setting(written.path),
  release: derived(z.string().optional()),
  run: setting(written.migrate),
  environment: setting(commands.environment),
  timeout: setting(commands.timeout),
  /** The name of the local folder's content, and the release that is to run. They differ while a rollback holds. */
  digest: hidden(z.string()),
  chosen: hidden(z.string()),
});

const outputs = z.object({ migrated: z.array(z.string()) });

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

/** How many releases are remembered, so that going back to the source of one does not migrate again. */
const REMEMBERED = 200;

export const releaseMigration = defineResource({
  type: "ssh.releaseMigration",
  provider,
  props,
  outputs,
  lag: 0,
  resolve: {
    release: {
      from: ["digest", "chosen"],
      run: (_ctx, { digest, chosen }, { current }) => digest === chosen ? digest : current?.props.release,
    },
  },
  create: (_ctx, { token }) => ({ id: token, outputs: { migrated: [] } }),
  handlers: { migrate: { keys: ["release"], run: migrate } },
});

async function migrate(ctx: SshContext, update: Update<Props, Outputs>): Promise<{ outputs: Outputs }> {
  const { props, props: { release, run, timeout }, outputs: { migrated = [] }, isSecret } = update;
  if (!release || !run || migrated.includes(release)) return { outputs: { migrated } };
  const environment = { ...props.environment, DAVIT_RELEASE: release };
  const script = userScript({ run, environment, cwd: `${props.path}/${targetOf(release)}` });
  const quiet = ctx.isQuiet() || isSecret("run") || isSecret("environment");
  await runScript(ctx, props, { name: "migrate", kind: "once", script, timeout, log: true, quiet });
  return { outputs: { migrated: [release, ...migrated].slice(0, REMEMBERED) } };
}
