import pLimit from "p-limit";
import { type CommandContext, count, hanging, type Line, messageOf, pad, styled, widthOf } from "davit/provider";
import { connect } from "../remote/connect.ts";
import { Lines } from "../remote/lines.ts";
import { inLoginShell } from "../transport/shell.ts";
import { commandLine, countFlag, type DeployedHost, findHosts } from "./hosts.ts";

type Stream = "stdout" | "stderr";

/** A host that could not be reached, or whose link broke, has an error and no code. */
interface Outcome {
  readonly host: string;
  readonly code?: number;
  readonly error?: string;
}

export async function sshForEach(context: CommandContext): Promise<number> {
  const { flags, out, rest, signal } = context;
  const limit = pLimit(countFlag(flags, "parallel", 64));
  const hosts = await findHosts(context, flags.values("target"));
  const sudo = flags.has("sudo");
  const command = sudo ? commandLine(rest) : inLoginShell(commandLine(rest));
  const width = Math.max(...hosts.map(({ name }) => widthOf(name)));
  const label = (name: string): Line => pad(styled("cyan", name), width);

  const outcomes = await Promise.all(hosts.map((host) =>
    limit(async () => {
      const held = { stdout: "", stderr: "" };
      const outcome = await runOn(host, command, sudo, (stream, text, end) => {
        const line = [label(host.name), styled("dim", " | "), withoutTabs(text)].flat();
        if (flags.has("json")) held[stream] += text + end;
        else out[stream === "stdout" ? "print" : "note"]([line]);
      });
      return { ...outcome, ...held };
    })
  ));
  signal.throwIfAborted();

  const failures = outcomes.filter(({ code }) => code !== 0);
  if (flags.has("json")) out.json({ hosts: outcomes });
  const total = count(outcomes.length, "host");
  out.note([
    failures.length > 0 ? styled("red", `Failed on ${failures.length} of ${total}:`) : `Succeeded on ${total}.`,
    ...failures.flatMap(({ host, code, error }) =>
      hanging(["  ", label(host), "  "].flat(), error ?? `exit code ${code}`)
    ),
  ]);
  return failures.length > 0 ? 1 : 0;
}

async function runOn(
  { name: host, ctx, route, mask, maskStart }: DeployedHost,
  command: string,
  sudo: boolean,
  show: (stream: Stream, text: string, end: "\n" | "") => void,
): Promise<Outcome> {
  const [stdout, stderr] = (["stdout", "stderr"] as const).map((name) =>
    new Lines((text) => show(name, mask(text), "\n"), (text) => {
      const { start, rest } = maskStart(text);
      if (start) show(name, start, "");
      return rest;
    })
  );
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
    return { host, error: mask(messageOf(error)) };
  } finally {
    stdout.end();
    stderr.end();
  }
}

/** Keeps columns aligned behind the prefix. */
function withoutTabs(text: string): string {
  return text.split("\t").reduce((line, cell) => line.padEnd(line.length + 8 - line.length % 8) + cell);
}
