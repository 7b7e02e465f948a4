// Where a part's figures go: a file of results, and the manual's page.
import { dirname, join } from "node:path";
import { CHECKOUT, deno } from "../../tools/build/shell.ts";
import { exists } from "../harness/install.ts";
import type { PartName } from "./options.ts";
import type { Part } from "./part.ts";

const RESULTS = join(import.meta.dirname!, "results.json");
const PAGE = join(CHECKOUT, "docs/performance.md");
const CHART = join(CHECKOUT, "docs/performance.svg");

export interface Result<Figures> {
  machine: string;
  commit: string;
  figures: Figures;
}

/** The file keeps what it has of the other parts. */
export async function save(path: string, name: PartName, result: Result<unknown>): Promise<void> {
  const others: object = await exists(path) ? JSON.parse(await Deno.readTextFile(path)) : {};
  await Deno.mkdir(dirname(path), { recursive: true });
  await Deno.writeTextFile(path, `${JSON.stringify({ ...others, [name]: result }, null, 2)}\n`);
}

export async function publish<Figures>(name: PartName, part: Part<Figures>, result: Result<Figures>): Promise<void> {
  const { machine, commit, figures } = result;
  const page = await Deno.readTextFile(PAGE);
  const place = new RegExp(`(?<=<!-- ${name} -->).*(?=<!-- end of ${name} -->)`, "s");
  if (!place.test(page)) throw new Error(`${PAGE} has lost the comments around the figures of ${name}. Put them back.`);
  const text = `\n\n${part.describe(figures)}\n\n_Measured at commit ${commit} on ${machine}._\n\n`;

  await save(RESULTS, name, result);
  await Deno.writeTextFile(PAGE, page.replace(place, () => text));
  if (part.chart) await Deno.writeTextFile(CHART, part.chart(figures));
  await deno("fmt", PAGE, CHART, RESULTS);
}
