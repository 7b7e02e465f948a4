/** What the built-in providers add to the engine and to the command. Each is loaded only when it is needed. */
import type { BuiltinProviders } from "../lib/cli/command.ts";
import { plugin as aws } from "./aws/plugin.ts";
import { plugin as gcp } from "./gcp/plugin.ts";
import { plugin as ssh } from "./ssh/commands/mod.ts";

export { templates } from "./templates.ts";

export const builtins: BuiltinProviders["builtins"] = {
  aws: () => import("./aws/mod.ts"),
  gcp: () => import("./gcp/mod.ts"),
  local: () => import("./local/mod.ts"),
  random: () => import("./random/mod.ts"),
  ssh: () => import("./ssh/mod.ts"),
};

export const buckets: BuiltinProviders["buckets"] = {
  s3: async (url, host) => (await import("./aws/state.ts")).openBucket(url, host),
};

export const plugins: BuiltinProviders["plugins"] = [aws, gcp, ssh];

export const formats: BuiltinProviders["formats"] = new Map([
  ["mode", (bits: number): string => `0o${bits.toString(8)}`],
]);
