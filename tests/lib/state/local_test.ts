import { open } from "davit";
import * as local from "davit/local";
import { database } from "../../../lib/state/database.ts";
import { assert } from "../../harness/assert.ts";
import { startProject } from "../../harness/project.ts";
import { testState } from "./suite.ts";

testState("local state", () => ({}));

const note = () => local.file("note", { path: "note.txt", content: "x" });

Deno.test("a plan makes no file; an apply makes them private, and hides them from git", async () => {
  await using project = await startProject();
  await project.plan(note);
  assert.deepEqual(project.folder.files(), []);
  await using site = await project.open(note);
  await site.apply(await site.plan());
  const files = project.folder.files().filter((file) => file.startsWith(".davit"));
  assert.ok(files.includes(".davit/.gitignore") && files.includes(".davit/state.db-wal"), files.join());
  for (const file of [".davit", ...files]) assert.equal(Deno.statSync(project.folder.at(file)).mode! & 0o077, 0, file);
});

Deno.test("a corrupt database, a folder and a newer format each get a clear error, and are left as they are", async () => {
  await using project = await startProject();
  const [corrupt, newer] = [project.folder.at("corrupt.db"), project.folder.at("newer.db")];
  await Deno.writeTextFile(corrupt, "not a database ".repeat(100));
  await assert.rejects(project.open(note, { state: corrupt }), /Cannot read the state at .*corrupt.db.*Restore it/);
  assert.equal(await Deno.readTextFile(corrupt), "not a database ".repeat(100));
  await assert.rejects(project.open(note, { state: project.folder.path }), /Cannot read the state at/);

  const db = database(newer);
  await db.commit([], [{ key: ["davit", "test", "default", "meta"], value: { format: 3 } }]);
  await db.close();
  await assert.rejects(
    project.open(note, { state: newer }),
    /has format 3, and this Davit reads up to 2. Upgrade Davit/,
  );
});

Deno.test("a damaged record is reported, and an import replaces it", async () => {
  await using project = await startProject();
  await project.deploy(note);
  await using site = await project.open(note);
  const backup = await site.exportState();
  const db = database(site.state);
  const [{ key }] = await db.list(["davit", "test", "default", "data"]);
  await db.commit([], [{ key, value: new Uint8Array([123]) }]);
  await db.close();
  await assert.rejects(site.plan(), /is damaged.*state import --force/);
  await site.importState(backup, { force: true });
  assert.deepEqual((await site.plan()).changes, []);
});

Deno.test("remote state needs an explicit name, and state's place cannot be empty or of another kind", async () => {
  await assert.rejects(open({}, { state: "http://127.0.0.1:1" }), /needs an explicit name/);
  await assert.rejects(open({}, { env: { DAVIT_STATE: "" } }), /is empty/);
  await assert.rejects(open({}, { state: "s3://bucket/state" }), /needs an explicit name/);
  await assert.rejects(open({}, { name: "a", state: "gs://bucket/state" }), /s3:\/\/BUCKET.*gs:\/\/ is none of these/);
  await assert.rejects(open({}, { name: "a", state: "s3:/bucket/state" }), /lacks a slash/);
});
