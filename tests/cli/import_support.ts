import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Change } from "davit";
import { assert } from "../harness/assert.ts";
import { type Env, succeeded } from "../harness/cli.ts";
import { startInProcess } from "./support.ts";

const CONFIG = fileURLToPath(new URL("../../deno.json", import.meta.url));

/** A folder in which the command talks to a stand-in. */
export async function startImport(env: Env) {
  const cli = await startInProcess();
  const run = (...args: string[]) => cli.call(args, { env });
  const ok = async (...args: string[]) => succeeded(await run(...args));
  return {
    ...cli,
    run,
    ok,
    /** The first plan only adopts, and the one after its apply is empty. Returns the addresses. */
    async adoptAll(): Promise<string[]> {
      const { changes } = JSON.parse((await ok("plan", "--json")).stdout);
      assert.deepEqual(changes.filter(({ action, props }: Change) => action !== "adopt" || props.length > 0), []);
      await ok("apply", "--yes");
      await ok("plan", "--detailed-exitcode");
      return changes.map(({ address }: { address: string }) => address).sort();
    },
    /** Deno has nothing to say about the module. */
    async vet(...tools: ("fmt" | "lint" | "check")[]): Promise<void> {
      const flags = { fmt: ["--check"], lint: [], check: ["--frozen", "--config", CONFIG] };
      for (const tool of tools) await deno(cli.folder.path, tool, ...flags[tool], join(cli.folder.path, "deploy.ts"));
    },
  };
}

/** `secretEnv` reads the variables of the process. */
export function withVariables(variables: Record<string, string>): Disposable {
  for (const [name, value] of Object.entries(variables)) Deno.env.set(name, value);
  return { [Symbol.dispose]: () => Object.keys(variables).forEach((name) => Deno.env.delete(name)) };
}

export async function deno(cwd: string, ...args: string[]): Promise<void> {
  const { success, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd, env: { NO_COLOR: "1" } }).output();
  assert.ok(success, new TextDecoder().decode(stderr));
}

/** One resource of a state file. An instance is its attributes, or a whole entry. */
export function tf(address: string, ...instances: Record<string, unknown>[]) {
  const [, module, data, type, name, alias = ""] = /^(?:(module\..+)\.)?(data\.)?(\w+)\.(\w+)(?:@(\w+))?$/.exec(
    address,
  )!;
  return {
    module: module?.replace(/\.data$/, ""),
    mode: data ? "data" : "managed",
    type,
    name,
    provider: `provider["registry.example/${type.split("_")[0]}"]${alias && `.${alias}`}`,
    instances: instances.map((each) => each.attributes ? each : { attributes: each }),
  };
}

export function stateOf(...resources: object[]): string {
  return JSON.stringify({ version: 4, terraform_version: "1.9.0", serial: 3, outputs: {}, resources });
}
