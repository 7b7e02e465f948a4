import * as fc from "fast-check";
import { assert } from "../harness/assert.ts";
import { crashEverywhere, troubledEdits } from "../harness/memory/crashes.ts";

// `deno task test:crashes` runs the same properties for longer, from a new seed each time.
const seed = 1;

Deno.test("an apply that is killed at any call or commit is settled by the next run", async () => {
  const tally = { crashes: 0 };
  await fc.assert(crashEverywhere(tally), { seed, numRuns: 5, endOnFailure: true });
  assert.ok(tally.crashes > 300, `only ${tally.crashes} crashes`);
});

Deno.test("after any series of failed, narrowed and killed applies, one apply converges", async () => {
  const tally = { crashes: 0 };
  await fc.assert(troubledEdits(tally), { seed, numRuns: 150, endOnFailure: true });
  assert.ok(tally.crashes > 50, `only ${tally.crashes} crashes`);
});
