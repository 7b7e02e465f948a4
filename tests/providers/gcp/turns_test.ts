import * as gcp from "davit/gcp";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { SMALL, start } from "./support.ts";

Deno.test("instances behind one backend service restart one at a time, drained, each healthy before the next", async () => {
  await using project = await start();
  const code = (machineType: string) => () => {
    const backends = [["a", "b"], ["c"]].map((names, n) =>
      gcp.instanceGroup(`g${n}`, { instances: names.map((name) => gcp.instance(name, { ...SMALL, machineType })) })
    );
    return gcp.backendService("app", { backends, healthCheck: gcp.healthCheck("app", { type: "HTTP", port: 80 }) });
  };
  await project.deploy(code("e2-small"));
  project.sent();
  await project.deploy(code("e2-medium"));
  const turn = ["removeInstances", "stop", "setMachineType", "start", "addInstances"];
  assert.deepEqual(project.sent().map((call) => call.split(" ")[0]), [...turn, ...turn, ...turn]);

  const first = (await project.show(project.done()[0].split(" ")[1])).id!;
  const last = (await project.show("gcp.instance.c")).id!;
  project.cloud.setHealth(last, false);
  await assert.rejects(project.apply(code("e2-micro")), /for c\S* to be healthy[^]*gcp.instance.a was left in service/);
  assert.deepEqual(project.sent(), []);
  project.cloud.setHealth(last, true);

  project.cloud.setHealth(first, false);
  await assert.rejects(project.apply(code("e2-micro")), /to be healthy in the backend service/);
  assert.equal(project.sent().filter((call) => call.startsWith("stop")).length, 1);
  project.cloud.setHealth(first, true);
  await project.deploy(code("e2-medium"));
  assert.deepEqual(project.sent().map((call) => call.split(" ")[0]), turn);
});

Deno.test("a backend service with no draining time has one while an instance leaves", async () => {
  await using project = await start();
  const code = (machineType: string) => () => {
    const backends = [gcp.instanceGroup("g", { instances: [gcp.instance("a", { ...SMALL, machineType })] })];
    return gcp.backendService("app", { backends, healthCheck: gcp.healthCheck("app", { type: "HTTP", port: 80 }) });
  };
  await project.deploy(code("e2-small"));
  project.cloud.edit((await project.show("gcp.backendService.app")).id!, (doc) => delete doc.connectionDraining);
  project.sent();
  await project.deploy(code("e2-medium"));
  assert.deepEqual(
    project.cloud.mutations().slice(0, 4).map(({ action, body }) =>
      body?.connectionDraining?.drainingTimeoutSec ?? action
    ),
    [30, "removeInstances", 0, "stop"],
  );
});

Deno.test("two instances trade their addresses and their disks in place", async () => {
  await using project = await start();
  const code = (swapped: boolean) => () => {
    const goods = ["one", "two"].map((name) => ({
      publicIp: gcp.address(name, {}),
      disks: [{ disk: gcp.disk(name, { sizeGb: 10 }) }],
    }));
    return ["a", "b"].map((name, n) => gcp.instance(name, { ...SMALL, ...goods[n ^ Number(swapped)] }));
  };
  const held = async (name: string) => {
    const { networkInterfaces, disks } = await project.live(`gcp.instance.${name}`);
    return [networkInterfaces[0].accessConfigs[0].natIP, disks[1].source];
  };
  await project.deploy(code(false));
  const before = [await held("a"), await held("b")];
  assert.deepEqual(actions(await project.deploy(code(true))), ["update gcp.instance.a", "update gcp.instance.b"]);
  assert.deepEqual([await held("b"), await held("a")], before);
});
