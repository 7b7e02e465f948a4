import { assert } from "../harness/assert.ts";
import { source, startInProcess } from "./support.ts";

Deno.test("the user's own text (secret) is never shown as a masked value", async () => {
  await using cli = await startInProcess({
    "deploy.ts": source(`
      export const [plain, hidden] = ["(secret)", secret("hunter2!")];
      export const [inside, copied] = ["a (secret)", "a hunter2!"];
      export const f = local.file("f", { path: "f", content: "(secret)" });
      const environment = { A: "(secret)", B: text\`x\${hidden}\`, C: f.sha256 };
      export const c = local.command("c", { run: "true", environment });`),
  });
  const { stdout } = await cli.ok("plan");
  assert.match(stdout, /content +"\(secret\)" +has the plain text "\(secret\)"$/m);
  assert.match(stdout, /environment +\{ A: "\(secret\)", .* has the plain text/);
  assert.match(stdout, /inside +"a \(secret\)" +has the plain text/);
  assert.match(stdout, /copied +"a \(secret\)"$/m);
  const { outputs } = await cli.json("plan") as { outputs: { path: string; literal?: true }[] };
  assert.deepEqual(outputs.filter(({ literal }) => literal).map(({ path }) => path).sort(), ["inside", "plain"]);

  for (const command of [["plan"], ["apply", "--yes"], ["output"]]) {
    const { stdout, stderr } = await cli.ok(...command);
    assert.match(stdout + stderr, /plain +"\(secret\)" +has the plain text/);
    assert.match(stdout + stderr, /hidden +\(secret\)$/m);
  }
  assert.match((await cli.ok("show", "local.file.f")).stdout, /content +"\(secret\)"/);
  assert.deepEqual((await cli.json("output")).masked, ["hidden"]);
  assert.deepEqual((await cli.json("show", "local.file.f")).masked, { props: [], outputs: [] });
});
