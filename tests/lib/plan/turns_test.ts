import { assert } from "../../harness/assert.ts";
import { type Cloud, mem, startMemoryProject } from "../../harness/memory/mod.ts";
import { actions, assertOrder } from "../../harness/project.ts";

/** Each box serves in the pool that has its first letter. */
const fleet = (size: number, names = ["a1", "a2", "a3"]) => () => {
  const sub = mem.sub("a", { net: mem.net("a", {}), cidr: "10.0.0.0/24" });
  const pools = Object.fromEntries([...new Set(names.map(([letter]) => letter))].map((p) => [p, mem.pool(p, {})]));
  return names.map((name) => mem.member(name, { within: pools[name[0]], box: mem.box(name, { sub, size }) }));
};

/** Returns the most members that were out of service at once since the call. */
function watchOutage(cloud: Cloud) {
  let most = 0;
  cloud.watch = () => most = Math.max(most, cloud.all("member").filter(({ props }) => !props.serving).length);
  return () => most;
}

const turn = (name: string) => [
  `drain mem.box.${name} mem.member.${name}`,
  `update size mem.box.${name}`,
  `start mem.box.${name}`,
  `restore mem.member.${name}`,
];

Deno.test("machines that serve together restart one at a time, drained", async () => {
  await using project = await startMemoryProject();
  await project.deploy(fleet(1));
  await project.deploy(fleet(2));
  assert.deepEqual(project.done(), ["a1", "a2", "a3"].flatMap(turn));
});

Deno.test("machines that have no group in common restart side by side", async () => {
  await using project = await startMemoryProject();
  await project.deploy(fleet(1, ["a1", "b1"]));
  const outage = watchOutage(project.cloud);
  await project.deploy(fleet(2, ["a1", "b1"]));
  assert.equal(outage(), 2);
});

Deno.test("a machine that is targeted alone is drained all the same", async () => {
  await using project = await startMemoryProject();
  await project.deploy(fleet(1));
  await project.apply(fleet(2), { target: ["mem.box.a2"] });
  assert.deepEqual(project.done(), turn("a2"));
});

for (const failing of ["drain member", "stop box", "set size", "start box", "restore member"]) {
  Deno.test(`a failed "${failing}" stops the restarts, and the next run puts that machine back first`, async () => {
    await using project = await startMemoryProject();
    const { cloud } = project;
    await project.deploy(fleet(1));
    const outage = watchOutage(cloud);
    cloud.fault = (call) => call === failing ? "deny" : undefined;
    await assert.rejects(project.apply(fleet(2)), /Denied/);
    assert.deepEqual(cloud.all("box").slice(1).map(({ props }) => [props.size, props.running]), [[1, true], [1, true]]);
    cloud.fault = () => undefined;
    await project.deploy(fleet(2, ["a3", "a2", "a1"]));
    assert.deepEqual([outage(), cloud.all("member").map(({ props }) => props.serving)], [1, [true, true, true]]);
  });
}

Deno.test("a change that left a machine unhealthy can be taken back", async () => {
  await using project = await startMemoryProject();
  const { cloud } = project;
  await project.deploy(fleet(1));
  cloud.fault = (call) => call === "restore member" && cloud.all("box")[0].props.size === 2 ? "deny" : undefined;
  await assert.rejects(project.apply(fleet(2)), /Denied/);
  await project.deploy(fleet(1));
  assert.deepEqual(project.done(), turn("a1"));
});

const doors = (...ports: number[]) => () => {
  const pool = mem.pool("a", {});
  return ports.map((port, n) => mem.door(`${n}`, { pool, port }));
};

Deno.test("objects that trade what they hold let go first, and none is replaced", async () => {
  await using project = await startMemoryProject();
  await project.deploy(doors(1, 2, 3));
  const plan = await project.deploy(doors(2, 3, 1));
  assert.deepEqual(actions(plan), ["update mem.door.0", "update mem.door.1", "update mem.door.2"]);
  assert.match(plan.warnings.join(), /Expect a short gap/);
  assertOrder(project.done(), ["release port mem.door.0", "update port mem.door.2"]);
});

Deno.test("nothing lets go where an order exists", async () => {
  await using project = await startMemoryProject();
  await project.deploy(doors(1, 2));
  await project.deploy(doors(2, 3));
  assert.deepEqual(project.done(), ["update port mem.door.1", "update port mem.door.0"]);
});
