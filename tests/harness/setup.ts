// `deno task setup`: installs what the tests need into .cache, and does nothing when it is there.
import { ensureMoto } from "./aws/install.ts";
import { ensureHaproxy } from "./haproxy.ts";
import { ensureMinio } from "./minio/server.ts";
import { ensureSshd } from "./ssh/install.ts";

try {
  await ensureMoto();
  await ensureSshd();
  await ensureHaproxy();
  await ensureMinio();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  Deno.exit(1);
}
