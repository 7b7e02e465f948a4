/** The command in this process, for tests that need no signal, pipe or terminal of the system's. */
import { main } from "../../lib/cli/cli.ts";
import type { Program } from "../../lib/cli/command.ts";
import { programOf } from "../../lib/cli/program.ts";
import type { Sink, System } from "../../lib/cli/system.ts";
import * as providers from "../../providers/mod.ts";
import { assert } from "../harness/assert.ts";
import { type Env, type Result, startWorkspace, succeeded } from "../harness/cli.ts";

export const program = programOf(providers);

export interface Options {
  env?: Env;
  /** What is piped in, or typed if `terminal` is set. */
  stdin?: string;
  terminal?: boolean;
  program?: Partial<Program>;
  system?: Partial<System>;
}

export function sink(isTerminal = false, size = { columns: 80, rows: 24 }) {
  const self = {
    text: "",
    isTerminal,
    size: () => size,
    write: (data) => void (self.text += typeof data === "string" ? data : new TextDecoder().decode(data)),
  } satisfies Sink & { text: string };
  return self as Sink & { text: string };
}

export async function startInProcess(files: Record<string, string | Uint8Array> = {}) {
  const workspace = await startWorkspace(files);
  async function call(args: string[], { env, stdin, terminal = false, ...options }: Options = {}): Promise<Result> {
    const [stdout, stderr] = [sink(terminal), sink(terminal)];
    const input = stdin === undefined ? [] : [new TextEncoder().encode(stdin)];
    const code = await main(() => Promise.resolve({ ...program, ...options.program }), {
      args,
      stdout,
      stderr,
      cwd: workspace.folder.path,
      signal: new AbortController().signal,
      env: { XDG_CONFIG_HOME: workspace.home.path, USER: "tester", ...env },
      stdin: { isTerminal: terminal, read: () => Promise.resolve(input.shift()) },
      // Each run has to see the file as it is now.
      import: (url) => import(`${url}?${crypto.randomUUID()}`),
      ...options.system,
    });
    return { code, stdout: stdout.text, stderr: stderr.text };
  }
  const ok = async (...args: string[]) => succeeded(await call(args));
  return {
    ...workspace,
    call,
    ok,
    run: (...args: string[]) => call(args),
    json: async (...args: string[]) => JSON.parse((await ok(...args, "--json")).stdout),
  };
}

/** A deployment file. Its own code starts at line 3. */
export function source(code: string): string {
  return `import { deployment, run, secret, secretEnv, text, z } from "davit";\nimport * as local from "davit/local";\n${code}\n`;
}

/** A deployment of one file for each key, at `NAME.txt`. */
export function filesOf(contents: Record<string, string>, more = ""): string {
  const lines = Object.entries(contents).map(([name, content]) =>
    `export const ${name} = local.file("${name}", { path: "${name}.txt", content: ${JSON.stringify(content)} });`
  );
  return source([...lines, more].join("\n"));
}

export function assertFails(result: Result, code: number, message: RegExp): void {
  assert.match(result.stderr, message);
  assert.equal(result.code, code);
  assert.doesNotMatch(result.stderr, /^\s+at /m);
}
