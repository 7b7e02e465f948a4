import { Route53 } from "@aws-sdk/client-route-53";
import type { Aws } from "../../../harness/aws/mod.ts";
import { fields, ms, pairs, pluck, type Reader } from "./fields.ts";

const plain = (name = "") => name.replace("\\052", "*").replace(/\.$/, "");

export async function recordSets(cloud: Aws, HostedZoneId: string) {
  return (await cloud.client(Route53).listResourceRecordSets({ HostedZoneId })).ResourceRecordSets!;
}

export const hostedZone: Reader = async (cloud, Id) => {
  const route53 = cloud.client(Route53);
  const { HostedZone, VPCs } = await route53.getHostedZone({ Id });
  const { ResourceTagSet } = await route53.listTagsForResource({ ResourceType: "hostedzone", ResourceId: Id });
  const tags = pairs(ResourceTagSet!.Tags);
  return {
    name: plain(HostedZone!.Name),
    comment: HostedZone!.Config?.Comment,
    vpcs: VPCs?.map(({ VPCId: vpc, VPCRegion: region }) => region === cloud.region ? vpc : { vpc, region }),
    tags,
    tagged: "davit:owner" in tags,
  };
};

export const dnsRecord: Reader = async (cloud, id) => {
  const [zone, name, type, identifier] = id.split("/");
  const set = fields(
    (await recordSets(cloud, zone)).find((each) =>
      plain(each.Name) === name && each.Type === type && each.SetIdentifier === identifier
    ),
  );
  const { aliasTarget: target } = set;
  return {
    ...set,
    zone,
    name: plain(set.name),
    values: pluck(set.resourceRecords, "value")?.map((value) => value.replace(/^"|"$/g, "")),
    ttl: ms(set.tTL ?? 300),
    alias: target && { dnsName: plain(target.dNSName), hostedZoneId: target.hostedZoneId },
    evaluateTargetHealth: target?.evaluateTargetHealth ?? false,
  };
};

export const certificate: Reader = async (cloud, CertificateArn, recorded) => {
  const found = fields((await cloud.acm.describeCertificate({ CertificateArn })).Certificate);
  const wanted = found.domainValidationOptions.map(({ resourceRecord }: typeof found) => resourceRecord.name);
  const validating = async (zones: string[]) => {
    const sets = await Promise.all(zones.map((zone) => recordSets(cloud, zone)));
    return zones.filter((_, index) => sets[index].some(({ Name }) => wanted.includes(Name)));
  };
  return {
    domain: found.domainName,
    alternativeNames: found.subjectAlternativeNames.filter((name: string) => name !== found.domainName),
    keyAlgorithm: found.keyAlgorithm.replace("-", "_"),
    zone: (await validating([recorded!.props.zone]))[0],
    extraZones: await validating(recorded!.props.extraZones),
    validated: found.status === "ISSUED",
    tags: pairs((await cloud.acm.listTagsForCertificate({ CertificateArn })).Tags),
  };
};

export const scalingPolicy: Reader = async ({ autoScaling, elb }, id) => {
  const [AutoScalingGroupName, name] = id.split(":");
  const { ScalingPolicies } = await autoScaling.describePolicies({ AutoScalingGroupName });
  const policy = fields(ScalingPolicies!.find(({ PolicyName }) => PolicyName === name));
  const { predefinedMetricSpecification: predefined, customizedMetricSpecification: custom, ...tracking } =
    policy.targetTrackingConfiguration;
  const label: string = predefined?.resourceLabel ?? "";
  const dimensions = custom?.dimensions?.map(({ name, value }: typeof policy) => [name, value]) ?? [];
  return {
    ...policy,
    ...tracking,
    autoScalingGroup: policy.autoScalingGroupName,
    metric: predefined?.predefinedMetricType ?? { ...custom, dimensions: Object.fromEntries(dimensions) },
    loadBalancer: pluck((await elb.describeLoadBalancers({})).LoadBalancers, "LoadBalancerArn")!
      .find((arn) => label.startsWith(`${arn.split(":loadbalancer/")[1]}/`)),
    targetGroup: pluck((await elb.describeTargetGroups({})).TargetGroups, "TargetGroupArn")!
      .find((arn) => label.endsWith(`/${arn.split(":")[5]}`)),
    estimatedInstanceWarmup: ms(policy.estimatedInstanceWarmup),
  };
};
