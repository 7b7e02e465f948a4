/** Reads and changes of Compute objects, by path. */
import { allPages, CallError, type Context, DavitError } from "davit/provider";
import type { Compute } from "../provider.ts";
import { classify, isAbsence, patienceWith, Refusal } from "./errors.ts";
import { above, type Collection, nameOf, partsOf, pathOf } from "./paths.ts";
import type { Body, Request } from "./transport.ts";

export type Ctx = Context<Compute>;

/** The fields that every object has. Google leaves out empty fields, including empty lists. */
export interface Doc {
  readonly id: string;
  readonly name: string;
  readonly selfLink: string;
  readonly description?: string;
  readonly status?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly labelFingerprint?: string;
  readonly fingerprint?: string;
}

interface Operation extends Doc {
  readonly httpErrorStatusCode?: number;
  readonly error?: { readonly errors?: readonly { readonly code?: string; readonly message?: string }[] };
}

/** A large image takes the longest. */
const LONGEST_OPERATION = 60 * 60_000;

function titleOf({ path, method }: Request): string {
  return `${partsOf(path).collection}.${method}`;
}

async function send<T>(ctx: Ctx, kind: "read" | "idempotent", request: Request): Promise<T> {
  const attempt = await ctx.client.transport.prepare(request);
  return await ctx.call({ name: titleOf(request), kind, classify }, attempt) as T;
}

/** A call that changes nothing. Undefined if there is no object at `path`. */
export function ask<T>(ctx: Ctx, request: Request, path: string = request.path): Promise<T | undefined> {
  return send<T>(ctx, "read", request).catch((error) => isAbsence(error, path) ? undefined : Promise.reject(error));
}

export function get<D extends Doc>(ctx: Ctx, path: string): Promise<D | undefined> {
  return ask(ctx, { method: "get", path });
}

/** An object that has to be there. */
export async function need<D extends Doc>(ctx: Ctx, path: string): Promise<D> {
  const doc = await get<D>(ctx, path);
  if (!doc) throw new DavitError(`There is no ${path}.`);
  return doc;
}

/** The items on all the pages of an answer. */
export function list<T>(ctx: Ctx, request: Request): Promise<T[]> {
  return allPages(async (pageToken) => {
    const page = await send<{ items?: T[]; nextPageToken?: string }>(ctx, "read", { ...request, query: { pageToken } });
    return { items: page.items, next: page.nextPageToken };
  });
}

/** The objects of a collection in one place, from one list for a whole plan. */
export function byName<D extends Doc>(ctx: Ctx, path: string): Promise<Map<string, D>> {
  return ctx.shared(
    path,
    async () => new Map((await list<D>(ctx, { method: "list", path })).map((doc) => [doc.name, doc])),
  );
}

/** The objects of a collection in all the regions or zones of the project. */
export function everywhere(ctx: Ctx, collection: Collection): Promise<Doc[]> {
  type Page = { items?: Record<string, Partial<Record<Collection, Doc[]>>>; nextPageToken?: string };
  const path = `projects/${ctx.location.project}/global/${collection}`;
  return allPages(async (pageToken) => {
    const page = await send<Page>(ctx, "read", { method: "aggregatedList", path, query: { pageToken } });
    return {
      items: Object.values(page.items ?? {}).flatMap((place) => place[collection] ?? []),
      next: page.nextPageToken,
    };
  });
}

/** Like `get`, but a plan takes the object from one list of its collection. Absence is always confirmed by name. */
export async function look<D extends Doc>(ctx: Ctx, path: string): Promise<D | undefined> {
  const listed = ctx.refreshing ? (await byName<D>(ctx, above(path))).get(nameOf(path)) : undefined;
  return listed ?? await get<D>(ctx, path);
}

/**
 * Makes a change and waits for its operation. While the object is busy or its fingerprint is stale, `compose` is asked
 * again; it returns nothing if nothing is left to do.
 */
export async function change(
  ctx: Ctx,
  compose: () => Request | undefined | Promise<Request | undefined>,
  requestId: string = crypto.randomUUID(),
): Promise<void> {
  let firstFailure: number | undefined;
  await ctx.poll("Google to accept the change", async () => {
    try {
      const request = await compose();
      if (request) await operate(ctx, { ...request, query: { ...request.query, requestId } });
      return true;
    } catch (error) {
      const now = ctx.clock.now();
      firstFailure ??= now;
      if (now - firstFailure >= patienceWith(error)) throw error;
      // With the same request id, Google would return the failed operation again.
      requestId = crypto.randomUUID();
      return false;
    }
  }, Infinity);
}

/** A change that is worked out from the object as it is right now. */
export function amend<D extends Doc>(
  ctx: Ctx,
  path: string,
  method: string,
  compose: (doc: D) => { readonly query?: Body; readonly body?: Body } | undefined | false,
): Promise<void> {
  return change(ctx, async () => {
    const parts = compose(await need<D>(ctx, path));
    return parts ? { method, path, ...parts } : undefined;
  });
}

async function operate(ctx: Ctx, request: Request): Promise<void> {
  const started = await send<Operation>(ctx, "idempotent", request);
  const title = titleOf(request);
  const finished = async (): Promise<Operation | false> => {
    const operation = await get<Operation>(ctx, pathOf(started.selfLink));
    if (!operation) throw new CallError(`${title}: Google has lost track of ${started.name}.`, true, undefined);
    return operation.status === "DONE" && operation;
  };
  const { error, httpErrorStatusCode } = started.status === "DONE"
    ? started
    : await ctx.poll(`Google to finish ${title}`, finished, LONGEST_OPERATION);
  // A failed operation comes in a successful reply.
  if (!error) return;
  const { errors = [] } = error;
  const message = errors.map(({ code, message }) => message ?? code).join(" ");
  const refusal = new Refusal(message, httpErrorStatusCode, errors.map(({ code }) => code));
  throw new CallError(`${title}: ${message}`, false, refusal);
}
