import * as fc from "fast-check";
import { widthOf } from "../../lib/cli/columns.ts";
import { catalogOf } from "../../lib/import/catalog.ts";
import type { Reading } from "../../lib/import/discover.ts";
import { writeModule } from "../../lib/import/module.ts";
import { resourcesOf } from "../../lib/import/resources.ts";
import { readModule } from "../../lib/model/deployment.ts";
import { collect } from "../../lib/model/graph.ts";
import { importer } from "../../providers/aws/import.ts";
import { assert } from "../harness/assert.ts";
import { startWorkspace } from "../harness/cli.ts";
import { deno } from "./import_support.ts";

const PIECES = [
  "'",
  '"',
  "`",
  "\\",
  "${",
  "*/",
  "\n",
  "\r",
  "\u2028",
  "\u202e",
  "\ud800",
  "\0",
  " ",
  "é",
  "東京",
  "🙂",
  "/",
];
const WORDS = ["default", "class", "aws", "scope", "lazy", "vpc", "constructor", "9", "a-rather-long-name-of-a-thing"];
const text = fc.array(fc.constantFrom(...PIECES, ...WORDS), { minLength: 1, maxLength: 4 }).map((all) => all.join(""));
const object = fc.record({
  tags: fc.dictionary(fc.oneof(fc.constant("Name"), text), text, { maxKeys: 3, noNullPrototype: true }),
  scope: fc.constantFrom(undefined, 0, 1, 2),
  names: fc.nat(),
});

/** A VPC, and groups and roles that name each other at random, spread over scopes. */
function readings([scopes, objects]: [string[], { tags: object; scope?: number; names: number }[]]): Reading[] {
  const location = { account: "123456789012", region: "us-east-1" };
  const session = { location, client: { defaultTags: {} }, settings: { value: {} } };
  return objects.map(({ tags, scope, names }, i) => {
    const ingress = [{ protocol: "all", group: `sg-${1 + names % (objects.length - 1)}` }];
    const grants = [{ Effect: "Allow", Resource: `arn:${names % objects.length}${names % 2 ? "/*" : ""}` }];
    const own = i === 0
      ? { type: "aws.vpc", id: "vpc-0", props: { cidrBlock: "10.0.0.0/16", tags } }
      : i % 3 === 0
      ? { type: "aws.role", id: `role-${i}`, props: { trust: { Statement: grants }, grants, tags } }
      : { type: "aws.securityGroup", id: `sg-${i}`, props: { vpc: "vpc-0", ingress, egress: [], tags } };
    return {
      ...own,
      source: own.id,
      scope: scopes[scope!],
      location,
      session,
      outputs: { arn: `arn:${i}` },
    } as unknown as Reading;
  });
}

Deno.test("whatever names and tags hold, they stay text in a module that loads and that deno fmt accepts", async () => {
  await using project = await startWorkspace();
  const worlds = fc.tuple(
    fc.array(text, { minLength: 3, maxLength: 3 }),
    fc.array(object, { minLength: 2, maxLength: 8 }),
  );
  for (const [i, world] of (await fc.sample(worlds, { seed: 17, numRuns: 30 })).entries()) {
    const lineWidth = i % 2 ? 80 : 120;
    const { resources } = resourcesOf(catalogOf([importer]), readings(world));
    const { imports, body } = writeModule(resources, { lineWidth, widthOf });
    project.write(`${lineWidth}/${i}.ts`, `${imports}\n\n${body}\n`);

    const { exports } = readModule(await import(`file://${project.folder.at(`${lineWidth}/${i}.ts`)}`));
    const tags = collect(exports).nodes.values().map((
      { options, props },
    ) => [options.adopt, { ...props.tags as object }]);
    assert.deepEqual(
      Object.fromEntries(tags),
      Object.fromEntries(readings(world).map(({ id, props }) => [id, props.tags])),
    );
  }
  for (const width of ["80", "120"]) await deno(project.folder.at(width), "fmt", "--check", `--line-width=${width}`);
});
