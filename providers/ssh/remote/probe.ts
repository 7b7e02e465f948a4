/** Read-only scripts. Those that are asked of one host together, by any type, travel as one command. */
import { batched, CallError, canonical, DavitError } from "davit/provider";
import type { SshContext } from "../provider.ts";
import { mayPass } from "../transport/errors.ts";
import { withSudo } from "../transport/shell.ts";
import { type Place, tryScript } from "./run.ts";
import { asInput, LAUNCHER, quote, type Sudo } from "./shell.ts";

export interface Answer {
  readonly code: number;
  /** Standard output and standard error, as they came. */
  readonly output: string;
}

interface Probe {
  readonly script: string;
  readonly sudo: Sudo;
  readonly timeout: number;
}

const DEFAULT_TIMEOUT = 10 * 60_000;

/** Rejects if the script did not get to run. To share a command, call it before awaiting anything else. */
export async function probe(
  ctx: SshContext,
  { route, sudo = false }: Place,
  script: string,
  timeout = DEFAULT_TIMEOUT,
): Promise<Answer> {
  const ask = await ctx.shared(
    `probes ${canonical(route)}`,
    () => Promise.resolve(batched((probes: Probe[]) => runAll(ctx, route, probes))),
  );
  const answer = await ask({ script, sudo, timeout });
  if (answer instanceof Error) throw answer;
  return answer;
}

/** For a type's `read`: one object that cannot be read does not hide the others. */
export function readEach<S, L>(subjects: readonly S[], read: (subject: S) => Promise<L>): Promise<(L | Error)[]> {
  return Promise.all(subjects.map((subject) => read(subject).catch((error: Error) => error)));
}

async function runAll(ctx: SshContext, route: Place["route"], probes: Probe[]): Promise<(Answer | Error)[]> {
  // The marks set each answer apart from the others.
  const mark = crypto.randomUUID();
  const framed = probes.map(({ script, sudo }, index) => ({
    sudo,
    text: `printf '%s' '${mark} ${index} '\n(\n${script}\n) </dev/null 2>&1\nprintf '%s' "${mark} exit $? "`,
  }));
  const script = [...Map.groupBy(framed, ({ sudo }) => sudo)].map(([sudo, group]) => {
    const text = group.map((each) => each.text).join("\n");
    return sudo === false ? text : `printf %s ${quote(asInput(text))} | ${withSudo(sudo, LAUNCHER)}`;
  }).join("\n");
  const timeout = probes.reduce((sum, each) => sum + each.timeout, 0);

  const { stdout, stderr } = await tryScript(ctx, { route }, { name: "Cannot read", kind: "read", script, timeout })
    .catch((error: unknown) => Promise.reject(ctx.refreshing ? withWayRound(error) : error));
  const answers = parseAnswers(stdout, mark);
  return probes.map(({ sudo }, index) => {
    const fix = sudo ? "Check that the user may run sudo without a password." : "Check that the user has a shell.";
    return answers.get(index) ??
      new DavitError(`Cannot read: the host did not run the script. ${fix}\n${stderr}`.trim());
  });
}

function parseAnswers(stdout: string, mark: string): Map<number, Answer> {
  const pieces = stdout.split(`${mark} `);
  const answers = new Map<number, Answer>();
  for (const [at, piece] of pieces.entries()) {
    const start = /^(\d+) /.exec(piece);
    const end = /^exit (\d+) /.exec(pieces[at + 1] ?? "");
    if (start && end) answers.set(Number(start[1]), { code: Number(end[1]), output: piece.slice(start[0].length) });
  }
  return answers;
}

function withWayRound(error: unknown): unknown {
  if (!(error instanceof CallError && mayPass(error.cause))) return error;
  return new DavitError(`${error.message} To go on without it, pass --exclude with its ssh.host.`, { cause: error });
}
