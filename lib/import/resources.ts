/** Makes resources of objects: names, references in place of ids, and secrets that stay out of the code. */
import { linksAt } from "../model/traits.ts";
import { canonical, mapLeaves, type Path, type Props } from "../model/values.ts";
import type { Catalog, Entry } from "./catalog.ts";
import type { Reading } from "./discover.ts";
import type { Found, Skipped } from "./importer.ts";
import { Names, slug } from "./names.ts";
import { concealSecrets, holdsPlainCredential, type Secret } from "./secrets.ts";
import { settable, written } from "./written.ts";

export interface Resource extends Entry {
  readonly object: Reading;
  /** Its scope, or "". */
  readonly scope: string;
  name: string;
  /** They hold `Reference`s and `Secret`s. */
  props: Props;
  readonly references: Reference[];
}

export class Reference {
  isLazy = false;

  /** @param citation Set if it stands for an output of the target, followed by some text. */
  constructor(
    readonly target: Resource,
    readonly prop: string,
    readonly isParent: boolean,
    readonly citation?: { readonly output: string; readonly rest: string },
  ) {}
}

export interface Resources {
  readonly resources: Resource[];
  readonly secrets: Secret[];
  readonly skipped: Skipped[];
  /** What is imported only in part. */
  readonly notes: Skipped[];
}

const PLAIN_CREDENTIAL = "It seems to hold a credential, and is not stored as a secret. " +
  "Store it as one, or pass --keep-text to write its value into the module.";

export function resourcesOf(catalog: Catalog, readings: readonly Reading[], keepText = false): Resources {
  const result: Omit<Resources, "secrets"> = { resources: [], skipped: [], notes: [] };
  const all = readings.map((each) => ({ ...each, props: settable(catalog.get(each.type)!.type, each.props) }));
  const byType = Map.groupBy(all, ({ type }) => type);
  const ids = new Set(all.map(({ id }) => id));
  for (const object of all) {
    const entry = catalog.get(object.type)!;
    const { partOf, tidy } = entry.rules;
    if (partOf && !object.isMarked && ids.has(object.props[partOf] as string)) continue;
    const { source, session } = object;
    const outcome = written(entry, session, { ...object.props, ...tidy?.(object, (type) => byType.get(type) ?? []) });
    if ("reason" in outcome) result.skipped.push({ source, reason: outcome.reason });
    else if (!keepText && holdsPlainCredential(entry, object)) {
      result.skipped.push({ source, reason: PLAIN_CREDENTIAL });
    } else {
      for (const reason of outcome.unmanaged) result.notes.push({ source, reason });
      const scope = object.scope?.split("/").map((part) => slug(part) || "module").join("/") ?? "";
      result.resources.push({ ...entry, object, scope, name: "", props: outcome.props, references: [] });
    }
  }
  link(result.resources);
  name(result.resources);
  return { ...result, secrets: concealSecrets(result.resources, keepText) };
}

function link(resources: readonly Resource[]): void {
  const byName = new Map<string, Resource[]>();
  for (const resource of resources) {
    const { id, outputs } = resource.object;
    for (const [output, value] of Object.entries({ ...outputs, id })) {
      if (typeof value === "string") byName.getOrInsertComputed(canonical([output, value]), () => []).push(resource);
    }
  }
  for (const holder of resources) {
    holder.props = mapLeaves(holder.props, (leaf, path) => {
      for (const { kind, types, by = ["id"], anywhere } of linksAt(holder.type.schema, path)) {
        const named = byName.get(canonical([by[0], leaf]))
          ?.filter((each) => each !== holder && types.includes(each.type.name));
        const target = named?.find((each) => areNeighbours(each.object, holder.object)) ?? (anywhere && named?.[0]);
        if (!target) continue;
        holder.references.push(new Reference(target, String(path[0]), kind === "parent" && !anywhere));
        return holder.references.at(-1);
      }
      const citation = typeof leaf === "string" && cite(holder, leaf, path, byName);
      if (citation) holder.references.push(citation);
      return citation || leaf;
    }) as Props;
  }
}

/** Only inside a document that can change in place, so that replacing the target never replaces its holder. */
function cite(holder: Resource, text: string, path: Path, byName: Map<string, Resource[]>): Reference | undefined {
  const prop = String(path[0]);
  const output = holder.importer.citedBy;
  if (!output || path.length < 3 || !holder.type.props.get(prop)!.handler) return undefined;
  const [rest = ""] = /[/:]\*$/.exec(text) ?? [];
  const target = byName.get(canonical([output, text.slice(0, text.length - rest.length)]))?.[0];
  return target && target !== holder ? new Reference(target, prop, false, { output, rest }) : undefined;
}

/** A global object is near all others of its account. */
function areNeighbours(a: Found, b: Found): boolean {
  return Object.entries(a.location).every(([part, value]) => (b.location[part] ?? value) === value);
}

/** Objects with names of their own are named first. The others are named after what they belong to. */
function name(resources: readonly Resource[]): void {
  const pools = new Map<string, Names>();
  const give = (resource: Resource, wanted: string): void => {
    const pool = pools.getOrInsertComputed(`${resource.type.name} ${resource.scope}`, () => new Names("-"));
    resource.name = pool.take(wanted);
  };
  const ordered = resources.toSorted((a, b) => a.rank - b.rank || compareNames(a.object.source, b.object.source));
  for (const resource of ordered) {
    const own = slug(resource.object.name ?? resource.importer.nameOf(resource.object) ?? "");
    if (own) give(resource, own);
  }
  const holders = new Map<Resource, Resource>();
  for (const holder of ordered) for (const { target } of holder.references) holders.getOrInsert(target, holder);
  const nameOf = (resource: Resource): string => {
    if (resource.name) return resource.name;
    const { type, rules, references, object } = resource;
    const holder = rules.isNamedAfterUser ? holders.get(resource) : undefined;
    const relative = holder ? namesakeAround(holder) : references.find(({ isParent }) => isParent)?.target;
    const label = rules.label?.(object) ??
      [...type.props].flatMap(([key, { identifies }]) => identifies && object.props[key] || []);
    give(resource, slug([relative ? nameOf(relative) : [], label].flat().join("-")) || "main");
    return resource.name;
  };
  ordered.forEach(nameOf);
}

/** What to name an object after, given its user: that user, or else something that the user refers to. */
function namesakeAround(user: Resource): Resource | undefined {
  const targets = user.references.map(({ target }) => target);
  return [user, ...targets].find(({ name }) => name) ?? targets.find(({ rules }) => !rules.isNamedAfterUser);
}

export const compareNames: (a: string, b: string) => number = new Intl.Collator("en", { numeric: true }).compare;
