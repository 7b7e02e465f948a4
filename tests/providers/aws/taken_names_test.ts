import * as aws from "davit/aws";
import * as local from "davit/local";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { startAwsProject } from "./support.ts";

Deno.test("a name that is taken stops the plan, unless a command may free it first", async () => {
  await using project = await startAwsProject();
  const vpc = () => aws.vpc("main", { cidrBlock: "10.0.0.0/16" });
  const role = (name: string, options = {}) => aws.role("web", { name, trust: "ec2.amazonaws.com" }, options);
  await project.deploy(() => [vpc(), role("ours")]);
  const VpcId = (await project.show("aws.vpc.main")).id;
  await project.cloud.ec2.createSecurityGroup({ VpcId, GroupName: "Web", Description: "Theirs" });
  await project.cloud.elb.createTargetGroup({ VpcId, Name: "web", Protocol: "HTTP", Port: 80 });
  await using other = await project.open(() => [role("web"), aws.bucket("web", { name: "web" })], { name: "other" });
  await other.apply(await other.plan());

  const newVpc = () => aws.vpc("new", { cidrBlock: "10.1.0.0/16" });
  const taken = [
    () => role("web"),
    () => aws.bucket("web", { name: "web" }),
    () => aws.securityGroup("web", { vpc: vpc(), groupName: "web" }),
    () => aws.targetGroup("web", { vpc: newVpc(), name: "web", protocol: "HTTP", port: 80 }),
  ];
  for (const code of taken) await assert.rejects(project.plan(code), /\.web: .* exists already/);

  const elsewhere = () => aws.securityGroup("web", { vpc: newVpc(), groupName: "web" });
  assert.ok(actions(await project.plan(elsewhere)).includes("create aws.securityGroup.web"));
  const freed = () => role("web", { dependsOn: [local.command("free", { run: "true" })] });
  assert.ok(actions(await project.plan(freed)).includes("replace aws.role.web"));
});
