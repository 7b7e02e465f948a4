/** The part that switches one host, while that is out of its load balancer. */
import {
  access,
  borrowed,
  DavitError,
  defineResource,
  derived,
  equal,
  type Member,
  messageOf,
  parent,
  setting,
  slot,
  type StepContext,
  type Subject,
  triggers,
  type Update,
  use,
  z,
} from "davit/provider";
import { firstContact } from "../boot.ts";
import { onHost } from "../props.ts";
import { provider, type SshContext } from "../provider.ts";
import { onMachine } from "../remote/footprint.ts";
import { readEach } from "../remote/probe.ts";
import { mayStillRun } from "../transport/errors.ts";
import type { Pool } from "../transport/mod.ts";
import { discardCopies, restoreFiles, savedTrigger, saveFiles, type TriggerChange } from "./checkpoint.ts";
import { beginSwitch, endSwitch, pointAt, positionOf, prune, releaseAt, targetOf } from "./layout.ts";
import { commands, hidden, written } from "./props.ts";
import { awaitHealth, isHealthy, runCommand, type Service } from "./service.ts";
import { describeSource } from "./source.ts";

const props = z.strictObject({
  ...onHost,
  host: parent("ssh.host", { vanishes: true, serves: true }),
  path: written.path,
  release: z.string().optional(),
  ...commands,
  deactivate: setting(commands.deactivate),
  healthCheck: setting(commands.healthCheck),
  timeout: setting(commands.timeout),
  triggers: triggers({ staged: ["ssh.file", "ssh.directory"] }).default([]),
  sudo: access(written.sudo),
  hostName: hidden(z.string()),
  privateIp: borrowed<string | undefined>("host", "privateIp"),
  source: hidden(use("ssh.releaseSource", { blocks: false })),
  upload: hidden(use("ssh.releaseUpload", { blocks: false })),
  /** A value, not just an ordering, so that excluding the migration excludes the switch too. */
  migration: hidden(z.string().optional()),
  drain: hidden(use([], { blocks: false }).optional()),
  /** The drain again, as a trigger. */
  balancer: derived(triggers().optional()),
});

const outputs = z.object({
  running: z.string().optional(),
  switching: z.boolean(),
  /** The saved triggers, which are restored if the release is rolled back. */
  saved: z.array(savedTrigger).optional(),
});

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;
/** The drain that took the host out, if any. It is wrapped if the machine was to restart. */
type Duty = string | null | { readonly drain: string | null };
type Host = Subject<Props, Outputs>;
type Step = StepContext<Props, Outputs, Pool>;

export const releaseHost = defineResource({
  type: "ssh.releaseHost",
  provider,
  props,
  outputs,
  lag: 0,
  claims: ({ host, path }) => [{ ...slot("current release", host, path), seized: true }],
  footprint: onMachine<Props, Outputs>(({ address, props: { path } }) => ({
    paths: { link: `${path}/current` },
    names: { service: address.slice(0, address.lastIndexOf("[")) },
  })),
  read: (ctx, hosts) =>
    readEach(hosts, async ({ props }) => {
      const { running, switching } = await positionOf(ctx, props);
      // A release that was switched to and never found healthy reads as none, so its step is due again.
      return { props: { release: switching ? undefined : running }, outputs: { running, switching } };
    }),
  create: (_ctx, { props }) => ({ id: idOf(props), outputs: { switching: false } }),
  sets: ["path", "balancer"],
  // A rollback uses the health check in the code, since the applied one may suit only the newer release.
  confines: { rollback: ["release", "healthCheck", "timeout"] },
  handlers: {
    // A new path is an update: a replacement's delete would take the host out of its balancer.
    release: {
      keys: ["release", "path", "activate", "environment", "triggers"],
      inWindow: true,
      async run(ctx, update) {
        await switchOver(ctx, update);
        const { props } = update;
        const { releases, unmarked } = await describeSource(ctx, props.source);
        await prune(ctx, props, releases, unmarked);
        return { id: idOf(props), outputs: { running: props.release, switching: false, saved: undefined } };
      },
    },
    // The host joins the new balancer and does not leave the old, which may be the same one, or still in use.
    balancer: {
      keys: ["balancer"],
      after: ["release"],
      run: async (ctx, subject) => void (subject.props.drain && await admit(ctx, subject, subject.props.drain)),
    },
  },
  window: {
    opening: "drain",
    closing: "restore",
    affects: ["running", "switching"],
    async checkpoint(ctx, subject, changes): Promise<Partial<Outputs>> {
      if (!(await positionOf(ctx, subject.props)).running) return {};
      return { saved: await saveFiles(ctx, serviceOf(subject), changes as readonly TriggerChange[]) };
    },
    awaitPeers: (ctx, subject, _machine, siblings) => awaitPeers(ctx, subject, siblings),
    duty: (_ctx, { props: { drain = null } }, restarting): Duty => restarting ? { drain } : drain,
    open: (ctx, { props }) => takeOut(ctx, props),
    close: (ctx, subject, duty) => restore(ctx, subject, duty as Duty),
  },
  offers: {
    /** Checks the running release with the health check that was last applied. */
    check: (ctx, subject, release) => awaitHealth(ctx, { ...serviceOf(subject), release: release as string }),
  },
  async delete(ctx, subject): Promise<void> {
    const { props } = subject;
    if (ctx.parentIsGoing) return await takeOut(ctx, props);
    // Another resource has just put this machine in service, in this folder or in another.
    if ((await ctx.overlap("staying", subject)).size > 0) return;
    await discardCopies(ctx, serviceOf(subject));
    // If the delete is interrupted and the host is declared again, the switch marker gets it activated and restored.
    await beginSwitch(ctx, props);
    await takeOut(ctx, props);
    const { running } = await positionOf(ctx, props);
    if (running) await runCommand(ctx, { ...serviceOf(subject), release: running }, "deactivate");
  },
  summarize({ outputs: { running, switching } }) {
    if (!running) return "runs nothing yet";
    return switching ? `is on ${running}, and not known to be healthy` : `runs ${running}`;
  },
});

function idOf({ host, path }: Props): string {
  return `${host}:${path}/current`;
}

function serviceOf({ props, outputs: { saved }, isSecret }: Host): Service {
  const quiet = (["activate", "deactivate", "healthCheck", "environment"] as const).some(isSecret);
  return { ...props, saved, quiet };
}

async function switchOver(ctx: SshContext, update: Update<Props, Outputs>): Promise<void> {
  const service = serviceOf(update);
  await beginSwitch(ctx, service);
  // A rollback must not start on files that an interrupted apply wrote.
  if (!update.changed("triggers")) await restoreFiles(ctx, service);
  let activating = true;
  try {
    await activate(ctx, service, targetOf(service.release!));
    activating = false;
    await confirm(ctx, service);
  } catch (cause) {
    if (ctx.signal.aborted) throw cause;
    // An `activate` that is still running could start the failed release again after the switch back.
    const outcome = activating && mayStillRun((cause as Error).cause)
      ? "The host is not switched back while that may be running. Check it, and apply again or roll back."
      : await goBack(ctx, update).catch((error) => `Going back failed too. ${messageOf(error)}`);
    throw new DavitError(`${messageOf(cause)}\n${outcome}`, { cause });
  }
}

async function activate(ctx: SshContext, service: Service, target: string): Promise<void> {
  await pointAt(ctx, service, target);
  await runCommand(ctx, service, "activate");
}

async function confirm(ctx: SshContext, service: Service): Promise<void> {
  await awaitHealth(ctx, service);
  await discardCopies(ctx, service);
  await endSwitch(ctx, service);
}

/** Starts the last healthy release in the way that it was last started. Resolves to a sentence on the outcome. */
async function goBack(ctx: SshContext, update: Update<Props, Outputs>): Promise<string> {
  const failed = serviceOf(update);
  const { before: target } = await positionOf(ctx, failed);
  if (!target) return "The host has no earlier release to go back to.";
  const last = update.before.activate ? update.before : failed;
  const { environment = {}, healthCheck } = last;
  const former = { ...failed, activate: last.activate, environment, healthCheck, release: releaseAt(target) };
  const restored = await restoreFiles(ctx, failed);
  if (equal(former, failed) && restored.length === 0) {
    return "The release is not what changed, so there is nothing to go back to.";
  }
  await activate(ctx, former, target);
  await confirm(ctx, former);
  const files = restored.length > 0 ? `, with ${restored.join(", ")} as before` : "";
  return `The host is back on ${former.release}${files}.`;
}

async function awaitPeers(ctx: Step, host: Host, siblings: readonly Host[]): Promise<void> {
  const peers = siblings.filter(({ outputs }) => outputs.running);
  if (peers.length === 0 || !await isHealthy(ctx, serviceOf(host))) return;
  await Promise.all(peers.map((peer) =>
    awaitHealth(ctx, serviceOf(peer)).catch((cause) => {
      throw ctx.signal.aborted
        ? cause
        : new DavitError(`ssh.host.${peer.props.hostName}: ${messageOf(cause)}`, { cause });
    })
  ));
}

async function takeOut(ctx: Step, props: Props): Promise<void> {
  if (props.drain) await ctx.ask(props.drain, "drain", memberOf(props));
}

async function restore(ctx: Step, subject: Host, duty: Duty): Promise<void> {
  const { drain, route } = subject.props;
  // A drain that was removed from the code stays in state until this is done.
  if (typeof duty === "string" || duty === null) return await admit(ctx, subject, drain ?? duty);
  await firstContact(ctx, route!, {});
  if (!(drain ?? duty.drain)) await awaitHealth(ctx, serviceOf(subject));
  await admit(ctx, subject, drain ?? duty.drain);
}

/** Only a host that is healthy now gets traffic. */
async function admit(ctx: Step, subject: Host, drain: string | null): Promise<void> {
  const { id, props } = subject;
  const { running, switching } = await positionOf(ctx, props);
  if (switching || !running) {
    const stays = drain ? ", so it stays out of the load balancer" : "";
    throw new DavitError(`The host is not healthy${stays}. Mend the cause and apply again: it will go first.`);
  }
  // If a file was written and the switch never came, no health check has covered it, so restore it.
  await restoreFiles(ctx, serviceOf(subject));
  if (!drain) return;
  await (running === props.release ? awaitHealth(ctx, serviceOf(subject)) : ctx.ask(id, "check", running));
  await ctx.ask(drain, "restore", memberOf(props));
}

function memberOf({ hostName, route, privateIp }: Props): Member {
  return { name: hostName, address: route!.address, machine: route!.machine, privateIp };
}
