import { defineResource, derived, z } from "davit/provider";
import { assert } from "../../harness/assert.ts";
import { startProject } from "../../harness/project.ts";

Deno.test("a resolver's error names the prop that the user wrote", async () => {
  await using project = await startProject();
  const thing = defineResource({
    type: "my.thing",
    props: z.strictObject({ text: z.string().optional(), source: z.string().optional(), digest: derived(z.string()) }),
    resolve: { digest: { from: ["text", "source"], run: () => Promise.reject(new Error("Cannot read it.")) } },
    create: () => ({ id: "1" }),
  });
  await assert.rejects(project.plan(() => [thing("a", { source: "x" })]), /my.thing.a: source: Cannot read it/);
});
