import pLimit from "p-limit";
import { type Context, EXIT } from "../lib/cli/command.ts";
import { count, hanging, type Line, pad, styled, widthOf } from "../lib/cli/text.ts";
import { interrupted, messageOf } from "../lib/model/errors.ts";
import { connect } from "../providers/ssh/remote/connect.ts";
import { Lines } from "../providers/ssh/remote/lines.ts";
import { inLoginShell } from "../providers/ssh/transport/shell.ts";
import { commandLine, countFlag, findHosts, type Machine } from "./hosts.ts";

type Stream = "stdout" | "stderr";

/** A host that could not be reached, or whose link broke, has an error and no code. */
interface Outcome {
  readonly host: string;
  readonly code?: number;
  readonly error?: string;
}

export async function sshForEach(context: Context): Promise<number> {
  const { flags, out, rest, signal } = context;
  const limit = pLimit(countFlag(flags, "parallel", 64));
  const machines = await findHosts(context, flags.values("target"));
  const sudo = flags.has("sudo");
  const command = sudo ? commandLine(rest) : inLoginShell(commandLine(rest));
  const width = Math.max(...machines.map(({ name }) => widthOf(name)));
  const label = (name: string): Line => pad(styled("cyan", name), width);

  const outcomes = await Promise.all(machines.map((machine) =>
    limit(async () => {
      const held = { stdout: "", stderr: "" };
      const outcome = await runOn(machine, command, sudo, (stream, text) => {
        if (flags.has("json")) return void (held[stream] += `${text}\n`);
        const line = [label(machine.name), styled("dim", " | "), withoutTabs(text)].flat();
        out[stream === "stdout" ? "print" : "note"]([line]);
      });
      return { ...outcome, ...held };
    })
  ));
  if (signal.aborted) throw interrupted();

  const failures = outcomes.filter(({ code }) => code !== 0);
  if (flags.has("json")) out.json({ hosts: outcomes });
  const hosts = count(outcomes.length, "host");
  out.note([
    failures.length > 0 ? styled("red", `Failed on ${failures.length} of ${hosts}:`) : `Succeeded on ${hosts}.`,
    ...failures.flatMap(({ host, code, error }) =>
      hanging(["  ", label(host), "  "].flat(), error ?? `exit code ${code}`)
    ),
  ]);
  return failures.length > 0 ? EXIT.failed : EXIT.done;
}

async function runOn(
  machine: Machine,
  command: string,
  sudo: boolean,
  show: (stream: Stream, text: string) => void,
): Promise<Outcome> {
  const { name: host, ctx, route, clean } = machine;
  const [stdout, stderr] = (["stdout", "stderr"] as const).map((name) => new Lines((text) => show(name, clean(text))));
  try {
    const link = await connect(ctx, route);
    const { code } = await link.run(command, {
      stdout: (chunk) => stdout.add(chunk),
      stderr: (chunk) => stderr.add(chunk),
      sudo,
      signal: ctx.signal,
    });
    return { host, code };
  } catch (error) {
    return { host, error: clean(messageOf(error)) };
  } finally {
    stdout.end();
    stderr.end();
  }
}

/** Keeps columns aligned behind the prefix. */
function withoutTabs(text: string): string {
  return text.split("\t").reduce((line, cell) => line.padEnd(line.length + 8 - line.length % 8) + cell);
}
