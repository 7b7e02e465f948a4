/** What the provider adds to the command. It is loaded for `--help`, so it imports nothing but types. */
import type { Flag, Plugin } from "davit/provider";

const EXCLUDE: Flag = { name: "exclude", value: "GLOB", repeats: true, help: "Not these hosts." };
const SUDO: Flag = { name: "sudo", help: "Work as root on the host. sudo must not ask for a password." };
const WORDS = "One word after -- is a shell line. Several are a program and its arguments, passed as they are.";

const commands: Plugin["commands"] = [
  {
    name: "ssh",
    summary: "Open a shell on a host, or run a command there.",
    details: `${WORDS} The exit code is the command's.`,
    operands: ["HOST"],
    rest: "[CMD]",
    example: "davit ssh web1 -- journalctl -u app -n 50",
    load: async () => (await import("./ssh.ts")).ssh,
  },
  {
    name: "ssh-for-each",
    summary: "Run a command on every host at once.",
    details: `${WORDS} It exits with 1 if the command fails on any host.`,
    rest: "CMD",
    flags: [
      { name: "target", value: "GLOB", repeats: true, help: "Only these hosts." },
      EXCLUDE,
      { name: "parallel", value: "N", help: "At most this many hosts at a time. Default: 64." },
      SUDO,
    ],
    uses: ["json"],
    example: "davit ssh-for-each --target 'web*' -- uptime",
    load: async () => (await import("./ssh_for_each.ts")).sshForEach,
  },
  {
    name: "scp",
    summary: "Copy files to or from a host.",
    details: "Write a path on a host as HOST:PATH. A local path with a colon in it starts with ./ or /.",
    operands: ["SOURCE", "DESTINATION"],
    flags: [{ name: "recursive", short: "r", help: "Copy a folder." }, SUDO],
    example: "davit scp web1:/var/log/app.log .",
    load: async () => (await import("./scp.ts")).scp,
  },
  {
    name: "reboot",
    summary: "Reboot hosts, and wait until they are ready again.",
    details: "A bastion goes after the hosts behind it. If a host does not come back, later batches never start.",
    operands: ["HOST…"],
    flags: [{ name: "batch", value: "N", help: "This many hosts at a time. Default: 1." }, EXCLUDE],
    uses: ["confirm", "lock"],
    example: "davit reboot 'web*' --batch 2",
    load: async () => (await import("./reboot.ts")).reboot,
  },
  {
    name: "rollback",
    summary: "Return a release's hosts to the release before.",
    details: "It goes through the same batches and checks, and holds until the release's source changes.",
    operands: ["ADDRESS"],
    flags: [{ ...EXCLUDE, help: "Not these resources, such as ssh.host.web2." }],
    uses: ["rollOut"],
    example: "davit rollback ssh.release.app",
    load: async () => (await import("./rollback.ts")).rollback,
  },
];

export const plugin: Plugin = {
  commands,
  flags: [{
    name: "force-reboot",
    help: "Reboot the hosts that --target selects, or all. Implies --allow-reboot.",
    request: "reboot",
    targets: ["ssh.host.*"],
    allow: ["reboot"],
  }],
};
