import * as aws from "davit/aws";
import { preview } from "davit/testing";
import { deployment } from "davit";
import { renderChange } from "../../lib/cli/render/plan.ts";
import { paint } from "../../lib/cli/text.ts";
import { assert } from "../harness/assert.ts";
import { mem, startMemoryProject } from "../harness/memory/mod.ts";
import { source, startInProcess } from "./support.ts";
import type { Plan } from "davit";

const textOf = ({ changes }: Pick<Plan, "changes">, whole = false) =>
  changes.flatMap((change) => renderChange(change, { whole })).map((line) => paint(line)).join("\n");

Deno.test("a link shows what it points at", async () => {
  await using project = await startMemoryProject();
  const code = (flavour: number, port = 1) => () => mem.door(`d${port}`, { port, pool: mem.pool("a", { flavour }) });
  assert.match(textOf(await project.deploy(code(0))), /pool +mem.pool.a$/m);
  assert.match(textOf(await project.plan(code(0, 2))), /pool +"pool-1" \(mem.pool.a\)$/m);
  assert.match(textOf(await project.plan(code(1))), /pool +"pool-1" \(mem.pool.a\) → mem.pool.a \(new\)$/m);
});

Deno.test("durations keep their units, and defaults that nobody wrote need --verbose", async () => {
  const plan = await preview(deployment({}, () => {
    const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
    const healthCheck = { path: "/up", interval: "90s" };
    return aws.targetGroup("web", { vpc, protocol: "HTTP", port: 80, healthCheck, deregistrationDelay: "5m" });
  }));
  const [brief, whole] = [textOf(plan), textOf(plan, true)];
  assert.match(brief, /deregistrationDelay +5m$/m);
  assert.deepEqual(brief.match(/healthCheck\..*/g)?.map((line) => line.split(/ +/).join(" ")), [
    'healthCheck.path "/up"',
    "healthCheck.interval 1m30s",
  ]);
  assert.ok(whole.match(/healthCheck\./g)!.length > 2, whole);
});

const envFile = (workers: number, password: string, wrap = (text: string) => text) =>
  source(
    `export const a = local.file("a", { path: "a.env", content: ${
      wrap(
        `text\`WORKERS=${workers}\\nPIN=\${secret("${password}")}\\nUP=\${secret("${password}").map((s) => s.toUpperCase())}\``,
      )
    } });`,
  );

Deno.test("text masks only its secret parts, however short or reshaped", async () => {
  await using cli = await startInProcess({ "deploy.ts": envFile(8, "qz") });
  await cli.ok("apply", "--yes");
  cli.write("deploy.ts", envFile(0, "xj"));
  const { stdout } = await cli.ok("plan");
  assert.match(stdout, /- WORKERS=8\n +\+ WORKERS=0\n +PIN=\(secret\)\n +UP=\(secret\)/);
  assert.doesNotMatch(stdout + (await cli.ok("plan", "--json")).stdout, /=(qz|xj)/i);

  cli.write("deploy.ts", envFile(0, "xj", (text) => `secret(${text})`));
  assert.doesNotMatch((await cli.ok("plan", "--json")).stdout, /WORKERS/);
  cli.write("deploy.ts", envFile(0, "xj"));
  cli.write("a.env", "TYPED=by-hand");
  assert.doesNotMatch((await cli.ok("plan", "--json")).stdout, /by-hand/);
});

Deno.test("a failed check says so, with its output unless the command has a secret", async () => {
  const command = (environment: string) =>
    source(
      `export const c = local.command("c", { run: "true", check: "echo port closed $$; false", environment: ${environment} });`,
    );
  await using cli = await startInProcess({ "deploy.ts": command("{}") });
  await cli.ok("apply", "--yes");
  for (const { stdout } of [await cli.ok("plan", "--out", "plan.json"), await cli.run("check")]) {
    assert.match(stdout, /~ local.command.c +its check failed\n +\| port closed \d+\n\n/);
  }
  await cli.ok("apply", "--plan", "plan.json", "--yes");

  cli.write("deploy.ts", command('{ KEY: secret("hunter22") }'));
  await cli.ok("apply", "--yes");
  assert.match((await cli.ok("plan")).stdout, /its check failed\n\n/);
});

Deno.test("a new deployment in a shared database is warned only of a near miss", async () => {
  await using project = await startMemoryProject({ name: "shop", stage: "production" });
  await project.deploy(() => mem.net("a", {}));
  const warningsFor = async (name: string, stage: string) => {
    await using site = await project.open(() => ({}), { name, stage });
    return (await site.plan()).warnings.length;
  };
  const pairs = [["billing", "production"], ["shop", "staging"], ["shop", "prod"], ["shpo", "production"], [
    "shop",
    "default",
  ]];
  const counts = [];
  for (const [name, stage] of pairs) counts.push(await warningsFor(name, stage));
  assert.deepEqual(counts, [0, 0, 1, 1, 1]);
});
