import { dirname, join, relative } from "node:path";
import ts from "typescript";
import { findCycle } from "../lib/util/dag.ts";
import { assert } from "./harness/assert.ts";

const root = dirname(import.meta.dirname!);

function sources(folder: string): string[] {
  return [...Deno.readDirSync(join(root, folder))].flatMap(({ name, isDirectory }) =>
    isDirectory ? sources(`${folder}/${name}`) : name.endsWith(".ts") ? `${folder}/${name}` : []
  );
}

/** `target` is a path from the root, or a bare specifier. An `eager` import is loaded with the file. */
const imports = ["lib", "providers"].flatMap(sources).flatMap((file) => {
  const found: { file: string; target: string; eager: boolean }[] = [];
  function add(node: ts.Node | undefined, eager: boolean) {
    if (!node || !ts.isStringLiteral(node)) return;
    const target = node.text.startsWith(".") ? relative(root, join(root, dirname(file), node.text)) : node.text;
    found.push({ file, target, eager });
  }
  function visit(node: ts.Node) {
    if (ts.isImportDeclaration(node)) add(node.moduleSpecifier, !node.importClause?.isTypeOnly);
    if (ts.isExportDeclaration(node)) add(node.moduleSpecifier, !node.isTypeOnly);
    if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) {
      add(node.arguments[0], false);
    }
    ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile(file, Deno.readTextFileSync(join(root, file)), ts.ScriptTarget.ESNext));
  return found;
});

function assertNone(offends: (each: typeof imports[number]) => boolean): void {
  assert.ok(imports.length > 500, "the scan has missed the imports");
  assert.deepEqual(imports.filter(offends).map(({ file, target }) => `${file} → ${target}`), []);
}

Deno.test("the engine imports no provider", () => {
  assertNone(({ file, target }) =>
    file.startsWith("lib/") && !(file === "lib/provider.ts" && target === "providers/drain.ts") &&
    /^(providers\/|davit\b)/.test(target)
  );
});

Deno.test("a provider imports only itself and the public API", () => {
  assertNone(({ file, target }) =>
    /^providers\/\w+\//.test(file) &&
    (target.endsWith(".ts") && !target.startsWith("@") && !target.startsWith(file.split("/", 2).join("/")) ||
      /^davit\b/.test(target) && target !== "davit/provider")
  );
});

Deno.test("data flows one way through the engine", () => {
  const layers = ["util", "calls", "model", "state", "runtime", "plan", "apply", "site", "import", "cli|testing"];
  const layerOf = (path: string) => layers.findIndex((names) => new RegExp(`^lib/(${names})/`).test(path));
  assertNone(({ file, target }) => layerOf(file) >= 0 && layerOf(target) > layerOf(file));
});

Deno.test("no files import each other in a circle, types included", () => {
  const byFile = Map.groupBy(imports, ({ file }) => file);
  assert.ok(byFile.has("lib/plan/planner.ts"));
  assert.deepEqual(findCycle([...byFile.keys()], (file) => byFile.get(file)?.map(({ target }) => target) ?? []), []);
});

Deno.test("SDKs load on first use", () => {
  const isSdk = (path: string) => /^(@aws-sdk|@google-cloud|google-auth-library)|_sdk\.ts$/.test(path);
  assertNone(({ file, target, eager }) => eager && isSdk(target) && !isSdk(file));
});

Deno.test("each stand-in for the standard library is imported in one file", () => {
  for (const name of ["node:util", "yaml"]) {
    const files = new Set(
      imports.filter(({ file, target }) => target === name && file.startsWith("lib/")).map(({ file }) => file),
    );
    assert.ok(files.size > 0 && files.size <= (name === "yaml" ? 1 : 2), `${name}: ${[...files]}`);
  }
});
