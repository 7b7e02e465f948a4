import { secret } from "davit";
import * as ssh from "davit/ssh";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { until } from "../../harness/ssh/mod.ts";
import { AWKWARD, hostFor, listing, startScene } from "./support.ts";

Deno.test("awkward arguments, variables and folders stay text", async () => {
  await using scene = await startScene();
  for (const text of AWKWARD) await Deno.mkdir(scene.at(text));
  await scene.project.deploy(() => {
    const host = scene.host();
    return Object.fromEntries(AWKWARD.map((text, i) => {
      const run = ["sh", "-c", 'printf "%s|" "$1" "$VALUE" "${PWD##*/}"', "sh", text];
      const check = ["test", text, "=", text];
      const props = { host, run, check, environment: { VALUE: text }, cwd: text, sudo: i % 2 === 0 };
      return [`c${i}`, ssh.command(`c${i}`, props).stdout];
    }));
  });
  assert.deepEqual(Object.values(await scene.project.outputs()), AWKWARD.map((text) => `${text}|`.repeat(3)));
  assert.equal(listing(scene.server.home).length, AWKWARD.length);
});

Deno.test("it runs again when a trigger changes, and not otherwise", async () => {
  await using scene = await startScene();
  const code = (content: string) => () => {
    const host = scene.host();
    const conf = ssh.file("conf", { host, path: "conf", content });
    return [ssh.command("reload", { host, run: "cat conf >> seen; systemctl reload app", triggers: [conf] })];
  };
  for (const content of ["1", "1", "2"]) await scene.project.deploy(code(content));
  assert.equal(scene.read("seen"), "12");
  assert.deepEqual(scene.server.calls, ["systemctl reload app", "systemctl reload app"]);
});

Deno.test("a check that fails, exits or reads its input affects only its own command", async () => {
  await using scene = await startScene();
  const checks = { reads: "cat", exits: "echo noise; exit 0", broken: "if (", fine: "true # comment" };
  const code = () => {
    const host = scene.host();
    return Object.entries(checks).map(([name, check]) => ssh.command(name, { host, run: "cat", check }));
  };
  await scene.project.apply(code);
  assert.deepEqual(actions(await scene.project.plan(code)), ["update ssh.command.broken"]);
});

Deno.test("a failure shows the end of the output, unless an input is secret", async () => {
  await using scene = await startScene();
  const code = (WORD: Parameters<typeof ssh.file>[1]["path"]) => () => [
    ssh.command("fail", { host: scene.host(), run: 'echo "$WORD" | tr a-z A-Z >&2; exit 3', environment: { WORD } }),
  ];
  await assert.rejects(scene.project.apply(code("plain")), /exited with code 3.\s+PLAIN/);
  await assert.rejects(scene.project.apply(code(secret("hunter2"))), /exited with code 3.\s+Its output is withheld/);
  assert.doesNotMatch(JSON.stringify(scene.server.commands), /hunter2/);
});

Deno.test("a lost link is a failure, is not retried, and the next apply runs the command again", async () => {
  await using scene = await startScene();
  const run = "echo >> started; until [ -e go ] || [ ! -e started ]; do sleep 0.05; done";
  const code = () => [ssh.command("slow", { host: scene.host(), run })];
  const failing = assert.rejects(scene.project.apply(code), /the connection was lost/);
  await until(() => listing(scene.server.home).includes("started"));
  scene.server.relay.drop();
  await failing;
  assert.equal(scene.read("started"), "\n");
  await Deno.writeTextFile(scene.at("go"), "");
  await scene.project.deploy(code);
  assert.equal(scene.read("started"), "\n\n");
});

Deno.test("a command has its own time limit, and a silent link another", async () => {
  await using scene = await startScene();
  const run = "touch started; while [ -e started ]; do sleep 0.05; done";
  await assert.rejects(
    scene.project.apply(() => [ssh.command("slow", { host: scene.host(), run: "sleep 2", timeout: 100 })]),
    /did not finish in 0.1 s /,
  );
  const failing = assert.rejects(
    scene.project.apply(() => [ssh.command("slow", { host: scene.host({ livenessTimeout: "2s" }), run })]),
    /the connection was lost/,
  );
  await until(() => listing(scene.server.home).includes("started"));
  scene.server.relay.stall();
  await failing;
});

Deno.test("a command whose first run failed is undone before its successor starts, under any name of the machine", async () => {
  await using scene = await startScene();
  const code = (name: string, run: string) => () => {
    const host = hostFor(name, scene.server);
    return [ssh.command(name, { host, run: `echo ${name} >> log; ${run}`, onDelete: "echo undone >> log" })];
  };
  await assert.rejects(scene.project.apply(code("a", "false")), /exited with code 1/);
  await scene.project.deploy(code("b", "true"));
  assert.equal(scene.read("log"), "a\nundone\nb\n");
});
