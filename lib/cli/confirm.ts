/** Questions on the terminal. */
import { unlessAborted } from "../calls/abort.ts";
import { DavitError } from "../util/errors.ts";
import type { CliContext } from "./command.ts";
import { harmless } from "./text.ts";

export async function confirm(context: CliContext, question: string): Promise<void> {
  const { flags, system: { stdin, stderr } } = context;
  if (flags.has("yes")) return;
  if (!stdin.isTerminal) {
    throw new DavitError("There is no terminal to ask on, so nothing was changed. Pass --yes to go ahead.", {
      kind: "refused",
    });
  }
  stderr.write(`\n${harmless(question)} [y/N] `);
  if (!/^y(es)?$/i.test(await readLine(context))) throw new DavitError("Nothing was changed.", { kind: "refused" });
}

/**
 * Asks a provider's question on its own line, so that it stays above the status of a running apply. Undefined without a
 * terminal.
 */
export function promptOf(context: CliContext): ((question: string) => Promise<string>) | undefined {
  if (!context.system.stdin.isTerminal) return undefined;
  return (question) => {
    context.out.note([question]);
    return readLine(context);
  };
}

async function readLine({ system: { stdin, stderr }, signal }: CliContext): Promise<string> {
  let answer = "";
  try {
    while (!answer.includes("\n")) {
      const typed = await unlessAborted(stdin.read(), signal);
      if (!typed) break;
      answer += new TextDecoder().decode(typed);
    }
  } finally {
    if (!answer.includes("\n")) stderr.write("\n");
  }
  return answer.trim();
}
