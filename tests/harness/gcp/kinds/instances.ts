import { type Doc, fillIn, fingerprint, mergePatch } from "../doc.ts";
import { ApiError, ensure, ensureFresh, ensureName, ensureUnique, inUse } from "../errors.ts";
import type { Context, Kind } from "../kind.ts";
import { expand, linkTo, nameOf, pathOf, regionOf, scopeOf } from "../paths.ts";
import { claimExternalIp, claimInternalIp, ephemeralIp, reservation } from "./addresses.ts";

type Verb = (doc: Doc, context: Context) => void;

const MACHINE_TYPES =
  /^(f1-micro|g1-small|e2-(micro|small|medium)|([a-z]\d[a-z]?-(standard|highmem|highcpu)-\d+)|(\w+-)?custom-[\w-]+)$/;

function machineType(reference: string, scope: string): string {
  const path = expand("machineType", reference, scope, "machineTypes");
  const exists = scopeOf(path) === scope && MACHINE_TYPES.test(nameOf(path));
  ensure(exists, "machineType", reference, `No such machine type in zone '${nameOf(scope)}'.`);
  return linkTo(path);
}

function metadata({ items = [] }: Doc = {}): Doc {
  const bytes = (text = "") => new TextEncoder().encode(text).length;
  let total = 0;
  for (const { key = "", value } of items) {
    ensure(/^[\w-]{1,127}$/.test(key), "metadata.items.key", key, "Not a valid metadata key.");
    ensure(bytes(value) <= 256 * 1024, "metadata.items.value", key, "The value is larger than 256 KiB.");
    total += bytes(key) + bytes(value);
  }
  ensure(total <= 512 * 1024, "metadata", total, "The metadata is larger than 512 KiB.");
  ensureUnique("metadata.items.key", items.map((item: Doc) => item.key));
  return { kind: "compute#metadata", items };
}

function tags({ items = [] }: Doc = {}): Doc {
  for (const tag of items) ensureName("tags.items", tag);
  ensureUnique("tags.items", items);
  return { items: items.toSorted() };
}

function scheduling(wanted: Doc = {}): Doc {
  const spot = wanted.preemptible === true || wanted.provisioningModel === "SPOT";
  const result = fillIn({ ...wanted }, {
    automaticRestart: !spot,
    onHostMaintenance: spot ? "TERMINATE" : "MIGRATE",
    preemptible: spot,
    provisioningModel: "STANDARD",
  });
  const survives = result.automaticRestart || result.onHostMaintenance === "MIGRATE";
  ensure(!spot || !survives, "scheduling", wanted, "A preemptible instance can neither restart nor migrate.");
  return result;
}

/** The short names with hyphens are gcloud's own, and unknown to the API. */
const SCOPE = /^https:\/\/www\.googleapis\.com\/auth\/(cloud-platform|[\w.]+)$/;

function serviceAccount({ email = "", scopes = [] }: Doc): Doc {
  ensure(/^(default|.+@.+)$/.test(email), "serviceAccounts.email", email, "Not a service account.");
  for (const scope of scopes) ensure(SCOPE.test(scope), "serviceAccounts.scopes", scope, "Not a valid scope.");
  return { email: email === "default" ? "123456789012-compute@developer.gserviceaccount.com" : email, scopes };
}

function attach(doc: Doc, { initializeParams, ...disk }: Doc, { world, scope }: Context): void {
  ensure(!initializeParams !== !disk.source, "disks", disk, "Exactly one of source and initializeParams is required.");
  const index = Math.max(-1, ...doc.disks.map((other: Doc) => other.index)) + 1;
  if (initializeParams) {
    const fallback = disk.boot ? doc.name : `${doc.name}-${index}`;
    const { diskName: name = fallback, diskSizeGb: sizeGb, diskType: type, ...rest } = initializeParams;
    ensure(!disk.boot || rest.sourceImage || rest.sourceSnapshot, "disks", name, "A boot disk needs a source.");
    // A disk that has the name already is attached as it is.
    const existing = world.find(`${scope}/disks/${name}`);
    disk.source = (existing ?? world.insert(scope, "disks", { ...rest, name, sizeGb, type })).selfLink;
  }
  disk.source = world.resolve("disks.source", disk.source, scope, "disks").selfLink;
  ensure(scopeOf(disk.source) === scope, "disks.source", disk.source, "Must be in the instance's zone.");
  fillIn(disk, { deviceName: `persistent-disk-${index}`, mode: "READ_WRITE", boot: false, autoDelete: false });
  for (const user of world.holders(disk.source)) {
    const { mode } = world.get(user).disks.find((other: Doc) => other.source === disk.source);
    const shared = user !== doc.selfLink && mode === "READ_ONLY" && disk.mode === "READ_ONLY";
    if (!shared) throw inUse(pathOf(disk.source), pathOf(user));
  }
  doc.disks.push({ kind: "compute#attachedDisk", type: "PERSISTENT", interface: "SCSI", ...disk, index });
  ensureUnique("disks.deviceName", doc.disks.map((other: Doc) => other.deviceName));
}

function connect(nic: Doc, { world, scope }: Context): void {
  const region = regionOf(scope), network = nic.network ?? "global/networks/default";
  if (!nic.subnetwork) {
    const { name, autoCreateSubnetworks } = world.resolve("network", network, scope, "networks");
    ensure(autoCreateSubnetworks, "subnetwork", "", "A subnetwork is required in a custom mode network.");
    nic.subnetwork = `${region}/subnetworks/${name}`;
  }
  const subnetwork = world.resolve("subnetwork", nic.subnetwork, scope, "subnetworks");
  ensure(scopeOf(subnetwork.selfLink) === region, "subnetwork", nic.subnetwork, "Must be in the instance's region.");
  const agrees = !nic.network || expand("network", network, scope, "networks") === pathOf(subnetwork.network);
  ensure(agrees, "subnetwork", nic.subnetwork, "It does not belong to the network.");
  Object.assign(nic, { network: subnetwork.network, subnetwork: subnetwork.selfLink });
  nic.networkIP = claimInternalIp(world, "networkIP", nic.subnetwork, nic.networkIP);
}

function addAccess(doc: Doc, nic: Doc, config: Doc, { world }: Context): void {
  ensure(!nic.accessConfigs?.length, "accessConfigs", config, "An interface has at most one access config.");
  const defaults = {
    kind: "compute#accessConfig",
    name: "External NAT",
    type: "ONE_TO_ONE_NAT",
    networkTier: "PREMIUM",
  };
  let natIP = config.natIP && claimExternalIp(world, "natIP", config.natIP, doc.selfLink);
  natIP ||= doc.status === "RUNNING" ? ephemeralIp(world) : undefined;
  nic.accessConfigs = [{ ...defaults, ...config, natIP }];
}

function pick(items: Doc[] = [], key: string, field: string, value: string): Doc {
  const found = items.find((item) => item[key] === value);
  ensure(found, field, value, "The instance has nothing of that name.");
  return found;
}

const nicOf = (doc: Doc, { query }: Context): Doc =>
  pick(doc.networkInterfaces, "name", "networkInterface", query.networkInterface);

const accessConfigs = (doc: Doc): Doc[] => doc.networkInterfaces.flatMap((nic: Doc) => nic.accessConfigs ?? []);

function ensureStopped(doc: Doc): void {
  if (doc.status === "TERMINATED") return;
  throw new ApiError(400, "badRequest", `The instance '${doc.name}' must be stopped for this operation.`);
}

const whenStopped = (verb: Verb): Verb => (doc, context) => {
  ensureStopped(doc);
  verb(doc, context);
};

const verbs: Record<string, Verb> = {
  stop(doc, { world, query: { discardLocalSsd } }) {
    const hasLocalSsd = doc.disks?.some((disk: Doc) => disk.type === "SCRATCH");
    ensure(!hasLocalSsd || discardLocalSsd, "discardLocalSsd", "", "Required for an instance with a local SSD.");
    doc.status = "TERMINATED";
    for (const config of accessConfigs(doc)) if (!reservation(world, config.natIP)) delete config.natIP;
  },
  start(doc, { world }) {
    ensure(doc.disks?.some((disk: Doc) => disk.boot), "disks", doc.name, "The instance has no boot disk.");
    doc.status = "RUNNING";
    for (const config of accessConfigs(doc)) config.natIP ??= ephemeralIp(world);
  },
  reset: (doc) => ensure(doc.status === "RUNNING", "instance", doc.name, "The instance is not running."),
  setMetadata(doc, { body }) {
    ensureFresh(body.fingerprint, fingerprint(doc.metadata));
    doc.metadata = metadata(body);
  },
  setTags(doc, { body }) {
    ensureFresh(body.fingerprint, fingerprint(doc.tags));
    doc.tags = tags(body);
  },
  setDeletionProtection: (doc, { query }) => doc.deletionProtection = query.deletionProtection !== "false",
  setScheduling: whenStopped((doc, { body }) => doc.scheduling = scheduling(body)),
  setMachineType: whenStopped((doc, { body, scope }) => doc.machineType = machineType(body.machineType ?? "", scope)),
  setMinCpuPlatform: whenStopped((doc, { body }) => doc.minCpuPlatform = body.minCpuPlatform),
  setServiceAccount: whenStopped((doc, { body }) => doc.serviceAccounts = body.email ? [serviceAccount(body)] : []),
  updateShieldedInstanceConfig: whenStopped((doc, { body }) => {
    doc.shieldedInstanceConfig = mergePatch(doc.shieldedInstanceConfig, body);
  }),
  attachDisk(doc, context) {
    if (context.body.boot) ensureStopped(doc);
    doc.disks ??= [];
    attach(doc, context.body, context);
  },
  detachDisk(doc, { query }) {
    const disk = pick(doc.disks, "deviceName", "deviceName", query.deviceName);
    if (disk.boot) ensureStopped(doc);
    doc.disks.splice(doc.disks.indexOf(disk), 1);
  },
  setDiskAutoDelete(doc, { query }) {
    pick(doc.disks, "deviceName", "deviceName", query.deviceName).autoDelete = query.autoDelete === "true";
  },
  addAccessConfig: (doc, context) => addAccess(doc, nicOf(doc, context), context.body, context),
  deleteAccessConfig(doc, context) {
    const nic = nicOf(doc, context);
    pick(nic.accessConfigs, "name", "accessConfig", context.query.accessConfig);
    delete nic.accessConfigs;
  },
  updateNetworkInterface(doc, context) {
    const { world, scope, body } = context, nic = nicOf(doc, context);
    ensureFresh(body.fingerprint, fingerprint([nic, doc.status]));
    const moves = ["network", "subnetwork"].some((key) =>
      body[key] && world.resolve(key, body[key], scope, `${key}s`).selfLink !== nic[key]
    );
    if (moves) {
      ensureStopped(doc);
      connect(
        Object.assign(nic, { network: body.network, subnetwork: body.subnetwork, networkIP: body.networkIP }),
        context,
      );
    }
    const keepsIp = (body.networkIP ?? nic.networkIP) === nic.networkIP;
    ensure(keepsIp, "networkIP", body.networkIP, "Cannot change within a subnetwork.");
    nic.aliasIpRanges = body.aliasIpRanges;
  },
};

export const instances: Kind = {
  type: "Instance",
  required: ["machineType", "disks", "networkInterfaces"],
  defaults: { status: "RUNNING", canIpForward: false, deletionProtection: false, shieldedInstanceConfig: {} },
  refs: {
    "disks.source": "disks",
    "networkInterfaces.network": "networks",
    "networkInterfaces.subnetwork": "subnetworks",
  },
  mutable: ["description", "canIpForward", "labels", "metadata", "tags", "deletionProtection"],
  labels: "atInsert",
  fingerprint: true,
  creating: "PROVISIONING",
  normalise(doc, { scope }) {
    doc.machineType = machineType(doc.machineType, scope);
    doc.metadata = metadata(doc.metadata);
    doc.tags = tags(doc.tags);
    doc.scheduling = scheduling(doc.scheduling);
    doc.serviceAccounts = doc.serviceAccounts?.map(serviceAccount);
    fillIn(doc.shieldedInstanceConfig, { enableSecureBoot: false, enableVtpm: true, enableIntegrityMonitoring: true });
  },
  create(doc, context) {
    const disks: Doc[] = doc.disks.splice(0), nics: Doc[] = doc.networkInterfaces.splice(0);
    const bootsFromFirst = disks.every((disk, index) => !!disk.boot === (index === 0));
    ensure(bootsFromFirst, "disks", disks, "The first disk, and no other, must be the boot disk.");
    for (const disk of disks) attach(doc, disk, context);
    nics.forEach(({ accessConfigs = [], ...nic }, index) => {
      connect(fillIn(nic, { kind: "compute#networkInterface", stackType: "IPV4_ONLY" }), context);
      for (const config of accessConfigs) addAccess(doc, nic, config, context);
      doc.networkInterfaces.push({ ...nic, name: `nic${index}` });
    });
  },
  update(_doc, _old, { body }) {
    for (const key of instances.required!) ensure(body[key], key, "", "An update sends the whole instance.");
  },
  remove(doc, { world }) {
    ensure(!doc.deletionProtection, "deletionProtection", true, "The instance is protected against deletion.");
    for (const { source, autoDelete } of doc.disks ?? []) {
      if (autoDelete && source && world.holders(source).length === 0) world.delete(source);
    }
    for (const { selfLink, members = [] } of world.all("instanceGroups")) {
      world.edit(selfLink, (group) => group.members = members.filter((member: string) => member !== doc.selfLink));
    }
  },
  view: (doc, world) => ({
    metadata: { ...doc.metadata, fingerprint: fingerprint(doc.metadata) },
    tags: { ...doc.tags, fingerprint: fingerprint(doc.tags) },
    disks: doc.disks?.map((disk: Doc) => ({ ...disk, diskSizeGb: world.find(disk.source ?? "")?.sizeGb })),
    networkInterfaces: doc.networkInterfaces.map((nic: Doc) => ({
      ...nic,
      fingerprint: fingerprint([nic, doc.status]),
    })),
  }),
  verbs,
};
