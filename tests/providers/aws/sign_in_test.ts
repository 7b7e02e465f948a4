// Which credentials win, and the way to AWS. tests/e2e/suite/sign_in.ts tries every source on the built command.
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect, type Server } from "node:net";
import type { Duplex } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import type { OpenOptions } from "davit";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { ensureMoto } from "../../harness/aws/mod.ts";
import { run } from "../../harness/install.ts";
import { startAwsProject } from "./support.ts";

const PROFILES = `[profile other]
aws_access_key_id = DUMMY222222222222
aws_secret_access_key = dummy
region = eu-west-1
[profile guarded]
role_arn = arn:aws:iam::222222222222:role/deployer
source_profile = other
mfa_serial = arn:aws:iam::222222222222:mfa/phone
`;

const vpc = (name: string, settings: Parameters<typeof aws.config>[0] = {}) =>
  aws.vpc(name, { cidrBlock: "10.0.0.0/16" }, { provider: aws.config(settings) });

async function start() {
  const project = await startAwsProject();
  await Deno.writeTextFile(project.folder.at("config"), PROFILES);
  const open = (code: () => unknown, { env, ...options }: OpenOptions = {}) =>
    project.open(code, {
      env: { ...project.cloud.env, AWS_CONFIG_FILE: project.folder.at("config"), ...env },
      ...options,
    });
  async function places(code: () => unknown, options?: OpenOptions) {
    await using site = await open(code, options);
    return (await site.plan()).locations.map(({ location }) => `${location.account} ${location.region}`);
  }
  return { ...project, open, places };
}

Deno.test("keys in the environment win over AWS_PROFILE, and only a configured profile wins over them", async () => {
  await using project = await start();
  const plain = () => vpc("main");
  const env = { AWS_PROFILE: "other", AWS_REGION: "" };
  assert.deepEqual(await project.places(plain, { env }), ["123456789012 eu-west-1"]);
  assert.deepEqual(await project.places(plain, { env: { ...env, AWS_ACCESS_KEY_ID: "" } }), ["222222222222 eu-west-1"]);
  assert.deepEqual(await project.places(() => vpc("main", { profile: "other" })), ["222222222222 us-east-1"]);
  await assert.rejects(project.places(() => vpc("main", { profile: "ohter" })), /There is no AWS profile "ohter"/);
  await assert.rejects(project.places(plain, { env: { ...env, AWS_SECRET_ACCESS_KEY: "" } }), /Set both, or neither/);
});

Deno.test("an MFA code is asked for once, however many regions there are, or the message says what to do", async () => {
  await using project = await start();
  const { endpoint } = project.cloud;
  const code = () => ["us-east-1", "us-east-2"].map((region) => vpc(region, { profile: "guarded", region, endpoint }));
  await assert.rejects(project.places(code), /needs an MFA code for .*mfa\/phone, and there is no terminal/);
  await assert.rejects(project.places(code, { prompt: () => Promise.resolve("") }), /An MFA code has six digits/);
  const questions: string[] = [];
  const prompt = (question: string) => (questions.push(question), Promise.resolve("123456"));
  assert.equal((await project.places(code, { prompt })).length, 2);
  assert.deepEqual(questions, ["MFA code for arn:aws:iam::222222222222:mfa/phone:"]);
  assert.deepEqual(project.cloud.calls.flatMap(({ params }) => params.TokenCode ?? []), ["123456"]);
});

const MAKE_CERTIFICATE = "from werkzeug.serving import make_ssl_devcert; make_ssl_devcert('server', 'localhost')";

Deno.test("reads and changes go through HTTPS_PROXY unless NO_PROXY exempts them, and trust AWS_CA_BUNDLE", async () => {
  await using project = await start();
  const { cloud, folder } = project;
  await run((await ensureMoto()).python, ["-c", MAKE_CERTIFICATE], { cwd: folder.path });
  using stack = new DisposableStack();
  async function listen(server: Server) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    stack.defer(() => server.close());
    return (server.address() as AddressInfo).port;
  }
  function relay(socket: Duplex, port: number) {
    const ends = [socket, connect(port, "127.0.0.1")];
    for (const end of ends) end.on("error", () => {}).on("close", () => ends.forEach((each) => each.destroy()));
    socket.pipe(ends[1]).pipe(socket);
  }
  const [key, cert] = ["key", "crt"].map((kind) => Deno.readTextFileSync(folder.at(`server.${kind}`)));
  let [connections, tunnels] = [0, 0];
  const port = await listen(createTlsServer({ key, cert }, (socket) => {
    connections++;
    relay(socket, Number(new URL(cloud.endpoint).port));
  }));
  const proxy = await listen(
    createServer().on("connect", (_, socket) => {
      tunnels++;
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      relay(socket, port);
    }),
  );

  const code = () => vpc("main");
  const untrusting = { AWS_ENDPOINT_URL: `https://localhost:${port}`, HTTPS_PROXY: `127.0.0.1:${proxy}` };
  await assert.rejects(project.places(code, { env: untrusting }), /certificate is not trusted.*AWS_CA_BUNDLE/);
  const env = { ...untrusting, AWS_CA_BUNDLE: folder.at("server.crt") };
  await assert.rejects(project.places(code, { env: { ...env, AWS_CA_BUNDLE: folder.at("config") } }), /no certificate/);

  connections = tunnels = 0;
  {
    await using site = await project.open(code, { env });
    await site.apply(await site.plan());
  }
  assert.equal(cloud.count("CreateVpc"), 1);
  assert.ok(tunnels > 1 && tunnels === connections, `${tunnels} tunnels for ${connections} connections`);
  tunnels = 0;
  await project.places(code, { env: { ...env, NO_PROXY: "internal.example, localhost" } });
  assert.equal(tunnels, 0);
});
