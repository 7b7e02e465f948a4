/** Builds the folder that the package, the installed command and the binary all consist of. */
import { readdirSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import config from "../../deno.json" with { type: "json" };
import { writeDeclarations } from "./declarations.ts";
import { notices } from "./notices.ts";
import { CHECKOUT, deno, removeFolder } from "./shell.ts";

const MODULES = Object.values(config.exports);

const DENO_REQUIRE =
  /import ?\{ ?createRequire as \w+ ?\} ?from ?"node:module";\s*var ([\w$]+) ?= ?\w+\(import\.meta\.url\);/;
const BUILTIN_REQUIRE =
  "function require(name){const found=globalThis.process.getBuiltinModule(name);if(found)return found;" +
  'throw Object.assign(new Error(`Cannot find module ${name}`),{code:"MODULE_NOT_FOUND"})}';

const bundled = (source: string): string => source.replace(/\.ts$/, ".js");

/** Fills `folder`. An earlier build there is replaced once the new one is whole, and anything else is left alone. */
export async function bundle(folder: string): Promise<void> {
  await ensureReplaceable(folder);
  await Deno.mkdir(dirname(folder), { recursive: true });
  const draft = await Deno.makeTempDir({ dir: dirname(folder), prefix: ".davit-" });
  try {
    await fill(join(draft, "new"));
    await removeFolder(folder);
    await Deno.rename(join(draft, "new"), folder);
  } finally {
    await removeFolder(draft);
  }
}

async function ensureReplaceable(folder: string): Promise<void> {
  if (!await Deno.lstat(folder).catch(() => undefined) || await isBuild(folder)) return;
  throw new Error(`${folder} exists, and is not a build of Davit. Move it away, or choose another place.`);
}

export async function isBuild(folder: string): Promise<boolean> {
  const text = await Deno.readTextFile(join(folder, "deno.json")).catch(() => "");
  return text.includes(`"${config.name}"`) && text.includes(`"${bundled(config.imports.davit)}"`);
}

async function fill(folder: string): Promise<void> {
  // Splitting keeps each lazy import lazy, and lets the command and a deployment share one copy of every module.
  const bundling = deno(
    ...["bundle", "--frozen", "--code-splitting", "--minify", "--outdir", folder],
    // ssh2 tries these native addons, and does without them.
    ...["--external=cpu-features", "--external=*.node"],
    ...["main.ts", ...MODULES],
  );
  const results = await Promise.allSettled([bundling, writeDeclarations(MODULES, join(folder, "types"))]);
  for (const result of results) if (result.status === "rejected") throw result.reason;

  for (const path of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const file = join(folder, path);
    if (path.endsWith(".js")) await edit(file, (code) => withCommonJs(withLazyImports(code, dirname(file))));
  }
  for (const module of MODULES) {
    const types = posix.relative(posix.dirname(module), posix.join("types", module.replace(/\.ts$/, ".d.ts")));
    await edit(join(folder, bundled(module)), (code) => `// @ts-self-types="./${types}"\n${code}`);
  }
  await Deno.writeTextFile(join(folder, "deno.json"), `${JSON.stringify(configuration(), null, 2)}\n`);
  await Deno.writeTextFile(join(folder, "NOTICES"), await notices("main.ts"));
  await Deno.copyFile(join(CHECKOUT, "LICENSE"), join(folder, "LICENSE"));
}

function withLazyImports(code: string, folder: string): string {
  return code.replace(/\bimport\("(\.[./]*\/[\w/.-]+\.js)"\)/g, (_, path) => {
    // At every start, Deno reads each chunk that a literal `import()` names, which would be megabytes of SDKs.
    const hidden = `import(String("${path}"))`;
    // The chunk of a CommonJS package has only a default export, where Deno itself also offers each name.
    const isCommonJs = /\bexport default [\w$]+\(\)/.test(Deno.readTextFileSync(join(folder, path)));
    return isCommonJs ? `${hidden}.then((chunk)=>({...chunk.default,...chunk}))` : hidden;
  });
}

/** Gives a chunk what the CommonJS packages in it take for granted. */
function withCommonJs(code: string): string {
  // ssh2 and Google's client name their own folder as they load, though they read nothing from it.
  const folder = code.includes("__dirname") ? 'const __dirname="/";' : "";
  // Deno supplies `require` by editing the bundler's helper, which it does not recognise in every minified form.
  // Where it does, it imports node:module, which would be a quarter of the time of a short command.
  const own = code.replace(DENO_REQUIRE, "var $1=require;");
  return folder + (own !== code || code.includes("Dynamic require of") ? BUILTIN_REQUIRE : "") + own;
}

async function edit(path: string, change: (text: string) => string): Promise<void> {
  await Deno.writeTextFile(path, change(await Deno.readTextFile(path)));
}

/** It has no lock file, so a deployment's own `npm:` imports have none to alter. */
function configuration(): object {
  const { name, version, license, unstable } = config;
  const exports = Object.entries(config.exports).map(([path, source]) => [path, bundled(source)]);
  const imports = exports.map(([path, file]) => [posix.join("davit", path), file]);
  return {
    name,
    version,
    license,
    unstable,
    lock: false,
    exports: Object.fromEntries(exports),
    imports: Object.fromEntries(imports),
  };
}
