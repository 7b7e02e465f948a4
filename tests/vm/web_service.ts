/** Takes a bare machine through examples/web-server, and back. */
import { cpSync } from "node:fs";
import type { Resource } from "davit";
import * as ssh from "davit/ssh";
import { webServer } from "../../examples/web-server/server.ts";
import { assert } from "../harness/assert.ts";
import type { Guest } from "../harness/guest/mod.ts";
import { actions, startProject } from "../harness/project.ts";
import { delay } from "../harness/ssh/mod.ts";
import { writeTree } from "../providers/ssh/support.ts";
import { lines, LIST_PACKAGES, publicKey, unitRunning } from "../providers/ssh/system/machine.ts";

const GET = "busybox wget -q -O - http://127.0.0.1";
const BOOT_ID = "cat /proc/sys/kernel/random/boot_id";

/** Packages, accounts, units, and the files in the places that the deployment touches. */
const SNAPSHOT = `${LIST_PACKAGES}; apt-mark showmanual; getent passwd; getent group
systemctl list-units --plain --no-legend --state=active,failed '*.service' | cut -d' ' -f1 | grep -v '^user\\|^systemd-'
find /etc/systemd/system /etc/nginx /etc/issue /etc/.*davit* /usr/local /var/lib/app /var/lib/davit /home \
  -exec stat -c '%N %a %U' {} + 2>/dev/null
sha256sum /etc/issue /home/admin/.ssh/authorized_keys`;

export async function webService(t: Deno.TestContext, guest: Guest): Promise<void> {
  await using project = await startProject({ clock: undefined });
  cpSync(new URL("../../examples/web-server", import.meta.url), project.folder.path, { recursive: true });
  const edit = (files: Record<string, string>) => writeTree(project.folder.path, files);
  const snapshot = async () => lines(await guest.root(SNAPSHOT));
  const migrations = async () => lines(await guest.root("cat /srv/app/shared/uploads/migrations")).length;

  const code = (more: (host: Resource<"ssh.host">) => unknown = () => []) => () => {
    const host = ssh.host("guest", { ...guest.login, ready: "! systemctl is-system-running | grep -q starting" });
    // These were there before, and must come back.
    const existing = [
      ssh.package("sudo", { host, names: ["sudo"], purge: true }),
      ssh.link("banner", { host, sudo: true, path: "/etc/issue", target: "issue.net", overwrite: true }),
      ssh.user("admin", { host, name: "admin", groups: ["adm"], authorizedKeys: [publicKey("two")] }, { adopt: true }),
    ];
    return { existing, server: webServer(host), more: more(host) };
  };

  const bare = await snapshot();
  const steps: Record<string, () => Promise<void>> = {
    async "a bare machine gets to serve, once another process has let go of the package lock"() {
      await edit({ "app/index.html": "one" });
      // dpkg holds its lock until its input ends.
      await guest.root("mkfifo /run/input; (cat /run/input | dpkg --set-selections) >/dev/null 2>&1 </dev/null &");
      const deploying = project.deploy(code());
      const isWaiting = () => JSON.stringify(project.events).includes("the package lock");
      while (!await Promise.race([deploying, delay(500).then(isWaiting)]));
      await guest.root(": >/run/input");
      await deploying;
      assert.equal(await guest.root(GET), "one");
      assert.ok(isWaiting());
      assert.equal(await guest.root("grep -c '^Commandline.* nginx' /var/log/apt/history.log"), "1\n");
      assert.match(await guest.root("grep '^Commandline.* nginx' /var/log/apt/history.log"), / busybox/);
      assert.equal(await guest.root("stat -c %U /var/lib/app /srv/app/shared/uploads"), "app\napp\n");
    },
    async "drift is seen and repaired"() {
      await guest.root(`systemctl disable --now app; chown root /var/lib/app
        gpasswd -d admin adm; ln -sfn /tmp /usr/local/share/app; dpkg --remove busybox`);
      const drifted = ["folder.data", "link.live", "package.runtime", "service.app", "user.admin"];
      assert.deepEqual(actions(await project.deploy(code())), drifted.map((each) => `update ssh.${each}`));
      assert.equal(await guest.root(GET), "one");
    },
    async "a bad file, a service that dies, and packages that cannot be had each fail with the reason"() {
      const good = await guest.root("cat /etc/nginx/nginx.conf");
      await edit({ "nginx.conf": "nonsense;" });
      const unit = unitRunning("/bin/sh -c 'echo last words; sleep 3; exit 1'", "Restart=always");
      const dying = code((host) => ssh.service("dies", { host, name: "dies", unit, settleTime: "8s" }));
      await assert.rejects(project.apply(dying), ({ message }: Error) => {
        assert.match(message, /unknown directive "nonsense"/);
        return /dies stopped right after it was started[^]*last words/.test(message);
      });
      assert.equal(await guest.root("cat /etc/nginx/nginx.conf"), good);
      await edit({ "nginx.conf": good });

      const unavailable = code((host) =>
        ["sample-virtual", "sample.one"].map((name, index) => ssh.package(`bad${index}`, { host, names: [name] }))
      );
      await assert.rejects(project.apply(unavailable), ({ message }: Error) => {
        assert.match(message, /sample-virtual is only a name that other packages provide/);
        return /Unable to locate package sample\.one/.test(message);
      });
    },
    async "a release migrates once, and a rollback not at all"() {
      await edit({ "app/index.html": "two" });
      await project.apply(code());
      assert.deepEqual([await guest.root(GET), await migrations()], ["two", 2]);
      await project.apply(code(), { requests: { rollback: ["ssh.release.app"] } });
      assert.deepEqual([await guest.root(GET), await migrations()], ["one", 2]);
    },
    async "it all comes back after a reboot"() {
      const boot = await guest.root(BOOT_ID);
      await project.deploy(code((host) => ssh.reboot("once", { host })));
      assert.notEqual(await guest.root(BOOT_ID), boot);
      assert.equal(await guest.root(GET), "one");
    },
    async "destroy leaves the machine as it began, and the shared folder"() {
      await project.destroy();
      const [before, after] = [new Set(bare), new Set(await snapshot())];
      assert.deepEqual([[...after.difference(before)], [...before.difference(after)]], [[], []]);
      assert.equal(await migrations(), 2);
    },
  };
  for (const [name, step] of Object.entries(steps)) await t.step(name, step);
}
