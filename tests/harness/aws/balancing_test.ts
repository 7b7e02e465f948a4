import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { assert } from "../assert.ts";
import { network, refused } from "./fixtures.ts";
import { startAws } from "./mod.ts";

Deno.test("a network balancer gains TLS, drains its targets and holds its subnet", async () => {
  await using aws = await startAws();
  const elb = new ElasticLoadBalancingV2(aws.clientConfig);
  const { VpcId, SubnetId, GroupId, InternetGatewayId } = await network(aws);
  const before = await aws.inventory();
  const request = { Name: "api", Type: "network" as const, Subnets: [SubnetId] };
  const { LoadBalancerArn, Scheme } = (await elb.createLoadBalancer(request)).LoadBalancers![0];
  assert.equal(Scheme, "internet-facing");
  assert.equal((await elb.createLoadBalancer(request)).LoadBalancers![0].LoadBalancerArn, LoadBalancerArn);
  await refused(elb.createLoadBalancer({ ...request, Scheme: "internal" }), "DuplicateLoadBalancerName");
  await refused(elb.createLoadBalancer({ ...request, Name: "x".repeat(33) }), "ValidationError");
  await refused(elb.setSecurityGroups({ LoadBalancerArn, SecurityGroups: [GroupId] }), "InvalidConfigurationRequest");
  await refused(elb.describeTags({ ResourceArns: Array(21).fill(LoadBalancerArn) }), "ValidationError");
  await assert.rejects(elb.describeLoadBalancers({ Names: ["api", "none"] }), {
    name: "LoadBalancerNotFoundException",
  });

  const group = await elb.createTargetGroup({ Name: "a", VpcId, Protocol: "TCP", Port: 443, TargetType: "ip" });
  const { TargetGroupArn } = group.TargetGroups![0];
  const listener = { LoadBalancerArn, Port: 443, DefaultActions: [{ Type: "forward" as const, TargetGroupArn }] };
  const { ListenerArn, SslPolicy, DefaultActions } =
    (await elb.createListener({ ...listener, Protocol: "TCP" })).Listeners![0];
  assert.equal(SslPolicy, undefined);
  assert.equal(DefaultActions![0].ForwardConfig!.TargetGroups![0].TargetGroupArn, TargetGroupArn);
  const secure = (CertificateArn?: string) => ({
    Protocol: "TLS" as const,
    SslPolicy: "ELBSecurityPolicy-2016-08",
    Certificates: [{ CertificateArn }],
  });
  const pending = (await aws.acm.requestCertificate({ DomainName: "new.example.test" })).CertificateArn;
  await refused(elb.modifyListener({ ListenerArn, ...secure(pending) }), "UnsupportedCertificate");
  const issued = await aws.addCertificate("example.test");
  const { CertificateSummaryList } = await aws.acm.listCertificates({ CertificateStatuses: ["ISSUED"] });
  assert.deepEqual(CertificateSummaryList!.map((each) => each.CertificateArn), [issued]);
  await refused(elb.createListener({ ...listener, ...secure(issued) }), "DuplicateListener");
  assert.partialDeepStrictEqual((await elb.modifyListener({ ListenerArn, ...secure(issued) })).Listeners, [
    secure(issued),
  ]);

  const Targets = [{ Id: "10.0.0.9" }, { Id: "10.0.0.9", Port: 8443 }];
  const health = async () =>
    (await elb.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions!.map((each) =>
      each.TargetHealth!.State
    );
  await refused(elb.registerTargets({ TargetGroupArn, Targets: [{ Id: "i-1" }] }), "InvalidTarget");
  await elb.registerTargets({ TargetGroupArn, Targets });
  await elb.deregisterTargets({ TargetGroupArn, Targets: Targets.slice(1) });
  assert.deepEqual([await health(), await health()], [["healthy", "draining"], ["healthy"]]);
  await aws.setHealthy("10.0.0.9", false);
  assert.deepEqual(await health(), ["unhealthy"]);

  await refused(aws.ec2.detachInternetGateway({ VpcId, InternetGatewayId }), "DependencyViolation");
  await refused(elb.deleteTargetGroup({ TargetGroupArn }), "ResourceInUse");
  aws.faults.pending(1);
  await elb.deleteLoadBalancer({ LoadBalancerArn });
  await elb.deleteTargetGroup({ TargetGroupArn });
  await refused(aws.ec2.deleteSubnet({ SubnetId }), "DependencyViolation");
  await aws.acm.deleteCertificate({ CertificateArn: pending });
  await aws.settle();
  assert.deepEqual(await aws.inventory(), before);
});

Deno.test("an application balancer needs two zones, swaps priorities and can be protected", async () => {
  await using aws = await startAws();
  const { elb } = aws;
  const { SubnetId, otherSubnet, GroupId } = await network(aws);
  await refused(elb.createLoadBalancer({ Name: "web", Subnets: [SubnetId] }), "ValidationError");
  const request = { Name: "web", Subnets: [SubnetId, otherSubnet], SecurityGroups: [GroupId] };
  const { LoadBalancerArn } = (await elb.createLoadBalancer(request)).LoadBalancers![0];
  await refused(aws.ec2.deleteSecurityGroup({ GroupId }), "DependencyViolation");

  const Actions = [{
    Type: "fixed-response" as const,
    FixedResponseConfig: { StatusCode: "200", ContentType: "text/plain" },
  }];
  const listener = await elb.createListener({ LoadBalancerArn, Protocol: "HTTP", Port: 80, DefaultActions: Actions });
  const { ListenerArn } = listener.Listeners![0];
  const Conditions = [{ Field: "path-pattern", Values: ["/a"] }];
  const rule = async (Priority: number) =>
    (await elb.createRule({ ListenerArn, Priority, Conditions, Actions })).Rules![0].RuleArn;
  const swap = [{ RuleArn: await rule(1), Priority: 2 }, { RuleArn: await rule(2), Priority: 1 }];
  await refused(elb.setRulePriorities({ RulePriorities: swap.slice(1) }), "PriorityInUse");
  await elb.setRulePriorities({ RulePriorities: swap });
  const { Rules } = await elb.describeRules({ ListenerArn });
  assert.deepEqual(Rules!.map((each) => each.Priority), ["2", "1", "default"]);
  assert.deepEqual(Rules![0].Conditions![0].PathPatternConfig, { Values: ["/a"] });

  await elb.addTags({ ResourceArns: [ListenerArn!], Tags: [{ Key: "a", Value: "b" }] });
  assert.deepEqual((await elb.describeTags({ ResourceArns: [ListenerArn!] })).TagDescriptions![0].Tags, [{
    Key: "a",
    Value: "b",
  }]);
  await elb.modifyLoadBalancerAttributes({
    LoadBalancerArn,
    Attributes: [{ Key: "deletion_protection.enabled", Value: "true" }],
  });
  await refused(elb.deleteLoadBalancer({ LoadBalancerArn }), "OperationNotPermitted");
});
