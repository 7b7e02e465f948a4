import type { Aws } from "../../../harness/aws/mod.ts";
import { type Doc, fields, ms, namedGroups, pairs, pluck, type Reader } from "./fields.ts";

async function tagsOf({ elb }: Aws, arn: string) {
  return fields((await elb.describeTags({ ResourceArns: [arn] })).TagDescriptions).tags;
}

export const targetGroup: Reader = async (cloud, TargetGroupArn) => {
  const group = fields((await cloud.elb.describeTargetGroups({ TargetGroupArns: [TargetGroupArn] })).TargetGroups);
  const attributes = pairs((await cloud.elb.describeTargetGroupAttributes({ TargetGroupArn })).Attributes);
  const type = attributes["stickiness.type"];
  return {
    ...group,
    name: group.targetGroupName,
    healthCheck: {
      protocol: group.healthCheckProtocol,
      port: group.healthCheckPort,
      path: group.healthCheckPath,
      matcher: group.matcher?.httpCode ?? group.matcher?.grpcCode,
      interval: ms(group.healthCheckIntervalSeconds),
      timeout: ms(group.healthCheckTimeoutSeconds),
      healthyThreshold: group.healthyThresholdCount,
      unhealthyThreshold: group.unhealthyThresholdCount,
    },
    deregistrationDelay: ms(attributes["deregistration_delay.timeout_seconds"]),
    stickiness: attributes["stickiness.enabled"] === "true" && {
      type,
      cookieName: attributes["stickiness.app_cookie.cookie_name"],
      duration: ms(attributes[`stickiness.${type}.duration_seconds`]),
    },
    slowStart: ms(attributes["slow_start.duration_seconds"]),
    algorithm: attributes["load_balancing.algorithm.type"],
    proxyProtocolV2: attributes["proxy_protocol_v2.enabled"],
    preserveClientIp: attributes["preserve_client_ip.enabled"],
    attributes,
    tags: await tagsOf(cloud, TargetGroupArn),
  };
};

export const loadBalancer: Reader = async (cloud, LoadBalancerArn) => {
  const balancer = fields(
    (await cloud.elb.describeLoadBalancers({ LoadBalancerArns: [LoadBalancerArn] })).LoadBalancers,
  );
  const attributes = pairs((await cloud.elb.describeLoadBalancerAttributes({ LoadBalancerArn })).Attributes);
  return {
    ...balancer,
    name: balancer.loadBalancerName,
    securityGroups: await namedGroups(cloud, balancer.securityGroups),
    subnets: balancer.availabilityZones.map(({ subnet, loadBalancerAddresses }: Doc) => {
      const { allocation: elasticIp, privateIPv4Address: privateIp } = loadBalancerAddresses?.[0] ?? {};
      return elasticIp || privateIp ? { subnet, elasticIp, privateIp } : subnet;
    }),
    deletionProtection: attributes["deletion_protection.enabled"],
    accessLogs: attributes["access_logs.s3.enabled"] === "true" &&
      { bucket: attributes["access_logs.s3.bucket"], prefix: attributes["access_logs.s3.prefix"] },
    crossZone: attributes["load_balancing.cross_zone.enabled"],
    idleTimeout: ms(attributes["idle_timeout.timeout_seconds"]),
    http2: attributes["routing.http2.enabled"],
    dropInvalidHeaders: attributes["routing.http.drop_invalid_header_fields.enabled"],
    preserveHostHeader: attributes["routing.http.preserve_host_header.enabled"],
    attributes,
    tags: await tagsOf(cloud, LoadBalancerArn),
  };
};

function actionOf([{ targetGroup, forwardConfig: forward, redirectConfig, fixedResponseConfig: fixed }]: Doc[]) {
  return {
    targetGroup,
    forward: forward && { ...forward, stickiness: ms(forward.targetGroupStickinessConfig?.durationSeconds) },
    redirect: redirectConfig && { ...redirectConfig, status: redirectConfig.statusCode.slice(-3) },
    fixedResponse: fixed && { ...fixed, status: fixed.statusCode, body: fixed.messageBody },
  };
}

export const listener: Reader = async (cloud, ListenerArn) => {
  const listener = fields((await cloud.elb.describeListeners({ ListenerArns: [ListenerArn] })).Listeners);
  const certificateArn = listener.certificates?.[0]?.certificate;
  const { Certificates = [] } = await cloud.elb.describeListenerCertificates({ ListenerArn });
  return {
    ...listener,
    ...actionOf(listener.defaultActions),
    certificateArn,
    extraCertificateArns: pluck(Certificates, "CertificateArn")!.filter((arn) => arn !== certificateArn),
    alpnPolicy: listener.alpnPolicy?.[0],
    tags: await tagsOf(cloud, ListenerArn),
  };
};

export const listenerRule: Reader = async (cloud, arn) => {
  const rule = fields((await cloud.elb.describeRules({ RuleArns: [arn] })).Rules);
  const values = (config: string) => pluck(rule.conditions, config)![0]?.values;
  const headers = pluck(rule.conditions, "httpHeaderConfig")!.map((header) => [header.httpHeaderName, header.values]);
  return {
    ...rule,
    ...actionOf(rule.actions),
    listener: arn.replace("listener-rule", "listener").replace(/\/[^/]+$/, ""),
    conditions: {
      hosts: values("hostHeaderConfig"),
      paths: values("pathPatternConfig"),
      methods: values("httpRequestMethodConfig"),
      sourceIps: values("sourceIpConfig"),
      query: values("queryStringConfig"),
      headers: Object.fromEntries(headers),
    },
    tags: await tagsOf(cloud, arn),
  };
};

export const targetAttachment: Reader = async ({ elb }, id) => {
  const [targetGroup] = id.split(",");
  const { TargetHealthDescriptions = [] } = await elb.describeTargetHealth({ TargetGroupArn: targetGroup });
  const { target } = fields(TargetHealthDescriptions.filter((each) => each.TargetHealth?.State !== "draining"));
  return { targetGroup, target: target.id, targetPort: target.port, availabilityZone: target.availabilityZone };
};
