import { type Contract, nameOf, verifyContract } from "davit/testing";
import { importer } from "../../../providers/aws/import.ts";
import { type Aws, startAws } from "../../harness/aws/mod.ts";
import { startProject } from "../../harness/project.ts";
import { withinPermissions } from "./permissions.ts";

/** The ground for contracts: an AWS in which new ids lag, states are pending, and lists come in pages. */
export async function hardAws() {
  const cloud = await startAws();
  cloud.faults.lag(1);
  cloud.faults.pending(1);
  cloud.faults.paging(3);
  return { ...cloud, importer, options: { env: cloud.env } };
}

export function testContracts(contracts: readonly Contract[]): void {
  for (const each of contracts) {
    Deno.test(`${nameOf(each)} passes the contract`, () => withinPermissions(() => verifyContract(each)));
  }
}

/** A project with an AWS of its own, as `cloud`. */
export async function startAwsProject() {
  const cloud: Aws = await startAws();
  const project = await startProject({ env: cloud.env });
  return {
    ...project,
    cloud,
    async [Symbol.asyncDispose]() {
      await project[Symbol.asyncDispose]();
      await cloud[Symbol.asyncDispose]();
    },
  };
}
