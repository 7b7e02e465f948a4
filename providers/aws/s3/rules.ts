/** A bucket's lifecycle and CORS rules: their schemas, and the way to and from the API. */
import type { CORSRule, LifecycleRule } from "@aws-sdk/client-s3";
import { set, sorted, z } from "davit/provider";
import { tagList } from "../core/tags.ts";

const days = z.int().positive();
const bytes = z.int().nonnegative();
const date = z.iso.date();
const versions = z.int().min(1).max(100);
const storageClass = z.enum([
  "STANDARD_IA",
  "ONEZONE_IA",
  "INTELLIGENT_TIERING",
  "GLACIER_IR",
  "GLACIER",
  "DEEP_ARCHIVE",
]);

const actions = {
  expiration: z.union([
    z.strictObject({ days }),
    z.strictObject({ date }),
    z.strictObject({ expiredObjectDeleteMarker: z.literal(true) }),
  ], "Takes { days }, { date } or { expiredObjectDeleteMarker: true }").optional(),
  transitions: set(z.union([
    z.strictObject({ days: z.int().nonnegative(), storageClass }),
    z.strictObject({ date, storageClass }),
  ], "Takes { days, storageClass } or { date, storageClass }")).min(1).optional(),
  noncurrentVersionExpiration: z.strictObject({ noncurrentDays: days, newerNoncurrentVersions: versions.optional() })
    .optional(),
  noncurrentVersionTransitions: set(z.strictObject({
    noncurrentDays: z.int().nonnegative(),
    newerNoncurrentVersions: versions.optional(),
    storageClass,
  })).min(1).optional(),
  abortIncompleteMultipartUpload: z.strictObject({ daysAfterInitiation: days }).optional(),
};

export const lifecycleRule = z.strictObject({
  id: z.string().min(1).max(255),
  enabled: z.boolean().default(true),
  prefix: z.string().default(""),
  tags: z.record(z.string(), z.string()).default({}),
  objectSizeGreaterThan: bytes.optional(),
  objectSizeLessThan: bytes.optional(),
  ...actions,
}).refine(
  (rule) => Object.keys(actions).some((key) => Reflect.get(rule, key)),
  `Needs one of ${Object.keys(actions).join(", ")}`,
);

type Rule = z.output<typeof lifecycleRule>;

export function lifecycleInput(rule: Rule): LifecycleRule {
  const { id, enabled, prefix, tags, objectSizeGreaterThan, objectSizeLessThan, ...rest } = rule;
  const Tags = tagList(tags);
  const tests = { Prefix: prefix || undefined, ...toApi<object>({ objectSizeGreaterThan, objectSizeLessThan }) };
  const total = Object.values(tests).filter((test) => test !== undefined).length + Tags.length;
  const Filter = total > 1 ? { And: { ...tests, Tags } } : total > 0 ? { ...tests, Tag: Tags[0] } : { Prefix: "" };
  return { ID: id, Status: enabled ? "Enabled" : "Disabled", Filter, ...toApi<object>(rest) };
}

export function readLifecycle({ ID, Status, Prefix, Filter = {}, Expiration, ...rest }: LifecycleRule): Rule {
  const { Tag, And, ...single } = Filter;
  const { Tags = Tag ? [Tag] : [], ...tests } = { ...single, ...And };
  const { ExpiredObjectDeleteMarker, ...time } = Expiration ?? {};
  const expiration = time.Days || time.Date ? time : ExpiredObjectDeleteMarker ? Expiration : undefined;
  return {
    id: ID,
    enabled: Status === "Enabled",
    prefix: Prefix ?? "",
    tags: Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value])),
    ...fromApi<object>({ ...tests, ...rest, expiration }),
  } as Rule;
}

export const corsRule = z.strictObject({
  id: z.string().min(1).max(255).optional(),
  allowedOrigins: set(z.string().min(1)).min(1),
  allowedMethods: set(z.enum(["GET", "HEAD", "PUT", "POST", "DELETE"])).min(1),
  allowedHeaders: set(z.string()).default([]),
  exposeHeaders: set(z.string()).default([]),
  maxAgeSeconds: z.int().nonnegative().optional(),
});

type Cors = z.output<typeof corsRule>;

export function corsInput({ id, ...rest }: Cors): CORSRule {
  return { ...toApi<CORSRule>(rest), ID: id };
}

export function readCors({ ID, ...rest }: CORSRule): Cors {
  return { allowedHeaders: [], exposeHeaders: [], ...fromApi<object>({ id: ID, ...rest }) } as unknown as Cors;
}

/** Props have the API's names in camelCase, and dates as text. */
export function toApi<T>(value: unknown): T {
  if (Array.isArray(value)) return value.map(toApi) as T;
  if (typeof value !== "object") return value as T;
  return mapEntries(value!, (key, item) => [
    key[0].toUpperCase() + key.slice(1),
    key === "date" ? new Date(item as string) : toApi(item),
  ]);
}

/** The inverse of `toApi`. Every list in these settings is a set. */
export function fromApi<T>(value: unknown): T {
  if (value instanceof Date) return value.toISOString().slice(0, 10) as T;
  if (Array.isArray(value)) return sorted(value.map(fromApi)) as T;
  if (typeof value !== "object") return value as T;
  return mapEntries(value!, (key, item) => [key[0].toLowerCase() + key.slice(1), fromApi(item)]);
}

function mapEntries<T>(object: object, map: (key: string, item: unknown) => [string, unknown]): T {
  const present = Object.entries(object).filter(([, item]) => item !== undefined);
  return Object.fromEntries(present.map(([key, item]) => map(key, item))) as T;
}
