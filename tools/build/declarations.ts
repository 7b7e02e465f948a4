/** Writes type declarations that stand alone, so that `deno check` and editors need no registry. */
import { dirname, join, posix, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import config from "../../deno.json" with { type: "json" };
import { CHECKOUT } from "./shell.ts";

const ZOD = dirname(fileURLToPath(import.meta.resolve("zod")));

/** Stands for the cloud SDKs. Their types are tens of megabytes, and no prop or output mentions one. */
const SDK = "sdk.d.ts";

const ownModules = Object.entries(config.imports).filter(([, target]) => target.startsWith("./"));

const OPTIONS: ts.CompilerOptions = {
  declaration: true,
  emitDeclarationOnly: true,
  noCheck: true,
  strict: true,
  types: [],
  allowImportingTsExtensions: true,
  resolveJsonModule: true,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  lib: ["lib.esnext.d.ts", "lib.dom.d.ts"],
  paths: {
    ...Object.fromEntries(ownModules.map(([name, path]) => [name, [join(CHECKOUT, path)]])),
    "zod": [join(ZOD, "index.d.ts")],
    "zod/*": [join(ZOD, "*")],
  },
};

/** Declares these modules of the checkout, and all that their types mention. `a/b.ts` becomes `a/b.d.ts`. */
export async function writeDeclarations(entries: readonly string[], folder: string): Promise<void> {
  const files = new Set(entries.map((entry) => join(CHECKOUT, entry)));
  const program = ts.createProgram([...files], OPTIONS);
  const write = async (path: string, text: string): Promise<void> => {
    await Deno.mkdir(dirname(join(folder, path)), { recursive: true });
    await Deno.writeTextFile(join(folder, path), text);
  };
  await write(SDK, "export {};\n");

  for (const file of files) {
    let text = declarationOf(program, file);
    // Deno finds a local declaration only by its own path. The last goes first, so that the positions hold.
    for (const { text: specifier, pos } of specifiersIn(text).toReversed()) {
      if (specifier.startsWith("node:")) continue;
      const found = ts.resolveModuleName(specifier, file, OPTIONS, ts.sys).resolvedModule?.resolvedFileName;
      if (found) files.add(resolve(found));
      else if (!Object.hasOwn(config.imports, specifier)) throw new Error(`${file}: cannot resolve "${specifier}".`);
      const path = posix.relative(posix.dirname(placeOf(file)), found ? placeOf(resolve(found)) : SDK);
      const start = text.indexOf(specifier, pos);
      text = `${text.slice(0, start)}${path.startsWith("../") ? "" : "./"}${path}${
        text.slice(start + specifier.length)
      }`;
    }
    // What is imported from the SDKs is not there to be checked.
    await write(placeOf(file), `// @ts-nocheck\n${text}`);
  }
}

function specifiersIn(declaration: string): ts.StringLiteral[] {
  const found: ts.StringLiteral[] = [];
  function visit(node: ts.Node): void {
    const named = ts.isImportDeclaration(node) || ts.isExportDeclaration(node)
      ? node.moduleSpecifier
      : ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument) && node.argument.literal;
    if (named && ts.isStringLiteral(named)) found.push(named);
    ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile("module.d.ts", declaration, ts.ScriptTarget.ESNext));
  return found;
}

function placeOf(file: string): string {
  const path = file.startsWith(ZOD) ? join("zod", relative(ZOD, file)) : relative(CHECKOUT, file);
  return path.replaceAll("\\", "/").replace(/(\.d)?\.ts$/, ".d.ts");
}

function declarationOf(program: ts.Program, file: string): string {
  if (file.endsWith(".d.ts")) return Deno.readTextFileSync(file);
  let declaration = "";
  const { diagnostics } = program.emit(program.getSourceFile(file)!, (_, text) => declaration = text);
  const problems = diagnostics.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"));
  if (problems.length > 0) throw new Error(`Cannot declare the types of ${file}:\n${problems.join("\n")}`);
  return declaration;
}
