import * as local from "davit/local";
import { assert } from "../../harness/assert.ts";
import { actions, assertOrder, type Project, startProject } from "../../harness/project.ts";

const logOf = ({ folder }: Project) => Deno.readTextFileSync(`${folder.path}/log`).trim().split("\n");

Deno.test("onDelete is due from the first start, and a first run that failed runs again", async () => {
  await using project = await startProject();
  const code = () =>
    local.command("a", {
      run: "echo run >>log; test -e ready",
      onDelete: "echo undo $WORD >>log",
      environment: { WORD: "it" },
    });
  await assert.rejects(project.apply(code), /exited with code 1/);
  await project.destroy();
  await assert.rejects(project.apply(code), /exited with code 1/);
  Deno.writeTextFileSync(`${project.folder.path}/ready`, "");
  await project.deploy(code);
  assert.deepEqual(logOf(project), ["run", "undo it", "run", "run"]);
});

Deno.test("a command that could not start owes nothing", async () => {
  await using project = await startProject();
  await assert.rejects(project.apply(() => local.command("a", { run: "true", cwd: "typo", onDelete: "false" })));
  assert.deepEqual(actions(await project.plan(() => ({}))), []);
});

Deno.test("a renamed command is undone before it runs, and what uses it is still replaced new one first", async () => {
  await using project = await startProject();
  const code = (name: string) => () => {
    const command = local.command(name, { run: `echo run >>log; echo ${name}`, onDelete: "echo undo >>log" });
    return local.file("user", { path: name, content: command.stdout });
  };
  await project.deploy(code("a"));
  const { changes } = await project.deploy(code("b"));
  assert.deepEqual(logOf(project), ["run", "undo", "run"]);
  assertOrder(project.done(), ["delete local.command.a", "create local.command.b", "delete local.file.user"]);
  assert.equal(changes.find(({ action }) => action === "replace")!.order, "create-first");
});

Deno.test("a command runs after the delete of a trigger that is replaced or removed", async () => {
  await using project = await startProject();
  const code = (path?: string) => () => {
    const triggers = path ? [local.file("conf", { path, content: "" })] : [];
    return local.command("reload", { run: "echo *.conf >>log", triggers });
  };
  await project.deploy(code("a.conf"));
  await project.deploy(code("b.conf"));
  await project.apply(code(), { target: ["local.command.reload"] });
  assert.deepEqual(logOf(project), ["a.conf", "b.conf", "*.conf"]);
});

Deno.test("an onDelete that is mended while run still fails is the one that runs", async () => {
  await using project = await startProject();
  for (const onDelete of ["false", "echo mended >>log"]) {
    await assert.rejects(project.apply(() => local.command("a", { run: "false", onDelete })));
  }
  await project.destroy();
  assert.deepEqual(logOf(project), ["mended"]);
});
