// `deno task reference`: writes docs/reference.md from the schemas of the built-in types.
import type { z } from "zod";
import { builtins } from "../providers/mod.ts";
import { duration, formatDuration } from "../lib/util/duration.ts";
import { lookupTypeOf } from "../lib/model/lookup.ts";
import { isProviderConfig } from "../lib/model/provider.ts";
import { type PropInfo, type ResourceType, typeOf } from "../lib/model/resource_type.ts";
import { traitsOf } from "../lib/model/traits.ts";
import { actionsOf } from "./permissions.ts";

export const REFERENCE: URL = new URL("../docs/reference.md", import.meta.url);

const INTRODUCTION = `<!-- Written by \`deno task reference\`. To change it, edit the schemas. -->

# Reference

Every prop also takes a reference, at any depth. One that names a type takes that resource or its plain id. Every
resource has the output \`id\`. A prop with a \`?\` may be left out.

| A change | Means |
| --- | --- |
| in place | The object is updated. |
| restarts | It is updated, and restarted for that. Under \`--yes\` this needs \`--allow-reboot\`. |
| replaces | A new object is made. Under \`--yes\` this needs \`--allow-replace\`. |
| depends | In place, replaced or refused, by the old and the new value. The plan tells. |
| recorded | Only state changes: the prop says how to reach the object, or how long to wait for it. |
`;

/** The parts of zod's definitions that are shown. */
interface Definition {
  readonly type: string;
  readonly innerType?: z.ZodType;
  readonly in?: z.ZodType;
  readonly element?: z.ZodType;
  readonly valueType?: z.ZodType;
  readonly options?: readonly z.ZodType[];
  readonly shape?: Readonly<Record<string, z.ZodType>>;
  readonly entries?: Readonly<Record<string, unknown>>;
  readonly values?: readonly unknown[];
}

const definitionOf = (schema: z.ZodType): Definition => schema.def;
const inner = (schema: z.ZodType): z.ZodType | undefined => definitionOf(schema).innerType ?? definitionOf(schema).in;
const descriptionOf = (schema?: z.ZodType): string => schema ? schema.description ?? descriptionOf(inner(schema)) : "";
const isDuration = (schema?: z.ZodType): boolean =>
  schema !== undefined && (definitionOf(schema).in === definitionOf(duration).in || isDuration(inner(schema)));
/** An output in which a type keeps notes for itself. */
const isInternal = (schema: z.ZodType): boolean => schema.meta()?.internal === true;
const isOptional = (schema: z.ZodType): boolean => schema.safeParse(undefined).success;

function show(schema: z.ZodType): string {
  const { type, element, valueType, options, shape, entries, values } = definitionOf(schema);
  const { link } = traitsOf(schema);
  if (isDuration(schema)) return "duration";
  if (type === "custom" && schema._zod.bag.Class === Uint8Array) return "Uint8Array";
  if (options) return [...new Set(options.map(show))].join(" | ");
  if (inner(schema)) return show(inner(schema)!);
  if (link) return link.types.join(" | ") || (link.kind === "trigger" ? "resource | value" : "resource");
  if (element) return / \| /.test(show(element).replace(/\{.*\}/, "")) ? `(${show(element)})[]` : `${show(element)}[]`;
  if (valueType) return `Record<string, ${show(valueType)}>`;
  if (shape) return `{ ${Object.keys(shape).map((key) => key + (isOptional(shape[key]) ? "?" : "")).join(", ")} }`;
  const choices = values ?? (entries && Object.values(entries));
  return choices?.map((choice) => JSON.stringify(choice)).join(" | ") ??
    (/^(custom|unknown)$/.test(type) ? "value" : type);
}

/** The fields of the objects that a prop takes. */
function fieldsOf(schema: z.ZodType | undefined, path: string): [string, z.ZodType][] {
  if (!schema) return [];
  const { shape = {}, element, valueType, options = [] } = definitionOf(schema);
  return [
    ...Object.entries(shape).flatMap((
      [key, field],
    ): [string, z.ZodType][] => [[`${path}.${key}`, field], ...fieldsOf(field, `${path}.${key}`)]),
    ...fieldsOf(element, `${path}[]`),
    ...fieldsOf(valueType, `${path}.*`),
    ...[inner(schema), ...options].flatMap((each) => fieldsOf(each, path)),
  ];
}

function effectOf(type: ResourceType, key: string, { inert, handler, link }: PropInfo): string {
  // A selector acts through what is resolved from it.
  const [resolved] = Object.entries(type.behaviour.resolve ?? {})
    .find(([name, resolver]) => resolver?.from.includes(key) && !type.props.get(name)!.inert) ?? [];
  if (inert && resolved && resolved !== key && !type.props.get(key)!.access) {
    return effectOf(type, resolved, type.props.get(resolved)!);
  }
  if (inert) return "recorded";
  if (!handler || link?.kind === "parent") return "replaces";
  const restarts = handler.reboots || (handler.inWindow && type.behaviour.window?.reboots);
  if (handler.accepts) return restarts ? "depends; restarts" : "depends";
  return restarts ? "restarts" : "in place";
}

const code = (text: string): string => text && `\`${text}\``;
const row = (...cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const head = (...names: string[]): string[] => [row(...names), row(...names.map(() => "---"))];

function propRow(path: string, schema: z.ZodType, ...effect: string[]): string {
  const fallback = schema.safeParse(undefined).data;
  const shown = isDuration(schema) && fallback
    ? `"${formatDuration(fallback as number)}"`
    : JSON.stringify(fallback) ?? "";
  const notes = [descriptionOf(schema), traitsOf(schema).sensitive ? "Always secret." : ""].filter(Boolean).join(" ");
  return row(code(path + (isOptional(schema) ? "?" : "")), code(show(schema)), code(shown), ...effect, notes);
}

function describeActions({ name }: ResourceType): string[] {
  const { plan = [], apply = [] } = actionsOf(name) ?? {};
  const lists = [["IAM actions to plan", plan], ["Further IAM actions to apply", apply]] as const;
  return lists.flatMap(([title, list]) => list.length > 0 ? `\n${title}: ${list.map(code).join(", ")}.` : []);
}

function describeType(type: ResourceType): string[] {
  const props = [...type.props].filter(([, { derived }]) => !derived).flatMap(([key, info]) => [
    propRow(key, info.schema, effectOf(type, key, info)),
    ...Array.from(new Map(fieldsOf(info.schema, key)), ([path, field]) => propRow(path, field, "")),
  ]);
  return describeTable(type, [...head("Prop", "Takes", "Default", "A change", "Notes"), ...props]);
}

function describeLookup(type: ResourceType): string[] {
  const rows = Array.from(type.props, ([key, { schema }]) => propRow(key, schema));
  return describeTable(type, rows.length > 0 ? [...head("Query", "Takes", "Default", "Notes"), ...rows] : []);
}

function describeTable(type: ResourceType, table: readonly string[]): string[] {
  const outputs = [...type.outputs].filter(([, { schema }]) => !isInternal(schema)).map(
    ([key, { schema, sensitive }]) => {
      const notes = [descriptionOf(schema).replace(/\.$/, ""), sensitive ? "secret" : ""].filter(Boolean).join("; ");
      return code(key) + (notes && ` (${notes})`);
    },
  );
  return [
    `### ${type.name}\n`,
    `${type.description}\n`,
    ...table,
    ...outputs.length > 0 ? [`\nOutputs: ${outputs.join(", ")}.`] : [],
    ...describeActions(type),
    "",
  ];
}

export async function reference(): Promise<string> {
  const lines = [INTRODUCTION];
  for (const [name, load] of Object.entries(builtins)) {
    const module: { config?: () => unknown; lookup?: object } = await load();
    const types = Object.values(module).flatMap((value) => typeOf(value) ?? []);
    const lookups = Object.values(module.lookup ?? {}).flatMap((value) => lookupTypeOf(value) ?? []);
    lines.push(
      `## davit/${name}\n`,
      `${
        [...types, ...lookups].map((type) =>
          `[${type.name.slice(name.length + 1)}](#${type.name.replaceAll(".", "").toLowerCase()})`
        ).join(" · ")
      }\n`,
    );
    if (isProviderConfig(module.config?.())) {
      const settings = Object.entries<z.ZodType>(types[0].provider.config.shape);
      lines.push(
        `### ${name}.config\n`,
        ...head("Setting", "Takes", "Default", "Notes"),
        ...settings.map(([key, schema]) => propRow(key, schema)),
        "",
      );
    }
    lines.push(...types.flatMap(describeType), ...lookups.flatMap(describeLookup));
  }
  return lines.join("\n");
}

if (import.meta.main) await Deno.writeTextFile(REFERENCE, await reference());
