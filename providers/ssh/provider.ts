import { type Context, defineProvider, z } from "davit/provider";
import type { Pool } from "./transport/mod.ts";

export type SshContext = Context<Pool>;

/** Each host has its own address, so there are no settings and no location. All hosts share one pool. */
export const provider = defineProvider({
  name: "ssh",
  config: z.strictObject({}),
  async connect(_settings, { env }) {
    const { Pool } = await import("./transport/mod.ts");
    const pool = new Pool(env);
    return { location: {}, client: pool, close: () => pool.close() };
  },
});
