import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { IMAGE } from "../../harness/aws/mod.ts";
import { actions, startProject } from "../../harness/project.ts";
import { served } from "./balancing_support.ts";
import { zones } from "./contracts/balancing.ts";
import { startAwsProject } from "./support.ts";

type Written<Type> = Type extends (name: string, props: infer Props) => unknown ? Partial<Props> : never;

function secure(props: Written<typeof aws.listener>) {
  const loadBalancer = aws.loadBalancer("main", { subnets: zones().subnets });
  return aws.listener("main", { loadBalancer, protocol: "HTTPS", port: 443, fixedResponse: { status: 200 }, ...props });
}

Deno.test("the order of lists means nothing, and no target groups equal an empty list", async () => {
  await using project = await startAwsProject();
  const certificates = await Promise.all(["a.test", "b.test", "c.test"].map(project.cloud.addCertificate));
  const code = (arrange: <T>(list: T[]) => T[], none?: never[]) => () => {
    const { vpc, subnets } = zones();
    const named = <T>(make: (name: string, n: number) => T) => arrange([0, 1]).map((n) => make("ab"[n], n));
    const groups = named((name) => aws.targetGroup(name, { vpc, protocol: "HTTP", port: 80 }));
    const securityGroups = named((name) => aws.securityGroup(name, { vpc }));
    const loadBalancer = aws.loadBalancer("main", { subnets: arrange(subnets), securityGroups });
    const scaling = { launchTemplate: aws.launchTemplate("app", { image: IMAGE, instanceType: "t3.micro" }), subnets };
    const rules = named((name, n) => {
      const listener = aws.listener(name, {
        ...{ loadBalancer, protocol: "HTTPS", port: 443 + n, certificate: certificates[0] },
        extraCertificates: arrange([certificates[1], { domain: "c.test" }]),
        forward: { targetGroups: groups.map((targetGroup) => ({ targetGroup })) },
      });
      const conditions = { paths: arrange(["/x", "/y"]), headers: { "X-Env": arrange(["one", "two"]) } };
      return aws.listenerRule(name, { listener, priority: 1, conditions, fixedResponse: { status: 403 } });
    });
    return [
      rules,
      aws.autoScalingGroup("both", { ...scaling, minSize: 0, maxSize: 1, targetGroups: groups }),
      aws.autoScalingGroup("none", { ...scaling, minSize: 0, maxSize: 1, targetGroups: none }),
    ];
  };
  await project.deploy(code((list) => list));
  const reversed = code((list) => list.toReversed(), []);
  assert.deepEqual((await project.apply(reversed)).changes, []);
  assert.deepEqual((await project.plan(code((list) => list))).changes, []);
});

Deno.test("a certificate is looked up in every plan, and an exact name beats a wildcard", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const code = () => secure({ certificate: { domain: "WWW.example.com" } });
  const inUse = async () => (await project.show("aws.listener.main")).props.certificateArn;
  await cloud.acm.requestCertificate({ DomainName: "www.example.com" });
  await Promise.all(["example.com", "*.com", "*.www.example.com"].map(cloud.addCertificate));
  await assert.rejects(project.plan(code), /ACM has no issued certificate for www\.example\.com in us-east-1/);

  const wildcard = await cloud.addCertificate("*.example.com");
  await project.deploy(code);
  assert.equal(await inUse(), wildcard);

  const exact = await cloud.addCertificate("www.example.com");
  assert.deepEqual(actions(await project.deploy(code)), ["update aws.listener.main"]);
  assert.equal(await inUse(), exact);

  cloud.calls.length = 0;
  await project.deploy(() => secure({ certificate: exact }));
  assert.equal(cloud.count(({ mutating }) => mutating), 0);
});

Deno.test("of several certificates, with any kind of key, the one that lasts longest is taken", async () => {
  await using project = await startAwsProject();
  const { cloud } = project;
  const arns = await Promise.all([0, 1, 2].map(() => cloud.addCertificate("example.com")));
  const renewed = arns.sort()[1];
  cloud.faults.rewrite<{ CertificateSummaryList: { CertificateArn: string; NotAfter: number }[] }>(
    "ListCertificates",
    ({ CertificateSummaryList }) => {
      for (const each of CertificateSummaryList) {
        each.NotAfter = each.CertificateArn === renewed ? 2.1e9 : 2e9;
      }
    },
  );
  const { changes } = await project.plan(() => secure({ certificate: { domain: "example.com" } }));
  assert.equal(changes.flatMap(({ props }) => props).find(({ path }) => path === "certificateArn")?.after, renewed);
  assert.match(JSON.stringify(cloud.calls.find(({ action }) => action === "ListCertificates")), /EC_prime256v1/);
});

Deno.test("look-alikes that AWS would hand over are not taken, unless they are adopted", async () => {
  await using theirs = await startAwsProject();
  await using ours = await startProject({ env: theirs.cloud.env, name: "other" });
  await theirs.deploy(() => zones());
  const idOf = async (address: string) => (await theirs.show(address)).id!;
  const [vpc, subnet] = [await idOf("aws.vpc.main"), await idOf("aws.subnet.main-a")];
  const { elb } = theirs.cloud;
  const made = await elb.createLoadBalancer({ Name: "lb", Type: "network", Scheme: "internal", Subnets: [subnet] });
  const group = await elb.createTargetGroup({ Name: "tg", Protocol: "TCP", Port: 80, VpcId: vpc, TargetType: "ip" });
  const [loadBalancer, targetGroup] = [made.LoadBalancers![0].LoadBalancerArn!, group.TargetGroups![0].TargetGroupArn!];
  const DefaultActions = [{ Type: "forward" as const, TargetGroupArn: targetGroup }];
  await elb.createListener({ LoadBalancerArn: loadBalancer, Protocol: "TCP", Port: 80, DefaultActions });
  await elb.registerTargets({ TargetGroupArn: targetGroup, Targets: [{ Id: "10.0.0.9" }] });
  const twins = (options: { adopt?: true }) => [
    () => aws.loadBalancer("lb", { name: "lb", type: "network", subnets: [subnet] }, options),
    () => aws.targetGroup("tg", { name: "tg", vpc, protocol: "TCP", port: 80, targetType: "ip" }, options),
    () => aws.listener("tcp", { loadBalancer, protocol: "TCP", port: 80, targetGroup }, options),
    () => aws.targetAttachment("ip", { targetGroup, target: "10.0.0.9" }, options),
  ];

  for (const twin of twins({})) await assert.rejects(ours.apply(twin), /exists already, and this resource did not/);
  await ours.destroy();
  assert.deepEqual(await served(theirs.cloud), ["TCP:80 → TCP:80 ×1"]);

  const plan = await ours.deploy(() => twins({ adopt: true }).map((twin) => twin()));
  assert.deepEqual(plan.changes.map(({ action }) => action), Array(4).fill("adopt"));
});

Deno.test("a sign-in step that was added by hand is never dropped", async () => {
  await using project = await startAwsProject();
  const certificate = await project.cloud.addCertificate("example.com");
  await project.deploy(() => secure({ certificate }));
  const ListenerArn = (await project.show("aws.listener.main")).id;
  const AuthenticateCognitoConfig = { UserPoolArn: "pool", UserPoolClientId: "client", UserPoolDomain: "domain" };
  const [{ DefaultActions }] = (await project.cloud.elb.describeListeners({ ListenerArns: [ListenerArn!] })).Listeners!;
  await project.cloud.elb.modifyListener({
    ListenerArn,
    DefaultActions: [{ Type: "authenticate-cognito", Order: 1, AuthenticateCognitoConfig }, ...DefaultActions!],
  });

  await project.deploy(() => secure({ certificate, port: 8443 }));
  await assert.rejects(
    project.apply(() => secure({ certificate, port: 8443, fixedResponse: { status: 204 } })),
    /would drop its "authenticate-cognito" step/,
  );
  assert.deepEqual(await served(project.cloud), ["HTTPS:8443 → authenticate-cognito"]);
});

Deno.test("props that are removed go back to their defaults in AWS", async () => {
  await using project = await startAwsProject();
  const { elb } = project.cloud;
  const code = (props: Written<typeof aws.targetGroup>) => () =>
    aws.targetGroup("app", { vpc: zones().vpc, protocol: "TCP", port: 80, ...props });
  const settings = async () => {
    const [group] = (await elb.describeTargetGroups({})).TargetGroups!;
    const { Attributes } = await elb.describeTargetGroupAttributes({ TargetGroupArn: group.TargetGroupArn });
    return [group, Object.fromEntries(Attributes!.map(({ Key, Value }) => [Key, Value]))] as const;
  };
  await project.deploy(code({}));
  const initial = await settings();

  const healthCheck = { path: "/up", port: 81, interval: "5s" };
  await project.deploy(code({ healthCheck, preserveClientIp: false, deregistrationDelay: "5s" }));
  const [group, attributes] = await settings();
  assert.deepEqual([group.HealthCheckProtocol, group.HealthCheckPath, group.HealthCheckTimeoutSeconds], [
    "HTTP",
    "/up",
    4,
  ]);
  assert.equal(attributes["deregistration_delay.timeout_seconds"], "5");

  await project.deploy(code({}));
  assert.deepEqual(await settings(), initial);
});

Deno.test("rules swap their priorities in one apply", async () => {
  await using project = await startAwsProject();
  const code = (...paths: string[]) => () => {
    const listener = secure({ protocol: "HTTP" });
    const action = { listener, fixedResponse: { status: 404 } };
    return paths.map((path, n) =>
      aws.listenerRule(path, { ...action, priority: n + 1, conditions: { paths: [path] } })
    );
  };
  await project.deploy(code("a", "b"));
  const shifted = await project.deploy(code("new", "a", "b"));
  assert.deepEqual(actions(shifted).map((line) => line.split(" ")[0]), ["create", "update", "update"]);
  await project.deploy(code("new", "b", "a"));
  assert.equal((await project.show("aws.listenerRule.a")).props.priority, 3);
});

Deno.test("deletion protection refuses a plan, and is lifted by the edit that replaces the balancer", async () => {
  await using project = await startAwsProject();
  await project.deploy(() => aws.loadBalancer("main", { subnets: zones().subnets, deletionProtection: true }));
  await assert.rejects(project.destroy(), { kind: "refused", message: /has deletion protection/ });
  await project.deploy(() => aws.loadBalancer("main", { subnets: zones().subnets, type: "network" }));
});

Deno.test("a plan reads in batches", async () => {
  await using project = await startAwsProject();
  const code = () => {
    const { vpc, subnets } = zones();
    const loadBalancer = aws.loadBalancer("main", { type: "network", subnets });
    const groups = Array.from({ length: 21 }, (_, n) => {
      const delay = n === 0 && { deregistrationDelay: "5s" };
      return aws.targetGroup(`${n}`, { vpc, protocol: "TCP", port: 80, targetType: "ip", ...delay });
    });
    const members = [1, 2, 3].map((n) => [
      aws.listener(`${n}`, { loadBalancer, protocol: "TCP", port: n, targetGroup: groups[n] }),
      aws.targetAttachment(`${n}`, { targetGroup: groups[0], target: `10.0.0.${n}` }),
    ]);
    return { groups, members };
  };
  await project.apply(code);
  project.cloud.calls.length = 0;
  assert.deepEqual((await project.plan(code)).changes, []);
  const calls = project.cloud.calls.filter(({ service }) => service === "elbv2").map(({ action }) => action).sort();
  assert.deepEqual(calls, [
    "DescribeListeners",
    "DescribeLoadBalancers",
    ...Array(4).fill("DescribeTags"),
    "DescribeTargetGroupAttributes",
    "DescribeTargetGroups",
    "DescribeTargetHealth",
  ]);
});

Deno.test("mistakes are named before anything is made", async () => {
  await using project = await startAwsProject();
  const group = (props: Written<typeof aws.targetGroup>) => () =>
    aws.targetGroup("app", { vpc: "vpc-1", protocol: "HTTP", port: 80, ...props });
  const balancer = (props: Written<typeof aws.loadBalancer>) => () =>
    aws.loadBalancer("main", { subnets: ["subnet-1", "subnet-2"], ...props });
  const rule = (props: Written<typeof aws.listenerRule>) => () =>
    aws.listenerRule("a", { listener: secure({ protocol: "HTTP" }), priority: 1, conditions: {}, ...props });
  const mistakes: [() => unknown, RegExp][] = [
    [group({ deregistrationDelay: 30 }), /deregistrationDelay.*A plain number is milliseconds/],
    [group({ healthCheck: { timeout: "40s" } }), /healthCheck\.timeout.*shorter than the interval/],
    [group({ stickiness: { type: "source_ip" } }), /stickiness\.type.*HTTP or HTTPS group does not take/],
    [group({ attributes: { "stickiness.enabled": "true" } }), /has a prop of its own\. Set stickiness instead/],
    [group({ name: "my_group" }), /name.*32 letters, digits and inner hyphens/],
    [balancer({ subnets: ["subnet-1"] }), /subnets.*at least two zones/],
    [balancer({ type: "network", idleTimeout: "5m" }), /idleTimeout.*Only an application balancer/],
    [balancer({ type: "network", subnets: [{ subnet: "subnet-1", elasticIp: "eipalloc-1" }] }), /internet-facing/],
    [() => secure({}), /certificate.*HTTPS needs a certificate/],
    [() => secure({ certificate: "example.com" }), /certificate.*or \{ domain: "example\.com" \}/],
    [() => secure({ protocol: "HTTP", redirect: { port: 1 } }), /exactly one of targetGroup, forward/],
    [() => secure({ protocol: "TCP" }), /fixedResponse.*Only an HTTP or HTTPS listener/],
    [rule({ fixedResponse: { status: 200 } }), /conditions.*at least one of hosts/],
    [rule({ conditions: { paths: ["/"] }, redirect: { query: "a" } }), /redirect.*It would loop/],
  ];
  for (const [code, message] of mistakes) await assert.rejects(project.plan(code), message);
});
