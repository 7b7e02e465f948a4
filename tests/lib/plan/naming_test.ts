// Objects that are the same in every region, and links that go by another name than the id.
import { defineProvider, defineResource, slot, use, z } from "davit/provider";
import { assert } from "../../harness/assert.ts";
import { actions, startProject } from "../../harness/project.ts";

async function start() {
  const log: string[] = [];
  const provider = defineProvider({
    name: "t",
    config: z.strictObject({ account: z.string().default("1"), region: z.string().optional() }),
    connect: ({ account, region }, { env }, recorded) => ({
      location: { account, region: recorded?.region ?? region ?? env("REGION")! },
      client: undefined,
    }),
  });
  const role = defineResource({
    type: "t.role",
    provider,
    spans: ["region"],
    props: z.strictObject({ name: z.string(), path: z.string().default("/") }),
    outputs: z.object({ arn: z.string() }),
    claims: ({ name }) => [slot("name", name)],
    create(_, { props: { name, path } }) {
      log.push(`create ${path}${name}`);
      return { id: name, outputs: { arn: `arn:${path}${name}` } };
    },
    delete: (_, { props: { name, path } }) => void log.push(`delete ${path}${name}`),
  });
  const server = defineResource({
    type: "t.server",
    provider,
    props: z.strictObject({ roles: z.array(use("t.role", { by: ["arn"] })) }),
    create: (_, { token }) => ({ id: token, outputs: {} }),
    handlers: { roles: { keys: ["roles"], run: (_, { props }) => void log.push(`use ${props.roles}`) } },
    release: { roles: (_ctx, _subject, arns) => void log.push(`release ${arns}`) },
  });
  const env = { REGION: "east" };
  return { ...await startProject({ env, types: [role, server] }), env, log, role, server, config: provider.config };
}

Deno.test("a global object is neither lost nor made again in another region, but is in another account", async () => {
  await using project = await start();
  const { role, config } = project;
  await project.deploy(() => role("a", { name: "a" }));
  project.env.REGION = "west";
  assert.deepEqual(actions(await project.plan(() => role("a", { name: "a" }))), []);
  await assert.rejects(
    project.plan(() => role("a", { name: "a" }, { provider: config({ account: "2" }) })),
    /lives in 1, but the settings now lead to 2/,
  );
  await project.destroy();
  assert.deepEqual(project.log, ["create /a", "delete /a"]);
});

Deno.test("a global object's claims hold in all regions, and any region of its account may use it", async () => {
  await using project = await start();
  const { role, server, config } = project;
  const provider = config({ region: "west" });
  await assert.rejects(
    project.plan(() => [role("a", { name: "x" }), role("b", { name: "x" }, { provider })]),
    /both need the same name/,
  );
  const code = (options: object) => () => server("s", { roles: [role("a", { name: "a" })] }, options);
  await assert.rejects(
    project.plan(code({ provider: config({ account: "2" }) })),
    /t.role.a is in 1, and this is in 2/,
  );
  const { locations } = await project.deploy(code({ provider }));
  assert.deepEqual(locations.map(({ location }) => location), [{ account: "1", region: "west" }]);
});

Deno.test("a reference by ARN orders and blocks as one to the resource does", async () => {
  for (const spelling of ["resource", "arn", "id"] as const) {
    await using project = await start();
    const code = (path: string) => () => {
      const role = project.role("a", { name: "a", path });
      return project.server("s", { roles: [spelling === "resource" ? role : role[spelling]] });
    };
    await project.deploy(code("/"));
    project.log.length = 0;
    await project.deploy(code("/new/"));
    assert.deepEqual(project.log, ["release arn:/a", "delete /a", "create /new/a", "use arn:/new/a"], spelling);
  }
});
