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

export async function lazyReads(build: string) {
  const reads: { importer: string; name: string; found: boolean }[] = [];
  for (const importer of readdirSync(build, { recursive: true, encoding: "utf8" }).filter((f) => f.endsWith(".js"))) {
    const code = await Deno.readTextFile(join(build, importer));
    for (const { groups } of READS.flatMap((pattern) => [...code.matchAll(pattern)])) {
      const chunk = await import(pathToFileURL(join(build, dirname(importer), groups!.path)).href);
      const exported = groups!.spread ? { ...chunk.default, ...chunk } : chunk;
      const names = groups!.names.split(",").map((binding) => binding.split(":")[0]);
      reads.push(...names.map((name) => ({ importer, name, found: name in exported })));
    }
  }
  return reads;
}
