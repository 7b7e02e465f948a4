/**
 * State in a bucket. Each stage of each deployment has a log of its own, so stages never wait for each other, and
 * access can be granted to one at a time.
 */
import { type Call, Channel, DeadlineError, withDeadline } from "../../calls/call.ts";
import { systemClock } from "../../calls/clock.ts";
import type { ProviderContext } from "../../model/provider.ts";
import { DavitError, messageOf } from "../../util/errors.ts";
import { type Database, type Entry, type Key, labelOfUrl, type ListOptions, type Reader } from "../database.ts";
import { INDEX } from "../store.ts";
import { REMOTE_TIMEOUT, Watchdog } from "../watchdog.ts";
import type { Bucket, OpenBucket } from "./bucket.ts";
import { Log } from "./log.ts";

/** The index spans all stages, so it is kept as the names of empty objects in this folder. */
const INDEX_FOLDER = "index/";

/** The second and third parts of every key are its deployment and stage. */
const pathOf = ([, name, stage]: Key): string => [name, stage].map(encodeURIComponent).join("/");
const isIndex = ([first]: Key): boolean => first === INDEX[0];

/** Opens nothing until it is used. A commit stays within one stage. */
export function bucketDatabase(
  place: string,
  openBucket: OpenBucket,
  environment: Pick<ProviderContext, "env" | "root" | "prompt">,
  timeout: number = REMOTE_TIMEOUT,
): Database {
  const label = labelOfUrl(place);
  const ctx = { ...environment, clock: systemClock, signal: new AbortController().signal, call: callWithin(timeout) };
  const logs = new Map<string, Log>();
  const checked = new Set<Log>();
  let opened: Promise<Bucket> | undefined;

  async function use<T>(verb: string, action: (bucket: Bucket) => Promise<T>): Promise<T> {
    try {
      return await action(await (opened ??= openBucket(new URL(place), ctx)));
    } catch (cause) {
      await opened?.catch(() => opened = undefined);
      const advice = cause instanceof DeadlineError ? ". Check the network and the store, and try again." : "";
      throw new DavitError(`Cannot ${verb} the state at ${label}: ${messageOf(cause)}${advice}`, { cause });
    }
  }

  function logOf(bucket: Bucket, key: Key): Log {
    return logs.getOrInsertComputed(pathOf(key), (path) => new Log(bucket, `log/${path}/`));
  }

  function readTogether<T>(key: Key, action: (reader: Reader) => Promise<T>): Promise<T> {
    return use("read", (bucket) => logOf(bucket, key).read(action));
  }

  async function listIndex<T>(bucket: Bucket): Promise<Entry<T>[]> {
    const paths = (await bucket.list(INDEX_FOLDER)).map((key) => key.slice(INDEX_FOLDER.length).split("/"));
    return paths.filter((path) => path.length === 2 && path.every(Boolean))
      .map((path) => ({ key: [...INDEX, ...path.map(decodeURIComponent)], value: true as T, version: "1" }));
  }

  return {
    label,
    remote: true,
    readTogether,
    get: <T>(key: Key) => readTogether(key, (reader) => reader.get<T>(key)),
    list: <T>(prefix: Key, options?: ListOptions) =>
      isIndex(prefix) ? use("read", listIndex<T>) : readTogether(prefix, (reader) => reader.list<T>(prefix, options)),
    commit: (checks, writes) =>
      use("write", async (bucket) => {
        const { key } = writes[0] ?? checks[0];
        const log = logOf(bucket, key);
        if (!checked.has(log)) await checkConditionalWrites(bucket, `log/${pathOf(key)}/probe`);
        checked.add(log);
        const listed = writes.some(({ key }) => isIndex(key)) &&
          bucket.put(INDEX_FOLDER + pathOf(key), new Uint8Array());
        return (await Promise.all([log.commit(checks, writes), listed]))[0];
      }),
    scrub: (key) => use("erase old values from", (bucket) => logOf(bucket, key).scrub()),
    checkFile(): void {},
    async close(): Promise<void> {
      const closing = opened;
      const open = [...logs.values()];
      opened = undefined;
      logs.clear();
      checked.clear();
      await Promise.all(open.map((log) => log.close()));
      await closing?.then((bucket) => bucket.close(), () => {});
    },
  };
}

/** Some stores accept the condition and ignore it. Two writers would then both succeed, and one be lost. */
async function checkConditionalWrites(bucket: Bucket, key: string): Promise<void> {
  if (await bucket.create(key, new Uint8Array()) && await bucket.create(key, new Uint8Array())) {
    throw new DavitError(
      "The store ignores conditional writes, so two runs could overwrite each other's records. Nothing was changed. " +
        "Upgrade the store, or keep state in one that honours If-None-Match.",
    );
  }
}

/** The first attempt times out early, to leave time for a retry if its reply was lost. */
function callWithin(timeout: number): Call {
  const watchdog = new Watchdog(timeout);
  const channel = new Channel(systemClock);
  return (spec, send) =>
    watchdog.run((signal) => {
      let attempts = 0;
      return channel.call({ signal }, spec, () => withDeadline(attempts++ === 0 ? timeout / 3 : timeout, send, signal));
    });
}
