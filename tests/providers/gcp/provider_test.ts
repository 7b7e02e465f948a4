import { generateKeyPairSync } from "node:crypto";
import { fileURLToPath } from "node:url";
import * as gcp from "davit/gcp";
import { defineResource, z } from "davit/provider";
import { provider } from "../../../providers/gcp/provider.ts";
import { assert } from "../../harness/assert.ts";
import { startGcp } from "../../harness/gcp/mod.ts";
import { SMALL, start } from "./support.ts";

const code = (settings?: Parameters<typeof gcp.config>[0]) => () => {
  const options = settings && { provider: gcp.config(settings) };
  return [gcp.disk("a", { sizeGb: 1 }, options), gcp.address("a", {}, options)];
};

Deno.test("another default zone or region moves nothing", async () => {
  await using site = await start();
  await site.deploy(code());
  Object.assign(site.env, { CLOUDSDK_COMPUTE_ZONE: "europe-west1-b", CLOUDSDK_COMPUTE_REGION: "us-east1" });
  assert.deepEqual((await site.plan(code())).changes, []);
  site.env.CLOUDSDK_COMPUTE_ZONE = undefined;
  assert.deepEqual((await site.plan(code())).changes, []);
  await assert.rejects(site.plan(() => [code()(), gcp.disk("b", { sizeGb: 1 })]), /disk.b: zone: Missing.*gcp.config/);
});

Deno.test("another project or endpoint is never taken for an emptied one", async () => {
  await using site = await start({ otherProjects: ["elsewhere"] });
  await using other = await startGcp();
  await site.deploy(code());
  site.env.GOOGLE_CLOUD_PROJECT = "elsewhere";
  await assert.rejects(site.plan(code()), /It lives in davit-test .* now lead to elsewhere/);
  site.env.CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE = other.endpoint;
  await assert.rejects(site.destroy(), /It lives in davit-test/);
  site.env.CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE = site.cloud.endpoint;
  await site.destroy();
  assert.deepEqual(site.cloud.inventory(), {});
});

Deno.test("credentials may be a key, its JSON or its file, or impersonate a service account", async () => {
  await using site = await start();
  const { credentials: key, credentialsFile, endpoint } = site.cloud;
  site.env.GOOGLE_APPLICATION_CREDENTIALS = undefined;
  const impersonating = {
    type: "impersonated_service_account",
    service_account_impersonation_url: `${endpoint}/oauth/deployer:generateAccessToken`,
    source_credentials: key,
  };
  await site.deploy(code({ credentials: key }));
  for (const credentials of [JSON.stringify(key), credentialsFile, impersonating]) {
    assert.deepEqual((await site.plan(code({ credentials }))).changes, []);
  }
  await using opened = await site.open();
  assert.doesNotMatch(await opened.exportState(), /credential_source/);
});

Deno.test("gcloud's login and configuration are the last resort, after a key's own project", async () => {
  await using site = await start();
  await Deno.mkdir(site.folder.at("configurations"));
  await Deno.copyFile(site.cloud.credentialsFile, site.folder.at("application_default_credentials.json"));
  await Deno.writeTextFile(site.folder.at("active_config"), "work\n");
  const settings = "[core]\nproject = davit-test\n\n[run]\nregion = us-east1\n\n[compute]\nzone = europe-west4-a\n";
  await Deno.writeTextFile(site.folder.at("configurations/config_work"), settings);
  const unset = { GOOGLE_APPLICATION_CREDENTIALS: "", GOOGLE_CLOUD_PROJECT: "", CLOUDSDK_COMPUTE_ZONE: "" };
  Object.assign(site.env, unset, { CLOUDSDK_CONFIG: site.folder.path });

  // Connecting makes no call, so the key is never used.
  const private_key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  const credentials = { type: "service_account", project_id: "keyed", client_email: "a@example.com", private_key };
  const probe = defineResource({ type: "gcp.probe", provider, props: z.strictObject({}), create: () => ({ id: "x" }) });
  const { locations } = await site.plan(() => probe("a", {}, { provider: gcp.config({ credentials }) }));
  assert.equal(locations[0].location.project, "keyed");

  await site.deploy(code());
  const places = Object.keys(site.cloud.inventory()).map((path) => path.split("/")[1]);
  assert.deepEqual(places, ["europe-west4", "europe-west4-a"]);
});

Deno.test("missing, broken and revoked settings name the cause, and show no key", async () => {
  await using site = await start();
  const fails = (settings: Parameters<typeof gcp.config>[0], message: RegExp) =>
    assert.rejects(site.apply(code(settings)), (error: Error) => {
      assert.match(error.message, message);
      return !error.message.includes("sesame");
    });
  await fails({ credentials: '{"private_key": sesame' }, /does not hold valid JSON/);
  await fails({ credentials: "sesame" }, /cannot be read \(NotFound\)/);
  await fails({ credentials: { private_key: "sesame" } }, /`type` is missing or unknown/);
  await fails({ project: "123456789" }, /project's id, not its name or number/);
  await fails({ endpoint: "127.0.0.1:1" }, /Takes an https URL/);
  site.cloud.revokeCredentials();
  await fails({}, /Could not sign in to Google: .*revoked.*application-default login/);
  site.env.CLOUDSDK_COMPUTE_ZONE = "Belgium";
  await fails({}, /CLOUDSDK_COMPUTE_ZONE: Takes a zone/);
  site.env.GOOGLE_CLOUD_PROJECT = undefined;
  await fails({}, /No Google project is set/);
  site.env.GOOGLE_APPLICATION_CREDENTIALS = undefined;
  await fails({}, /There are no Google credentials/);
});

Deno.test("a plan follows pages, and lists each zone once", async () => {
  await using site = await start({ pageSize: 2 });
  const many = () => ["a", "a", "a", "b"].map((z, i) => gcp.instance(`m${i}`, { ...SMALL, zone: `us-central1-${z}` }));
  await site.deploy(many);
  site.sent();
  await site.plan(many);
  const calls = site.cloud.calls.map(({ action, path }) => `${action} ${path.split("/")[3]}`);
  assert.deepEqual(calls.sort(), ["list us-central1-a", "list us-central1-a", "list us-central1-b"]);
});

Deno.test("a program prints nothing, exits when it is done, and loads only the clients that it calls", async () => {
  await using cloud = await startGcp({ polls: 0, keepAlive: true });
  const permissions = ["--allow-net=127.0.0.1", "--allow-read", "--allow-write", "--allow-env", "--allow-sys"];
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "--quiet", ...permissions, fileURLToPath(import.meta.resolve("./program.ts"))],
    env: cloud.env,
    // The client's own timers would hold it for ten minutes.
    signal: AbortSignal.timeout(120_000),
  }).output();
  const [out, errors] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  assert.deepEqual({ code, errors }, { code: 0, errors: "" });
  // On empty state, the other global collections are searched for marks.
  const called = ["firewalls", "global_operations", "images", "networks", "routes", "snapshots"];
  assert.deepEqual(JSON.parse(out), { without: [], with: called });
});
