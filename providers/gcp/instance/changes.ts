/** What can be changed on an instance that exists. */
import { DavitError, type Handler, sorted, type Window } from "davit/provider";
import { amend, need } from "../api/calls.ts";
import { above } from "../api/paths.ts";
import type { Body } from "../api/transport.ts";
import { ensureSame, isNamesake } from "../base/marks.ts";
import { merged } from "../base/merge.ts";
import { growsOnly, resize } from "../base/sizes.ts";
import type { Compute } from "../provider.ts";
import { bootDiskOf, setDisks, setPublicIp } from "./attachments.ts";
import type { Instance, Outputs, Props } from "./schema.ts";

export function toMetadata(metadata: Props["metadata"]): Body {
  return { items: Object.entries(metadata).map(([key, value]) => ({ key, value })) };
}

export function metadataOf({ metadata }: Instance): Props["metadata"] {
  return Object.fromEntries(metadata?.items?.map(({ key, value = "" }) => [key, value]) ?? []);
}

export function serviceAccountOf({ serviceAccounts: [account] = [] }: Instance): Props["serviceAccount"] {
  return account && { email: account.email, scopes: sorted(account.scopes ?? []) };
}

export const handlers: Record<string, Handler<Props, Outputs, Compute>> = {
  settings: {
    keys: ["description", "canIpForward"],
    run: (ctx, { id, changed, props: { description, canIpForward } }) =>
      amend(ctx, id, "update", (doc) => ({
        body: { ...doc, ...changed("description") && { description }, ...changed("canIpForward") && { canIpForward } },
        query: { mostDisruptiveAllowedAction: "REFRESH" },
      })),
  },
  metadata: {
    keys: ["metadata"],
    run: (ctx, update) =>
      amend<Instance>(ctx, update.id, "setMetadata", (doc) => ({
        body: { ...toMetadata(merged(update, "metadata", metadataOf(doc))), fingerprint: doc.metadata?.fingerprint },
      })),
  },
  networkTags: {
    keys: ["networkTags"],
    run: (ctx, update) =>
      amend<Instance>(ctx, update.id, "setTags", ({ tags }) => ({
        body: { items: merged(update, "networkTags", tags?.items), fingerprint: tags?.fingerprint },
      })),
  },
  deletionProtection: {
    keys: ["deletionProtection"],
    run: (ctx, { id, props: { deletionProtection } }) =>
      amend(ctx, id, "setDeletionProtection", () => ({ query: { deletionProtection } })),
  },
  bootDisk: {
    keys: ["diskSizeGb"],
    accepts: (before, after) => growsOnly(before.diskSizeGb, after.diskSizeGb),
    async run(ctx, { id, props }): Promise<void> {
      const disk = bootDiskOf(await need<Instance>(ctx, id));
      if (!disk) throw new DavitError(`${id} has no boot disk. Attach it again, or pass --replace.`);
      await resize(ctx, disk, props.diskSizeGb);
    },
  },
  disks: {
    keys: ["disks"],
    run: (ctx, update) => setDisks(ctx, update.id, (now) => merged(update, "disks", now, "disk")),
  },
  publicIp: {
    keys: ["publicIp"],
    affects: ["publicIp"],
    run: (ctx, { id, props }) => setPublicIp(ctx, id, props.publicIp),
  },
  machineType: {
    keys: ["machineType"],
    inWindow: true,
    run: (ctx, { id, props }) =>
      amend(ctx, id, "setMachineType", () => ({
        body: { machineType: `${above(above(id))}/machineTypes/${props.machineType}` },
      })),
  },
  serviceAccount: {
    keys: ["serviceAccount"],
    inWindow: true,
    run: (ctx, update) =>
      amend<Instance>(ctx, update.id, "setServiceAccount", (doc) => ({
        body: merged(update, "serviceAccount", serviceAccountOf(doc)) ?? { scopes: [] },
      })),
  },
};

/** Google's status for a stopped instance. */
const STOPPED = "TERMINATED";

/** An instance that was not running before stays stopped. */
export const stopped: Window<Props, Outputs, Compute> = {
  closing: "start",
  reboots: true,
  affects: ["publicIp"],
  duty: async (ctx, { id }) => !/^(TERMINATED|STOPP|SUSPEND)/.test((await need(ctx, id)).status ?? ""),
  async open(ctx, subject): Promise<void> {
    await ensureSame(ctx, subject);
    await amend<Instance>(ctx, subject.id, "stop", ({ status, disks = [] }) => {
      // With a local SSD, Google must be told what becomes of its data.
      const query = disks.some(({ type }) => type === "SCRATCH") ? { discardLocalSsd: false } : {};
      return status !== STOPPED && { query };
    });
  },
  async close(ctx, subject, wasRunning): Promise<void> {
    // Sent even if the instance seems to be running, since an interrupted run's stop may still be under way.
    if (wasRunning) await amend(ctx, subject.id, "start", (doc) => !isNamesake(doc, subject) && {});
  },
};
