// Every source of credentials of both clouds. Each loads code of its own, which a bundle can get wrong.
import { createHash, generateKeyPairSync } from "node:crypto";
import { assert } from "../../harness/assert.ts";
import { type Env, succeeded } from "../../harness/cli.ts";
import { ACCESS_TOKEN } from "../../harness/gcp/auth.ts";
import { startGcp } from "../../harness/gcp/mod.ts";
import { startMachine } from "../machine.ts";

function serve(answer: (path: string, body: string, headers: Headers) => string | object) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const reply = answer(new URL(request.url).pathname, await request.text(), request.headers);
    const headers = { "metadata-flavor": "Google" };
    return typeof reply === "string" ? new Response(reply, { headers }) : Response.json(reply, { headers });
  });
  const host = `127.0.0.1:${server.addr.port}`;
  return { host, url: `http://${host}`, [Symbol.asyncDispose]: () => server.shutdown() };
}

const [PAST, FUTURE] = [-1, 1].map((hours) => new Date(Date.now() + hours * 3_600_000).toISOString());
const digest = (algorithm: string, text: string) => createHash(algorithm).update(text).digest("hex");

/** Each source hands out a key of its own, which is also the account that it leads to. */
const account = (number: number) => String(number).padStart(12, "0");
const role = (number: number) => `arn:aws:iam::${account(number)}:role/deployer`;
const keys = (id: string) => ({ AccessKeyId: id, SecretAccessKey: "dummy", SessionToken: "dummy", Expiration: FUTURE });
const lowerKeys = (id: string) => ({ accessKeyId: id, secretAccessKey: "dummy", sessionToken: "dummy" });

function answerAsAws(path: string, body: string, headers: Headers) {
  const xml = (fields: object) => Object.entries(fields).map(([key, value]) => `<${key}>${value}</${key}>`).join("");
  const { Action, RoleArn, SerialNumber, TokenCode } = Object.fromEntries(new URLSearchParams(body));
  const result = (fields: object) => xml({ Response: xml({ [`${Action}Result`]: xml(fields) }) });
  if (Action === "GetCallerIdentity") {
    return result({ Account: /Credential=(\d+)/.exec(headers.get("authorization")!)![1], Arn: "arn:aws:iam::1:root" });
  }
  if (RoleArn) return result({ Credentials: xml(keys(SerialNumber ? account(+TokenCode) : RoleArn.split(":")[4])) });
  if (Action) return xml({ Response: "" });
  const isRenewed = headers.get("x-amz-sso_bearer_token") === "renewed";
  return {
    "/token": { accessToken: "renewed", expiresIn: 3600 },
    "/federation/credentials": { roleCredentials: { ...lowerKeys(account(+isRenewed * 6)), expiration: 2e12 } },
    "/v1/token": { accessToken: lowerKeys(account(7)), refreshToken: "dummy", expiresIn: 900 },
    "/container": { ...keys(account(8)), Token: "dummy" },
    "/latest/meta-data/iam/security-credentials/server": { ...keys(account(9)), Token: "dummy" },
  }[path] ?? "server";
}

const PROFILES = `[profile keys]
aws_access_key_id = ${account(2)}
aws_secret_access_key = dummy
[profile role]
role_arn = ${role(3)}
source_profile = keys
[profile process]
credential_process = cat process.json
[profile sso]
sso_session = work
sso_account_id = ${account(6)}
sso_role_name = deployer
[sso-session work]
sso_start_url = https://sso.example/start
sso_region = us-east-1
[profile login]
login_session = console
[profile mfa]
role_arn = ${role(3)}
source_profile = keys
mfa_serial = phone
`;

Deno.test("AWS: every source of credentials signs in", async (t) => {
  await using aws = serve(answerAsAws);
  const dpopKey = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" });
  const client = { clientId: "dummy", clientSecret: "dummy", refreshToken: "dummy" };
  await using cli = await startMachine({
    "deploy.ts": 'import { vpc } from "davit/aws"; export const main = vpc("main", { cidrBlock: "10.0.0.0/16" });',
    "process.json": JSON.stringify({ Version: 1, ...keys(account(5)) }),
    "token": "dummy",
    ".aws/config": PROFILES,
    [`.aws/sso/cache/${digest("sha1", "work")}.json`]: JSON.stringify({
      ...client,
      accessToken: "old",
      expiresAt: PAST,
    }),
    [`.aws/login/cache/${digest("sha256", "console")}.json`]: JSON.stringify({
      ...client,
      dpopKey,
      accessToken: { ...lowerKeys(account(0)), accountId: account(0), expiresAt: PAST },
    }),
  }, { AWS_REGION: "us-east-1", AWS_ENDPOINT_URL: aws.url, AWS_EC2_METADATA_SERVICE_ENDPOINT: aws.url });
  cli.env.HOME = cli.folder.path;

  const sources: [string, Env][] = [
    ["keys in the environment", { AWS_ACCESS_KEY_ID: account(1), AWS_SECRET_ACCESS_KEY: "dummy", AWS_PROFILE: "keys" }],
    ["a profile's keys", { AWS_PROFILE: "keys" }],
    ["a profile's role", { AWS_PROFILE: "role" }],
    ["web identity", { AWS_ROLE_ARN: role(4), AWS_WEB_IDENTITY_TOKEN_FILE: "token" }],
    ["a credential process", { AWS_PROFILE: "process" }],
    ["single sign-on, renewed", { AWS_PROFILE: "sso" }],
    ["a console login, renewed", { AWS_PROFILE: "login" }],
    ["a container's role", { AWS_CONTAINER_CREDENTIALS_FULL_URI: `${aws.url}/container` }],
    ["an instance's role", { AWS_EC2_METADATA_DISABLED: undefined }],
  ];
  for (const [i, [name, env]] of sources.entries()) {
    await t.step(name, async () => {
      assert.match(succeeded(await cli.spawn(["plan"], { env }).result).stdout, new RegExp(`aws ${account(i + 1)}`));
    });
  }
  await t.step("an MFA code, on a terminal", async () => {
    const child = cli.spawn(["plan"], { env: { AWS_PROFILE: "mfa" }, terminal: true });
    await child.waitFor("MFA code for phone:");
    await child.type("123 456\n");
    assert.match(succeeded(await child.result).stdout, /aws 000000123456/);
  });
});

Deno.test("Google: every source of credentials signs in", async (t) => {
  await using gcp = await startGcp({ polls: 0 });
  let exchanges = 0;
  await using google = serve((path) => {
    if (!path.endsWith("token")) return gcp.project;
    exchanges++;
    return { access_token: ACCESS_TOKEN, token_type: "Bearer", expires_in: 3600 };
  });
  const token_url = `${google.url}/token`;
  const jwt = "urn:ietf:params:oauth:token-type:jwt";
  await using cli = await startMachine({
    "deploy.ts": 'import { network } from "davit/gcp"; export const main = network("main", {});',
    "subject": "dummy",
    "subject.json": JSON.stringify({ version: 1, success: true, token_type: jwt, id_token: "dummy" }),
  }, { ...gcp.env, GCE_METADATA_HOST: google.host, GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES: "1" });
  await cli.ok("apply", "--yes");

  const user = { client_id: "dummy", client_secret: "dummy", refresh_token: "dummy" };
  const login = { type: "authorized_user", ...user, token_uri: token_url };
  const external = (credential_source: object) => ({ ...gcp.credentials, token_url, credential_source });
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const sources: [string, object | undefined, Env?][] = [
    ["a service account's key", {
      type: "service_account",
      client_email: "deployer@example.com",
      private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
      token_uri: token_url,
    }],
    ["gcloud's login", login],
    ["impersonation", {
      type: "impersonated_service_account",
      service_account_impersonation_url: `${gcp.endpoint}/oauth/deployer:generateAccessToken`,
      source_credentials: login,
    }],
    ["a workforce login", { type: "external_account_authorized_user", ...user, token_url }],
    ["federation by a file", external({ file: "subject" })],
    ["federation by a URL", external({ url: `${google.url}/subject` })],
    ["federation by a program", external({ executable: { command: "cat subject.json" } })],
    [
      "federation from AWS",
      external({ environment_id: "aws1", regional_cred_verification_url: `${google.url}/sts` }),
      { AWS_REGION: "us-east-1", AWS_ACCESS_KEY_ID: "dummy", AWS_SECRET_ACCESS_KEY: "dummy" },
    ],
    ["a machine's service account", undefined, { METADATA_SERVER_DETECTION: "assume-present" }],
  ];
  for (const [name, key, env] of sources) {
    await t.step(name, async () => {
      cli.write("key.json", JSON.stringify({ ...key }));
      exchanges = 0;
      const GOOGLE_APPLICATION_CREDENTIALS = key && "key.json";
      succeeded(await cli.spawn(["check"], { env: { GOOGLE_APPLICATION_CREDENTIALS, ...env } }).result);
      assert.ok(exchanges > 0);
    });
  }
});
