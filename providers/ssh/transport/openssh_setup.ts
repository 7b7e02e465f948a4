import { join } from "node:path";
import { configWord, isConfigured } from "./config.ts";
import { writePrivate } from "./files.ts";
import type { Hop } from "./hop.ts";
import { preferTrusted } from "./trust.ts";

/** Options that would change what a session is, or that `ssh -G` has already acted on. */
const DROPPED =
  /^(host|canonical.*|control.*|proxyjump|remotecommand|requesttty|sessiontype|stdinnull|forkafter.*|logverbose)$/;
/** Options whose value `ssh -G` prints without the quotes that it needs to be read back. */
const ONE_WORD =
  /^(identityfile|certificatefile|identityagent|forwardagent|setenv|revokedhostkeys|xauthlocation|.*provider)$/;

/** Answers only a request for a passphrase. If the same request comes twice, the passphrase was wrong. */
const ASKPASS = `#!/bin/sh
cd "\${0%/*}" || exit
case $1 in "Enter passphrase"*) ;; *) exit 1 ;; esac
if [ "$1" = "$(cat asked 2>/dev/null)" ]; then echo 'Load key "": incorrect passphrase' >&2; exit 1; fi
printf %s "$1" >asked
cat passphrase
`;

export interface Setup {
  readonly config: string;
  readonly knownHosts: string;
  /** A folder of keys, to remove as soon as the login is over. */
  readonly secrets: string;
  readonly env: Record<string, string>;
}

/**
 * Writes the files that the system's ssh runs on: the hop's resolved settings under our overrides, and a known_hosts
 * file with just the trusted keys. `tunnelPort` is a loopback port that leads to the host through its bastion.
 */
export async function writeSetup(folder: string, hop: Hop, tunnelPort?: number): Promise<Setup> {
  const { route, trust, credentials } = hop;
  const { settings } = hop.openssh!;
  const path = (file: string): string => configWord(file.replaceAll("%", "%%"));
  const secrets = join(folder, "secrets");
  await Deno.mkdir(secrets, { mode: 0o700 });

  const knownHosts = await writePrivate(
    folder,
    "known_hosts",
    [
      ...trust.keys.map((key) => `* ${key}\n`),
      ...trust.authorities.map((key) => `@cert-authority * ${key}\n`),
      ...trust.revoked.map((key) => `@revoked * ${key}\n`),
    ].join(""),
  );
  const pingSeconds = Math.ceil(hop.livenessTimeout / 4000);
  const lines = [
    `HostName ${tunnelPort ? "127.0.0.1" : hop.host.replaceAll("%", "%%")}`,
    `Port ${tunnelPort ?? hop.port}`,
    `HostKeyAlias ${settings.get("hostkeyalias")?.[0] ?? hop.host}`,
    `HostKeyAlgorithms ${preferTrusted(trust, settings.get("hostkeyalgorithms")![0].split(","))}`,
    `UserKnownHostsFile ${path(knownHosts)}`,
    "GlobalKnownHostsFile /dev/null",
    `StrictHostKeyChecking ${trust.open ? "accept-new" : "yes"}`,
    "NoHostAuthenticationForLocalhost no",
    "VerifyHostKeyDNS no",
    "CheckHostIP no",
    "UpdateHostKeys no",
    "FingerprintHash sha256",
    `ServerAliveInterval ${pingSeconds}`,
    `ServerAliveCountMax ${Math.max(1, Math.ceil(hop.livenessTimeout / 1000 / pingSeconds) - 1)}`,
    `ConnectTimeout ${Math.ceil(hop.connectTimeout / 1000) + 1}`,
    // The user's own session may hold these ports, and a deploy has no use for them.
    "ClearAllForwardings yes",
    "Tunnel no",
    "ForwardX11 no",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    `BatchMode ${route.passphrase ? "no" : "yes"}`,
    "NumberOfPasswordPrompts 2",
    "LogLevel DEBUG1", // Only this log tells the server's key, and why a request failed.
  ];
  if (tunnelPort) lines.push("ProxyCommand none", "AddressFamily inet");

  for (const [index, key] of [...credentials.keys.map(({ text }) => text), ...credentials.preferred ?? []].entries()) {
    lines.push(`IdentityFile ${path(await writePrivate(secrets, `key${index}`, key))}`);
  }
  if (credentials.certificate) {
    lines.push(`CertificateFile ${path(await writePrivate(secrets, "certificate", credentials.certificate))}`);
  }
  const configured = isConfigured(route);
  if (!configured && credentials.keys.length === 0) lines.push(`IdentityFile ${path(join(secrets, "none"))}`);
  if (route.agent !== undefined || !configured) {
    lines.push(`IdentityAgent ${credentials.agent ? path(credentials.agent) : "none"}`);
  }
  if (route.agent === undefined && (route.identityFile ?? route.privateKey)) lines.push("IdentitiesOnly yes");

  const env: Record<string, string> = {};
  if (route.passphrase) {
    await writePrivate(secrets, "passphrase", route.passphrase);
    env.SSH_ASKPASS = await writePrivate(secrets, "askpass", ASKPASS, 0o700);
    env.SSH_ASKPASS_REQUIRE = "force";
    env.DISPLAY = "none"; // Before OpenSSH 8.4, this is what turns SSH_ASKPASS on.
  }
  const config = await writePrivate(folder, "config", [...lines, ...resolvedLines(hop, !!tunnelPort), ""].join("\n"));
  return { config, knownHosts, secrets, env };
}

/** The hop's settings as a configuration. They come last, and the first value of an option wins. */
function resolvedLines(hop: Hop, tunnelled: boolean): string[] {
  const dropped = (name: string, value: string): boolean =>
    DROPPED.test(name) || /^(user|global)knownhostsfile$/.test(name) ||
    (name === "knownhostscommand" && hop.trust.source === "hostKey") ||
    (tunnelled && /^(bind|proxy)/.test(name)) ||
    // ssh lists the usual keys when none is configured. They must not stand in for a key that the route gives.
    (name === "identityfile" && value.startsWith("~/.ssh/id_") &&
      (hop.credentials.keys.length > 0 || !isConfigured(hop.route)));
  // Through a tunnel, ssh would fill these in with the tunnel's own address.
  const tokens: Record<string, string> = tunnelled ? { "%h": hop.host, "%p": String(hop.port) } : {};

  return [...hop.openssh!.settings].flatMap(([name, all]) => {
    const values = all.filter((value) => !dropped(name, value))
      .map((value) => name === "setenv" ? value : value.replace(/%./g, (token) => tokens[token] ?? token))
      .map((value) => ONE_WORD.test(name) ? configWord(value) : value);
    // Only the first SetEnv line counts.
    return (name === "setenv" ? [values.join(" ")] : values).map((value) => `${name} ${value}`);
  });
}
