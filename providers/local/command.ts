import { resolve } from "node:path";
import {
  access,
  captured,
  type Context,
  DavitError,
  defineResource,
  derived,
  duration,
  type InlinePart,
  type Intent,
  isInlinePart,
  type Live,
  setting,
  slot,
  triggers,
  use,
  z,
} from "davit/provider";
import { runShell, type Shell } from "./shell.ts";

const script = z.union(
  [z.string().min(1), z.array(z.string()).min(1)],
  "Takes a shell line, or a list of a program and its arguments",
);

const props = z.strictObject({
  run: script.describe(
    "A shell line, or a program and its arguments. It runs again when it changes, or was interrupted.",
  ),
  environment: z.record(
    z.string().regex(/^[^=\0]+$/),
    z.union([z.string(), z.custom<InlinePart>(isInlinePart)], "Takes a string"),
  ).default({}).describe(
    "Added to Davit's own. Pass secrets here, and `aws.environment()` for the provider's credentials.",
  ),
  lenders: derived(access(z.array(access(use([]))))).optional(),
  cwd: z.string().default(".").describe("Relative to the deployment file."),
  triggers: triggers().default([]).describe("It runs again when one of these values or resources changes."),
  check: setting(script).optional().describe(
    "Runs in every plan, and must change nothing. If it fails, `run` runs again.",
  ),
  creates: setting(z.string().min(1)).optional().describe(
    "A path that `run` makes, relative to `cwd`. It does not run while that exists, and runs again when that is gone.",
  ),
  onDelete: setting(script).optional().describe("Runs when the resource is deleted."),
  timeout: setting(duration.default(30 * 60_000)).describe("For each run."),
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

export const command = defineResource({
  type: "local.command",
  description: "A command that runs once, and again whenever its inputs change.",
  props,
  outputs,
  lag: 0,
  expand({ environment = {} }, part) {
    const entries = Object.entries(environment);
    const lenders = entries.flatMap(([key, value]) => isInlinePart(value) ? value.declare(part, key) : []);
    if (lenders.length === 0) return {};
    return { lenders, environment: Object.fromEntries(entries.filter(([, value]) => !isInlinePart(value))) };
  },
  // The old `onDelete` must not undo the new `run`.
  claims: (_, { address }) => [slot("effect", address)],
  effects: { place: () => "here", isUndone: ({ onDelete }) => onDelete !== undefined },
  read: (ctx, commands) =>
    Promise.all(commands.map(async (subject) => {
      const { check, creates } = subject.props;
      if (creates) return hasResult(ctx, subject.props) ? { props: {} } : notRun(`${creates} is gone`);
      if (!check) return { props: {} };
      return await runShell(ctx, { ...shellFor(subject, check), isCheck: true }).then(
        ({ ok, stdout }) => ok ? { props: {} } : notRun("its check failed", stdout),
        (error: Error) => error,
      );
    })),
  create: async (ctx, intent) => ({
    id: intent.token,
    outputs: await run(ctx, intent) ?? { stdout: "", wasThere: true },
  }),
  sets: ["run", "environment", "cwd", "triggers"],
  handlers: {
    command: {
      keys: ["run", "environment", "cwd", "triggers"],
      affects: ["stdout"],
      run: async (ctx, update) => ({ outputs: await run(ctx, update) ?? { stdout: "", ...update.outputs } }),
    },
  },
  async delete(ctx, subject): Promise<void> {
    const { onDelete } = subject.props;
    if (onDelete && !subject.outputs.wasThere) await runShell(ctx, shellFor(subject, onDelete));
  },
});

/** If the effect is gone, the command reads as not having run. */
function notRun(reason: string, output?: string): Live<Props, Outputs> {
  return { props: { run: undefined }, stale: { reason, output } };
}

function shellFor(
  { props: { environment, lenders = [], cwd, timeout }, isSecret }: Intent<Props>,
  script: Shell["script"],
): Shell {
  const quiet = (Object.keys(props.shape) as (keyof Props)[]).some(isSecret);
  return { script, environment: environment as Shell["environment"], lenders, cwd, timeout, quiet };
}

function hasResult({ root }: Context<undefined>, { cwd, creates }: Props): boolean {
  // Loaded on first use, since it would slow down every start.
  const { lstatSync } = globalThis.process.getBuiltinModule("node:fs");
  return lstatSync(resolve(root, cwd, creates!), { throwIfNoEntry: false }) !== undefined;
}

/** Resolves to nothing if the run is skipped. */
async function run(ctx: Context<undefined>, intent: Intent<Props>): Promise<Outputs | undefined> {
  const { props } = intent;
  if (props.creates && hasResult(ctx, props)) return undefined;
  const { stdout } = await runShell(ctx, shellFor(intent, props.run));
  if (props.creates && !hasResult(ctx, props)) {
    throw new DavitError(`The command succeeded, but did not make ${props.creates}. Check \`creates\`.`);
  }
  return { stdout: stdout.replace(/\r?\n$/, ""), wasThere: undefined };
}
