/** The deployments that `davit init` starts from. */
const RUN = "if (import.meta.main) run(import.meta);";

const local = (name: string): string =>
  `import { deployment, run, z } from "davit";
import * as local from "davit/local";

const vars = { greeting: z.string().default("Hello") };

export default deployment({ name: "${name}", vars }, ({ stage, vars }) => {
  const note = local.file("note", { path: \`out/\${stage}.txt\`, content: \`\${vars.greeting} from \${stage}\\n\` });
  return { note, path: note.path };
});

${RUN}
`;

const aws = (name: string): string =>
  `// The account and the region come from AWS_PROFILE and AWS_REGION, as for the AWS CLI.
import { deployment, run } from "davit";
import * as aws from "davit/aws";

export default deployment({ name: "${name}" });

const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16", enableDnsHostnames: true });
const gateway = aws.internetGateway("main", { vpc });
const subnet = aws.subnet("public", { vpc, cidrBlock: "10.0.0.0/24" });
const routeTable = aws.routeTable("public", { vpc });

// Deployed is whatever the exports reach.
export const routing = [
  aws.route("out", { routeTable, destination: "0.0.0.0/0", target: gateway }),
  aws.routeTableAssociation("public", { subnet, routeTable }),
];
export const subnetId = subnet.id;

${RUN}
`;

const gcp = (name: string): string =>
  `// The project comes from GOOGLE_CLOUD_PROJECT or gcloud, with Google's default credentials.
import { deployment, run } from "davit";
import * as gcp from "davit/gcp";

export default deployment({ name: "${name}" });

const network = gcp.network("main", {});
const subnetwork = gcp.subnetwork("private", { network, region: "us-central1", ipCidrRange: "10.0.0.0/24" });

// Deployed is whatever the exports reach.
export const firewall = gcp.firewall("internal", {
  network,
  allowed: [{ protocol: "tcp", ports: [22] }],
  sourceRanges: ["10.0.0.0/24"],
});
export const subnetworkId = subnetwork.id;

${RUN}
`;

const ssh = (name: string): string =>
  `// davit apply --var address=HOST --var user=NAME
import { deployment, run, z } from "davit";
import * as ssh from "davit/ssh";

const vars = {
  address: z.string(),
  user: z.string(),
  port: z.number().default(22),
  identityFile: z.string().optional(),
  path: z.string().default("/tmp/davit-hello.txt"),
};

export default deployment({ name: "${name}", vars }, ({ stage, vars: { path, ...login } }) => {
  const host = ssh.host("server", login);
  const note = ssh.file("note", { host, path, content: \`Hello from \${stage}\\n\` });
  // It runs again whenever the file changes.
  return { report: ssh.command("report", { host, run: "uname -a", triggers: [note] }) };
});

${RUN}
`;

export const templates: Readonly<Record<string, (name: string) => string>> = { local, aws, gcp, ssh };
