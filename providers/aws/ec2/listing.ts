/** Reading EC2's objects in as few calls as can be. */
import type { Filter } from "@aws-sdk/client-ec2";
import { allPages, chunks, DavitError } from "davit/provider";
import { batchedByClient } from "../core/batch.ts";
import { isGone, isOutage } from "../core/errors.ts";
import { type Ctx, impatient } from "../core/service.ts";
import { OWNER_TAG, readTags, type Tag } from "../core/tags.ts";
import { ec2 } from "./service.ts";

/** Finds the objects that have a value, such as an id. Look-ups that are made together share their calls. */
export type Finder<Item> = (ctx: Ctx, value: string) => Promise<Item[]>;

export interface ListingSpec<Item> {
  /** As in a `TagSpecification`, such as "vpc". */
  readonly resourceType: string;
  /** One page of a Describe call. */
  page(ctx: Ctx, filters: Filter[], token: string | undefined): Promise<{ items?: Item[]; next?: string }>;
  id(item: Item): string | undefined;
  /** Such as "vpc-id". Where the API has none, every look-up by id lists them all. */
  readonly idFilter?: string;
  /** Asks for one object by its id. While a zone is down, that may work where listing does not. */
  one?(ctx: Ctx, id: string): Promise<Item | undefined>;
  /** Default: `item.Tags`. */
  tags?(item: Item): Tag[] | undefined;
  /** Whether the item is a deleted object that EC2 still lists. */
  isGone?(item: Item): boolean;
}

const MOST_FILTER_VALUES = 200;

function filterList(filters: Readonly<Record<string, readonly string[]>>): Filter[] {
  return Object.entries(filters).map(([Name, values]) => ({ Name, Values: [...values] }));
}

/** One Describe call. A filter is used even for ids, since one missing id would fail a call that names it. */
export class Listing<Item> {
  readonly #byId: Finder<Item>;

  constructor(readonly spec: ListingSpec<Item>) {
    this.#byId = this.finder(spec.idFilter, (item) => [spec.id(item)], { unique: true });
  }

  async get(ctx: Ctx, id: string): Promise<Item | undefined> {
    try {
      return (await this.#byId(ctx, id))[0];
    } catch (error) {
      if (!this.spec.one || !isOutage(error)) throw error;
      return await this.spec.one(ctx, id);
    }
  }

  /** Reads an object that must exist, and that may be too new to be seen. */
  existing(ctx: Ctx, id: string): Promise<Item> {
    return ctx.poll(`${id} to become visible`, async () => {
      const item = await this.get(ctx, id);
      if (item || ctx.isFresh(id)) return item;
      throw new DavitError(`There is no ${id} in ${ctx.client.region}. Check the id.`);
    });
  }

  /** The tags, including the ownership mark. */
  rawTags(item: Item): Tag[] | undefined {
    return this.spec.tags ? this.spec.tags(item) : (item as { Tags?: Tag[] }).Tags;
  }

  tagsOf(item: Item): ReturnType<typeof readTags> {
    return readTags(this.rawTags(item));
  }

  /** All objects marked with the deployment's name and stage, in one call for a whole refresh. */
  owned(ctx: Ctx): Promise<Item[]> {
    return ctx.shared(this.spec.resourceType, () => this.where(ctx, { [`tag:${OWNER_TAG}`]: [ctx.owner] }));
  }

  /** As `owned`. While listing fails, the tags tell which ids to ask for, and those in `skip` are left out. */
  async ownedDespiteOutage(ctx: Ctx, skip: ReadonlySet<string>): Promise<Item[]> {
    const { one, resourceType } = this.spec;
    try {
      return await this.owned(ctx);
    } catch (error) {
      if (!one || !isOutage(error)) throw error;
      const Filters = filterList({ "resource-type": [resourceType], key: [OWNER_TAG], value: [ctx.owner] });
      const tags = await allPages((NextToken) =>
        ec2(ctx, "DescribeTags", { Filters, NextToken }).then((page) => ({ items: page.Tags, next: page.NextToken }))
      );
      const ids = tags.map(({ ResourceId }) => ResourceId!).filter((id) => !skip.has(id));
      return (await Promise.all(ids.map((id) => one(ctx, id)))).filter((item) => item !== undefined);
    }
  }

  /** All objects that pass the filters, except deleted ones. */
  async where(ctx: Ctx, filters: Readonly<Record<string, readonly string[]>>): Promise<Item[]> {
    const items = await allPages((token) => this.spec.page(ctx, filterList(filters), token));
    return items.filter((item) => !this.spec.isGone?.(item));
  }

  /**
   * Makes a batched finder for a filter. `valuesOf` gives the values that the filter compares, to match results to
   * requests. With `unique`, at most one object has each value: a refresh then looks in `owned` first, and asks only
   * for what is missing there, since a tag may have been removed.
   */
  finder(
    filter: string | undefined,
    valuesOf: (item: Item) => (string | undefined)[],
    { unique = false } = {},
  ): Finder<Item> {
    const index = (items: readonly Item[]): Map<string | undefined, Item[]> => {
      const found = new Map<string | undefined, Item[]>();
      for (const item of items) {
        for (const value of new Set(valuesOf(item))) found.getOrInsert(value, []).push(item);
      }
      return found;
    };
    const ask = batchedByClient(async (ctx, values: string[]): Promise<Item[][]> => {
      const parts = filter ? chunks([...new Set(values)], MOST_FILTER_VALUES) : [];
      const items = filter
        ? (await Promise.all(parts.map((part) => this.#having(ctx, filter, part)))).flat()
        : await this.where(ctx, {});
      const found = index([...new Map(items.map((item) => [this.spec.id(item), item])).values()]);
      return values.map((value) => found.get(value) ?? []);
    });
    const { resourceType } = this.spec;
    return async (ctx, value) => {
      const own = unique && filter && ctx.refreshing
        ? await ctx.shared(`${resourceType} by ${filter}`, () => this.owned(ctx).then(index))
        : undefined;
      return own?.get(value) ?? await ask(ctx, value);
    };
  }

  /** A filter should just omit missing values. If the call fails instead, bisect to find them. */
  async #having(ctx: Ctx, filter: string, values: string[]): Promise<Item[]> {
    try {
      return await this.where(impatient(ctx), { [filter]: values });
    } catch (error) {
      if (!isGone(error)) throw error;
      const halves = values.length > 1 ? chunks(values, Math.ceil(values.length / 2)) : [];
      return (await Promise.all(halves.map((half) => this.#having(ctx, filter, half)))).flat();
    }
  }
}
