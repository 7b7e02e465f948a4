import { globSync } from "node:fs";
import { dirname } from "node:path";
import { typesAmong } from "../../../lib/runtime/types.ts";
import { shop } from "../../examples/shop/files.ts";
import { assert } from "../../harness/assert.ts";
import { IMAGE, startAws } from "../../harness/aws/mod.ts";
import { succeeded } from "../../harness/cli.ts";
import { startGcp } from "../../harness/gcp/mod.ts";
import { newState, startMinio } from "../../harness/minio/server.ts";
import { startServer } from "../../harness/ssh/mod.ts";
import { startMachine } from "../machine.ts";

const AWS = `import { run } from "davit";
import * as aws from "davit/aws";
export const vpc = aws.vpc("main", { cidrBlock: "10.0.0.0/16", tags: { Team: "web" } });
const subnet = aws.subnet("app", { vpc, cidrBlock: "10.0.1.0/24" });
const loadBalancer = aws.loadBalancer("app", { type: "network", scheme: "internal", subnets: [subnet] });
const targetGroup = aws.targetGroup("app", { vpc, protocol: "TCP", port: 80 });
const certificate = { domain: "app.example.com" };
export const listener = aws.listener("app", { loadBalancer, protocol: "TLS", port: 443, certificate, targetGroup });
const launchTemplate = aws.launchTemplate("app", { image: "${IMAGE}", instanceType: "t3.micro" });
export const group = aws.autoScalingGroup("app", { launchTemplate, subnets: [subnet], minSize: 0, maxSize: 1 });
export const vpcId = vpc.id;
if (import.meta.main) run(import.meta);`;

Deno.test("AWS: apply, see drift, mend it as a script, and destroy from state alone", async () => {
  await using aws = await startAws();
  await aws.addCertificate("app.example.com");
  const before = await aws.inventory();
  // From a profile, so that the SDK's own credential chain has to load.
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: key, ...env } = aws.env;
  await using cli = await startMachine(
    { "deploy.ts": AWS, "credentials": `[ci]\naws_access_key_id = ${id}\naws_secret_access_key = ${key}\n` },
    { ...env, AWS_CONFIG_FILE: "config", AWS_PROFILE: "ci", AWS_SHARED_CREDENTIALS_FILE: "credentials" },
  );
  await cli.deploy();

  const vpc = (await cli.ok("output", "vpcId")).stdout.trim();
  await aws.ec2.createTags({ Resources: [vpc], Tags: [{ Key: "Team", Value: "ops" }] });
  const { code, stdout } = await cli.run("check");
  assert.match(stdout, /aws\.vpc\.main.*"ops"/s);
  assert.equal(code, 2);

  await cli.ok("init");
  const variables = "AWS_*,_X_AMZN_TRACE_ID,HOME,USERPROFILE,HOMEPATH,HOMEDRIVE";
  await cli.script({ net: "127.0.0.1", sys: "osRelease", env: variables }, "deploy.ts", "apply", "--yes");
  assert.match(JSON.stringify(await aws.ec2.describeVpcs({ VpcIds: [vpc] })), /"Value":"web"/);

  await Deno.remove(cli.folder.at("deploy.ts"));
  await cli.ok("destroy", "--yes");
  assert.deepEqual(await aws.inventory(), before);
});

// Each service's client is a chunk of its own, so this has a resource of each.
const EVERY_SERVICE = `import { deployment } from "davit";
import * as aws from "davit/aws";
import * as random from "davit/random";
export * from "./shop.ts";
const vpc = aws.vpc("workers", { cidrBlock: "10.1.0.0/16" });
const subnets = [aws.subnet("workers", { vpc, cidrBlock: "10.1.0.0/24" })];
const launchTemplate = aws.launchTemplate("workers", { image: "${IMAGE}", instanceType: "t3.micro" });
export const workers = aws.autoScalingGroup("workers", { launchTemplate, subnets, minSize: 0, maxSize: 1 });
export const logs = aws.logGroup("workers", {});
export const password = random.password("api", { length: 24 }).value;
export const stored = aws.secret("api", { value: password });
export default deployment({ name: "shop" });`;

/** The folders of providers/aws that have no type among the addresses. */
async function servicesMissingFrom(addresses: string[]) {
  const root = new URL("../../../providers/aws/", import.meta.url);
  const missing = [];
  for (const module of globSync("*/mod.ts", { cwd: root, exclude: ["core/**"] })) {
    const types = typesAmong(Object.values(await import(new URL(module, root).href)));
    const isUsed = types.some(({ name }) => addresses.some((address) => address.startsWith(`${name}.`)));
    if (!isUsed) missing.push(dirname(module));
  }
  return missing;
}

Deno.test("AWS: every service and a random password, with state in a bucket that a plan only reads", async () => {
  await using aws = await startAws();
  await using minio = await startMinio();
  const { prefix, state } = newState(minio.endpoint);
  await using cli = await startMachine(
    { ...shop, "shop.ts": shop["deploy.ts"], "deploy.ts": EVERY_SERVICE },
    { ...aws.env, ...minio.env, DAVIT_STATE: state, DAVIT_SECRET_KEY: new Uint8Array(32).toBase64() },
  );
  await cli.ok("apply", "--yes");
  const { resources } = JSON.parse((await cli.ok("list", "--json")).stdout);
  const addresses = resources.map(({ address }: { address: string }) => address);
  assert.deepEqual(await servicesMissingFrom(addresses), [], "Add a resource of each of these to EVERY_SERVICE.");
  assert.ok((await servicesMissingFrom([])).includes("ec2"));
  assert.ok((await minio.objects(prefix)).size > 0 && !cli.exists(".davit/state.db"));

  const env = await minio.envAllowing("s3:ListBucket", "s3:GetObject");
  const asReader = async (...args: string[]) => succeeded(await cli.spawn(args, { env }).result);
  await asReader("plan", "--detailed-exitcode");
  await asReader("check");
  assert.match((await asReader("output", "password", "--show-secrets")).stdout, /^\S{24}\n$/);

  await cli.ok("destroy", "--yes");
  assert.deepEqual(await aws.inventory(), []);
});

Deno.test("AWS: import writes a module that adopts what exists", async () => {
  await using aws = await startAws();
  const { VpcId } = (await aws.ec2.createVpc({ CidrBlock: "10.7.0.0/16" })).Vpc!;
  await aws.ec2.createSubnet({ VpcId, CidrBlock: "10.7.1.0/24" });
  const before = await aws.inventory();
  const instances = [{ attributes: { id: VpcId } }];
  const tfstate = { version: 4, resources: [{ mode: "managed", type: "aws_vpc", name: "legacy", instances }] };
  await using cli = await startMachine({ "terraform.tfstate": JSON.stringify(tfstate) }, aws.env);
  assert.match((await cli.ok("import", "terraform", "terraform.tfstate")).stdout, /aws\.vpc\("legacy"/);

  await cli.ok("import", "aws", VpcId!, "--out", "deploy.ts");
  await cli.deploy();
  assert.match((await cli.ok("list")).stdout, /^aws\.subnet\..*^aws\.vpc\./ms);
  assert.deepEqual(await aws.inventory(), before);
});

Deno.test("Google: apply, and destroy as a script", async () => {
  await using gcp = await startGcp({ polls: 0 });
  await using cli = await startMachine({}, gcp.env);
  await cli.ok("init", "--template", "gcp");
  await cli.ok("apply", "--yes");
  const collections = new Set(Object.keys(gcp.inventory()).map((path) => path.split("/").at(-2)));
  assert.deepEqual([...collections], ["firewalls", "networks", "routes", "subnetworks"]);
  const read = [gcp.credentialsFile, cli.home.at(".config", "gcloud")].join();
  await cli.script({ net: "127.0.0.1", env: "", read }, "deploy.ts", "destroy", "--yes");
  assert.deepEqual(gcp.inventory(), {});
});

Deno.test("SSH: apply, run a command, and destroy as a script", async () => {
  await using server = await startServer();
  const { address, port, user, identityFile } = server.route;
  const path = `${server.home}/hello.txt`;
  await using cli = await startMachine({ "vars.json": JSON.stringify({ address, port, user, identityFile, path }) });
  await cli.ok("init", "--template", "ssh");
  await cli.deploy("--vars", "vars.json");
  const { stdout } = await cli.ok("ssh", "server", "--vars", "vars.json", "--", "cat", path);
  assert.equal(stdout, "Hello from default\n");
  const read = [server.folder, cli.home.at(".ssh")].join();
  await cli.script({ net: "127.0.0.1", env: "HOME", read }, "deploy.ts", "destroy", "--yes", "--vars", "vars.json");
  await assert.rejects(Deno.stat(path), Deno.errors.NotFound);
});
