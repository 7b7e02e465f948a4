// Two private web servers behind a bastion, each with a site and an nginx configuration.
//
//   davit apply --var bastion=203.0.113.7 --var web1=10.0.1.11 --var web2=10.0.1.12 --var key=~/.ssh/id_ed25519
//
// The user must be allowed sudo without a password.
import { deployment, z } from "davit";
import * as ssh from "davit/ssh";

const endpoint = z.string().regex(/^[^:]+(:\d+)?$/, "Takes ADDRESS or ADDRESS:PORT");

const vars = {
  bastion: endpoint,
  web1: endpoint,
  web2: endpoint,
  user: z.string().default("admin"),
  key: z.string(),
  siteFolder: z.string().default("/srv/site"),
  nginxFolder: z.string().default("/etc/nginx/conf.d"),
};

export default deployment({ name: "bastion", vars }, ({ vars }) => {
  function login(endpoint: string): { address: string; port: number; user: string; identityFile: string } {
    const [address, port = "22"] = endpoint.split(":");
    return { address, port: Number(port), user: vars.user, identityFile: vars.key };
  }

  const bastion = ssh.host("bastion", login(vars.bastion));

  const servers = (["web1", "web2"] as const).map((name) => {
    const host = ssh.host(name, { ...login(vars[name]), via: bastion });
    const nginx = ssh.package(`${name}/nginx`, { host, names: ["nginx"] });
    const site = ssh.directory(`${name}/site`, { host, source: "./site", path: vars.siteFolder, sudo: true });
    const config = ssh.file(`${name}/nginx`, {
      host,
      path: `${vars.nginxFolder}/site.conf`,
      content: `server {\n  listen 8080;\n  root ${vars.siteFolder};\n  add_header X-Served-By ${name};\n}\n`,
      sudo: true,
    }, { dependsOn: [nginx] });
    return ssh.service(
      `${name}/nginx`,
      { host, name: "nginx", triggers: [config], onChange: "reload" },
      { dependsOn: [site] },
    );
  });

  return { servers };
});
