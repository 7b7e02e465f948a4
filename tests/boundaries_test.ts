import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { builtins } from "../providers/mod.ts";
import { assert } from "./harness/assert.ts";

const root = dirname(import.meta.dirname!);
const read = (path: string) => Deno.readTextFileSync(join(root, path));

function sources(folder: string): string[] {
  return readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts")).map((path) => `${folder}/${path}`);
}

function nodesOf(text: string): ts.Node[] {
  const nodes: ts.Node[] = [];
  const visit = (node: ts.Node) => {
    nodes.push(node);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile("source.ts", text, ts.ScriptTarget.ESNext));
  return nodes;
}

// "local" and "random" are also plain words, so they count only in a type's name.
const PROVIDER_WORDS = /\b(aws|gcp|ssh|drain(s|ed|ing)?|rollback|force-reboot)\b/i;
const TYPE_NAME = new RegExp(`\\b(${Object.keys(builtins).join("|")})\\.[a-z]`);

/** The names and texts in a source that belong to a provider. Comments may give examples. */
function providerTerms(source: string): string[] {
  return nodesOf(source).flatMap((node) => {
    const isText = ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node) || ts.isRegularExpressionLiteral(node);
    if (!isText && !ts.isIdentifier(node) && !ts.isPrivateIdentifier(node)) return [];
    const words = node.text.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ");
    const namesProp = isText && node.text === "mode";
    return PROVIDER_WORDS.test(words) || TYPE_NAME.test(node.text) || namesProp ? node.text : [];
  });
}

Deno.test("the engine names no provider, type or prop, in code or in messages", () => {
  const sample = 'if (isDrain(a) || path === "mode") fail(`${a} is no local.file`, AWS_REGION); // as ssh.host';
  assert.deepEqual(providerTerms(sample), ["isDrain", "mode", " is no local.file", "AWS_REGION"]);
  // The entry point passes on what providers share.
  const files = sources("lib").filter((file) => file !== "lib/provider.ts");
  assert.ok(files.length > 100);
  assert.deepEqual(files.flatMap((file) => providerTerms(read(file)).map((term) => `${file}: ${term}`)), []);
});

Deno.test("davit/provider exports what the providers use and the docs list, each under its own name", () => {
  const entry = nodesOf(read("lib/provider.ts"));
  assert.ok(entry.filter(ts.isExportDeclaration).every(({ exportClause }) => exportClause), "List each name.");
  const exports = entry.filter(ts.isExportSpecifier);
  assert.ok(exports.length > 50);
  assert.deepEqual(exports.filter(({ propertyName }) => propertyName).map(({ name }) => name.text), []);

  const used = sources("providers").flatMap((file) =>
    Array.from(read(file).matchAll(/\{([^{}]*)\} from "davit\/provider"/g), ([, names]) => names.match(/\w+/g)!).flat()
  );
  const names = exports.map(({ name }) => name.text).sort();
  assert.deepEqual(names, [...new Set(used)].filter((word) => word !== "type").sort());

  const table = read("docs/custom-types.md").split("\n## Exports\n")[1].match(/^\|.*/gm)!.join();
  assert.deepEqual(Array.from(table.matchAll(/`(\w+)`/g), ([, name]) => name).sort(), names);
});
