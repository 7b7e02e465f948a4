import { assertSurvivesKills } from "../harness/aws/kills.ts";
import { shop } from "./shop/files.ts";

Deno.test("kill -9 after each change of a whole service leaves no orphan and no duplicate", async () => {
  await assertSurvivesKills({ files: shop, per: "wave" });
});
