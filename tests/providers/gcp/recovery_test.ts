import * as gcp from "davit/gcp";
import * as web from "../../../examples/gcp/deploy.ts";
import { assert } from "../../harness/assert.ts";
import { assertRecovers } from "../../harness/recovery.ts";
import { start } from "./support.ts";

Deno.test("lost state is rebuilt from labels and descriptions, also from those of 0.1.0, which cause no diff", async () => {
  await using site = await start({ pageSize: 1 });
  await assertRecovers(web, { ...site.options, vars: { archive: "gs://images/web-1.tar.gz" } }, async () => {
    await using first = await site.open(undefined, { state: site.folder.at("first.db") });
    for (const { id } of await first.list()) {
      site.cloud.edit(id!, (doc) => {
        doc.description &&= doc.description.replace(/(\[davit \S+ \S+) \S+ \S+\]/, "$1]");
        for (const key of ["davit-state", "davit-address"]) delete doc.labels?.[key];
      });
    }
  });
  assert.deepEqual(site.cloud.inventory(), {});
});

Deno.test("with lost state, a plan that targets only a new resource is refused too", async () => {
  await using site = await start();
  await site.deploy(() => [gcp.network("old", {})]);
  await using lost = await site.open(() => [gcp.network("old", {}), gcp.address("new", {})], { state: ":memory:" });
  await assert.rejects(lost.plan({ target: ["gcp.address.new"] }), { kind: "refused", message: /gcp\.network\.old/ });
});
