/** From candidates to a module: read → props as written → references and names → order → text. */
import { Redactor } from "../model/redactor.ts";
import { type Environment, Sessions } from "../runtime/sessions.ts";
import { failOn } from "../util/errors.ts";
import type { Catalog } from "./catalog.ts";
import { Discovery } from "./discover.ts";
import type { Candidate, Skipped } from "./importer.ts";
import { type Module, writeModule } from "./module.ts";
import type { Layout } from "./print.ts";
import { resourcesOf } from "./resources.ts";
import type { Secret } from "./secrets.ts";

export interface ImportOptions extends Pick<Environment, "env" | "root" | "clock" | "prompt"> {
  readonly signal: AbortSignal;
  /** Of the deployment that the module declares. */
  readonly name?: string;
  readonly layout: Layout;
  /** Also takes what is inside the candidates, and fails if one of them does not exist. */
  readonly areNamed: boolean;
  /** Writes free text, such as user data, as it is, unless it looks secret. */
  readonly keepText?: boolean;
  /** The deployment whose marks do not prevent an import. */
  readonly owner?: string;
}

export interface Imported {
  /** Absent if all was skipped. */
  readonly module?: Module;
  readonly count: number;
  readonly secrets: readonly Secret[];
  readonly skipped: readonly Skipped[];
  readonly notes: readonly Skipped[];
}

/** An owner that matches no deployment, since it has no stage. */
const NOBODY = "import";

export async function generate(
  catalog: Catalog,
  candidates: readonly Candidate[],
  { signal, name, layout, areNamed, keepText, owner = NOBODY, ...host }: ImportOptions,
): Promise<Imported> {
  await using sessions = new Sessions({ ...host, owner, redactor: new Redactor(), defaults: [] });
  const { found, skipped, absent } = await new Discovery(catalog, sessions, signal).run(candidates, areNamed);
  const missing = new Set(candidates.filter((each) => areNamed && absent.has(each)).map(({ source }) => source));
  failOn(
    skipped.filter(({ source }) => missing.has(source))
      .map(({ source, reason }) => ({
        address: source,
        message: `${reason} Check the id and the provider's settings.`,
      })),
  );
  const { resources, ...rest } = resourcesOf(catalog, found, keepText);
  return {
    ...rest,
    module: resources.length > 0 ? writeModule(resources, layout, name) : undefined,
    count: resources.length,
    skipped: [...skipped, ...rest.skipped],
  };
}
