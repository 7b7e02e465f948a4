import { preview } from "davit/testing";
import * as ssh from "davit/ssh";
import { assert } from "../../../harness/assert.ts";
import { lines, LIST_PACKAGES, startSystemScene } from "./machine.ts";

type Scene = Awaited<ReturnType<typeof startSystemScene>>;

const installed = async ({ root }: Scene) =>
  lines(await root(LIST_PACKAGES)).map((row) => row.replace(" installed", ""));

/** One resource for each entry. */
const code = (scene: Scene, resources: Record<string, string[]>, versions = {}) => () => {
  const host = scene.host();
  return [host, Object.entries(resources).map(([name, names]) => ssh.package(name, { host, names, versions }))];
};

for (const manager of ["apt", "dnf"] as const) {
  Deno.test(`${manager} installs in one transaction, and a package goes with its last holder`, async () => {
    await using scene = await startSystemScene(manager);
    await scene.root("echo 1.0 manual >packages/sample-three");
    await scene.project.apply(code(scene, { a: ["sample-one", "sample-two"], b: ["sample-two", "sample-three"] }));
    assert.equal(scene.calls(/ install .*(--yes(?!.*--simulate)|--assumeyes)/).length, 1);

    await scene.project.apply(code(scene, { renamed: ["sample-two"] }));
    assert.deepEqual(await installed(scene), ["sample-lib 1.0", "sample-three 1.0", "sample-two 1.0"]);
    assert.equal(scene.calls(/ install .*(--yes(?!.*--simulate)|--assumeyes)/).length, 1);
    await scene.project.destroy();
    assert.deepEqual([await installed(scene), await scene.root("ls var/lib")], [["sample-three 1.0"], "dpkg\n"]);
    assert.deepEqual(scene.calls(/--purge/), []);
  });
}

Deno.test("the lock is waited for, a wrong name fails alone, and what another package needs stays", async () => {
  await using scene = await startSystemScene();
  await scene.root("seq 2 >lock");
  const applying = scene.project.apply(code(scene, { good: ["sample-one"], bad: ["sample-oen"] }));
  await assert.rejects(applying, /Unable to locate package sample-oen/);
  assert.deepEqual(await installed(scene), ["sample-lib 1.0", "sample-one 2.0"]);

  await scene.root("echo 1.0 manual sample-lib >packages/sample-two");
  await scene.project.destroy();
  assert.deepEqual(await installed(scene), ["sample-lib 1.0", "sample-two 1.0"]);
});

Deno.test("a package that was there gets its version back", async () => {
  await using scene = await startSystemScene();
  await scene.root("echo 1.0 auto >packages/sample-lib; echo 1.0 manual sample-lib >packages/sample-one");
  await scene.project.apply(code(scene, { one: ["sample-one"] }, { "sample-one": "2.0" }));
  assert.deepEqual(await installed(scene), ["sample-lib 1.0", "sample-one 2.0"]);
  await scene.project.destroy();
  assert.deepEqual(await installed(scene), ["sample-lib 1.0", "sample-one 1.0"]);
});

Deno.test("names that apt would take for orders, and two versions of one package, are refused", async () => {
  const host = () => ssh.host("app", { address: "127.0.0.1" });
  for (const name of ["nginx-", "-y", "nginx=1.2", "two words", "lib*"]) {
    await assert.rejects(preview({ one: ssh.package("one", { host: host(), names: [name] }) }), /name of one package/);
  }
  const shared = host();
  const both = ["1", "2"].map((n) => ssh.package(`v${n}`, { host: shared, names: ["a"], versions: { a: n } }));
  await assert.rejects(preview({ both }), /package a, in different versions/);
});
