import { type ResourceRecordSet, Route53 } from "@aws-sdk/client-route-53";
import * as aws from "davit/aws";
import { plainValues, toWire } from "../../../providers/aws/route53/values.ts";
import { assert } from "../../harness/assert.ts";
import { type Aws, IMAGE } from "../../harness/aws/mod.ts";
import { actions, assertOrder, type Project, startProject } from "../../harness/project.ts";
import { zones } from "./contracts/balancing.ts";
import { recordSets } from "./read_back/dns.ts";
import { startAwsProject } from "./support.ts";

const CHANGE = "ChangeResourceRecordSets";
const shop = () => aws.hostedZone("main", { name: "shop.example" });
const idOf = async (project: Project, address: string) => (await project.show(address)).id!;
const CDN = { dnsName: "d111.cloudfront.net", hostedZoneId: "Z2FDTNDATAQYW2" };

/** The records that somebody made, as "name type". */
async function records(cloud: Aws) {
  const lines = (await cloud.inventory()).filter((line) => line.startsWith("dns-record"));
  return lines.map((line) => line.split(" ").slice(2, -1).join(" "));
}

function byHand(cloud: Aws, HostedZoneId: string, ResourceRecordSet: ResourceRecordSet, Action = "CREATE") {
  const Changes = [{ Action: Action as "CREATE", ResourceRecordSet }];
  return cloud.client(Route53).changeResourceRecordSets({ HostedZoneId, ChangeBatch: { Changes } });
}

const THEIRS = { Name: "www.shop.example", Type: "A" as const, TTL: 60, ResourceRecords: [{ Value: "192.0.2.9" }] };

Deno.test("names in any spelling and long TXT values give an empty second plan, and respelling changes nothing", async () => {
  await using project = await startAwsProject();
  const key = `v=DKIM1; p=${"k".repeat(600)}`;
  const code = (spell: (name: string) => string) => () => {
    const zone = aws.hostedZone("main", { name: spell("shop.example") });
    return [
      aws.dnsRecord("any", { zone, name: spell("*.shop.example"), type: "CNAME", values: [spell("cdn.example")] }),
      aws.dnsRecord("mail", { zone, name: zone.name, type: "MX", values: [spell("10 mail.example")] }),
      aws.dnsRecord("v6", { zone, name: spell("bücher.shop.example"), type: "AAAA", values: ["2001:DB8:0::1"] }),
      aws.dnsRecord("cdn", { zone, name: zone.name, alias: { ...CDN, dnsName: spell(CDN.dnsName) } }),
      aws.dnsRecord("key", { zone, name: spell("_k.shop.example"), type: "TXT", values: [key, 'é "<&>" \\', '"x"'] }),
    ];
  };
  await project.deploy(code((name) => `${name.toUpperCase()}.`));
  assert.deepEqual((await project.plan(code((name) => name))).changes, []);
  const sets = await recordSets(project.cloud, await idOf(project, "aws.hostedZone.main"));
  assert.deepEqual(
    sets.find(({ Type }) => Type === "TXT")!.ResourceRecords!.map(({ Value }) => Value).sort(),
    [`"${key.match(/.{1,255}/g)!.join('" "')}"`, '"\\303\\251 \\"<&>\\" \\\\"', '"x"'].sort(),
  );
  assert.ok((await records(project.cloud)).includes("xn--bcher-kva.shop.example. AAAA"));
});

Deno.test("a TXT value reads back as it was sent, and keeps its quotes only where they say more", () => {
  for (const value of ["", "é".repeat(200), '"a" "b"', '"\\377"', '"\\"quoted\\""', "a\nb", 'say "a"', "C:\\052"]) {
    assert.deepEqual([plainValues("TXT", [value]), plainValues("TXT", [toWire("TXT", value)])], [[value], [value]]);
  }
  assert.deepEqual(plainValues("TXT", ['"v=spf1 -all"']), ["v=spf1 -all"]);
});

Deno.test("a record's mistakes stop the plan", async () => {
  await using project = await startAwsProject();
  const refused = (props: object, message: RegExp) =>
    assert.rejects(project.plan(() => aws.dnsRecord("r", { zone: shop(), name: "shop.example", ...props })), message);
  await refused({ name: "www", values: ["192.0.2.1"] }, /www is not in the zone shop\.example/);
  await refused({ name: "https://shop.example", values: ["192.0.2.1"] }, /Takes a DNS name/);
  await refused({ values: ["cdn.example"] }, /IPv4 addresses/);
  await refused({ type: "CNAME", values: ["cdn.example"] }, /takes no CNAME/);
  await refused({ values: ["192.0.2.1"], ttl: 300 }, /plain number is milliseconds/);
  await refused({ values: ["192.0.2.1"], weight: 1 }, /weight and setIdentifier/);
  await refused({}, /either values or alias/);
  await assert.rejects(
    project.plan(() => {
      const at = { zone: shop(), name: "www.shop.example" };
      return [aws.dnsRecord("a", { ...at, alias: CDN }), aws.dnsRecord("b", { ...at, type: "CNAME", values: ["a.b"] })];
    }),
    /CNAME shares with no other type/,
  );
});

Deno.test("a CNAME becomes the alias of a new balancer in one batch", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const www = (props: object) => aws.dnsRecord("www", { zone: shop(), name: "www.shop.example", ...props });
  const balancer = (name?: string) => aws.loadBalancer("web", { name, subnets: zones().subnets });
  await project.deploy(() => www({ type: "CNAME", values: ["old.example"] }));
  cloud.calls.length = 0;
  const plan = await project.deploy(() => www({ alias: balancer() }));
  assert.ok(actions(plan).includes("update aws.dnsRecord.www"));
  assert.deepEqual([cloud.count(CHANGE), await records(cloud)], [1, ["www.shop.example. A"]]);

  await project.deploy(() => www({ alias: balancer("next") }));
  assertOrder(project.done(), ["update answer aws.dnsRecord.www", "delete aws.loadBalancer.web"]);
  const id = await idOf(project, "aws.loadBalancer.web");
  assert.deepEqual((await project.plan(() => [www({ alias: id }), balancer("next")])).changes, []);
});

Deno.test("a change of type that was interrupted is found, and neither orphaned nor made again", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const www = (props: object) => () => aws.dnsRecord("www", { zone: shop(), name: "www.shop.example", ...props });
  await project.deploy(www({ type: "CNAME", values: ["old.example"] }));
  cloud.faults.fail(CHANGE, "AccessDenied", { forward: true });
  await assert.rejects(project.apply(www({ alias: CDN })), /AccessDenied/);
  await project.deploy(www({ alias: CDN }));
  cloud.faults.drop(CHANGE);
  await project.deploy(www({ type: "CNAME", values: ["new.example"] }));
  assert.deepEqual([cloud.count(CHANGE), await records(cloud)], [3, ["www.shop.example. CNAME"]]);
});

Deno.test("500 records are a handful of calls, and a bad one fails alone", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  await project.deploy(shop);
  const zone = await idOf(project, "aws.hostedZone.main");
  const code = (value: string, bad?: number) => () => [
    shop(),
    Array.from(
      { length: 500 },
      (_, n) => aws.dnsRecord(`r${n}`, { zone, name: `r${n}.${n === bad ? "typo" : "shop"}.example`, values: [value] }),
    ),
  ];
  async function callsOf(work: () => Promise<unknown>) {
    cloud.calls.length = 0;
    await work();
    return cloud.calls.filter(({ service }) => service === "route53").length;
  }
  const counts = [await callsOf(() => assert.rejects(project.apply(code("192.0.2.1", 123)), /r123\.typo\.example/))];
  assert.equal((await records(cloud)).length, 499);
  assert.equal(project.done().length, 499);
  counts.push(await callsOf(() => project.apply(code("192.0.2.2"))));
  counts.push(await callsOf(() => project.apply(shop)));
  assert.deepEqual(await records(cloud), []);
  assert.ok(counts.every((count) => count <= 15), `${counts}`);
});

Deno.test("a record that exists is taken over only with adopt, and keeps its zone from being deleted", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  await project.deploy(shop);
  const id = await idOf(project, "aws.hostedZone.main");
  const www = (adopt: boolean) => () =>
    aws.dnsRecord("www", { zone: shop(), name: "WWW.shop.example.", values: ["192.0.2.1"] }, { adopt });
  // It appears between the look and the create.
  await using site = await project.open(www(false));
  const plan = await site.plan();
  cloud.faults.rewrite("ListResourceRecordSets", () => byHand(cloud, id, THEIRS));
  await assert.rejects(site.apply(plan), /already exists/);
  await assert.rejects(project.apply(www(false)), /exists already.*adopt: true/);
  await assert.rejects(project.plan(shop, { destroy: true }), /deployment's \(www\.shop\.example A\).*deleteRecords/);
  assert.deepEqual((await recordSets(cloud, id)).at(-1)!.ResourceRecords, THEIRS.ResourceRecords);

  await project.deploy(www(true));
  const AliasTarget = { DNSName: CDN.dnsName, HostedZoneId: CDN.hostedZoneId, EvaluateTargetHealth: false };
  await byHand(cloud, id, { Name: THEIRS.Name, Type: "A", AliasTarget }, "UPSERT");
  await project.deploy(www(true));
  assert.deepEqual((await recordSets(cloud, id)).at(-1)!.ResourceRecords, [{ Value: "192.0.2.1" }]);
  await project.destroy();
  assert.deepEqual(await cloud.inventory(), []);
});

Deno.test("a zone keeps a record that arrives after the plan, and takes it along only with deleteRecords", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  await project.deploy(shop);
  const id = await idOf(project, "aws.hostedZone.main");
  cloud.faults.rewrite("ListResourceRecordSets", () => byHand(cloud, id, THEIRS));
  await assert.rejects(project.destroy(), /Delete them, or set `deleteRecords: true`/);
  assert.deepEqual(await records(cloud), ["www.shop.example. A"]);
  await project.destroy(() => aws.hostedZone("main", { name: "shop.example", deleteRecords: true }));
  assert.deepEqual(await cloud.inventory(), []);
});

Deno.test("a private zone follows a VPC of another region", async () => {
  await using project = await startAwsProject();
  const vpc = () => aws.vpc("far", { cidrBlock: "10.0.0.0/16" }, { provider: aws.config({ region: "eu-west-1" }) });
  await project.deploy(() =>
    aws.hostedZone("main", { name: "shop.internal", vpcs: [{ vpc: vpc(), region: "eu-west-1" }] })
  );
  const { VPCs } = await project.cloud.client(Route53).getHostedZone({
    Id: await idOf(project, "aws.hostedZone.main"),
  });
  assert.deepEqual(VPCs, [{ VPCId: await idOf(project, "aws.vpc.far"), VPCRegion: "eu-west-1" }]);
});

Deno.test("zones and records outlive another default region, a lost answer and lost state", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const code = () => [
    aws.dnsRecord("www", { zone: shop(), name: "www.shop.example", values: ["192.0.2.1"] }),
    aws.hostedZone("inner", { name: "shop.internal", vpcs: ["vpc-0123"] }),
  ];
  cloud.faults.drop("CreateHostedZone", { times: 2 });
  await project.deploy(code);
  const inventory = await cloud.inventory();
  assert.equal(inventory.length, 3);

  const { env } = cloud.at({ region: "eu-west-1" });
  await using blank = await startProject({ env });
  await assert.rejects(blank.plan(code), /state recover/);
  await using recovered = await blank.open(code);
  assert.equal((await recovered.recoverState()).recovered.length, 3);
  assert.deepEqual((await recovered.plan()).changes, []);

  await using elsewhere = await project.open(code, { env });
  assert.deepEqual((await elsewhere.plan()).changes, []);
  await elsewhere.destroy();
  assert.deepEqual(await cloud.inventory(), []);
});

const validation = (domain: string) => `_d930b28be6c5927595552b219965053e.${domain}. CNAME`;

Deno.test("a certificate gains a name: the new one is issued, the listener moves, and the shared record stays", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const code = (alternativeNames: string[]) => () => {
    const certificate = aws.certificate("www", { domain: "WWW.shop.example.", alternativeNames, zone: shop() });
    const loadBalancer = aws.loadBalancer("web", { subnets: zones().subnets });
    const fixedResponse = { status: 204 };
    return aws.listener("https", { loadBalancer, protocol: "HTTPS", port: 443, certificate, fixedResponse });
  };
  await project.deploy(code([]));
  cloud.calls.length = 0;
  const plan = await project.deploy(code(["www.shop.example", "api.shop.example"]));
  assert.deepEqual(actions(plan), ["replace aws.certificate.www", "update aws.listener.https"]);
  assert.deepEqual(
    cloud.calls.filter(({ mutating }) => mutating).map(({ action, error }) => error ?? action),
    ["RequestCertificate", CHANGE, "ModifyListener", "DeleteCertificate"],
  );
  assert.deepEqual(await records(cloud), ["api.shop.example", "www.shop.example"].map(validation));
  const ListenerArns = [await idOf(project, "aws.listener.https")];
  const [{ Certificates }] = (await cloud.elb.describeListeners({ ListenerArns })).Listeners!;
  assert.equal(Certificates![0].CertificateArn, await idOf(project, "aws.certificate.www"));
  await project.destroy();
  assert.deepEqual(await cloud.inventory(), []);
});

Deno.test("certificates in two regions and a wildcard share one record, which is put back if it is lost", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const code = (isBoth: boolean) => () => {
    const at = { domain: "shop.example", zone: shop() };
    const provider = aws.config({ region: "eu-west-1" });
    return [
      aws.certificate("far", at, { provider }),
      isBoth ? aws.certificate("near", { ...at, alternativeNames: ["*.shop.example"] }) : [],
    ];
  };
  await project.deploy(code(true));
  await project.deploy(code(false));
  assert.deepEqual(await records(cloud), [validation("shop.example")]);

  const id = await idOf(project, "aws.hostedZone.main");
  await byHand(cloud, id, (await recordSets(cloud, id)).find(({ Type }) => Type === "CNAME")!, "DELETE");
  assert.deepEqual(actions(await project.deploy(code(false))), ["update aws.certificate.far"]);
  assert.deepEqual(await records(cloud), [validation("shop.example")]);
});

Deno.test("a certificate that its zone cannot validate is never requested, and one without a zone says what it needs", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const inZone = (vpcs: string[], domain: string) => () =>
    aws.certificate("c", { domain, zone: aws.hostedZone("main", { name: "shop.example", vpcs }) });
  await assert.rejects(project.apply(inZone(["vpc-0123"], "shop.example")), /is private/);
  await project.deploy(shop);
  await assert.rejects(project.plan(inZone([], "a.test")), /a\.test is not in the zone shop\.example/);
  assert.equal(cloud.count("RequestCertificate"), 0);

  cloud.faults.rewrite<{ Certificate: object }>(
    "DescribeCertificate",
    ({ Certificate }) => Object.assign(Certificate, { Status: "FAILED", FailureReason: "CAA_ERROR" }),
    { skip: 3, times: Infinity },
  );
  await assert.rejects(project.apply(() => aws.certificate("c", { domain: "a.test" })), /FAILED \(CAA_ERROR\)/);
  assert.match(JSON.stringify(project.events), /needs a CNAME from _\w+\.a\.test to _[\w.]+\.acm-validations\.aws/);
});

Deno.test("a scaling policy that exists is never overwritten, and lost state finds ours by its metric", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const group = () =>
    aws.autoScalingGroup("web", {
      launchTemplate: aws.launchTemplate("web", { image: IMAGE, instanceType: "t3.micro" }),
      subnets: zones().subnets,
      minSize: 0,
      maxSize: 2,
    });
  const code = () => aws.scalingPolicy("cpu", { autoScalingGroup: group(), targetValue: 50 });
  await project.deploy(code);
  await using blank = await startProject({ env: cloud.env });
  await using site = await blank.open(code);
  assert.deepEqual((await site.recoverState()).unrecovered, []);

  const id = await idOf(project, "aws.autoScalingGroup.web");
  const policyName = (await idOf(project, "aws.scalingPolicy.cpu")).split(":")[1];
  await using other = await startProject({ env: cloud.env, name: "other" });
  await assert.rejects(
    other.apply(() =>
      aws.scalingPolicy("in", { autoScalingGroup: id, policyName, metric: "ASGAverageNetworkIn", targetValue: 1 })
    ),
    /exists already/,
  );
});

Deno.test("a renamed record is never deleted, and a public zone that exists is not made again", async () => {
  await using project = await startAwsProject();
  const code = (name: string, ip: string) => () =>
    aws.dnsRecord(name, { zone: shop(), name: "www.shop.example", values: [ip] });
  await project.deploy(code("one", "192.0.2.1"));
  project.cloud.calls.length = 0;
  await project.deploy(code("two", "192.0.2.1"));
  assert.equal(project.cloud.count(CHANGE), 0);
  await project.deploy(code("three", "192.0.2.3"));
  assert.deepEqual([project.cloud.count(CHANGE), await records(project.cloud)], [1, ["www.shop.example. A"]]);

  await using other = await project.open(shop, { name: "other", state: ":memory:" });
  await assert.rejects(other.plan(), /is a zone for shop.example already.*adopt: "\w+"/s);
});

Deno.test("a new record at the name of a retained one fails the plan", async () => {
  await using project = await startAwsProject();
  const code = (name: string) => () =>
    aws.dnsRecord(name, { zone: shop(), name: "www.shop.example", values: ["192.0.2.1"] }, { retain: true });
  await project.apply(code("one"));
  await assert.rejects(project.plan(code("two")), /clashes with aws.dnsRecord.one.*is retained/);
});
