import {
  captured,
  DavitError,
  defineResource,
  duration,
  type Intent,
  isUnknown,
  type Live,
  setting,
  slot,
  triggers,
  z,
} from "davit/provider";
import { environment, onHost, remotePath, script, shellText, sudo } from "./props.ts";
import { provider, type SshContext } from "./provider.ts";
import { hasLostAddress } from "./remote/connect.ts";
import { exist } from "./remote/inspect.ts";
import { isOneMachine } from "./remote/machine.ts";
import { probe, readEach } from "./remote/probe.ts";
import { LARGEST_OUTPUT, runScript } from "./remote/run.ts";
import { userScript } from "./remote/shell.ts";

const props = z.strictObject({
  ...onHost,
  run: script.describe(
    "A script for `sh`, or a program and its arguments. It runs again when it changes, or was interrupted.",
  ),
  environment,
  cwd: remotePath.optional().describe("Default: the login user's home."),
  sudo,
  triggers: triggers().default([]).describe("It runs again when one of these values or resources changes."),
  check: setting(script).optional().describe(
    "Runs in every plan, and must change nothing. If it fails, `run` runs again.",
  ),
  creates: setting(
    shellText.min(1).refine((path) => !path.startsWith("~"), "Takes an absolute path, or one relative to `cwd`"),
  ).optional().describe(
    "A path that `run` makes, relative to `cwd`. It does not run while that exists, and runs again when that is gone.",
  ),
  onDelete: setting(script).optional().describe("Runs when the resource is deleted."),
  timeout: setting(duration.default(30 * 60_000)).describe(
    "For each run. A command that outlasts it is killed.",
  ),
}).refine(({ check, creates }) => check === undefined || creates === undefined, {
  path: ["creates"],
  error: "Takes either `creates` or `check`",
});

const outputs = z.object({
  stdout: captured(z.string()).describe("Without its last line break."),
  wasThere: z.boolean().optional().describe("It has never run, because what it `creates` was there before.").meta({
    internal: true,
  }),
});

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

const INPUTS = ["run", "environment", "cwd", "sudo", "triggers"] as const;

export const command = defineResource({
  type: "ssh.command",
  description: "A command that runs on a host once, and again whenever its inputs change.",
  provider,
  props,
  outputs,
  lag: 0,
  // The old `onDelete` must not undo the new `run`.
  claims: ({ host }, { address }) => [slot("effect", host, address)],
  effects: {
    // The host key identifies a machine, whatever it is called.
    place: ({ route }) => isUnknown(route) ? route : route?.pins?.host ?? route?.pins?.certified,
    isUndone: ({ onDelete }) => onDelete !== undefined,
  },
  read: (ctx, commands) => readEach(commands, (subject) => read(ctx, subject)),
  create: async (ctx, intent) => ({
    id: `${intent.props.host}:${intent.token}`,
    outputs: await run(ctx, intent) ?? { stdout: "", wasThere: true },
  }),
  sets: INPUTS,
  handlers: {
    command: {
      keys: INPUTS,
      affects: ["stdout"],
      run: async (ctx, update) => ({ outputs: await run(ctx, update) ?? { stdout: "", ...update.outputs } }),
    },
  },
  async delete(ctx, subject): Promise<void> {
    const { onDelete, route } = subject.props;
    if (!onDelete || subject.outputs.wasThere) return;
    if (ctx.parentIsGoing && await hasLostAddress(ctx, route)) {
      return ctx.log("onDelete is skipped: the machine no longer has its address.");
    }
    // The host was replaced by the same machine, where the command has just run again. Do not undo that.
    if (ctx.successor && !ctx.parentIsGoing && await isOneMachine(ctx, route, ctx.successor.props.route)) return;
    await execute(ctx, subject, "onDelete", onDelete);
  },
});

async function read(ctx: SshContext, subject: Intent<Props>): Promise<Live<Props, Outputs>> {
  const { props, props: { check, creates } } = subject;
  // If the effect is gone, the command reads as not having run.
  const notRun = { run: undefined };
  if (creates) {
    return await hasResult(ctx, props) ? { props: {} } : { props: notRun, stale: { reason: `${creates} is gone` } };
  }
  if (!check) return { props: {} };
  const isQuiet = [...INPUTS, "check" as const].some(subject.isSecret);
  const script = `${userScript({ ...props, run: check })} ${isQuiet ? ">/dev/null " : ""}2>&1`;
  const { code, output } = await probe(ctx, props, script, props.timeout);
  return code === 0 ? { props: {} } : { props: notRun, stale: { reason: "its check failed", output: output.trim() } };
}

async function hasResult(ctx: SshContext, props: Props): Promise<boolean> {
  const { cwd = ".", creates } = props;
  const [isThere] = await exist(ctx, props, [creates!.startsWith("/") ? creates! : `${cwd}/${creates}`]);
  return isThere;
}

/** Resolves to nothing if the run is skipped. */
async function run(ctx: SshContext, intent: Intent<Props>): Promise<Outputs | undefined> {
  const { props } = intent;
  if (props.creates && await hasResult(ctx, props)) return undefined;
  const stdout = await execute(ctx, intent, "The command", props.run);
  if (props.creates && !await hasResult(ctx, props)) {
    throw new DavitError(`The command succeeded, but did not make ${props.creates}. Check \`creates\`.`);
  }
  if (stdout.length > LARGEST_OUTPUT) {
    throw new DavitError("The command printed more than 8 MB, too much for state. Send its output to a file.");
  }
  return { stdout: stdout.replace(/\r?\n$/, ""), wasThere: undefined };
}

function execute(
  ctx: SshContext,
  { props, isSecret }: Intent<Props>,
  name: string,
  run: Props["run"],
): Promise<string> {
  // The host's key does not count as a secret input, since the command never sees it.
  const quiet = ctx.isQuiet() || [...INPUTS, "onDelete" as const].some(isSecret);
  const script = userScript({ ...props, run });
  return runScript(ctx, props, { name, kind: "once", script, timeout: props.timeout, log: true, quiet });
}
