import { cpSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { open } from "davit";
import { assert } from "../harness/assert.ts";
import { IMAGE } from "../harness/aws/mod.ts";
import { actions, ALLOW_ALL, assertOrder } from "../harness/project.ts";
import { served, servedDuring } from "../providers/aws/balancing_support.ts";
import { startAwsProject } from "../providers/aws/support.ts";
import { writeTree } from "../providers/ssh/support.ts";
import { startStandIn } from "../providers/ssh/system/machine.ts";

const guide = Deno.readTextFileSync(new URL("../../docs/web-service.md", import.meta.url));

function edit(source: string, from: string | RegExp, to: string): string {
  const edited = source.replace(from, () => to);
  assert.notEqual(edited, source, `There is no ${from}`);
  return edited;
}

function withGuidesDiff(source: string): string {
  const side = (hunk: string, other: RegExp) => hunk.replace(other, "").replace(/^./gm, "");
  return guide.match(/^```diff\n(.*?)^```/ms)![1].split("@@\n")
    .reduce((text, hunk) => edit(text, side(hunk, /^\+.*\n/gm), side(hunk, /^-.*\n/gm)), source);
}

Deno.test("the guide moves a live service to the reader's application, with a server in the balancer throughout", async () => {
  await using project = await startAwsProject();
  await using host = await startStandIn("dnf");
  const { cloud, folder, options } = project;
  const { port, user, key, folder: machine } = host.server;
  cpSync(new URL("../../examples/web-service", import.meta.url), folder.path, { recursive: true });

  // The instance's address is made up, so the host is a local server, with its own paths and programs.
  const login = JSON.stringify({ address: "127.0.0.1", port, user, identityFile: key.path }).slice(1, -1);
  let app = edit(guide.match(/^\/\/ app\.ts\n.*?(?=^```)/ms)![0], 'user: "ec2-user"', login);
  app = edit(edit(app, /\/srv\/app/g, `${host.scratch}/app`), /\/etc\/app\.env/g, `${host.scratch}/app.env`);
  app = edit(app, 'owner: "app"', `owner: "${user}"`);
  await writeTree(folder.path, { "app.ts": app, "build/server.js": "" });
  await host.root("echo 'nodejs 1.0' >>repository");
  const programs = { "cloud-init": "true", node: "true", curl: `test ! -e ${host.scratch}/broken` };
  for (const [name, body] of Object.entries(programs)) {
    await Deno.writeTextFile(join(machine, "bin", name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }

  const done: string[] = [];
  async function apply(source: string) {
    const file = folder.at(`${crypto.randomUUID()}.ts`);
    await Deno.writeTextFile(file, source);
    const module = await import(pathToFileURL(file).href);
    await using site = await open(module, { ...options, stage: "staging", vars: { image: IMAGE } });
    const plan = await site.plan();
    await site.apply(plan, {
      allow: ALLOW_ALL,
      onEvent: (event) => event.type === "step-done" && done.push(`${event.does} ${event.address}`),
    });
    return plan;
  }
  const serving = (...counts: number[]) => counts.map((count) => `HTTPS:443 → HTTP:8080 ×${count}`);

  const example = Deno.readTextFileSync(folder.at("deploy.ts"));
  await apply(example);
  const both = edit(withGuidesDiff(example), "YOUR PUBLIC KEY", key.publicKey.trim());

  await host.root("touch scratch/broken");
  assert.deepEqual(await servedDuring(cloud, () => assert.rejects(apply(both), /health/)), serving(1));
  await host.root("rm scratch/broken");
  assert.deepEqual(await servedDuring(cloud, () => apply(both)), serving(1, 2));
  assert.deepEqual(done.filter((step) => /^(?!create).* aws\.(instance|targetAttachment)\.web-0$/.test(step)), []);
  // The files are the user's, and the migration runs node.
  assertOrder(done, ["create ssh.user.web0", "create ssh.release.app[web0:upload]"]);
  assertOrder(done, ["create ssh.package.web0", "create ssh.release.app[migrate]"]);

  let alone = edit(both, /const userData = .*?(?=const targetGroup)/s, "");
  alone = edit(edit(alone, /const servers = .*?^ {2}\}\);/ms, ""), "servers, app", "app");
  assert.deepEqual(actions(await apply(alone)), [
    "delete aws.instance.web-0",
    "delete aws.instance.web-0[profile]",
    "delete aws.targetAttachment.web-0",
  ]);
  assertOrder(done, ["delete aws.targetAttachment.web-0", "delete aws.instance.web-0"]);
  assert.deepEqual(await served(cloud), serving(1));
});
