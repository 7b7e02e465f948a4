import * as aws from "davit/aws";
import { type Contract, unenrolled } from "davit/testing";
import { actionsOf } from "../../../tools/permissions.ts";
import { assert } from "../../harness/assert.ts";
import { awsTypes } from "./permissions.ts";

Deno.test("every AWS type lists its IAM actions, those that no call shows included", () => {
  assert.deepEqual(awsTypes.map(({ name }) => name).filter((name) => !actionsOf(name)), ["aws.environment"]);
  const { apply } = actionsOf("aws.autoScalingGroup")!;
  assert.ok(apply.includes("iam:PassRole") && apply.includes("ec2:RunInstances"));
});

Deno.test("every AWS type has a contract", async () => {
  const folder = new URL("./contracts/", import.meta.url);
  const modules = await Promise.all(
    Array.from(Deno.readDirSync(folder), ({ name }) => import(new URL(name, folder).href)),
  );
  const contracts = modules.flatMap(Object.entries).flatMap(([name, list]) =>
    name.endsWith("Contracts") ? list as Contract[] : []
  );
  assert.deepEqual(unenrolled(aws, contracts), []);
});
