import { defineProvider, defineResource, z } from "davit/provider";
import { assert } from "../harness/assert.ts";
import { startProject } from "../harness/project.ts";

Deno.test("a type preloads while its provider waits for the first answer, and may fail to", async () => {
  await using project = await startProject();
  const { promise: preloaded, resolve } = Promise.withResolvers<void>();
  const provider = defineProvider({
    name: "slow",
    config: z.strictObject({}),
    async connect(_, { call }) {
      await call({ name: "WhoAmI", kind: "read", timeout: 2000 }, () => preloaded);
      return { location: {}, client: undefined };
    },
  });
  const thing = defineResource({
    type: "slow.thing",
    provider,
    props: z.strictObject({}),
    preload() {
      resolve();
      return Promise.reject(new Error("no such package"));
    },
    create: () => ({ id: "1" }),
  });
  assert.equal((await project.plan(() => [thing("a", {})])).changes.length, 1);
});
