import { gzipSync } from "node:zlib";
import * as aws from "davit/aws";
import { assert } from "../../harness/assert.ts";
import { actions } from "../../harness/project.ts";
import { network, SMALL } from "./contracts/compute.ts";
import { startAwsProject } from "./support.ts";

type Props = { userData?: string | Uint8Array; rootVolumeEncrypted?: boolean };

const machines = (props: Props = {}) => () => ({
  instance: aws.instance("web", { ...SMALL, subnet: network().subnet("a", 0), ...props }),
  template: aws.launchTemplate("web", { ...SMALL, ...props }),
});

async function start() {
  const project = await startAwsProject();
  const { ec2 } = project.cloud;
  const data = async () =>
    (await ec2.describeLaunchTemplateVersions({ Versions: ["$Default"] })).LaunchTemplateVersions![0]
      .LaunchTemplateData!;
  const encryption = async () => [
    (await ec2.describeVolumes()).Volumes![0].Encrypted,
    (await data()).BlockDeviceMappings![0].Ebs!.Encrypted,
  ];
  return { ...project, data, encryption };
}

Deno.test("new root volumes are encrypted", async () => {
  await using project = await start();
  await project.deploy(machines());
  assert.deepEqual(await project.encryption(), [true, true]);
});

Deno.test("a root volume that is not encrypted stays so, with no change planned", async () => {
  await using project = await start();
  await project.deploy(machines({ rootVolumeEncrypted: false }));
  assert.deepEqual(actions(await project.plan(machines())), []);
  assert.deepEqual(await project.encryption(), [false, false]);
});

Deno.test("user data takes bytes, which equal the text that they spell", async () => {
  await using project = await start();
  for (const script of ["#!/bin/sh\none", "#!/bin/sh\ntwo"]) {
    const userData = new Uint8Array(gzipSync(script));
    await project.deploy(machines({ userData }));
    const InstanceId = (await project.show("aws.instance.web")).id;
    const { UserData } = await project.cloud.ec2.describeInstanceAttribute({ InstanceId, Attribute: "userData" });
    assert.deepEqual([UserData!.Value, (await project.data()).UserData], [userData.toBase64(), userData.toBase64()]);
  }
  await project.apply(machines({ userData: "é" }));
  assert.deepEqual(actions(await project.plan(machines({ userData: new TextEncoder().encode("é") }))), []);
});

Deno.test("a volume that is being optimized is waited for, and explained if that takes long", async () => {
  await using project = await startAwsProject();
  const { faults } = project.cloud;
  const volume = (size: number) => () => ({ data: aws.volume("data", { availabilityZone: "us-east-1a", size }) });
  await project.apply(volume(1));
  faults.pending(4);
  for (const size of [2, 3]) await project.deploy(volume(size));

  await project.cloud.settle();
  faults.pending(1000);
  await project.apply(volume(4));
  faults.rewrite("DescribeVolumesModifications", () => project.clock.advance(300_000), { times: Infinity });
  await assert.rejects(project.apply(volume(5)), /still optimizing vol-.*Apply again then/);
});
