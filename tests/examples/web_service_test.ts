import { fileURLToPath } from "node:url";
import { open } from "davit";
import service from "../../examples/web-service/deploy.ts";
import { assert } from "../harness/assert.ts";
import { IMAGE } from "../harness/aws/mod.ts";
import { startAwsProject } from "../providers/aws/support.ts";

const root = fileURLToPath(new URL("../../examples/web-service", import.meta.url));

Deno.test("the guide's two stages share an account, and only staging can be destroyed", async () => {
  await using project = await startAwsProject();
  const { cloud, options, folder } = project;
  cloud.faults.lag(1);
  cloud.faults.pending(1);
  const openStage = (stage: string) =>
    open(service, { ...options, root, stage, state: folder.at("state.db"), vars: { image: IMAGE } });

  await using production = await openStage("production");
  await production.apply(await production.plan());
  await cloud.settle();
  const alone = await cloud.inventory();

  await using staging = await openStage("staging");
  await staging.apply(await staging.plan({ target: ["aws.hostedZone.main"] }));
  assert.equal(((await staging.outputs()).nameServers as string[]).length, 4);
  await staging.apply(await staging.plan());
  await cloud.settle();
  assert.deepEqual([(await staging.plan()).changes, (await production.plan()).changes], [[], []]);

  await assert.rejects(production.destroy(), { kind: "refused", message: /deletion protection/ });
  await staging.destroy();
  assert.deepEqual(await cloud.inventory(), alone);
});
