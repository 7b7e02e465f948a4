import { writeWhole } from "../../../lib/util/files.ts";
import { scanFolder } from "../../../lib/util/folder.ts";
import { assert } from "../../harness/assert.ts";
import { startWorkspace } from "../../harness/cli.ts";
import { tempFolder } from "../../harness/folder.ts";
import { mem, startMemoryProject } from "../../harness/memory/mod.ts";

const FILES = new URL("../../../lib/util/files.ts", import.meta.url).href;
const namesIn = (folder: string) => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();

/** Another process, which stops just before it renames its draft and goes on when its input ends. */
async function startWriter(path: string) {
  const script = `
    import { writeWhole } from ${JSON.stringify(FILES)};
    const { rename } = Deno;
    Deno.rename = async (from, to) => {
      console.log("written");
      await Deno.stdin.read(new Uint8Array(1));
      await rename(from, to);
    };
    await writeWhole(${JSON.stringify(path)}, "theirs");`;
  const child = new Deno.Command(Deno.execPath(), { args: ["eval", script], stdin: "piped", stdout: "piped" }).spawn();
  for await (const _ of child.stdout) break;
  return child;
}

Deno.test("the next write clears the draft of a killed one, however the folder is named by then", async () => {
  await using workspace = await startWorkspace({ "old/keep": "" });
  const { at } = workspace.folder;
  const child = await startWriter(at("old/out"));
  child.kill("SIGKILL");
  await Promise.all([child.status, child.stdin.close()]);
  assert.equal(namesIn(at("old")).length, 2);
  await Deno.rename(at("old"), at("new"));
  await writeWhole(at("new/out"), "ours");
  assert.deepEqual([namesIn(at("new")), Deno.readTextFileSync(at("new/out"))], [["keep", "out"], "ours"]);
});

Deno.test("a write leaves the draft of a live one alone", async () => {
  await using workspace = await startWorkspace({ "in/keep": "" });
  const { at } = workspace.folder;
  const child = await startWriter(at("in/out"));
  const ours = writeWhole(at("in/out"), "ours");
  await new Promise((resolve) => setTimeout(resolve, 200));
  await child.stdin.close();
  const [{ code }] = await Promise.all([child.status, ours]);
  assert.deepEqual([code, namesIn(at("in")), Deno.readTextFileSync(at("in/out"))], [0, ["keep", "out"], "ours"]);
});

Deno.test("many writers of one path all succeed, and a reader never finds a mix", async () => {
  await using workspace = await startWorkspace({ "in/keep": "" });
  const path = workspace.folder.at("in/out");
  const contents = Array.from({ length: 30 }, (_, n) => `${n},`.repeat(20_000));
  await Promise.all(contents.map(async (content) => {
    await writeWhole(path, content);
    assert.ok(contents.includes(await Deno.readTextFile(path)));
  }));
  assert.deepEqual(namesIn(workspace.folder.at("in")), ["keep", "out"]);
});

Deno.test("a scan for an upload leaves out a state database at any path, and keeps other databases", async () => {
  await using folder = await tempFolder();
  await using project = await startMemoryProject({ state: folder.at("data", "prod.db") });
  await project.deploy(() => mem.net("a", {}));
  await using site = await project.open();
  await site.list();
  await Deno.writeTextFile(folder.at("data", "app.db"), "");
  const scan = async (skipState: boolean) => Object.keys(await scanFolder(folder.path, [], { skipState }));
  assert.deepEqual(await scan(true), ["data", "data/app.db"]);
  assert.ok((await scan(false)).includes("data/prod.db-wal"));
});
