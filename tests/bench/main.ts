// `deno task bench`. docs/performance.md explains the parts and the options.
import { cpus, totalmem } from "node:os";
import { messageOf } from "../../lib/util/errors.ts";
import { tempFolder } from "../harness/folder.ts";
import { cachePath } from "../harness/install.ts";
import { type Builds, currentCommit, lazyBuilds } from "./builds.ts";
import { seconds } from "./format.ts";
import { departures, type Options, type PartName, readOptions } from "./options.ts";
import type { Part } from "./part.ts";
import { bucket } from "./parts/bucket.ts";
import { engine } from "./parts/engine.ts";
import { networks } from "./parts/networks.ts";
import { services } from "./parts/services.ts";
import { startup } from "./parts/startup.ts";
import { throttled } from "./parts/throttled.ts";
import { waits } from "./parts/waits.ts";
import { publish, save } from "./publish.ts";
import { targetTable } from "./targets.ts";

const PARTS: Record<PartName, Part<unknown>> = { networks, bucket, throttled, services, waits, startup, engine };

const MACHINE = `${navigator.hardwareConcurrency} cores of ${cpus()[0].model.trim()}, ` +
  `${Math.round(totalmem() / 2 ** 30)} GB, ${Deno.build.os}, Deno ${Deno.version.deno}`;

async function runPart(name: PartName, options: Options, builds: Builds): Promise<void> {
  console.error(name);
  const [part, startedAt] = [PARTS[name], performance.now()];
  const figures = await part.measure(options, builds);
  const heading = `## ${name}, measured in ${seconds((performance.now() - startedAt) / 1000)}`;
  console.log(["", heading, part.describe(figures), targetTable(part.targets(figures)), ""].join("\n\n"));

  const result = { machine: MACHINE, commit: await currentCommit(), figures };
  await save(cachePath("bench", "results.json"), name, result);
  if (options.publish) await publish(name, part, result);
}

async function runParts(options: Options): Promise<void> {
  await using folder = await tempFolder("davit-bench-");
  const builds = lazyBuilds(folder.path, options.against);
  // A commit that is missing should stop the run now, not after the other parts.
  if (options.only.includes("startup") || options.only.includes("engine")) await builds.earlier();

  const failed: PartName[] = [];
  for (const name of options.only) {
    await runPart(name, options, builds).catch((error) => {
      console.error(error);
      failed.push(name);
    });
  }
  const changed = departures(options);
  if (changed.length > 0) console.log(`The targets are meant for the default of ${changed.join(", ")}.`);
  if (failed.length > 0) throw new Error(`These parts failed: ${failed.join(", ")}.`);
}

try {
  await runParts(readOptions(Deno.args));
} catch (error) {
  console.error(messageOf(error));
  Deno.exit(1);
}
