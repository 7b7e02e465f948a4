import { startImport, stateOf, tf, withVariables } from "../../cli/import_support.ts";
import { assert } from "../../harness/assert.ts";
import { startGcp } from "../../harness/gcp/mod.ts";

Deno.test("import terraform takes over Google's objects, in the project that the state names", async () => {
  await using cloud = await startGcp({ polls: 0 });
  const at = (path: string) => `projects/${cloud.project}/${path}`;
  const [region, zone] = ["regions/us-east1", "zones/us-east1-b"];
  const link = (path: string) => ({ self_link: `https://www.googleapis.com/compute/v1/${at(path)}` });
  const network = cloud.insert(at("global/networks"), { name: "net", autoCreateSubnetworks: false }).selfLink;
  const subnetwork =
    cloud.insert(at(`${region}/subnetworks`), { name: "inner", network, ipCidrRange: "10.0.0.0/24" }).selfLink;
  const nat = {
    name: "out",
    natIpAllocateOption: "AUTO_ONLY",
    sourceSubnetworkIpRangesToNat: "ALL_SUBNETWORKS_ALL_IP_RANGES",
  };
  cloud.insert(at(`${region}/routers`), { name: "edge", network, nats: [nat] });
  const { address } = cloud.insert(at(`${region}/addresses`), { name: "front" });
  cloud.insert(at(`${zone}/instances`), {
    name: "web",
    machineType: `${zone}/machineTypes/e2-small`,
    disks: [{ boot: true, initializeParams: { sourceImage: "projects/debian-cloud/global/images/family/debian-12" } }],
    networkInterfaces: [{ subnetwork, accessConfigs: [{ natIP: address }] }],
    metadata: { items: [{ key: "role", value: "hunter2" }, { key: "enable-oslogin", value: "TRUE" }] },
  });

  await using cli = await startImport({ ...cloud.env, GOOGLE_CLOUD_PROJECT: "another-project" });
  cli.write(
    "terraform.tfstate",
    stateOf(
      tf("google_compute_network.main", link("global/networks/net")),
      tf("google_compute_subnetwork.main", link(`${region}/subnetworks/inner`)),
      tf("google_compute_router.main", link(`${region}/routers/edge`)),
      tf("google_compute_router_nat.main", { project: cloud.project, region: "us-east1", router: "edge" }),
      tf("google_compute_address.web", link(`${region}/addresses/front`)),
      tf("google_compute_instance.web", link(`${zone}/instances/web`)),
    ),
  );
  const { stderr } = await cli.ok("import", "terraform", "terraform.tfstate", "--out", "deploy.ts");
  assert.doesNotMatch(stderr, /Skipped/);
  assert.match(
    cli.read("deploy.ts"),
    /nats: \[\{ name: "out" \}\][^]*subnetwork: mainSubnetwork,[^]*publicIp: webAddress/,
  );
  assert.match(cli.read("deploy.ts"), /role: secretEnv\("WEB_METADATA_ROLE"\)/);
  assert.match(cli.read("deploy.ts"), /"enable-oslogin": "TRUE"/);
  await cli.vet("fmt");
  using _ = withVariables({ WEB_METADATA_ROLE: "hunter2" });
  assert.equal((await cli.adoptAll()).length, 5);
});
