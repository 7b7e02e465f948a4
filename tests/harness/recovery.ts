import { open, type OpenOptions } from "davit";
import { assert } from "./assert.ts";

/**
 * Deploys a module, and works on from three other states: one that was lost, and, once `age` has left on each object
 * only what 0.1.0 wrote, an export of that release and a lost state again. Each must lead to an empty plan.
 */
export async function assertRecovers(module: object, options: OpenOptions, age: () => void | Promise<void>) {
  const openIn = (state: string) => open(module, { ...options, state: `${options.root}/${state}.db` });
  await using first = await openIn("first");
  await first.apply(await first.plan());
  const listed = await first.list();

  async function recoverInto(state: string) {
    await using site = await openIn(state);
    await assert.rejects(site.plan(), { kind: "refused", message: /state recover/ });
    assert.deepEqual((await site.recoverState()).unrecovered, []);
    const { changes, outputs, warnings } = await site.plan();
    assert.deepEqual([changes, outputs, warnings, await site.list()], [[], [], [], listed]);
  }
  await recoverInto("second");

  await age();
  await using old = await openIn("old");
  await old.importState(
    JSON.stringify({ ...JSON.parse(await first.exportState()), format: 1, id: undefined, checksum: undefined }),
  );
  assert.deepEqual([(await old.plan()).changes, (await old.check()).drift], [[], []]);
  await recoverInto("third");

  await using recovered = await openIn("second");
  await recovered.destroy();
}
