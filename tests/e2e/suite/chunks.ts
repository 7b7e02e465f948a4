import { dirname, join } from "node:path";
import { SERVICES } from "../../../providers/gcp/api/services.ts";
import { assert } from "../../harness/assert.ts";
import { lazyReads, loadChunks } from "../chunks.ts";

const BUILD = join(dirname(Deno.env.get("DAVIT_BIN")!), "..", "davit");

Deno.test("every lazily loaded chunk loads, with one for each of Google's services", async () => {
  const clients = new Set((await loadChunks(BUILD)).filter((path) => path.includes("_client-")));
  assert.equal(clients.size, Object.keys(SERVICES).length);
});

Deno.test("each lazily loaded chunk exports what its importer reads", async () => {
  const reads = await lazyReads(BUILD);
  for (const name of ["getDefaultRoleAssumer", "SSOOIDCClient", "SigninClient", "EC2Client"]) {
    assert.ok(reads.some((each) => each.name === name), `the scan has missed ${name}`);
  }
  assert.deepEqual(reads.filter(({ found }) => !found), []);
});
