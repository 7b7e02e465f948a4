import type { Resource } from "davit";
import * as ssh from "davit/ssh";

const UNIT = `[Service]
User=app
ExecStart=/bin/busybox httpd -f -p 127.0.0.1:8080 -h /srv/app/current
Restart=on-failure

[Install]
WantedBy=multi-user.target
`;

export function webServer(host: Resource<"ssh.host">): Record<string, Resource> {
  const nginx = ssh.package("nginx", { host, names: ["nginx"], purge: true });
  const conf = ssh.file("nginx", {
    host,
    sudo: true,
    path: "/etc/nginx/nginx.conf",
    source: "./nginx.conf",
    overwrite: true,
    validate: "nginx -t -c %s",
  }, { dependsOn: [nginx] });
  const proxy = ssh.service("nginx", { host, name: "nginx", triggers: [conf], onChange: "reload" });

  const runtime = ssh.package("runtime", { host, names: ["busybox"], purge: true });
  const user = ssh.user("app", { host, name: "app", system: true });
  const data = ssh.folder("data", { host, sudo: true, path: "/var/lib/app", owner: user });
  const service = ssh.service("app", { host, name: "app", unit: UNIT, onceExists: "/srv/app/current" });
  const app = ssh.release("app", {
    hosts: [host],
    source: "./app",
    path: "/srv/app",
    sudo: true,
    owner: user,
    shared: ["uploads"],
    migrate: "sh migrate.sh",
    activate: "systemctl restart app",
    healthCheck: { run: "busybox wget -q -O /dev/null http://127.0.0.1:8080" },
  }, { dependsOn: [service] });
  const live = ssh.link("live", { host, sudo: true, path: "/usr/local/share/app", target: "/srv/app/current" });

  return { proxy, runtime, data, app, live };
}
