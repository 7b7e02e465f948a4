// `deno task test:kills`. The ordinary suite kills once for each wave of changes, which is much quicker.
import { assertSurvivesKills } from "../harness/aws/kills.ts";
import { shop } from "./shop/files.ts";

const network = { "deploy.ts": Deno.readTextFileSync(new URL("../../examples/vpc/deploy.ts", import.meta.url)) };

for (const [name, files] of Object.entries({ "a whole service": shop, "the VPC example": network })) {
  Deno.test(`a kill of its own after each change of ${name} leaves no orphan and no duplicate`, async () => {
    await assertSurvivesKills({ files, per: "change" });
  });
}
