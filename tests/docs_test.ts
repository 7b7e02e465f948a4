import { dirname, join } from "node:path";
import { REFERENCE, reference } from "../tools/reference.ts";
import { assert } from "./harness/assert.ts";
import { standInCalls } from "./harness/aws/mod.ts";
import { tempFolder } from "./harness/folder.ts";

const root = dirname(import.meta.dirname!);
const pages = ["README.md", ...Array.from(Deno.readDirSync(join(root, "docs")), ({ name }) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md")).map((path) => ({ path, text: Deno.readTextFileSync(join(root, path)) }));

Deno.test("the reference is current", async () => {
  const text = await reference();
  assert.ok(text === await Deno.readTextFile(REFERENCE), "Run `deno task reference`.");
  assert.doesNotMatch(text, /^undefined$/m, "Every type needs a description.");
  assert.doesNotMatch(text, /^Outputs: .*`(hasOriginal|isLeftBehind|pins|earlierAttributes)`/m, "These are internal.");
});

Deno.test("the docs name every call that our stand-in answers in moto's place", async () => {
  const { text } = pages.find(({ path }) => path === "docs/testing.md")!;
  const calls = await standInCalls();
  assert.ok(calls.length > 10);
  assert.deepEqual(calls.filter((call) => !new RegExp(`\\b${call.split(":").at(-1)}\\b`).test(text)), []);
});

Deno.test("every link in the docs leads somewhere", () => {
  const links = pages.flatMap(({ path, text }) =>
    Array.from(text.matchAll(/\]\((?!https?:)([^)#]+)/g), ([, target]) => join(root, dirname(path), target))
  );
  assert.ok(links.length > 10);
  for (const link of links) Deno.statSync(link);
});

/** The anchors that GitHub gives a page's headings. A repeated heading gets a number. */
function anchorsOf(text: string) {
  const headings = text.replace(/^ *```.*?^ *```/gms, "").matchAll(/^#+ (.+)$/gm);
  const slugs = Array.from(
    headings,
    ([, title]) => title.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-"),
  );
  return slugs.map((slug, i) => {
    const earlier = slugs.slice(0, i).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

Deno.test("every anchor in a link names a heading", () => {
  const changelog = { path: "CHANGELOG.md", text: Deno.readTextFileSync(join(root, "CHANGELOG.md")) };
  const links = [...pages, changelog].flatMap(({ path, text }) =>
    Array.from(text.matchAll(/\]\((?!https?:)([^)#]*)#([^)]*)\)/g), ([, target, anchor]) => ({
      from: path,
      to: target ? join(dirname(path), target) : path,
      anchor,
    }))
  );
  assert.ok(links.length > 10);
  const broken = links.filter(({ to, anchor }) => !anchorsOf(Deno.readTextFileSync(join(root, to))).includes(anchor));
  assert.deepEqual(broken, []);
});

Deno.test("the docs' samples type-check", async () => {
  await using folder = await tempFolder();
  // What a sample means by "./deploy.ts".
  await Deno.copyFile(join(root, "examples/vpc/deploy.ts"), folder.at("deploy.ts"));
  const samples = pages.flatMap(({ path, text }) =>
    Array.from(text.matchAll(/^```ts\n(.*?)^```/gms), ([, source], i) => {
      // A sample that starts with a file's name can be imported by the others.
      const name = /^\/\/ ((?!deploy)[\w-]+\.ts)\b/.exec(source)?.[1] ?? `${path.replace(/\W/g, "_")}_${i + 1}.ts`;
      Deno.writeTextFileSync(folder.at(name), source);
      return folder.at(name);
    })
  );
  assert.ok(samples.length > 10);
  const args = ["check", "--quiet", "--frozen", "--config", join(root, "deno.json"), ...samples];
  const { success, stderr } = await new Deno.Command(Deno.execPath(), { args, env: { NO_COLOR: "1" } }).output();
  assert.ok(success, new TextDecoder().decode(stderr));
});
