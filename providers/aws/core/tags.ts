/** Tags as users declare them, and those that mark an object as ours. */
import { asLabel, type Context, coOwned, type Mark, z } from "davit/provider";

export type Tags = Record<string, string>;

export interface Tag {
  Key?: string;
  Value?: string;
}

/** Names the deployment and stage. A refresh lists by it. */
export const OWNER_TAG = "davit:owner";
/** Names the create that made the object, so that it is found after a crash. */
export const TOKEN_TAG = "davit:token";
const STATE_TAG = "davit:state";
const ADDRESS_TAG = "davit:address";

/** What every service takes as a tag's value. Only EC2 takes more. */
const PORTABLE = /^[\p{L}\p{N}_.:/=+@-]{1,256}$/u;

export function isReserved(key: string): boolean {
  return /^(aws|davit):/i.test(key);
}

export const tags: z.ZodDefault<z.ZodRecord<z.ZodString, z.ZodString>> = coOwned(
  z.record(z.string(), z.string().max(256)),
)
  .check(({ value, issues }) => {
    for (const key of Object.keys(value).filter((each) => isReserved(each) || each === "" || each.length > 128)) {
      const message = 'A tag\'s key has 1 to 128 characters, and does not start with "aws:" or "davit:"';
      issues.push({ code: "custom", path: [key], message, input: key });
    }
  }).default({});

export function tagList(map: Readonly<Tags>): { Key: string; Value: string }[] {
  return Object.entries(map).map(([Key, Value]) => ({ Key, Value }));
}

/** Splits tags into the user's and the ownership mark. */
export function readTags(raw: readonly Tag[] | Readonly<Tags> = []): { tags: Tags; mark: Partial<Mark> } {
  const all = Array.isArray(raw) ? raw.map(({ Key = "", Value = "" }) => [Key, Value]) : Object.entries(raw);
  const { [OWNER_TAG]: owner, [STATE_TAG]: state, [ADDRESS_TAG]: address, [TOKEN_TAG]: token } = Object.fromEntries(
    all,
  );
  return {
    tags: Object.fromEntries(all.filter(([key]) => !isReserved(key))),
    mark: { owner, state, address, token },
  };
}

/** An object's ownership mark as tags. */
export function marks(ctx: Pick<Context<unknown>, "markFor">, object: Pick<Mark, "address" | "token">): Tags {
  const { owner, state, address, token } = ctx.markFor(object);
  const spelling = PORTABLE.test(address) ? address : asLabel(address);
  return { [OWNER_TAG]: owner, [STATE_TAG]: state, [ADDRESS_TAG]: spelling, [TOKEN_TAG]: token };
}

/** What it takes to turn one set of tags into another. */
export function tagChanges(before: Readonly<Tags> = {}, after: Readonly<Tags>): { set: Tags; removed: string[] } {
  return {
    set: Object.fromEntries(Object.entries(after).filter(([key, value]) => before[key] !== value)),
    removed: Object.keys(before).filter((key) => !Object.hasOwn(after, key)),
  };
}
