import { type Claim, type Live, slot, sorted, type Subject } from "davit/provider";
import { type Ctx, get, look } from "../api/calls.ts";
import { nameOf, pathOf } from "../api/paths.ts";
import type { Body } from "../api/transport.ts";
import { imageResolver, selectedImage } from "../base/images.ts";
import { asApplied, bareIp, linkedIp } from "../base/ips.ts";
import { linked, networkOrDefault } from "../base/links.ts";
import { defineObject } from "../base/object.ts";
import type { Disk } from "../base/sizes.ts";
import type { Destination } from "../base/table.ts";
import * as attached from "./attachments.ts";
import { handlers, metadataOf, serviceAccountOf, stopped, toMetadata } from "./changes.ts";
import { type Instance, type Outputs, outputs, type Props, props } from "./schema.ts";

export const instance = defineObject({
  type: "gcp.instance",
  description: "A virtual machine, with a boot disk that is deleted with it.",
  collection: "instances",
  props,
  outputs,
  loses: "the boot disk's data",
  protection: {
    off: { deletionProtection: false },
    reason: (_, { props }) => props.deletionProtection && "It has deletion protection",
  },
  normalize: {
    image: selectedImage,
    network: networkOrDefault,
    subnetwork: linked("subnetworks"),
    privateIp: linkedIp,
    publicIp: linkedIp,
    disks: (disks, holder) =>
      sorted(disks.map((each) => attached.attachment({ ...each, disk: linked("disks")(each.disk, holder) }))),
  },
  resolve: { sourceImage: imageResolver },
  claims,
  // A declared disk of the same name comes first, so that `bootDiskName` sees it.
  needs: { name: ({ zone, name }) => name === undefined ? [] : [slot("disk name", zone, name)] },
  body,
  view,
  handlers,
  window: stopped,
  beforeDelete: attached.keepDisks,
  release: {
    disks: (ctx, { id }, ids) => attached.setDisks(ctx, id, (now) => now.filter(({ disk }) => !ids.includes(disk))),
    publicIp: (ctx, { id }) => attached.setPublicIp(ctx, id, false),
  },
});

function claims({ disks, publicIp, privateIp, network, subnetwork }: Props): (Claim | false)[] {
  return [
    ...Array.isArray(disks) ? disks.map(({ disk, mode }) => mode === "READ_WRITE" && slot("disk", disk)) : [],
    publicIp !== undefined && typeof publicIp !== "boolean" && slot("public address", publicIp),
    // A live instance has both of these, and a declared one may have either.
    ...[network, subnetwork].map((at) => !!at && privateIp !== undefined && slot("private address", at, privateIp)),
  ];
}

const SPOT = {
  provisioningModel: "SPOT",
  instanceTerminationAction: "STOP",
  onHostMaintenance: "TERMINATE",
  automaticRestart: false,
};

/** If a disk has the instance's name, Google would boot from it in place of the image, and delete it with the instance. */
async function bootDiskName({ ctx, scope, name, token }: Destination<Instance>): Promise<string> {
  return await get(ctx, `${scope}/disks/${name}`) ? `${name.slice(0, 54)}-${token.slice(0, 8)}` : name;
}

async function body(props: Props, destination: Destination<Instance>): Promise<Body> {
  const { ctx, scope } = destination;
  const diskName = await bootDiskName(destination);
  const { sourceImage, diskSizeGb, diskType, network, subnetwork, canIpForward, deletionProtection } = props;
  const initializeParams = {
    diskName,
    sourceImage,
    diskSizeGb,
    diskType: diskType && `${scope}/diskTypes/${diskType}`,
  };
  const access = await attached.toAccessConfig(ctx, props.publicIp);
  const networkIP = await bareIp(ctx, props.privateIp);
  return {
    canIpForward,
    deletionProtection,
    machineType: `${scope}/machineTypes/${props.machineType}`,
    disks: [{ boot: true, autoDelete: true, initializeParams }, ...props.disks.map(attached.toAttachedDisk)],
    networkInterfaces: [{ network, subnetwork, networkIP, accessConfigs: access && [access] }],
    tags: { items: props.networkTags },
    metadata: toMetadata(props.metadata),
    serviceAccounts: props.serviceAccount && [props.serviceAccount],
    scheduling: props.spot ? SPOT : undefined,
  };
}

async function view(doc: Instance, ctx: Ctx, subject: Subject<Props, Outputs>): Promise<Live<Props, Outputs>> {
  const [{ network, subnetwork, networkIP, accessConfigs: [access] = [] }] = doc.networkInterfaces;
  const { publicIp, privateIp } = subject.props;
  const bootDisk = attached.bootDiskOf(doc);
  const boot = bootDisk && (subject.wants("diskSizeGb") || subject.wants("diskType")) &&
    await look<Disk>(ctx, bootDisk);
  return {
    props: {
      ...boot && { diskSizeGb: Number(boot.sizeGb), diskType: nameOf(boot.type) },
      machineType: nameOf(doc.machineType),
      disks: attached.attachmentsOf(doc),
      network: pathOf(network),
      subnetwork: pathOf(subnetwork),
      privateIp: await asApplied(ctx, networkIP, privateIp),
      publicIp: access?.natIP && typeof publicIp === "string" ? await asApplied(ctx, access.natIP, publicIp) : !!access,
      networkTags: sorted(doc.tags?.items ?? []),
      canIpForward: doc.canIpForward ?? false,
      metadata: metadataOf(doc),
      serviceAccount: serviceAccountOf(doc),
      spot: doc.scheduling?.provisioningModel === "SPOT",
      deletionProtection: doc.deletionProtection ?? false,
    },
    outputs: { privateIp: networkIP, publicIp: access?.natIP, bootDisk },
  };
}
