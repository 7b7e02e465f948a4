/** Reads a state file of Terraform or OpenTofu for the ids in it. The props come from the live objects. */
import { z } from "zod";
import { parseDocument } from "../model/limits.ts";
import type { Location } from "../model/provider.ts";
import { canonical, formatPath, isPlainObject, type Path, pick, type Props } from "../model/values.ts";
import { DavitError } from "../util/errors.ts";
import { type Catalog, type Entry, placeFrom } from "./catalog.ts";
import { checkCount } from "./discover.ts";
import type { Candidate, ImportRules, Mention, Skipped, TerraformObject } from "./importer.ts";
import { camelCase } from "./names.ts";

const VERSION = 4;

const key = z.union([z.string(), z.number()]);
const step = z.object({ value: z.union([key, z.object({ value: key }).transform(({ value }) => value)]) });
const attributes = z.custom<Props>(isPlainObject, "Takes an object").optional();

const instance = z.object({
  index_key: key.nullish(),
  status: z.string().optional(),
  deposed: z.string().optional(),
  attributes,
  attributes_flat: attributes,
  sensitive_attributes: z.array(z.array(step)).nullish(),
});

const resource = z.object({
  module: z.string().max(10_000).optional(),
  mode: z.enum(["managed", "data"]),
  type: z.string().regex(/^[a-z][\w-]*$/),
  name: z.string(),
  provider: z.string().default(""),
  instances: z.array(instance),
});

const state = z.object({ resources: z.array(resource) });

export interface TerraformState {
  readonly candidates: Candidate[];
  readonly skipped: Skipped[];
  readonly notes: Skipped[];
}

/** One instance of a resource. */
interface Item extends Pick<Candidate, "name" | "scope" | "secrets"> {
  readonly source: string;
  readonly terraformType: string;
  /** The provider's configuration, with its alias. */
  readonly alias: string;
  readonly object: TerraformObject;
  readonly isTainted: boolean;
  readonly leftOut?: string;
}

interface Mapping {
  readonly entry: Entry;
  readonly rule: NonNullable<ImportRules["terraform"]>[string];
  readonly isFold: boolean;
}

/** @param file Names the file in messages. */
export function readTerraform(catalog: Catalog, text: string, file: string): TerraformState {
  const items = itemsOf(parse(text, file));
  checkCount(items.length);
  const mappings = mappingsOf(catalog);
  const placeOf = places(items, mappings);
  const result: TerraformState = { candidates: [], skipped: [], notes: [] };
  const companions: Candidate[] = [];
  const folds: Candidate[] = [];
  for (const item of items) {
    const { source, name, scope, secrets, object } = item;
    const skip = (reason: string): void => void result.skipped.push({ source, reason });
    const mapping = mappings.get(item.terraformType);
    if (item.leftOut || !mapping) {
      skip(item.leftOut ?? `Davit has no type for ${item.terraformType}.`);
      continue;
    }
    const { entry, rule, isFold } = mapping;
    const mentions: Mention[] = typeof rule === "string" ? [{ id: object.text(rule) }] : [rule(object)].flat();
    const place = placeOf(item, entry);
    if (!mentions.some(({ id }) => id)) skip("The state holds no id for it.");
    for (const { type, id, props = {}, isWhole = isFold } of mentions) {
      if (!id) continue;
      const candidate = { type: type ?? entry.type.name, id, props: pick(props, () => true), place, scope, source };
      if (isWhole) folds.push(candidate);
      else if (type) companions.push({ ...candidate, source: `${id} of ${source}` });
      else result.candidates.push({ ...candidate, name, secrets });
    }
    if (item.isTainted) {
      result.notes.push({ source, reason: "It is tainted. Once it is adopted, --replace rebuilds it." });
    }
  }
  return fold({ ...result, candidates: [...result.candidates, ...companions] }, folds);
}

function parse(text: string, file: string): z.output<typeof state> {
  const refuse = (why: string): never => {
    throw new DavitError(`${file} is no usable Terraform state: ${why}. \`terraform state pull\` writes one.`);
  };
  const document = parseDocument(text, refuse);
  const { version } = document;
  if ("encrypted_data" in document) refuse("it is encrypted");
  if ("format_version" in document) refuse("it is what `terraform show -json` prints");
  if ("backend" in document) refuse("it only says where a backend keeps the state");
  if (typeof version !== "number") refuse("it has no version");
  if (version !== VERSION) {
    const fix = version as number > VERSION ? "Upgrade Davit." : "Apply it once with Terraform 0.12 or later.";
    throw new DavitError(`${file} is a state file of version ${version}, and Davit reads version ${VERSION}. ${fix}`);
  }
  const { data, error } = state.safeParse(document);
  return data ?? refuse(`it is damaged at ${formatPath(error.issues[0].path)}`);
}

function itemsOf({ resources }: z.output<typeof state>): Item[] {
  return resources.flatMap(({ module, mode, type, name, provider, instances }) => {
    const isData = mode === "data";
    const scope = module && scopeOf(module);
    return instances.map(({ index_key: index, deposed, status, sensitive_attributes: sensitive, ...rest }): Item => {
      const address = [module ?? [], isData ? "data" : [], type, name].flat().join(".");
      const hasIndex = index !== undefined && index !== null;
      return {
        source: address + (hasIndex ? `[${JSON.stringify(index)}]` : "") + (deposed ? ` (deposed ${deposed})` : ""),
        name: hasIndex && (index !== 0 || instances.some((each) => each.index_key)) ? `${name}-${index}` : name,
        scope: scope || undefined,
        terraformType: type,
        alias: provider,
        object: objectOf(rest.attributes ?? rest.attributes_flat ?? {}),
        secrets: sensitive?.flatMap((steps) => steps.length > 0 ? [propPath(steps.map(({ value }) => value))] : []),
        isTainted: status === "tainted",
        leftOut: isData
          ? "It is a data source, which owns nothing."
          : deposed && "It is left over from a replacement. Let Terraform delete it.",
      };
    });
  });
}

/** `module.net["a"].module.vpn` is `net-a/vpn`. */
function scopeOf(module: string): string {
  const calls = module.matchAll(/module\.([^.[]+)(?:\[("(?:[^"\\]|\\.)*"|\d+)\])?/g);
  return Array.from(calls, ([, name, index = ""]) => `${name} ${index}`.replaceAll("/", " ")).join("/");
}

/** Most props are Terraform's attributes in another case. */
function propPath([attribute, ...rest]: readonly (string | number)[]): Path {
  return [camelCase(String(attribute)), ...rest];
}

function objectOf(attributes: Props): TerraformObject {
  return {
    text(name): string | undefined {
      const value = attributes[name];
      return typeof value === "string" || typeof value === "number" ? String(value) || undefined : undefined;
    },
    blocks: (name) => [attributes[name]].flat().filter(isPlainObject).map(objectOf),
  };
}

function mappingsOf(catalog: Catalog): Map<string, Mapping> {
  const mappings = new Map<string, Mapping>();
  for (const entry of catalog.values()) {
    const { terraform = {}, folds = {} } = entry.rules;
    for (const [name, rule] of Object.entries({ ...terraform, ...folds })) {
      mappings.set(name, { entry, rule, isFold: name in folds });
    }
  }
  return mappings;
}

/** Terraform's state has no provider settings. An object with no location gets that of others with the same alias. */
function places(items: readonly Item[], mappings: Map<string, Mapping>): (item: Item, entry: Entry) => Location {
  const own = ({ object }: Item, { importer }: Entry): Location => placeFrom(importer.placeOfTerraform?.(object));
  const byAlias = new Map<string, Location>();
  for (const item of items.filter(({ leftOut }) => !leftOut)) {
    const mapping = mappings.get(item.terraformType);
    if (mapping) byAlias.set(item.alias, { ...own(item, mapping.entry), ...byAlias.get(item.alias) });
  }
  return (item, entry) => ({ ...byAlias.get(item.alias), ...own(item, entry) });
}

/** A folded resource only contributes the props that the read of its owner cannot return. */
function fold(state: TerraformState, folds: readonly Candidate[]): TerraformState {
  const keyOf = ({ type, id }: Candidate): string => canonical([type, id]);
  const wholes = new Set(state.candidates.map(keyOf));
  const byWhole = Map.groupBy(folds, keyOf);
  const orphans = folds.filter((each) => !wholes.has(keyOf(each))).map(({ source, type, id }) => ({
    source: source!,
    reason: `Here it is a part of the ${type} ${id}, which this state does not hold.`,
  }));
  const candidates = state.candidates.map((whole) => ({
    ...whole,
    props: Object.assign({}, whole.props, ...byWhole.get(keyOf(whole))?.map(({ props }) => props) ?? []),
  }));
  return { ...state, candidates, skipped: [...state.skipped, ...orphans] };
}
