import { join } from "node:path";
import { run } from "../install.ts";
import type { Server } from "./server.ts";

const PROGRAMS = {
  accounts: "getent id install runuser useradd usermod userdel groupadd groupmod groupdel gpasswd",
  packages: "apt-get apt-mark dpkg dpkg-query dnf rpm",
  services: "systemctl journalctl",
};

/** `NAME VERSION DEPENDENCY`, as in the guest's repository. The newest version comes last. */
const REPOSITORY = `sample-lib 1.0
sample-one 1.0 sample-lib
sample-one 2.0 sample-lib
sample-two 1.0 sample-lib
sample-three 1.0
`;

/**
 * Gives a server stand-ins for a system's tools, which keep all that they know under its folder `root`. To them, the
 * login is `admin`. Resolves to a function that runs a script among them.
 */
export async function standInSystem(
  { folder }: Server,
  manager: "apt" | "dnf" = "apt",
): Promise<(script: string) => Promise<string>> {
  const [root, bin] = [join(folder, "root"), join(folder, "bin")];
  const folders = ["etc/systemd/system", "var/lib/dpkg", "home/admin", "packages", "units", "vendor"];
  await Promise.all(folders.map((each) => Deno.mkdir(join(root, each), { recursive: true })));
  const files = {
    "etc/passwd": `admin:x:1000:1000::${root}/home/admin:/bin/sh\n`,
    "etc/group": "admin:x:1000:\nadm:x:4:\nusers:x:100:\n",
    "var/lib/dpkg/status": manager === "apt" ? "\n" : "",
    "repository": REPOSITORY,
  };
  await Promise.all(Object.entries(files).map(([path, text]) => Deno.writeTextFile(join(root, path), text)));
  for (const [group, names] of Object.entries(PROGRAMS)) {
    const body = await Deno.readTextFile(join(import.meta.dirname!, "system", `${group}.sh`));
    const header = `#!/bin/sh\nroot='${root}' program=\${0##*/}\nprintf '%s\\0' "$program $*" >>'${folder}/calls'\n`;
    for (const name of names.split(" ")) await Deno.writeTextFile(join(bin, name), header + body, { mode: 0o755 });
  }
  const env = { PATH: `${bin}:/usr/bin:/bin`, DAVIT_ROOT: root };
  return (script) => run("/bin/sh", ["-c", script], { cwd: root, env, clearEnv: true });
}
