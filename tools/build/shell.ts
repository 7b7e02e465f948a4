/** What the build's commands have in common: the checkout, child processes, and how they fail. */
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { messageOf } from "../../lib/util/errors.ts";

export const CHECKOUT: string = fileURLToPath(new URL("../../", import.meta.url));

/** Runs a program in the checkout, and returns what it wrote. */
export async function run(program: string, args: readonly string[]): Promise<{ stdout: string; stderr: string }> {
  const options = { args: [...args], cwd: CHECKOUT, env: { NO_COLOR: "1" } };
  const result = await new Deno.Command(program, options).output();
  const [stdout, stderr] = [result.stdout, result.stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (!result.success) throw new Error(`${program} ${args[0]} failed:\n${stderr || stdout}`);
  return { stdout, stderr };
}

export function deno(...args: string[]): ReturnType<typeof run> {
  return run(Deno.execPath(), args);
}

/** A path from the command line. A task runs in the checkout, wherever it was called from. */
export function givenPath(path: string): string {
  return resolve(Deno.env.get("INIT_CWD") ?? ".", path);
}

export async function removeFolder(path: string): Promise<void> {
  await Deno.remove(path, { recursive: true }).catch((error) => {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  });
}

/** Runs a task whose flags all take a value, and reports its failure without a stack. */
export async function task<Flag extends string>(
  flags: readonly Flag[],
  body: (given: Partial<Record<Flag, string>>) => Promise<void>,
): Promise<void> {
  try {
    const options = Object.fromEntries(flags.map((flag) => [flag, { type: "string" } as const]));
    const { values } = parseArgs({ args: Deno.args, options });
    const empty = flags.find((flag) => values[flag] === "");
    if (empty) throw new Error(`The value of --${empty} is empty. Give one, or leave the flag out.`);
    await body(values as Partial<Record<Flag, string>>);
  } catch (error) {
    const misused = String((error as { code?: string }).code).startsWith("ERR_PARSE_ARGS");
    console.error(messageOf(error) + (misused ? `\nIt takes: ${flags.map((flag) => `--${flag}`).join(", ")}.` : ""));
    Deno.exit(1);
  }
}
