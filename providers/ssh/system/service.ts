import {
  DavitError,
  defineResource,
  duration,
  echo,
  type Intent,
  type Live,
  setting,
  slot,
  triggers,
  z,
} from "davit/provider";
import { limit, shellText } from "../props.ts";
import { provider, type SshContext } from "../provider.ts";
import { keepingEach, RESTORING_EACH } from "../remote/original.ts";
import { readEach } from "../remote/probe.ts";
import { quote } from "../remote/shell.ts";
import { change, forgetting, idOf, madeBy, noting } from "./notes.ts";
import { onSystem, uniqueName } from "./props.ts";
import {
  type Action,
  fullName,
  type ServiceNote,
  serviceNote,
  start,
  systemctl,
  type Unit,
  unitOf,
  unitPath,
} from "./systemd.ts";

const props = z.strictObject({
  ...onSystem,
  name: z.string().max(240).regex(/^\w[\w:.@\\-]*(?<!@|@\.service)$/, 'Takes the name of one unit, such as "nginx"')
    .overwrite((name) => name.replace(/\.service$/, ""))
    .describe('Such as "nginx", "worker@1" or "backup.timer".'),
  unit: shellText.regex(/^\s*\[\w+\]/m, "Takes the text of a unit file, with sections such as [Service]").optional()
    .describe("The text of its unit file, where no package brings one. A change restarts it."),
  overwrite: setting(z.boolean().default(false)).describe(
    "Write `unit` over a file in /etc/systemd/system that Davit did not make. That comes back when the resource is deleted.",
  ),
  enabled: z.boolean().optional().describe("Whether it starts when the machine does. Default: true."),
  running: z.boolean().optional().describe("Default: true."),
  onceExists: setting(shellText.startsWith("/", "Takes an absolute path")).optional().describe(
    "It is not started before this path exists, such as the `current` link of a release that needs the unit first.",
  ),
  triggers: triggers({ outlasts: ["ssh.file", "ssh.directory", "ssh.link"] }).default([]).describe(
    "It is restarted when one of these values or resources changes.",
  ),
  onChange: setting(z.enum(["restart", "reload"]).default("restart")).describe("What `triggers` do to it."),
  settleTime: setting(duration.default(2000)).describe("How long it must stay up for a start to count."),
  timeout: setting(limit.default(10 * 60_000)).describe("For a start or a stop."),
}).refine(({ unit, enabled }) => unit === undefined || enabled === false || /^\s*\[Install\]/m.test(unit), {
  path: ["unit"],
  error: 'Cannot start at boot without "[Install]" and "WantedBy=multi-user.target". Add them, or set `enabled: false`',
});

const outputs = z.object({ name: echo(z.string()) });

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;

const STEERED = ["unit", "enabled", "running", "triggers"] as const;

export const service = defineResource({
  type: "ssh.service",
  description: "A systemd unit that is enabled and running. When the resource is deleted, it is put back as it was.",
  provider,
  props,
  outputs,
  lag: 0,
  ...uniqueName<Props, Outputs>("service"),
  // Unlike the default of a schema, these count as set, so a service that has stopped is drift.
  normalize: { enabled: (enabled) => enabled ?? true, running: (running) => running ?? true },
  // A unit names its program and its user only in text, so it waits for all packages and accounts.
  needs: { name: ({ host }) => [slot("packages", host), slot("accounts", host)] },
  read: (ctx, services) => readEach(services, async ({ props }) => liveOf(props, await unitOf(ctx, props))),
  find: async (ctx, intent) => madeBy(intent, (await unitOf(ctx, intent.props)).note, idOf(intent.props)),
  async create(ctx, intent) {
    const { props } = intent;
    await steer(ctx, intent, props.triggers.length > 0);
    return { id: idOf(props), outputs: { name: props.name } };
  },
  async mark(ctx, subject): Promise<void> {
    const { props } = subject;
    const note = { ...(await unitOf(ctx, props)).note, mark: ctx.markFor(subject) };
    await change(ctx, props, "Noting the service", noting(serviceNote(props.name), note));
  },
  sets: STEERED,
  handlers: { service: { keys: STEERED, run: (ctx, update) => steer(ctx, update, update.changed("triggers")) } },
  async delete(ctx, { props }): Promise<void> {
    if (ctx.parentIsGoing) return;
    const unit = await unitOf(ctx, props);
    if (!unit.note) return;
    const { name, timeout } = props;
    const script = `${restoringUnit(props, unit, unit.note)}\n${forgetting([serviceNote(name)])}`;
    await change(ctx, props, `Putting ${name} back as it was`, script, { timeout });
  },
});

function liveOf(
  props: Props,
  { note, file, enabled, running, isBusy, isEarly }: Unit,
): Live<Props, Outputs> | undefined {
  if (!note) return undefined;
  return {
    props: {
      unit: note.wroteUnit ? file?.text ?? "" : undefined,
      enabled: enabled ?? props.enabled,
      // A service that may be running an earlier configuration, or keeps crashing, reads as neither running nor
      // stopped.
      running: note.owed || running !== isBusy ? undefined : running || (isEarly && props.running),
    },
    outputs: { name: props.name },
    mark: note.mark,
  };
}

async function steer(ctx: SshContext, intent: Intent<Props>, isTriggered: boolean): Promise<void> {
  const { props, props: { name, timeout, settleTime } } = intent;
  const found = await unitOf(ctx, props);
  checkUnit(ctx, props, found);
  const { note: earlier, enabled = false, running, exists } = found;
  const isRewritten = props.unit === undefined ? earlier?.wroteUnit : props.unit !== found.file?.text;
  const asked = [earlier?.owed, isRewritten && "restart", isTriggered && props.onChange];
  const owed = (["restart", "reload"] satisfies Action[]).find((action) => asked.includes(action));
  const before = earlier ? earlier.before : exists ? { enabled, running } : undefined;
  const keptUnit = earlier?.wroteUnit ? earlier.keptUnit : found.file !== undefined;
  const note = { mark: ctx.markFor(intent), before, wroteUnit: props.unit !== undefined, keptUnit };
  const quiet = intent.isSecret("unit");

  const script = [
    unitPath(name),
    // Save the original before the note says that the file is Davit's.
    note.wroteUnit && !earlier?.wroteUnit ? `set -- "$path"\n${keepingEach("copy")}` : "",
    noting(serviceNote(name), { ...note, wroteUnit: note.wroteUnit || earlier?.wroteUnit, owed }),
    // The links that `enable` made come from the old unit file.
    isRewritten && enabled ? systemctl("disable --no-reload", name) : "",
    props.unit !== undefined ? writing(props.unit, quiet) : earlier?.wroteUnit ? removingUnit(earlier) : "",
    // A trigger may be the unit's file, or a drop-in.
    "systemctl daemon-reload",
    props.enabled === enabled && !isRewritten ? "" : systemctl(props.enabled ? "enable" : "disable", name),
    props.running ? "" : systemctl("stop", name),
  ];
  await change(ctx, props, `Setting up ${name}`, script.join("\n"), { timeout, quiet });
  if (props.running && (running ? owed : !found.isEarly)) {
    const verb = owed === "reload" && running ? "reload-or-restart" : "restart";
    await start(ctx, props, { verb, settleTime, timeout, quiet });
  }
  await change(ctx, props, "Noting the service", noting(serviceNote(name), note));
}

function checkUnit(ctx: SshContext, { name, unit, overwrite }: Props, { id, exists, file, note }: Unit): void {
  if (note && note.mark.owner !== ctx.owner) {
    throw new DavitError(
      `${name} is managed by another deployment (${note.mark.owner}). ` +
        `If that has let go of it, remove /var/lib/davit/${serviceNote(name)} from the machine.`,
    );
  }
  if (id !== fullName(name)) throw new DavitError(`${name} is only an alias of ${id}. Use that name.`);
  if (unit === undefined && !exists) {
    throw new DavitError(`There is no unit ${id}. Install its package, or give its text as \`unit\`.`);
  }
  if (unit !== undefined && file && !note?.wroteUnit && !overwrite) {
    throw new DavitError(
      `/etc/systemd/system/${id} exists already. Set \`overwrite: true\`, or leave out \`unit\` to use it.`,
    );
  }
}

function writing(text: string, isSecret: boolean): string {
  return `draft=\${path%/*}/.davit-$$
(umask ${isSecret ? "077" : "022"} && printf %s ${quote(text)} >"$draft")
mv -f "$draft" "$path"`;
}

function removingUnit({ keptUnit }: ServiceNote): string {
  return keptUnit ? `set -- "$path"\n${RESTORING_EACH}` : 'rm -f "$path"';
}

/** Script text that restores a unit to its state before Davit. */
function restoringUnit(
  { name, triggers, onChange }: Props,
  { exists, enabled, running }: Unit,
  note: ServiceNote,
): string {
  const { before, wroteUnit } = note;
  const isBack = before && (exists || wroteUnit);
  const restarts = wroteUnit || !running;
  // The files among its triggers have been restored by now, and one of them may be a drop-in.
  const isTriggered = triggers.length > 0;
  const verb = restarts || onChange === "restart" ? "restart" : "reload-or-restart";
  return [
    unitPath(name),
    exists && !before?.running ? systemctl("stop", name) : "",
    enabled && (wroteUnit || !before?.enabled) ? systemctl("disable", name) : "",
    wroteUnit ? removingUnit(note) : "",
    wroteUnit || isTriggered ? "systemctl daemon-reload" : "",
    `${systemctl("reset-failed", name)} 2>/dev/null || :`,
    isBack && before.enabled ? systemctl("enable", name) : "",
    isBack && before.running && (restarts || isTriggered) ? systemctl(verb, name) : "",
  ].join("\n");
}
