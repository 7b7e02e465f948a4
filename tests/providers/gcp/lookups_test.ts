import * as gcp from "davit/gcp";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { SMALL, start } from "./support.ts";

Deno.test("a looked-up network and subnetwork stand where resources do, and stay", async () => {
  await using project = await start();
  const before = project.cloud.inventory();
  const code = () => {
    const network = gcp.lookup.network({ name: "default" });
    const subnetwork = gcp.lookup.subnetwork({ network });
    return {
      firewall: gcp.firewall("ssh", {
        network,
        allowed: [{ protocol: "tcp", ports: [22] }],
        sourceRanges: [subnetwork.ipCidrRange],
      }),
      instance: gcp.instance("web", { ...SMALL, subnetwork }),
      region: gcp.lookup.subnetwork({ name: "default" }).region,
    };
  };
  await project.deploy(code);
  assert.match(String((await project.show("gcp.instance.web")).props.subnetwork), /us-central1\/subnetworks\/default$/);
  assert.deepEqual(await project.outputs(), { region: "us-central1" });
  await project.destroy(code);
  assert.deepEqual(project.cloud.inventory(), before);
  await assert.rejects(project.plan(() => gcp.lookup.network({ name: "defualt" })), /Nothing matches.*\n *default/);
  await assert.rejects(
    project.plan(() => gcp.lookup.subnetwork({ name: "x" })),
    /subnetworks\/default \(.* in default\)/,
  );
});

Deno.test("a plain name of nothing fails the plan, unless the plan makes it or it is in another project", async () => {
  await using project = await start();
  const on = (network: string) => gcp.subnetwork("s", { network, ipCidrRange: "10.0.0.0/24" });
  await assert.rejects(project.plan(() => on("main")), /network: There is no projects\/.*\/networks\/main/);
  assert.equal(actions(await project.plan(() => [gcp.network("n", { name: "main" }), on("main")])).length, 2);
  assert.equal(actions(await project.plan(() => on("projects/host/global/networks/main"))).length, 1);
});
