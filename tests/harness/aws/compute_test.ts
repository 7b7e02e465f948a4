import { assert } from "../assert.ts";
import { network, ONE_INSTANCE, refused } from "./fixtures.ts";
import { IMAGE, OTHER_IMAGE, startAws } from "./mod.ts";

Deno.test("an instance changes only as AWS allows, and takes its own parts with it", async () => {
  await using aws = await startAws();
  const { ec2 } = aws;
  const { SubnetId, GroupId } = await network(aws);
  await refused(ec2.runInstances({ ...ONE_INSTANCE, ImageId: "ami-1" }), "InvalidAMIID.NotFound");
  await refused(ec2.runInstances({ ...ONE_INSTANCE, KeyName: "none" }), "InvalidKeyPair.NotFound");
  await refused(ec2.runInstances({ ...ONE_INSTANCE, IamInstanceProfile: { Name: "app" } }), "InvalidParameterValue");
  const profile = await aws.addInstanceProfile("app");
  const before = await aws.inventory();
  const request = {
    ...ONE_INSTANCE,
    ImageId: OTHER_IMAGE,
    ClientToken: "once",
    IamInstanceProfile: { Name: "app" },
    NetworkInterfaces: [{ DeviceIndex: 0, SubnetId, Groups: [GroupId], AssociatePublicIpAddress: true }],
    BlockDeviceMappings: [{ DeviceName: "/dev/sda1", Ebs: { VolumeSize: 20, VolumeType: "gp3" as const } }],
  };
  const { InstanceId } = (await ec2.runInstances(request)).Instances![0];
  const InstanceIds = [InstanceId!];
  const Filters = [{ Name: "client-token", Values: ["once"] }];
  const read = async () => (await ec2.describeInstances({ Filters })).Reservations![0].Instances![0];
  const first = await read();
  assert.partialDeepStrictEqual(first, { SecurityGroups: [{ GroupId }], IamInstanceProfile: { Arn: profile } });
  assert.partialDeepStrictEqual((await ec2.describeVolumes()).Volumes, [{
    Size: 20,
    Encrypted: false,
    Throughput: 125,
  }]);
  assert.equal(first.BlockDeviceMappings!.length, 1);
  await refused(ec2.deleteSecurityGroup({ GroupId }), "DependencyViolation");
  await refused(
    ec2.modifyInstanceAttribute({ InstanceId, InstanceType: { Value: "t3.large" } }),
    "IncorrectInstanceState",
  );

  await ec2.stopInstances({ InstanceIds });
  await ec2.modifyInstanceAttribute({ InstanceId, UserData: { Value: new TextEncoder().encode("echo hi") } });
  const { UserData } = await ec2.describeInstanceAttribute({ InstanceId, Attribute: "userData" });
  assert.equal(atob(UserData!.Value!), "echo hi");
  await ec2.modifyInstanceMetadataOptions({ InstanceId, HttpTokens: "required" });
  await ec2.monitorInstances({ InstanceIds });
  await ec2.startInstances({ InstanceIds });
  const second = await read();
  assert.partialDeepStrictEqual(second, {
    MetadataOptions: { HttpTokens: "required" },
    Monitoring: { State: "enabled" },
  });
  assert.ok(second.PublicIpAddress && second.PublicIpAddress !== first.PublicIpAddress);

  const { AllocationId, PublicIp } = await ec2.allocateAddress({});
  await ec2.associateAddress({ AllocationId, InstanceId });
  await ec2.stopInstances({ InstanceIds });
  assert.equal((await read()).PublicIpAddress, PublicIp);

  const { VolumeId } = await ec2.createVolume({ AvailabilityZone: "us-east-1a", Size: 10 });
  await refused(ec2.modifyVolume({ VolumeId, Size: 5 }), "InvalidParameterValue");
  await ec2.attachVolume({ VolumeId, InstanceId, Device: "/dev/sdf" });
  await ec2.detachVolume({ VolumeId });
  await refused(ec2.detachVolume({ VolumeId }), "IncorrectState");
  const { NetworkInterfaceId } = (await ec2.createNetworkInterface({ SubnetId })).NetworkInterface!;
  await ec2.attachNetworkInterface({ NetworkInterfaceId, InstanceId, DeviceIndex: 1 });
  await refused(ec2.deleteNetworkInterface({ NetworkInterfaceId }), "InvalidNetworkInterface.InUse");

  await ec2.terminateInstances({ InstanceIds });
  assert.equal((await read()).State!.Name, "terminated");
  await refused(ec2.runInstances(request), "IdempotentInstanceTerminated");
  await ec2.deleteNetworkInterface({ NetworkInterfaceId });
  await ec2.deleteVolume({ VolumeId });
  await ec2.releaseAddress({ AllocationId });
  assert.deepEqual(await aws.inventory(), before);
});

Deno.test("key pairs go by id", async () => {
  await using aws = await startAws();
  const { KeyPairId } = await aws.ec2.createKeyPair({ KeyName: "a", KeyType: "ed25519" });
  await aws.ec2.createKeyPair({ KeyName: "b", KeyType: "ed25519" });
  const { KeyPairs } = await aws.ec2.describeKeyPairs({ KeyPairIds: [KeyPairId!], IncludePublicKey: true });
  assert.match(KeyPairs!.map((each) => each.PublicKey).join(), /^ssh-ed25519 \S+ a\n$/);
  await aws.ec2.deleteKeyPair({ KeyPairId });
  await refused(aws.ec2.describeKeyPairs({ KeyNames: ["a"] }), "InvalidKeyPair.NotFound");
});

Deno.test("an auto scaling group fills its target groups and is not deleted by accident", async () => {
  await using aws = await startAws();
  const { ec2, elb, autoScaling } = aws;
  const { VpcId, SubnetId, GroupId } = await network(aws);
  const { TargetGroupArn } =
    (await elb.createTargetGroup({ Name: "a", VpcId, Protocol: "TCP", Port: 80 })).TargetGroups![0];
  const LaunchTemplateData = {
    ImageId: IMAGE,
    InstanceType: "t3.micro" as const,
    SecurityGroupIds: [GroupId],
    BlockDeviceMappings: [{ DeviceName: "/dev/sda1", Ebs: { VolumeSize: 9, DeleteOnTermination: true } }],
  };
  const { LaunchTemplateId } = (await ec2.createLaunchTemplate({ LaunchTemplateName: "web", LaunchTemplateData }))
    .LaunchTemplate!;
  await ec2.createLaunchTemplateVersion({
    LaunchTemplateId,
    SourceVersion: "1",
    LaunchTemplateData: { UserData: btoa("x") },
  });
  await ec2.modifyLaunchTemplate({ LaunchTemplateId, DefaultVersion: "2" });
  await ec2.deleteLaunchTemplateVersions({ LaunchTemplateId, Versions: ["1"] });
  const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId });
  assert.deepEqual(LaunchTemplateVersions!.map((each) => each.LaunchTemplateData), [{
    ...LaunchTemplateData,
    UserData: btoa("x"),
  }]);

  const before = await aws.inventory();
  const name = { AutoScalingGroupName: "web" };
  const LaunchTemplate = { LaunchTemplateId, Version: "2" };
  const request = { ...name, MinSize: 2, MaxSize: 2, VPCZoneIdentifier: SubnetId, LaunchTemplate };
  await autoScaling.createAutoScalingGroup(request);
  await refused(autoScaling.createAutoScalingGroup(request), "AlreadyExists");
  await autoScaling.attachTrafficSources({ ...name, TrafficSources: [{ Identifier: TargetGroupArn }] });
  const targets = async () =>
    (await elb.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions!.map((each) => each.Target!.Id);
  const old = await targets();
  await autoScaling.startInstanceRefresh(name);
  assert.equal(new Set([...old, ...await targets()]).size, 4);
  const [group] = (await autoScaling.describeAutoScalingGroups()).AutoScalingGroups!;
  assert.deepEqual(group.TargetGroupARNs, [TargetGroupArn]);
  await refused(ec2.deleteSubnet({ SubnetId }), "DependencyViolation");
  await refused(ec2.deleteSecurityGroup({ GroupId }), "DependencyViolation");
  await refused(autoScaling.deleteAutoScalingGroup(name), "ResourceInUse");
  await autoScaling.deleteAutoScalingGroup({ ...name, ForceDelete: true });
  await refused(autoScaling.deleteAutoScalingGroup(name), "ValidationError");
  assert.deepEqual(await aws.inventory(), before);
});
