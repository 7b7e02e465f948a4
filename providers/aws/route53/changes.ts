/** Changes to a zone's records. Concurrent changes are sent together, one batch at a time. */
import type { Change } from "@aws-sdk/client-route-53";
import { batched, canonical, messageOf } from "davit/provider";
import { failedWith } from "../core/errors.ts";
import type { Aws, Ctx } from "../core/service.ts";
import { plainName } from "./names.ts";
import { route53 } from "./service.ts";

/** Route 53's limits for one batch. An UPSERT counts twice. */
const MOST_VALUES = 1000;
const MOST_CHARACTERS = 32_000;
const SYNC_PATIENCE = 30 * 60_000;

const REFUSED: RegExp = /^Invalid(ChangeBatch|Input)/;

export interface Receipt {
  /** Waits until all of Route 53's servers have the change. */
  synced(): Promise<unknown>;
}

interface Request extends Omit<PromiseWithResolvers<Receipt>, "promise"> {
  readonly ctx: Ctx;
  readonly changes: readonly Change[];
}

const queues = new WeakMap<Aws, Map<string, (request: Request) => Promise<void>>>();

/** Makes all of these changes or none. */
export function changeRecords(ctx: Ctx, zone: string, changes: readonly Change[]): Promise<Receipt> {
  const enqueue = queues.getOrInsertComputed(ctx.client, () => new Map()).getOrInsertComputed(
    zone,
    () =>
      batched(async (requests: Request[]): Promise<void[]> => {
        for (const batch of withinLimits(requests)) await send(zone, batch);
        return [];
      }),
  );
  return new Promise((resolve, reject) => enqueue({ ctx, changes, resolve, reject }).catch(reject));
}

function withinLimits(requests: readonly Request[]): Request[][] {
  const batches: Request[][] = [];
  let count = Infinity;
  let length = Infinity;
  for (const request of requests) {
    const values = request.changes.flatMap(({ Action, ResourceRecordSet: set }) => {
      const own = set!.ResourceRecords?.map(({ Value }) => Value!) ?? [set!.AliasTarget!.DNSName!];
      return Action === "UPSERT" ? [...own, ...own] : own;
    });
    const characters = values.join("").length;
    if (count + values.length > MOST_VALUES || length + characters > MOST_CHARACTERS) {
      batches.push([]);
      [count, length] = [0, 0];
    }
    batches.at(-1)!.push(request);
    count += values.length;
    length += characters;
  }
  return batches;
}

/** One bad change fails its whole batch, so a refused batch is split until each failure has a single request. */
async function send(zone: string, requests: readonly Request[]): Promise<void> {
  // Only a step's context checks the lock before a change.
  const { ctx } = requests[0];
  // Certificates for one domain ask for the very same record.
  const unique = new Map(requests.flatMap(({ changes }) => changes).map((change) => [canonical(change), change]));
  try {
    const input = { HostedZoneId: zone, ChangeBatch: { Changes: [...unique.values()] } };
    const { ChangeInfo } = await route53(ctx, "ChangeResourceRecordSets", input);
    let wait: Promise<unknown> | undefined;
    const synced = (): Promise<unknown> => wait ??= untilSynced(ctx, ChangeInfo!.Id!);
    for (const { resolve } of requests) resolve({ synced });
  } catch (error) {
    if (requests.length > 1 && failedWith(error, REFUSED)) {
      for (const part of split(requests, messageOf(error))) await send(zone, part);
    } else for (const { reject } of requests) reject(error);
  }
}

/** Sets apart the records that the refusal names. Where that does not help, it halves the batch. */
function split(requests: readonly Request[], refusal: string): (readonly Request[])[] {
  const words = new Set(refusal.split(/[\s'",=[\]]+/).map(plainName));
  const isNamed = ({ changes }: Request): boolean =>
    changes.some(({ ResourceRecordSet: set }) => words.has(plainName(set!.Name!)));
  const groups = [...Map.groupBy(requests, isNamed).values()];
  const half = requests.length >> 1;
  return groups.length > 1 ? groups : [requests.slice(0, half), requests.slice(half)];
}

function untilSynced(ctx: Ctx, Id: string): Promise<unknown> {
  const isSynced = async (): Promise<boolean> =>
    (await route53(ctx, "GetChange", { Id })).ChangeInfo!.Status === "INSYNC";
  return ctx.poll("Route 53's servers to have the change", isSynced, SYNC_PATIENCE);
}
