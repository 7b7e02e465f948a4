// A real Debian machine under QEMU, with sudo, apt and systemd. Its only link is one port forwarded from loopback, and
// what is written to its disk is lost when it stops.
import { join } from "node:path";
import { run } from "../install.ts";
import { delay, findProgram } from "../ssh/mod.ts";
import { ensureImage, QEMU } from "./image.ts";

export interface Guest extends AsyncDisposable {
  /** The props of its ssh.host. The user is not root, and may run sudo. */
  readonly login: { address: string; port: number; user: string; identityFile: string; hostKey: string };
  /** Runs a script as root through OpenSSH's own client, and returns its output. */
  root(script: string): Promise<string>;
}

const BOOT_TIMEOUT = 15 * 60_000;

export async function startGuest(): Promise<Guest> {
  const image = await ensureImage();
  const folder = await Deno.makeTempDir({ prefix: "guest-" });
  const hostKey = (await Deno.readTextFile(join(image, "host-key.pub"))).trim();
  const login = { address: "127.0.0.1", port: freePort(), user: "admin", identityFile: join(image, "key"), hostKey };
  await Deno.writeTextFile(join(folder, "known_hosts"), `[127.0.0.1]:${login.port} ${hostKey}\n`);

  // The shell ends QEMU when our pipe closes, so it cannot outlive a killed test run.
  const args = ["-c", '"$@" & read -r _; kill $!; wait', "sh", QEMU, ...qemuOptions(image, folder, login.port)];
  const qemu = new Deno.Command("/bin/sh", { args, stdin: "piped" }).spawn();
  const options = [
    `UserKnownHostsFile=${folder}/known_hosts`,
    `IdentityFile=${login.identityFile}`,
    "IdentityAgent=none",
    "BatchMode=yes",
    "ConnectTimeout=60",
    "KexAlgorithms=curve25519-sha256",
    // A login takes seconds under emulation, so all scripts share one.
    "ControlMaster=auto",
    `ControlPath=${folder}/control`,
    "ControlPersist=5m",
    "ServerAliveInterval=30",
  ].flatMap((option) => ["-o", option]);
  const ssh = ["-F", "none", ...options, "-p", String(login.port), `${login.user}@${login.address}`];
  const guest: Guest = {
    login,
    root: (script) => run(findProgram("ssh")!, [...ssh, `sudo sh -c '${script.replaceAll("'", `'\\''`)}'`]),
    async [Symbol.asyncDispose](): Promise<void> {
      await qemu.stdin.close();
      await qemu.status;
      await Deno.remove(folder, { recursive: true });
    },
  };

  const deadline = Date.now() + BOOT_TIMEOUT;
  while (!await guest.root("true").then(() => true, () => false)) {
    if (Date.now() > deadline) {
      const shown = (await Deno.readTextFile(join(folder, "console"))).slice(-2000);
      await guest[Symbol.asyncDispose]();
      throw new Error(`The guest took no login. The end of its console:\n${shown}`);
    }
    await delay(2000);
  }
  return guest;
}

function qemuOptions(image: string, folder: string, port: number): string[] {
  return Object.entries({
    accel: "tcg",
    m: "768",
    display: "none",
    serial: `file:${folder}/console`,
    kernel: join(image, "kernel"),
    initrd: join(image, "initrd"),
    append: "root=/dev/vda rw console=ttyS0 quiet mitigations=off",
    drive: `file=${join(image, "disk")},format=raw,if=virtio,snapshot=on`,
    device: "virtio-rng-pci",
    nic: `user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:${port}-:22`,
  }).flatMap(([name, value]) => [`-${name}`, value]);
}

function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}
