// deno-lint-ignore-file no-control-regex
import type { Change, Plan, ValueChange } from "davit";
import * as fc from "fast-check";
import type { System } from "../../lib/cli/system.ts";
import { Output } from "../../lib/cli/output.ts";
import { Progress } from "../../lib/cli/progress.ts";
import { toDot, toMermaid } from "../../lib/cli/render/diagram.ts";
import { diffLines } from "../../lib/cli/render/diff.ts";
import { withoutColour } from "../../lib/cli/text.ts";
import { renderMarkdown } from "../../lib/cli/render/markdown.ts";
import { renderPlan } from "../../lib/cli/render/plan.ts";
import { renderSummary } from "../../lib/cli/render/summary.ts";
import { renderChanges } from "../../lib/cli/render/values.ts";
import { widthOf } from "../../lib/cli/columns.ts";
import { type Line, paint } from "../../lib/cli/text.ts";
import { assert } from "../harness/assert.ts";
import { filesOf, sink, startInProcess } from "./support.ts";

const VIEW = { cwd: "/project", whole: false };
const textOf = (lines: Line[]) => lines.map((line) => paint(line)).join("\n");
const rows = (change: Omit<ValueChange, "path">, whole = false) =>
  renderChanges([{ path: "p", ...change }], false, { whole }).slice(1).map((line) => paint(line).slice(6));

function planOf(changes: Partial<Change>[], more: Partial<Plan> = {}): Plan {
  return {
    ...{ version: 1, name: "deploy", stage: "prod", state: "/project/.davit/state.db", serial: 1, selection: {} },
    ...{ locations: [], outputs: [], steps: [], warnings: [], ...more },
    changes: changes.map((change) => ({
      address: "a.b.c",
      type: "a.b",
      action: "update",
      needs: [],
      props: [],
      ...change,
    })),
  };
}

Deno.test("a plan has the documented layout", () => {
  const plan = planOf([{
    address: "aws.vpc.main",
    props: [
      { path: "tags.Team", before: "web", after: "platform" },
      { path: "enableDnsHostnames", before: false, after: true, drifted: true },
    ],
  }, {
    ...{ address: "aws.subnet.inner", action: "replace", order: "delete-first", reason: "the ranges overlap" },
    props: [{ path: "cidrBlock", before: "10.0.1.0/24", after: "10.0.1.0/25", forcesReplacement: true }],
  }, {
    ...{
      address: "aws.routeTableAssociation.inner",
      hints: {
        names: { "subnet-0a1b": "aws.subnet.inner", "aws.subnet.inner.id": "aws.subnet.inner" },
        durations: [],
        defaults: {},
      },
      action: "replace",
      reason: "because aws.subnet.inner is replaced",
    },
    props: [{ path: "subnet", before: "subnet-0a1b", after: { $unknown: "aws.subnet.inner.id" } }],
  }], { locations: [{ provider: "aws", location: { account: "123456789012", region: "us-east-1" } }] });
  assert.equal(
    textOf(renderPlan(plan, VIEW)),
    `deploy · stage prod · .davit/state.db · aws 123456789012 us-east-1

~ aws.vpc.main
    tags.Team             "web" → "platform"
    enableDnsHostnames    false → true          changed outside Davit
± aws.subnet.inner                              replace, old one first: the ranges overlap
    cidrBlock             "10.0.1.0/24" → "10.0.1.0/25"    forces replacement
± aws.routeTableAssociation.inner               replace, because aws.subnet.inner is replaced
    subnet                "subnet-0a1b" (aws.subnet.inner) → aws.subnet.inner (new)

Plan: 1 to update, 2 to replace.`,
  );
});

Deno.test("lists are compared item by item", () => {
  const before = [{ port: 22 }, { port: 80 }, { port: 443 }];
  assert.deepEqual(rows({ before, after: [{ port: 80 }, { port: 443 }, { port: 1, group: { $unknown: "g" } }] }), [
    "- { port: 22 }",
    "+ { port: 1, group: (known after apply) }",
    "  … 2 items unchanged",
  ]);
});

Deno.test("the order of an item's keys is no change", () => {
  const before = [{ port: 22, from: { a: 1, b: 2 } }, { port: 80, cidr: "x" }];
  const after = [{ from: { b: 2, a: 1 }, port: 22 }, { cidr: "x", port: 81 }];
  assert.deepEqual(rows({ before, after }), [
    '- { port: 80, cidr: "x" }',
    '+ { port: 81, cidr: "x" }',
    "  … 1 item unchanged",
  ]);
});

Deno.test("long text is a bounded diff that shows the change, wherever it is", () => {
  const lines = Array.from({ length: 5000 }, (_, i) => `line ${i}`);
  const before = lines.join("\n");
  assert.deepEqual(rows({ before, after: lines.with(2500, "new").join("\n") }), [
    ...["  … 2498 lines unchanged", "  line 2498", "  line 2499", "- line 2500", "+ new"],
    ...["  line 2501", "  line 2502", "  … 2497 lines unchanged"],
  ]);
  const rewritten = { before, after: before.toUpperCase() };
  assert.deepEqual([rows(rewritten).length, rows(rewritten, true).length], [41, 10_000]);
  const long = "x".repeat(1_000_000);
  assert.match(
    rows({ before: `${long}old${long}`, after: `${long}new${long}` }).join("\n"),
    /^[^]{1,400}\+ newx[^]{1,400}$/,
  );
  assert.deepEqual(rows({ before: "a\nb\n", after: "a\nb" }).at(-1), "+ (no line break at the end)");
});

Deno.test("a diff holds both sides, in order", () => {
  const check = (before: string[], after: string[]) => {
    const without = (mark: string) => diffLines(before, after).filter((e) => e.mark !== mark).map(({ text }) => text);
    assert.deepEqual([without("+"), without("-")], [before, after]);
  };
  const lines = fc.array(fc.constantFrom("a", "b", "c", ""));
  fc.assert(fc.property(lines, lines, check), { seed: 1 });
  const many = Array.from({ length: 3000 }, (_, i) => String(i % 700));
  check(many, many.toReversed());
});

const NASTY = '\x1b[2J\r\x9b\u202e\n```\n<img src=x> "]; @all \\';

Deno.test("users' text stays text in every rendering", () => {
  const props = [{ path: NASTY, before: NASTY, after: [NASTY] }];
  const plan = planOf([{ address: NASTY, reason: NASTY, props }], { name: NASTY, warnings: [NASTY] });
  const nodes = [{ address: NASTY, type: "a.b", changes: plan.changes }];
  const diagram = { name: NASTY, stage: "", nodes, edges: [] };
  const [markdown, mermaid, dot] = [renderMarkdown(plan, VIEW), toMermaid(diagram), toDot(diagram)];
  for (const text of [textOf(renderPlan(plan, VIEW)), markdown, mermaid, dot]) {
    assert.doesNotMatch(text, /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]/);
  }
  assert.doesNotMatch(markdown.replace(/(`{4})[^]*?\1/g, ""), /<img|@all|```/);
  assert.match(mermaid, /^ {2}n0\["[\w #;]+"\]:::update$/m);
  assert.doesNotMatch(dot.replace(/"(\\.|[^"\\])*"/g, ""), /img|@all/);
});

Deno.test("markdown fits a comment, and keeps the deletions", () => {
  const many = Array.from({ length: 5000 }, (_, i) => ({ address: `aws.subnet.n${i}` }));
  const text = renderMarkdown(planOf([...many, { address: "aws.vpc.x", action: "delete", needs: ["delete"] }]), VIEW);
  assert.ok(text.length < 65_536);
  assert.match(
    text,
    /5000 to update, 1 to delete[^]*- aws.vpc.x[^]*Left out to fit a comment: the values, \d+ changes/,
  );
});

Deno.test("the summary tells how objects were left", () => {
  const states = [{ address: "ssh.release.app[web1]", state: "rolled back" }];
  const lines = renderSummary({ result: "failed", ms: 5, done: [], failed: [], skipped: [], states }, false);
  assert.match(textOf(lines), /app\[web1\] +rolled back/);
});

Deno.test("colour is for terminals, unless NO_COLOR is set", async () => {
  await using cli = await startInProcess({ "deploy.ts": filesOf({ a: "1" }) });
  assert.match((await cli.call(["plan"], { terminal: true })).stdout, /\x1b\[32m\+ local.file.a/);
  assert.doesNotMatch((await cli.call(["plan"], { terminal: true, env: { NO_COLOR: "1" } })).stdout, /\x1b/);
  const { stdout, stderr } = await cli.ok("apply", "--yes");
  assert.doesNotMatch(stdout + stderr, /\x1b/);
});

Deno.test("live progress fits the terminal, and says what steps wait for", async () => {
  const drawn = Promise.withResolvers<string>();
  const stderr = { ...sink(true, { columns: 60, rows: 8 }), write: (text: unknown) => drawn.resolve(String(text)) };
  const system = { stderr, env: {} } as unknown as System;
  const steps = [{ id: 9, address: "a.b.next", does: "create", after: [0] }];
  using progress = new Progress({ system, out: new Output(system), signal: new AbortController().signal }, { steps });
  const base = { version: 1, time: "", does: "create" };
  progress.onEvent({ ...base, type: "started", total: 10 });
  for (const step of [0, 1, 2, 3]) {
    progress.onEvent({ ...base, type: "step-started", step, address: "界".repeat(step * 20) });
  }
  progress.onEvent({ ...base, type: "step-waiting", step: 0, address: "", what: "the gateway" });

  const lines = withoutColour(await drawn.promise).trim().split("\n");
  assert.ok(lines.length < 8 && lines.every((line) => widthOf(line) < 60), lines.join("\n"));
  assert.match(lines.join("\n"), /waiting for the gateway[^]*a.b.next waits for[^]*0\/10 done · 4 running/);
});

Deno.test("a plan for a folder of 20,000 files fits on a screen", () => {
  const file = `644 ${"0".repeat(64)}`;
  const props = Array.from({ length: 20_000 }, (_, n) => ({
    path: `files.assets/${n}.js`,
    ...n % 4 > 0 && { before: file },
    ...n % 4 < 3 && { after: file.replace("0", "1") },
  }));
  const plan = planOf([{ props: [...props, { path: "owner", before: "a", after: "b" }] }]);
  const lines = renderPlan(plan, VIEW);
  assert.ok(lines.length <= 24);
  assert.match(textOf(lines), /19994 more in files: 9997 changed, 4999 removed, 4998 added.*\n +owner/);
  assert.ok(renderPlan(plan, { ...VIEW, whole: true }).length > 20_000);
});
