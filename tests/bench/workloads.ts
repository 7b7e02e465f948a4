// What the tools deploy to AWS, and how to tell that it is all there. The deployments are in workload/.
import { join } from "node:path";
import { assert } from "../harness/assert.ts";
import type { Aws } from "../harness/aws/mod.ts";
import type { Files, Workload } from "./life.ts";
import { RESOURCES_PER_NETWORK } from "./workload/networks.ts";

/** By their kinds in the stand-in's inventory. AWS adds a route table and a security group to each VPC. */
const PER_NETWORK = {
  "vpc": 1,
  "internet-gateway": 1,
  "gateway-attachment": 1,
  "route-table": 2,
  "route": 1,
  "subnet": 6,
  "route-table-association": 6,
  "security-group": 5,
};

/** One of the records validates the certificate. */
const PER_SERVICE = {
  "vpc": 1,
  "subnet": 2,
  "db-subnet-group": 1,
  "db-instance": 1,
  "parameter": 1,
  "bucket": 1,
  "object": 1,
  "role": 1,
  "role-policy": 1,
  "instance-profile": 1,
  "instance": 1,
  "hosted-zone": 1,
  "certificate": 1,
  "dns-record": 3,
  "load-balancer": 1,
  "target-group": 1,
  "listener": 1,
};

const INGRESS_PORTS = [8000, 8001, 8002, 8003];

/** What a web service puts in its bucket. */
export const ASSETS: Files = { "public/index.html": "<h1>Shop</h1>\n" };

export function workloadPath(name: string): string {
  return join(import.meta.dirname!, "workload", name);
}

function source(name: string): string {
  return Deno.readTextFileSync(workloadPath(name));
}

export function networks(resources: number): Workload {
  const count = resources / RESOURCES_PER_NETWORK;
  return {
    files: {
      davit: { "deploy.ts": source("deploy.ts"), "networks.ts": source("networks.ts") },
      opentofu: { "main.tf": source("networks.tf") },
    },
    vars: (step) => [`networks=${count}`, `revision=${step === "create" || step === "plan" ? "r1" : "r2"}`],
    async verify(aws: Aws): Promise<void> {
      await assertHolds(aws, PER_NETWORK, count);
      const { SecurityGroupRules: rules = [] } = await aws.ec2.describeSecurityGroupRules();
      const ingress = rules.filter(({ FromPort }) => INGRESS_PORTS.includes(FromPort!));
      assert.equal(ingress.length, INGRESS_PORTS.length * count, "ingress rules");
    },
  };
}

export function services(copies: number): Workload {
  return {
    files: {
      davit: { ...ASSETS, "deploy.ts": source("services.ts") },
      opentofu: { ...ASSETS, "main.tf": source("services.tf") },
    },
    vars: () => [`copies=${copies}`],
    async verify(aws: Aws): Promise<void> {
      await assertHolds(aws, PER_SERVICE, copies);
      const { CertificateSummaryList: certificates = [] } = await aws.acm.listCertificates();
      assert.equal(certificates.filter(({ Status }) => Status === "ISSUED").length, copies, "issued certificates");
    },
  };
}

async function assertHolds(aws: Aws, perCopy: Record<string, number>, copies: number): Promise<void> {
  const made = Object.groupBy(await aws.inventory(), (line) => line.split(" ")[0]);
  for (const [kind, count] of Object.entries(perCopy)) assert.equal(made[kind]?.length, count * copies, kind);
}
