/** The types of some importers, by name. */
import type { Location } from "../model/provider.ts";
import { type ResourceType, typeOf } from "../model/resource_type.ts";
import { pick } from "../model/values.ts";
import { DavitError } from "../util/errors.ts";
import type { Candidate, Importer, ImportRules } from "./importer.ts";

export interface Entry {
  readonly type: ResourceType;
  readonly rules: ImportRules;
  readonly importer: Importer;
  /** Its position among all types. */
  readonly rank: number;
}

export type Catalog = ReadonlyMap<string, Entry>;

export function catalogOf(importers: readonly Importer[]): Catalog {
  const all = importers.flatMap((importer) => importer.types.map((rules) => ({ importer, rules })));
  return new Map(all.map((entry, rank) => {
    const type = typeOf(entry.rules.type)!;
    return [type.name, { ...entry, type, rank }];
  }));
}

/** The parts that are known. */
export function placeFrom(parts: Partial<Location> = {}): Location {
  return pick(parts, (part) => parts[part] !== "") as Location;
}

/** The object that an id on the command line stands for. */
export function identify(catalog: Catalog, given: string): Candidate {
  for (const { type, rules, importer } of catalog.values()) {
    const match = rules.id?.exec(given);
    if (!match) continue;
    const place = placeFrom(importer.placeOfId?.(given));
    return { type: type.name, id: match.groups?.id ?? given, source: given, place };
  }
  throw new DavitError(
    `${JSON.stringify(given.slice(0, 200))} is not the id of anything that Davit can import. ` +
      "--help lists the forms that it takes.",
  );
}
