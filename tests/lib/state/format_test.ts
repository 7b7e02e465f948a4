import { open } from "davit";
import { database } from "../../../lib/state/database.ts";
import { FORMAT } from "../../../lib/state/record.ts";
import fixture, { FILES, KEY } from "../../fixtures/format-1/deploy.ts";
import { assert } from "../../harness/assert.ts";
import { tempFolder } from "../../harness/folder.ts";

for (const [format, source] of [[1, "state.db"], [1, "export.json"], [2, "state.db"], [2, "export.json"]] as const) {
  const at = (name: string) => new URL(`../../fixtures/format-${format}/${name}`, import.meta.url);
  Deno.test(`${source} of format ${format} opens whole, and only a write raises its format`, async () => {
    await using folder = await tempFolder();
    for (const [path, content] of Object.entries(FILES)) {
      await Deno.writeTextFile(folder.at(path), content, { mode: 0o600 });
    }
    if (source === "state.db") await Deno.copyFile(at(source), folder.at("state.db"));
    await using site = await open(fixture, { root: folder.path, state: folder.at("state.db"), secretKey: KEY });
    if (source === "export.json") await site.importState(await Deno.readTextFile(at(source)));
    async function stored() {
      const db = database(site.state);
      return await db.list<{ format?: number }>([]).finally(db.close);
    }
    const before = await stored();

    const plan = await site.plan();
    assert.deepEqual([plan.changes, plan.outputs, (await site.list()).length], [[], [], 4]);
    assert.deepEqual(await site.outputs({ showSecrets: true }), { said: "hello", password: "open-sesame" });
    assert.equal((await site.show("local.file.secret", { showSecrets: true })).props.content, FILES["secret.txt"]);
    assert.equal((await site.show("local.file.plain")).protect, true);
    const run = await site.showRun((await site.history()).at(-1)!.id);
    assert.equal(run.counts.create, 4);
    assert.deepEqual([run.plan?.changes.length, run.commit?.length], format === 1 ? [undefined, undefined] : [4, 40]);
    assert.equal(JSON.parse(await site.exportState()).format, FORMAT);
    assert.deepEqual([(await site.check()).drift, await stored()], [[], before]);

    await site.apply(plan);
    assert.equal((await stored()).find(({ key }) => key.at(-1) === "meta")?.value.format, FORMAT);
    assert.deepEqual((await site.plan()).changes, []);
  });
}
