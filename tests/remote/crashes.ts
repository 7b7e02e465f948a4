// `deno task test:crashes:bucket [MINUTES] [SEED]`: the crash properties on MinIO, with lost replies.
import * as fc from "fast-check";
import { crashEverywhere, troubledEdits } from "../harness/memory/crashes.ts";
import { startMinio } from "../harness/minio/server.ts";
import { startLossyStorage } from "../harness/minio/storage.ts";

const [minutes = 10, first = Math.floor(Math.random() * 2 ** 30)] = Deno.args.map(Number);
await using minio = await startMinio();
await using storage = await startLossyStorage(minio);

for (const [property, numRuns] of [[troubledEdits, 10], [crashEverywhere, 1]] as const) {
  const tally = { crashes: 0 };
  for (let seed = first, end = Date.now() + minutes * 30_000; Date.now() < end; seed++) {
    const run = property(tally, storage.newStorage) as fc.Property<unknown[]>;
    await fc.assert(run, { seed, numRuns, endOnFailure: true });
    const counts = `${tally.crashes} crashes, and ${storage.tally.lostReplies} lost replies in all`;
    console.log(`${property.name}: seed ${seed} passed, ${counts}`);
  }
}
