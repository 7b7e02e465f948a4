/** What a build's lazy imports read, against what their chunks export. A bundler checks only the static ones. */
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

const IMPORT = String.raw`import\(String\("(?<path>[^"]+)"\)\)(?<spread>\.then\(\(chunk\)=>\(\{[^}]*\}\)\))?`;

/** The ways in which minified code reads names from one. */
const READS = [
  String.raw`\{(?<names>[\w$:,]+)\}=await ${IMPORT}`,
  String.raw`\(await ${IMPORT}\)\.(?<names>[\w$]+)`,
  String.raw`${IMPORT}\.then\((?:async)?\(\{(?<names>[\w$:,]+)\}`,
  String.raw`${IMPORT},client:"(?<names>\w+)"`,
].map((pattern) => new RegExp(pattern, "g"));

/** Each lazy import in the build that a pattern matches, with its chunk loaded. */
async function* lazyImports(build: string, patterns: RegExp[]) {
  for (const importer of readdirSync(build, { recursive: true, encoding: "utf8" }).filter((f) => f.endsWith(".js"))) {
    const code = await Deno.readTextFile(join(build, importer));
    for (const { groups } of patterns.flatMap((pattern) => [...code.matchAll(pattern)])) {
      const { path, spread, names } = groups!;
      const chunk = await import(pathToFileURL(join(build, dirname(importer), path)).href);
      yield { importer, path, names, exported: spread ? { ...chunk.default, ...chunk } : chunk };
    }
  }
}

/** Loads every chunk that is imported lazily, and returns their paths. */
export function loadChunks(build: string) {
  return Array.fromAsync(lazyImports(build, [new RegExp(IMPORT, "g")]), ({ path }) => path);
}

export async function lazyReads(build: string) {
  return (await Array.fromAsync(lazyImports(build, READS))).flatMap(({ importer, names, exported }) =>
    names.split(",").map((binding) => binding.split(":")[0]).map((name) => ({
      importer,
      name,
      found: name in exported,
    }))
  );
}
