import { open } from "davit";
import fixture, { FILES, KEY } from "../../fixtures/format-1/deploy.ts";
import { assert } from "../../harness/assert.ts";
import { tempFolder } from "../../harness/folder.ts";

for (const [format, source] of [[1, "state.db"], [1, "export.json"], [2, "state.db"], [2, "export.json"]] as const) {
  const at = (name: string) => new URL(`../../fixtures/format-${format}/${name}`, import.meta.url);
  Deno.test(`${source} of format ${format} opens whole`, async () => {
    await using folder = await tempFolder();
    for (const [path, content] of Object.entries(FILES)) {
      await Deno.writeTextFile(folder.at(path), content, { mode: 0o600 });
    }
    if (source === "state.db") await Deno.copyFile(at(source), folder.at("state.db"));
    await using site = await open(fixture, { root: folder.path, state: folder.at("state.db"), secretKey: KEY });
    if (source === "export.json") await site.importState(await Deno.readTextFile(at(source)));

    const { changes, outputs } = await site.plan();
    assert.deepEqual([changes, outputs, (await site.list()).length], [[], [], 4]);
    assert.deepEqual(await site.outputs({ showSecrets: true }), { said: "hello", password: "open-sesame" });
    assert.equal((await site.show("local.file.secret", { showSecrets: true })).props.content, FILES["secret.txt"]);
    assert.equal((await site.show("local.file.plain")).protect, true);
    assert.equal((await site.history()).at(-1)?.counts.create, 4);
  });
}
