/** Finds the hosts that a command line names. */
import { type CommandContext, DavitError, type Flags } from "davit/provider";
import type { Boot } from "../boot.ts";
import { host } from "../host.ts";
import type { SshContext } from "../provider.ts";
import { quote } from "../remote/shell.ts";
import type { Route } from "../transport/mod.ts";

export interface DeployedHost {
  /** Its address without the type. */
  readonly name: string;
  readonly route: Route;
  readonly boot: Boot;
  readonly ctx: SshContext;
  /** Masks the deployment's secrets. */
  mask(text: string): string;
  maskStart(text: string): { start: string; rest: string };
}

/** With no globs, all of them. They come in the order of their names, with `web2` before `web10`. */
export async function findHosts(
  { open, flags, signal }: CommandContext,
  target: readonly string[],
): Promise<DeployedHost[]> {
  const site = await open();
  const reached = await site.reach(host, { target, exclude: flags.values("exclude"), signal });
  if (reached.length === 0) throw new DavitError("--exclude leaves no host. Exclude fewer.");
  return reached.map(({ subject: { address, outputs }, ctx }) => ({
    name: address.slice("ssh.host.".length),
    route: outputs.route!,
    boot: outputs.boot!,
    ctx: ctx as SshContext,
    mask: (text: string) => site.mask(text),
    maskStart: (text: string) => site.maskStart(text),
  })).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

/** The one host that the glob means. */
export async function findHost(context: CommandContext, glob: string): Promise<DeployedHost> {
  const hosts = await findHosts(context, [glob]);
  if (hosts.length === 1) return hosts[0];
  throw new DavitError(`"${glob}" matches ${hosts.map(({ name }) => name).join(", ")}. Name one of them.`);
}

/** One word is a shell line. Several are a program and its arguments, each quoted for the shell. */
export function commandLine(words: readonly string[]): string {
  return words.length === 1 ? words[0] : words.map(quote).join(" ");
}

export function countFlag(flags: Flags, name: string, fallback: number): number {
  const text = flags.value(name) ?? String(fallback);
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new DavitError(`--${name} takes a whole number above zero (got "${text}").`);
}
