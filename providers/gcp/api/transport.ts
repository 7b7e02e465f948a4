/** Sends one request through Google's client. Retries and deadlines belong to the caller. */
import { AsyncLocalStorage } from "node:async_hooks";
import type { Json } from "davit/provider";
import type { Identity } from "./credentials.ts";
import { refusalIn, refusalOf } from "./errors.ts";
import { COLLECTIONS, linkOf, partsOf } from "./paths.ts";
import { type Service, SERVICES } from "./services.ts";

export type Body = { readonly [key: string]: Json | undefined };

export interface Request {
  /** The client's name for it, such as `insert` or `setLabels`. */
  readonly method: string;
  /** Of an object or a collection. */
  readonly path: string;
  readonly query?: Body;
  readonly body?: Body;
}

type Method = (request: object, options: object) => Promise<[{ latestResponse?: unknown }, unknown, unknown]>;
type Client = Readonly<Record<string, Method>> & { initialize(): Promise<unknown> };
type Carrier = (url: string, init: RequestInit) => Promise<Response>;

/** A finite timeout would leave a timer behind that keeps the process alive. */
const OPTIONS = { retry: null, timeout: Infinity, autoPaginate: false };

// Making a client hashes 12 MB of API definitions, so all connections share one for each service. It holds no
// credentials or sockets: each request is sent through the `carrier` of its caller.
const clients = new Map<Service, Promise<Client>>();
const carrier = new AsyncLocalStorage<Carrier>();

async function makeClient(service: Service): Promise<Client> {
  const [Generated] = Object.values((await SERVICES[service]()).default as object) as (new (o: object) => Client)[];
  const fetch: Carrier = (url, init) => carrier.getStore()!(url, init);
  const client = new Generated({ authClient: { getRequestHeaders: () => Promise.resolve(new Headers()), fetch } });
  await client.initialize();
  return client;
}

export class Transport {
  readonly #http = Deno.createHttpClient({});

  constructor(private readonly endpoint: string, private readonly identity: Identity) {}

  /** Loads what a request needs, which is too slow to count against its deadline. */
  async prepare({ method, path, query, body }: Request): Promise<(signal: AbortSignal) => Promise<unknown>> {
    const { project, region, zone, collection, name } = partsOf(path);
    if (method === "aggregatedList") {
      // The client offers this only as an iterator that pages by itself, out of reach of deadlines and retries.
      const search = new URLSearchParams(query?.pageToken ? { pageToken: `${query.pageToken}` } : {});
      const url = `${linkOf(`projects/${project}/aggregated/${collection}`)}?${search}`;
      return async (signal) => (await this.#carry(url, { method: "GET" }, undefined, signal)).json();
    }
    const [service, item]: [Service, string] = collection === "operations"
      ? [zone ? "zoneOperations" : region ? "regionOperations" : "globalOperations", "operation"]
      : [collection, COLLECTIONS[collection].item];
    const client = await clients.getOrInsertComputed(service, makeClient);
    // Some methods call their object `resource`. The client leaves out what a method does not take.
    const parameters = { project, region, zone, [item]: name, resource: name, ...query };

    return async (signal) => {
      const carry: Carrier = (url, init) => this.#carry(url, init, body, signal);
      const [result, , page] = await carrier.run(carry, () => client[method]({ ...parameters }, OPTIONS))
        .catch((error) => Promise.reject(refusalOf(error) ?? error));
      return asSent(Array.isArray(result) ? page : result.latestResponse ?? result);
    };
  }

  close(): void {
    this.#http.close();
  }

  /** The body goes as it was written: the client would drop its empty lists and nulls, which is how fields are cleared. */
  async #carry(address: string, init: RequestInit, body: Body | undefined, signal: AbortSignal): Promise<Response> {
    const { pathname, search } = new URL(address);
    const url = this.endpoint + pathname + search;
    const headers = new Headers(init.headers);
    for (const [key, value] of await this.identity.headers(url)) headers.set(key, value);
    const request = { method: init.method, headers, body: body && JSON.stringify(body), signal, client: this.#http };
    const response = await fetch(url, request);
    // The client's own errors hide the reason, which alone tells a rate limit from a missing permission.
    if (!response.ok) throw await refusalIn(response);
    return response;
  }
}

/** Takes out what the client adds to an answer: a `_twin` for each optional field, and empty lists and maps. */
function asSent(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asSent);
  if (typeof value !== "object" || value === null) return value;
  const isAdded = (key: string, item: unknown): boolean =>
    item === null || key === `_${item}` || (typeof item === "object" && Object.keys(item).length === 0);
  return Object.fromEntries(Object.entries(value).flatMap(([k, item]) => isAdded(k, item) ? [] : [[k, asSent(item)]]));
}
