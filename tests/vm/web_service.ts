/** From a bare machine to nginx in front of an application, and back. */
import { join } from "node:path";
import * as ssh from "davit/ssh";
import { assert } from "../harness/assert.ts";
import type { Guest } from "../harness/guest/mod.ts";
import { actions, startProject } from "../harness/project.ts";
import { writeTree } from "../providers/ssh/support.ts";
import { lines, LIST_PACKAGES, publicKey, unitRunning } from "../providers/ssh/system/machine.ts";

const NGINX = `events {}
http {
  include mime.types;
  server { listen 80; location / { proxy_pass http://127.0.0.1:8080; } }
}
`;

const GET = "busybox wget -q -O - http://127.0.0.1";

/** Packages, accounts, units, and the files in the places that the deployment touches. */
const SNAPSHOT = `${LIST_PACKAGES}; apt-mark showmanual; getent passwd; getent group
systemctl list-units --plain --no-legend --state=active,failed '*.service' | cut -d' ' -f1 | grep -v ^user
find /etc/systemd/system /etc/nginx /etc/sample* /usr/local /var/lib/app /var/lib/davit /home \
  -exec stat -c '%N %a %U' {} + 2>/dev/null
sha256sum /etc/issue /home/admin/.ssh/authorized_keys`;

export async function webService(t: Deno.TestContext, guest: Guest): Promise<void> {
  await using project = await startProject({ clock: undefined });
  const build = async (page: string, migration = 'echo "$DAVIT_RELEASE" >> uploads/migrations') => {
    await writeTree(project.folder.path, { "build/index.html": page, "build/migrate": `#!/bin/sh\n${migration}\n` });
    await Deno.chmod(join(project.folder.path, "build/migrate"), 0o755);
  };
  const snapshot = async () => lines(await guest.root(SNAPSHOT)).sort();
  const migrations = async () => lines(await guest.root("cat /srv/app/shared/uploads/migrations")).length;

  const code = (more: (host: ReturnType<typeof ssh.host>) => unknown = () => [], nginxConf = NGINX) => () => {
    const host = ssh.host("guest", { ...guest.login, ready: "! systemctl is-system-running | grep -q starting" });
    const nginx = ssh.package("nginx", { host, names: ["nginx"], purge: true });
    const tools = ssh.package("tools", { host, names: ["busybox", "sudo"], purge: true });
    const user = ssh.user("app", { host, name: "app", system: true });
    const conf = ssh.file("nginx", {
      ...{ host, sudo: true, path: "/etc/nginx/nginx.conf", content: nginxConf },
      ...{ overwrite: true, validate: "nginx -t -c %s" },
    }, { dependsOn: [nginx] });
    const proxy = ssh.service("nginx", { host, name: "nginx", triggers: [conf], onChange: "reload" });
    const data = ssh.folder("data", { host, sudo: true, path: "/var/lib/app", owner: user });
    const tool = ssh.link("tool", { host, sudo: true, path: "/usr/local/bin/app", target: "/srv/app/current/migrate" });
    const banner = ssh.link("banner", { host, sudo: true, path: "/etc/issue", target: "issue.net", overwrite: true });
    const admin = ssh.user("admin", { host, name: "admin", groups: ["adm"], authorizedKeys: [publicKey("second")] }, {
      adopt: true,
    });
    const unit = unitRunning("/bin/busybox httpd -f -p 127.0.0.1:8080 -h /srv/app/current", "User=app");
    const release = ssh.release("app", {
      ...{ hosts: [host], source: "build", path: "/srv/app", sudo: true, owner: user },
      ...{
        shared: ["uploads"],
        migrate: "./migrate",
        activate: "! systemctl -q is-active app || systemctl restart app",
      },
    });
    const app = ssh.service("app", { host, name: "app", unit }, { dependsOn: [release] });
    return { tools, proxy, data, tool, banner, admin, app, more: more(host) };
  };

  const bare = await snapshot();
  const steps: Record<string, () => Promise<unknown>> = {
    async "a bare machine gets to serve, after another process has let go of the package lock"() {
      await build("one");
      // dpkg holds its lock while it waits for its input.
      await guest.root("(sleep 20 | dpkg --set-selections) >/dev/null 2>&1 </dev/null &");
      await project.deploy(code());
      assert.equal(await guest.root(GET), "one");
      assert.match(JSON.stringify(project.events), /the package lock/);
      assert.equal(
        lines(await guest.root("grep ^Commandline /var/log/apt/history.log | grep nginx.*busybox\\\\\\|busybox.*nginx"))
          .length,
        1,
      );
      assert.equal(await guest.root("stat -c %U /var/lib/app /srv/app/shared/uploads"), "app\napp\n");
    },
    async "drift is seen and repaired"() {
      await guest.root("systemctl disable --now app; usermod -s /bin/sh app; chown root /var/lib/app");
      await guest.root("gpasswd -d admin adm; ln -sfn /tmp /usr/local/bin/app; dpkg --remove busybox");
      assert.deepEqual(
        actions(await project.deploy(code())),
        ["folder.data", "link.tool", "package.tools", "service.app", "user.admin"].map((each) => `update ssh.${each}`),
      );
      assert.equal(await guest.root(GET), "one");
    },
    async "a bad file, a service that dies, and packages that cannot be had each fail with the reason"() {
      const failing = code((host) => [
        ssh.service("dies", {
          host,
          name: "dies",
          settleTime: "8s",
          unit: unitRunning("/bin/sh -c 'echo last words; sleep 3; exit 1'", "Restart=always"),
        }),
      ], "nonsense;");
      const message = await project.apply(failing).then(() => "", (error) => error.message);
      assert.match(message, /unknown directive "nonsense"/);
      assert.match(message, /dies stopped right after it was started[^]*last words/);
      assert.equal(await guest.root("cat /etc/nginx/nginx.conf"), NGINX);

      const packages = code((host) =>
        [["sample-virtual"], ["sample.one"]].map((names, index) => ssh.package(`bad${index}`, { host, names }))
      );
      const refusal = await project.apply(packages).then(() => "", (error) => error.message);
      assert.match(refusal, /sample-virtual is only a name that other packages provide/);
      assert.match(refusal, /Unable to locate package sample\.one/);
      await project.apply(code());
    },
    async "a release migrates once, and a rollback not at all"() {
      await build("two");
      await project.apply(code());
      assert.deepEqual([await guest.root(GET), await migrations()], ["two", 2]);
      await project.apply(code(), { requests: { rollback: ["ssh.release.app"] } });
      assert.deepEqual([await guest.root(GET), await migrations()], ["one", 2]);
    },
    async "it all comes back after a reboot"() {
      const boot = await guest.root("cat /proc/sys/kernel/random/boot_id");
      await project.deploy(code((host) => ssh.reboot("once", { host })));
      assert.notEqual(await guest.root("cat /proc/sys/kernel/random/boot_id"), boot);
      assert.equal(await guest.root(GET), "one");
    },
    async "destroy leaves the machine as it began, and the shared folder"() {
      await project.destroy();
      const after = await snapshot();
      assert.deepEqual(after.filter((line) => !bare.includes(line)), []);
      assert.deepEqual(bare.filter((line) => !after.includes(line)), []);
      assert.equal(await migrations(), 2);
    },
  };
  for (const [name, step] of Object.entries(steps)) await t.step(name, async () => void await step());
}
