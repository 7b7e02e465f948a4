// `deno task demo`: the whole life of examples/web-service, on an emulated AWS. Nothing leaves this machine.
import { IMAGE, startAws } from "../tests/harness/aws/mod.ts";
import { DAVIT, startCli } from "../tests/harness/cli.ts";

const example = (path: string): string =>
  Deno.readTextFileSync(new URL(`../examples/web-service/${path}`, import.meta.url));

// The emulator has images of its own.
let source = example("deploy.ts").replace("image: z.string().optional()", `image: z.string().default("${IMAGE}")`);

await using cloud = await startAws();
await using cli = await startCli({
  files: { "deploy.ts": source, "public/index.html": example("public/index.html") },
  env: cloud.env,
});
cloud.faults.latency(40);
cloud.faults.pending(2, { kinds: ["rds:instance"] });

// Ctrl-C reaches the command too. Outliving it lets the emulator and the folder be cleared away.
Deno.addSignalListener("SIGINT", () => {});

function say(text: string): void {
  console.log(`\n%c# ${text}`, "font-weight: bold");
}

function edit(from: string, to: string): void {
  cli.write("deploy.ts", source = source.replace(from, to));
}

async function davit(command: string, expected = 0): Promise<void> {
  const line = `${command} --stage staging`;
  console.log(`$ davit ${line}`);
  const [program, ...args] = [...DAVIT, ...line.split(" ")];
  const variables = { ...cli.env, TERM: Deno.env.get("TERM"), NO_COLOR: Deno.env.get("NO_COLOR") };
  const env = Object.fromEntries(Object.entries(variables).flatMap(([name, value]) => value ? [[name, value]] : []));
  const { code } = await new Deno.Command(program, { args, cwd: cli.folder.path, clearEnv: true, env }).spawn().status;
  if (code !== expected) throw new Error(`That exited with ${code}, and should have with ${expected}.`);
}

try {
  say("A web service from nothing: a network, a database, a bucket, a role, a server, a domain and HTTPS.");
  await davit("apply --yes");

  say("Change the page, and draw a new password for the database.");
  cli.write("public/index.html", "<h1>Now with more stock</h1>\n");
  edit("triggers: [1]", "triggers: [2]");
  await davit("apply --yes");

  say("This edit would replace the database. Not even --allow-replace lets it through.");
  edit('username: "app"', 'username: "shop"');
  await davit("apply --yes --allow-replace", 3);
  edit('username: "shop"', 'username: "app"');

  say("Somebody opens SSH to the world, behind Davit's back.");
  const { SecurityGroups = [] } = await cloud.ec2.describeSecurityGroups();
  const { GroupId } = SecurityGroups.find(({ GroupName }) => GroupName?.startsWith("web-"))!;
  await cloud.ec2.authorizeSecurityGroupIngress({
    GroupId,
    IpProtocol: "tcp",
    FromPort: 22,
    ToPort: 22,
    CidrIp: "0.0.0.0/0",
  });
  await davit("check", 2);
  await davit("apply --yes");

  say("Take it all down. The database leaves a snapshot.");
  await davit("destroy --yes");
  say(`Other objects left in the emulator: ${(await cloud.inventory()).length}`);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  Deno.exitCode = 1;
}
