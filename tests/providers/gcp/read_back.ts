/** Google's objects as props. It shares no code with the provider, which is what it checks. */
import type { Doc } from "../../harness/gcp/doc.ts";
import type { Gcp } from "../../harness/gcp/mod.ts";

/** Most props are the API's own fields. `others` gives the rest. Links are paths. */
function fields(others: (doc: Doc, get: (path: string) => Doc, cloud: Gcp) => Doc = () => ({})) {
  return ({ cloud }: { cloud: Gcp }, id: string): Doc => {
    const get = (path: string) =>
      JSON.parse(JSON.stringify(cloud.get(path)).replaceAll("https://www.googleapis.com/compute/v1/", ""));
    const doc = get(id);
    const description = doc.description?.replace(/ ?\[davit .*\]$/, "");
    return { ...doc, description, region: last(doc.region), zone: last(doc.zone), ...others(doc, get, cloud) };
  };
}

const last = (path: string | undefined) => path?.split("/").at(-1);

/** The address that reserves an IP, where there is one. */
function reserved(cloud: Gcp, ip: string | undefined) {
  const path = Object.keys(cloud.inventory()).find((each) => ip && cloud.get(each)?.address === ip);
  return path && `projects/${cloud.project}/${path}`;
}

export const network = fields((doc) => doc.routingConfig);
export const subnetwork = fields((doc) => ({ flowLogs: doc.logConfig?.enable }));
export const address = fields();
export const disk = fields((doc) => ({ type: last(doc.type), snapshot: doc.sourceSnapshot }));
export const snapshot = fields((doc) => ({ disk: doc.sourceDisk }));
export const route = fields((doc) => ({ networkTags: doc.tags, nextHopGateway: last(doc.nextHopGateway) }));
export const instanceGroup = fields((doc) => ({ instances: doc.members }));

export const firewall = fields((doc) => {
  const traffic = (rules?: Doc[]) => rules?.map(({ IPProtocol, ports }) => ({ protocol: IPProtocol, ports }));
  return { allowed: traffic(doc.allowed), denied: traffic(doc.denied), logging: doc.logConfig.enable };
});

export const router = fields((doc) => ({
  asn: doc.bgp?.asn,
  nats: doc.nats?.map((nat: Doc) => ({
    ...nat,
    subnetworks: nat.subnetworks?.map(({ name }: Doc) => name),
    logging: nat.logConfig.enable && nat.logConfig.filter,
  })),
}));

export const image = fields((doc) => ({
  disk: doc.sourceDisk,
  guestOsFeatures: doc.guestOsFeatures?.map(({ type }: Doc) => type),
}));

export const instance = fields(({ networkInterfaces: [nic], disks: [boot, ...disks], ...doc }, get, cloud) => {
  const { sizeGb, type, sourceImage } = get(boot.source), natIP = nic.accessConfigs?.[0].natIP;
  return {
    machineType: last(doc.machineType),
    sourceImage,
    diskSizeGb: sizeGb,
    diskType: last(type),
    disks: disks.map((each: Doc) => ({ ...each, disk: each.source })),
    network: nic.network,
    subnetwork: nic.subnetwork,
    privateIp: nic.networkIP,
    publicIp: reserved(cloud, natIP) ?? Boolean(natIP),
    networkTags: doc.tags.items,
    metadata: Object.fromEntries(doc.metadata.items?.map(({ key, value }: Doc) => [key, value]) ?? []),
    serviceAccount: doc.serviceAccounts?.[0],
    spot: doc.scheduling.provisioningModel === "SPOT",
  };
});

export const healthCheck = fields((doc) => ({
  ...doc[`${doc.type.toLowerCase()}HealthCheck`],
  checkInterval: doc.checkIntervalSec * 1000,
  timeout: doc.timeoutSec * 1000,
}));

export const backendService = fields((doc) => ({
  backends: doc.backends?.map(({ group }: Doc) => group),
  healthCheck: doc.healthChecks[0],
  drainingTimeout: doc.connectionDraining.drainingTimeoutSec * 1000,
}));

export const forwardingRule = fields((doc, _get, cloud) => ({
  ipAddress: reserved(cloud, doc.IPAddress) ?? doc.IPAddress,
  ipProtocol: doc.IPProtocol,
  portRange: doc.portRange?.replace(/^(\d+)-\1$/, "$1"),
}));
