import { assert } from "../../harness/assert.ts";
import { assertSurvivesKills } from "../../harness/aws/kills.ts";

const example = await Deno.readTextFile(new URL("../../../examples/vpc/deploy.ts", import.meta.url));

Deno.test("kill -9 after each change of an apply, and of a destroy, leaves no orphan and no duplicate", async () => {
  assert.deepEqual(await assertSurvivesKills({ files: { "deploy.ts": example }, per: "wave" }), []);
});
