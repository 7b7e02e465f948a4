import { join } from "node:path";

/** The files of a test machine. Its sessions start in `home`, and find the stand-ins first. */
export interface Machine {
  readonly home: string;
  readonly path: string;
  readonly sessionScript: string;
}

const SUDO = `while [ $# -gt 0 ]; do
  case $1 in --) shift; break ;; -u|-g|-p) shift 2 ;; -*) shift ;; *) break ;; esac
done
exec env "$@"`;

export async function writeMachine(folder: string): Promise<Machine> {
  const home = join(folder, "home");
  const bin = join(folder, "bin");
  // No sbin folder is on it: the real programs are out of reach even if a stand-in is removed.
  const path = `${bin}:/usr/bin:/bin`;
  await Promise.all([Deno.mkdir(home), Deno.mkdir(bin)]);
  const script = (file: string, body: string): Promise<void> =>
    Deno.writeTextFile(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const standIn = (name: string, body: string): Promise<void> =>
    script(join(bin, name), `printf '%s\\0' "${name}\${*:+ $*}" >>'${folder}/calls'\n${body}`);
  const reboot = `: >'${folder}/reboot-flag'`;
  const sessionScript = join(folder, "session");

  await Promise.all([
    standIn("reboot", reboot),
    standIn("shutdown", `case " $* " in *" -r "*) ${reboot} ;; esac`),
    standIn("systemctl", `case " $* " in *" reboot "*) ${reboot} ;; esac`),
    standIn("poweroff", ""),
    standIn("halt", ""),
    standIn("sudo", SUDO),
    // These lie outside the sbin folders. `standInSystem` puts working ones in their place.
    ...["apt-get", "apt-mark", "dpkg", "dnf", "rpm", "gpasswd"].map((name) => standIn(name, "exit 127")),
    // A login shell would read /etc/profile, which resets PATH.
    script(
      sessionScript,
      `export PATH='${path}' DAVIT_ROOT='${folder}/root'; cd '${home}' || exit
[ -n "\${SSH_ORIGINAL_COMMAND+set}" ] || exec /bin/sh
printf '%s\\0' "$SSH_ORIGINAL_COMMAND" >>'${folder}/commands'
[ ! -e '${folder}/login' ] || . '${folder}/login'
exec /bin/sh -c -- "$SSH_ORIGINAL_COMMAND"`,
    ),
    ...["calls", "commands", "authorized_keys"].map((name) => Deno.writeTextFile(join(folder, name), "")),
    Deno.writeTextFile(join(folder, "boot-id"), crypto.randomUUID()),
  ]);
  return { home, path, sessionScript };
}
