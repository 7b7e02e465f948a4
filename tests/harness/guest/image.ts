// Builds the disk of a bare Debian machine into .cache, once for each version of the recipe.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { ensureInstalled, exists, findProgram, run, runFromPath } from "../install.ts";
import { ensureSshd, makeKey } from "../ssh/mod.ts";

export const QEMU = "qemu-system-x86_64";

const CUSTOMIZE = join(import.meta.dirname!, "customize.sh");
const PACKAGES = "systemd-sysv,udev,dbus,openssh-server,sudo,apt-utils,linux-image-cloud-amd64";
const SOURCES = "/etc/apt/sources.list.d/debian.sources";

/** The folder with `disk`, `kernel`, `initrd`, the login's `key` and `host-key.pub`. */
export async function ensureImage(): Promise<string> {
  await ensureSshd();
  if (!await findProgram(QEMU)) await aptInstall("qemu-system-x86");
  const recipe = createHash("sha256").update(PACKAGES).update(await Deno.readFile(CUSTOMIZE)).digest("hex");
  const advice = "Building the guest takes root on a Debian machine.";
  return await ensureInstalled(`guest-${recipe.slice(0, 8)}`, { mmdebstrap: build }, advice);
}

async function build(folder: string): Promise<void> {
  if (!await findProgram("mmdebstrap")) await aptInstall("mmdebstrap", "e2fsprogs");
  const root = join(folder, "root");
  await Deno.mkdir(folder);
  await makeKey(join(folder, "key"));
  await run("mmdebstrap", [
    "--variant=minbase",
    "--architectures=amd64",
    `--include=${PACKAGES}`,
    `--customize-hook="$CUSTOMIZE" "$1" "$FOLDER"`,
    // With no suite named, it is the one that this machine runs.
    ...await exists(SOURCES) ? ["", root, SOURCES] : ["stable", root],
  ], { env: { CUSTOMIZE, FOLDER: folder } });
  await runFromPath("mke2fs", ["-q", "-t", "ext4", "-d", root, join(folder, "disk"), "1G"]);
  await Deno.remove(root, { recursive: true });
}

async function aptInstall(...packages: string[]): Promise<void> {
  if (Deno.uid() !== 0) throw new Error(`The guest needs ${packages.join(" and ")}. Install that, and run this again.`);
  await runFromPath("apt-get", ["update"]);
  await runFromPath("apt-get", ["install", "--yes", "--no-install-recommends", ...packages]);
}
