import * as gcp from "davit/gcp";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { REGION, SMALL, start } from "./support.ts";

const allowed = [{ protocol: "tcp", ports: [22] }];

Deno.test("emptying a list takes effect", async () => {
  await using site = await start();
  const code = (tags: string[], nats: object[] | undefined) => () => [
    gcp.firewall("ssh", { allowed, sourceRanges: ["10.0.0.0/8"], targetTags: tags }),
    gcp.router("nat", { nats }),
    gcp.instance("a", { ...SMALL, networkTags: tags, metadata: Object.fromEntries(tags.map((tag) => [tag, "yes"])) }),
  ];
  const lists = async () => {
    const { tags, metadata } = await site.live("gcp.instance.a");
    const [{ targetTags }, { nats }] = [await site.live("gcp.firewall.ssh"), await site.live("gcp.router.nat")];
    return [targetTags, nats, tags.items, metadata.items].map((list) => list?.length ?? 0);
  };
  await site.deploy(code(["web"], [{}]));
  assert.deepEqual(await lists(), [1, 1, 1, 1]);
  await site.deploy(code([], undefined));
  assert.deepEqual(await lists(), [0, 0, 0, 0]);
});

Deno.test("names, partial paths and links are equal, and the default network is the default", async () => {
  await using site = await start();
  const code = (network?: string, subnetwork?: string, machineType = "e2-small") => () => [
    gcp.instance("a", { ...SMALL, network, subnetwork, machineType }),
    gcp.firewall("ssh", { network, allowed, sourceTags: ["bastion"] }),
  ];
  await site.deploy(code());
  for (
    const prefix of ["", "projects/davit-test/", "https://compute.googleapis.com/compute/beta/projects/davit-test/"]
  ) {
    const spelt = code(
      `${prefix}global/networks/default`,
      `${prefix}${REGION}/subnetworks/default`,
      `${prefix}zones/us-central1-a/machineTypes/e2-small`,
    );
    assert.deepEqual((await site.plan(spelt)).changes, []);
  }
  assert.deepEqual((await site.plan(code("default", "default"))).changes, []);
  assert.deepEqual((await site.plan(code(undefined, "default"))).changes, []);
});

Deno.test("an ingress rule with no source is refused, also when that shows only during apply", async () => {
  await using site = await start();
  for (const sources of [{}, { sourceRanges: [], sourceTags: [] }]) {
    await assert.rejects(site.plan(() => [gcp.firewall("ssh", { allowed, ...sources })]), /no source.*0\.0\.0\.0\/0/);
  }
  const late = () => [gcp.firewall("ssh", { allowed, sourceRanges: gcp.address("a", {}).address.map(() => []) })];
  await assert.rejects(site.apply(late), /no source/);
  assert.deepEqual(site.sent(), ["insert addresses"]);
});

Deno.test("a source that somebody adds is drift, even to a list that was never given", async () => {
  await using site = await start();
  const code = () => [gcp.firewall("ssh", { name: "ssh", allowed, sourceTags: ["bastion"] })];
  await site.deploy(code);
  site.cloud.edit("global/firewalls/ssh", { sourceRanges: ["0.0.0.0/0"] });
  assert.equal((await site.check(code)).drift.length, 1);
  assert.deepEqual(actions(await site.deploy(code)), ["update gcp.firewall.ssh"]);
  assert.equal(site.cloud.get("global/firewalls/ssh")!.sourceRanges, undefined);
});

Deno.test("a subnetwork that must go first is released by its NAT, and takes its instance along", async () => {
  await using site = await start();
  const code = (ipCidrRange: string) => () => {
    const network = gcp.network("main", {});
    const subnetwork = gcp.subnetwork("a", { name: "a", network, ipCidrRange });
    const instance = gcp.instance("a", { ...SMALL, subnetwork });
    return [
      gcp.router("nat", { network, nats: [{ subnetworks: [subnetwork] }] }),
      gcp.instanceGroup("web", { instances: [instance] }),
    ];
  };
  await site.deploy(code("10.0.0.0/24"));
  assert.deepEqual(actions(await site.deploy(code("10.0.0.0/25"))), [
    "replace gcp.instance.a",
    "replace gcp.subnetwork.a",
    "update gcp.instanceGroup.web",
    "update gcp.router.nat",
  ]);
  assert.deepEqual(site.cloud.mutations().filter(({ status }) => status !== 200), []);
});

Deno.test("props that Google would refuse or misread fail the plan", async () => {
  await using site = await start();
  const rule = { allowed, sourceRanges: ["10.0.0.0/8"] };
  const front = { backendService: "web", loadBalancingScheme: "EXTERNAL", ipAddress: "203.0.113.9" } as const;
  const cases: [() => unknown, RegExp][] = [
    [() => gcp.firewall("a", { ...rule, denied: allowed }), /either allowed or denied/],
    [() => gcp.firewall("a", { ...rule, allowed: [{ protocol: "icmp", ports: [1] }] }), /Only tcp, udp and sctp/],
    [
      () => gcp.firewall("a", { ...rule, allowed: [{ protocol: "tcp", ports: ["90-80"] }] }),
      /Takes a port, or a range/,
    ],
    [() => gcp.network("a", { name: "Main" }), /name: Takes up to 63 lower-case/],
    [() => gcp.disk("a", { sizeGb: 1, labels: { Team: "web" } }), /labels.Team: A key has/],
    [() => gcp.disk("a", { sizeGb: 1, labels: { "davit-token": "x" } }), /reserved/],
    [() => gcp.disk("a", { sizeGb: 1, zone: "us-central1" }), /Takes a zone such as/],
    [() => gcp.disk("a", {}), /An empty disk needs sizeGb/],
    [() => gcp.snapshot("a", { disk: "data" }), /could be in any zone.*zones\/ZONE\/disks\/data/],
    [() => gcp.route("a", { destRange: "0.0.0.0/0" }), /exactly one of nextHop/],
    [() => gcp.router("a", { nats: [{ subnetworks: [] }] }), /Takes at least one/],
    [() => gcp.healthCheck("a", { port: 80, checkInterval: "2s" }), /cannot be longer than checkInterval/],
    [() => gcp.instance("a", { ...SMALL, metadata: { "a b": "c" } }), /metadata.a b: A key has/],
    [() => gcp.instance("a", { ...SMALL, subnetwork: "regions/us-east1/subnetworks/a" }), /is in us-east1, and this/],
    [() => ["a", "b"].map((name) => gcp.subnetwork(name, { ipCidrRange: "10.0.0.0/24" })), /the ranges overlap/],
    [
      () => [
        gcp.forwardingRule("a", { ...front, ports: [85] }),
        gcp.forwardingRule("b", { ...front, portRange: "80-90" }),
      ],
      /both need the same port/,
    ],
  ];
  for (const [code, message] of cases) await assert.rejects(site.plan(() => [code()]), message);
});

Deno.test("names are completed with a zone that is only known during apply", async () => {
  await using site = await start();
  await site.deploy(() => {
    const zone = gcp.address("a", {}).address.map(() => "europe-west1-b");
    return [gcp.instance("a", { ...SMALL, zone, network: "default", subnetwork: "default" })];
  });
  const [{ subnetwork }] = (await site.live("gcp.instance.a")).networkInterfaces;
  assert.match(subnetwork, /regions\/europe-west1\/subnetworks\/default$/);
});
