import { Buffer } from "node:buffer";
import { assert } from "../harness/assert.ts";
import { assertFails, source, startInProcess } from "./support.ts";

const DEPLOY = source(`export default deployment({ vars: {
  s: z.string().optional(), n: z.number().optional(), b: z.boolean().optional(), list: z.array(z.string()).optional(),
  map: z.record(z.string(), z.string()).optional(), maybe: z.string().nullable().optional(), any: z.unknown().optional(),
  pick: z.enum(["1.10", "no"]).optional(), size: z.literal([1, 2]).optional(), replicas: z.number().optional(),
} }, ({ vars }) => ({ seen: JSON.stringify(vars) }));`);

async function start() {
  const cli = await startInProcess({ "deploy.ts": DEPLOY });
  const seen = async (...flags: string[]) => JSON.parse((await cli.json("plan", ...flags)).outputs[0].after);
  return { ...cli, seen };
}

Deno.test("values are converted by the schema, and text stays as typed", async () => {
  await using cli = await start();
  const cases: [string, string, object][] = [
    ["v.yaml", "s: 1.10\nn: 1.10\nb: yes", { s: "1.10", n: 1.1, b: true }],
    ["v.yaml", "s: 012345678901\nlist: [no, 1e3, 0x10, True]", {
      s: "012345678901",
      list: ["no", "1e3", "0x10", "True"],
    }],
    ["v.yaml", "%YAML 1.1\n---\ns: no\nmap: {1.10: 2001-01-01}\n---\n", { s: "no", map: { "1.10": "2001-01-01" } }],
    ["v.yaml", "pick: 1.10\nsize: 2\nmaybe: ~\nn:\nany: {a: 1}", { pick: "1.10", size: 2, maybe: null, any: { a: 1 } }],
    ["v.yml", "any: &d {a: x}\nmap: {<<: *d, b: 2.0}", { any: { a: "x" }, map: { a: "x", b: "2.0" } }],
    ["v.yaml", "# nothing yet\n", {}],
    ["v.json", '{"s": 1.10, "n": "3", "list": [12345678901234567890]}', {
      s: "1.10",
      n: 3,
      list: ["12345678901234567890"],
    }],
    ["v.json", '// why\n{"s": "a//b,]", /* c */ "maybe": null, "b": false,}', { s: "a//b,]", maybe: null, b: false }],
    [".env", "# c\nexport s = a#b # c\nn=3\nlist=a, b\nb=off", { s: "a#b", n: 3, list: ["a", "b"], b: false }],
    [".env.prod", `s="l1\\n\\"$HOME\\"" # c\nmaybe='a\\n\nb'`, { s: 'l1\n"$HOME"', maybe: "a\\n\nb" }],
    ["v.env", "s=\nmaybe=a=b", { s: "", maybe: "a=b" }],
    ["no-extension", "s=a: b", { s: "a: b" }],
    ["no-extension", "s: a=b", { s: "a=b" }],
  ];
  for (const [name, text, expected] of cases) {
    cli.write(name, text);
    assert.deepEqual(await cli.seen("--vars", name), expected, text);
  }
});

Deno.test("a replacement character that a file spells out is text like any other", async () => {
  await using cli = await start();
  cli.write("v.env", "s=a\ufffdb");
  assert.deepEqual(await cli.seen("--vars", "v.env"), { s: "a\ufffdb" });
});

Deno.test("each format is read in each encoding and with each line ending", async () => {
  await using cli = await start();
  const s = "Zürich 東京 שלום 🙂";
  const texts = { "v.yaml": `s: ${s}\nn: 1\n`, "v.json": `{"s": "${s}",\n"n": 1}`, "v.env": `s=${s}\nn=1\n` };
  for (const [name, text] of Object.entries(texts)) {
    const windows = text.replaceAll("\n", "\r\n");
    const wide = (bom: string) => Buffer.from(bom + windows, "utf16le");
    for (
      const form of [`\ufeff${windows}`, text.replaceAll("\n", "\r"), wide("\ufeff"), wide("\ufeff").swap16()]
    ) {
      cli.write(name, form);
      assert.deepEqual(await cli.seen("--vars", name), { s, n: 1 });
    }
  }
});

Deno.test("a later file wins, and --var wins over files", async () => {
  await using cli = await start();
  cli.write("a é#%.yaml", "s: a\nn: 1\nb: true");
  cli.write("b.env", "s=b\nn=2");
  const flags = ["--var", "s=x=y", "--vars", "a é#%.yaml", "--vars", "b.env"];
  assert.deepEqual(await cli.seen(...flags), { s: "x=y", n: 2, b: true });
});

Deno.test("a bad file is refused with its line, and no value is quoted", async () => {
  await using cli = await start();
  const level = (i: number) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`;
  const cases: [string, string | Uint8Array, RegExp][] = [
    ["v.yaml", "n: 1\ns: hunter2: x", /not valid YAML.*v.yaml:2/],
    ["v.yaml", "s:\u00a0hunter2\nn: 1", /no-break spaces/],
    ["v.yaml", "s: !hunter2", /starts with !.*v.yaml:1/],
    ["v.yaml", "s: *hunter2", /no anchor.*v.yaml:1/],
    ["v.yaml", "s: a\ns: hunter2", /s is there twice.*v.yaml:2/],
    ["v.yaml", "s: a\n---\ns: hunter2", /second YAML document/],
    ["v.yaml", "- hunter2", /give each variable a value/],
    ["v.yaml", ["a0: &a0 x", ...Array.from({ length: 30 }, (_, i) => level(i))].join("\n"), /aliases expand/],
    ["v.yaml", "any: &a [*a]", /inside its own anchor|aliases expand/],
    ["v.yaml", "replica: hunter2", /replica: .*Did you mean "replicas"\?/],
    ["v.yaml", "n: hunter2", /variable n: Takes number/],
    ["v.json", '{\n"s": hunter2}', /not valid JSON.*v.json:2/],
    ["v.json", '{"s": "hunter2"\n\n"n": 1}', /not valid JSON.*v.json:3/],
    ["v.json", "[".repeat(100_000) + "]".repeat(100_000), /nested too deeply/],
    ["v.json", `{"any": [${"1,".repeat(100_001)}1]}`, /more than 100,000 values/],
    ["v.yaml", `any: [${"1,".repeat(400_000)}1]`, /more than 100,000 values/],
    ["v.yaml", `any:\n${"- ".repeat(50_000)}1`, /nested too deeply/],
    ["v.yaml", `s: &s ${"x".repeat(100_000)}\nlist: [${Array(200).fill("*s")}]`, /aliases expand.*10 MB/],
    ["v.yaml", `n: 1\n${"}".repeat(200_000)}`, /not valid YAML.*v.yaml:2/],
    ["v.yaml", `n: 1\nany: { a: [1,\n  ${",".repeat(50_000)}] }`, /not valid YAML.*v.yaml:3/],
    ["v.env", Array.from({ length: 5000 }, (_, i) => `x${i}=1\n`).join(""), /^(.*\n){39}.* 4,960 more.\n.*x4999.*\n$/],
    ["v.env", "n=1\n".repeat(100_001), /more than 100,000 values/],
    ["v.env", "n=1\nhunter2", /not KEY=VALUE.*v.env:2/],
    ["v.env", 's="hunter2\nn=1', /no closing ".*v.env:1/],
    ["v.env", "s='a'hunter2", /Text follows/],
    ["v.env", Buffer.from("n=1\ns=Zürich", "latin1"), /UTF-16 \(line 2\). Save it as UTF-8/],
    ["v.env", Buffer.from("s=hunter2", "utf16le"), /UTF-16 \(line 1\). Save it as UTF-8/],
    ["v.env", "#".repeat(10 * 2 ** 20 + 1), /larger than 10 MB/],
  ];
  for (const [name, text, message] of cases) {
    cli.write(name, text);
    const result = await cli.run("plan", "--vars", name);
    assertFails(result, 1, message);
    assert.doesNotMatch(result.stderr, /hunter2/);
  }
  assertFails(await cli.run("plan", "--vars", "."), 1, /it is a folder/);
  assertFails(await cli.run("plan", "--var", "s", "hunter2"), 1, /^Error: --var takes NAME=VALUE(?!.*hunter2)/);
});
