import * as gcp from "davit/gcp";
import { assert } from "../../harness/assert.ts";
import { start } from "./support.ts";

Deno.test("adoption keeps the labels that the code leaves out", async () => {
  await using site = await start();
  const disk = (name: string, labels: Record<string, string>, options = {}) => () => [
    gcp.disk(name, { name: "data", sizeGb: 10, labels }, options),
  ];
  await site.deploy(disk("theirs", { cost: "42" }, { retain: true }));
  await site.apply(() => []);
  await site.deploy(disk("ours", { team: "shop" }, { adopt: true }));
  const { cost, team } = (await site.live("gcp.disk.ours")).labels;
  assert.deepEqual([cost, team], ["42", "shop"]);
});
