// State in MinIO for the crash properties. Runs are killed at the bucket's own writes, and replies get lost.
import { bucketDatabase } from "../../../lib/state/bucket/database.ts";
import { openBucket } from "../../../providers/aws/state.ts";
import type { Storage } from "../memory/crashes.ts";
import { startRelay } from "./relay.ts";
import { type Minio, newState } from "./server.ts";

/** A prime, so that the losses fall on other requests in each run. */
const LOSE_EVERY = 23;

export async function startLossyStorage(minio: Minio) {
  const relay = await startRelay(minio.endpoint);
  const tally = { lostReplies: 0 };
  relay.before = () => {
    if (relay.requests.length < LOSE_EVERY) return;
    relay.requests.length = 0;
    tally.lostReplies++;
    return "lose";
  };
  const environment = { env: (name: string) => Reflect.get(minio.env, name), root: "." };

  function newStorage(): Storage {
    const { state } = newState(relay.endpoint);
    return {
      connect: (mortally) =>
        bucketDatabase(state, async (url, host) => {
          const real = await openBucket(url, host);
          return {
            list: (prefix, limit) => real.list(prefix, limit),
            get: (key) => real.get(key),
            put: (key, body) => mortally(() => real.put(key, body)),
            create: (key, body) => mortally(() => real.create(key, body)),
            close: () => real.close(),
          };
        }, environment),
      [Symbol.asyncDispose]: () => Promise.resolve(),
    };
  }
  return { newStorage, tally, [Symbol.asyncDispose]: relay[Symbol.asyncDispose] };
}
