import { echo, isUnknown, slot, z } from "davit/provider";
import { whileNew } from "../core/calls.ts";
import { inside } from "../core/links.ts";
import { report, SECOND, seconds } from "../core/schemas.ts";
import { tags } from "../core/tags.ts";
import { onceFree } from "../ec2/network/blockers.ts";
import { Attributes, choice, earlierAttributes, flag, otherAttributes, period } from "./attributes.ts";
import { targetGroups } from "./catalog.ts";
import { defineElb, markedTags } from "./define.ts";
import { healthCheck, healthCheckInput, readHealthCheck, withDefaults } from "./health_check.ts";
import { elb } from "./service.ts";
import { stickiness, stickinessAttribute } from "./stickiness.ts";
import { generatedName, isHttp, name, port, protocol } from "./values.ts";

const DRAIN_TIME = 300 * SECOND;

const props = z.strictObject({
  vpc: inside("vpc"),
  name,
  protocol,
  port: port.describe("Where targets get traffic, unless their attachment names another port."),
  protocolVersion: z.enum(["HTTP1", "HTTP2", "GRPC"]).default("HTTP1").describe("For HTTP and HTTPS."),
  targetType: z.enum(["instance", "ip", "alb"]).default("instance"),
  ipAddressType: z.enum(["ipv4", "ipv6"]).default("ipv4"),
  healthCheck: healthCheck.optional(),
  deregistrationDelay: seconds(0, 3600).default(DRAIN_TIME).describe("How long a target that leaves may drain."),
  stickiness: stickiness.optional().describe("A cookie for HTTP and HTTPS, and `source_ip` for TCP and UDP."),
  slowStart: seconds(0, 900).default(0).describe("For HTTP and HTTPS: how long a new target takes to get its share."),
  algorithm: z.enum(["round_robin", "least_outstanding_requests", "weighted_random"]).default("round_robin")
    .describe("For HTTP and HTTPS."),
  proxyProtocolV2: z.boolean().default(false).describe("For TCP, TLS and UDP."),
  preserveClientIp: z.boolean().optional()
    .describe("For TCP, TLS and UDP. Default: on, except for TCP and TLS to targets of type `ip`."),
  attributes: otherAttributes,
  tags,
}).superRefine((p, ctx) => {
  const http = isHttp(p.protocol);
  const onlyHttp = "Only an HTTP or HTTPS group takes this";
  const notHttp = "An HTTP or HTTPS group does not take this";
  report(ctx, [
    [!http && p.protocolVersion !== "HTTP1", "protocolVersion", onlyHttp],
    [!http && p.slowStart !== 0, "slowStart", onlyHttp],
    [!http && p.algorithm !== "round_robin", "algorithm", onlyHttp],
    [!http && p.stickiness !== undefined && p.stickiness.type !== "source_ip", "stickiness.type", onlyHttp],
    [http && p.stickiness?.type === "source_ip", "stickiness.type", notHttp],
    [http && p.healthCheck?.protocol === "TCP", "healthCheck.protocol", notHttp],
    [http && p.proxyProtocolV2, "proxyProtocolV2", notHttp],
    [http && p.preserveClientIp !== undefined, "preserveClientIp", notHttp],
    [p.slowStart > 0 && p.slowStart < 30 * SECOND, "slowStart", "Takes 0 for none, or else at least 30s"],
    [p.targetType === "alb" && p.protocol !== "TCP", "protocol", 'A group of type "alb" takes only TCP'],
    [p.targetType === "alb" && p.deregistrationDelay !== DRAIN_TIME, "deregistrationDelay", 'Is fixed for type "alb"'],
  ]);
});

const attributes = new Attributes<z.output<typeof props>>({
  describe: (ctx, TargetGroupArn) => elb(ctx, "DescribeTargetGroupAttributes", { TargetGroupArn }),
  modify: (ctx, TargetGroupArn, Attributes) => elb(ctx, "ModifyTargetGroupAttributes", { TargetGroupArn, Attributes }),
}, {
  deregistrationDelay: period("deregistration_delay.timeout_seconds", DRAIN_TIME),
  stickiness: stickinessAttribute,
  slowStart: period("slow_start.duration_seconds", 0),
  algorithm: choice("load_balancing.algorithm.type", "round_robin"),
  proxyProtocolV2: flag("proxy_protocol_v2.enabled"),
  preserveClientIp: flag("preserve_client_ip.enabled", (p) => p.targetType !== "ip" || p.protocol.endsWith("UDP")),
});

export const targetGroup = defineElb({
  type: "aws.targetGroup",
  description: "The servers behind a listener, and how their health is checked. Its id is its ARN.",
  catalog: targetGroups,
  props,
  outputs: z.object({ arn: z.string(), name: echo(z.string()), port: echo(z.int()), earlierAttributes }),
  normalize: {
    healthCheck: (check, { props }) => check && !isUnknown(props.protocol) ? withDefaults(props) : check,
    attributes: attributes.refuseOverlap,
  },
  claims: ({ name }) => [name !== undefined && slot("target group name", name)],
  locate: (ctx, { name }) => name && targetGroups.locate(ctx, (group) => group.TargetGroupName === name),
  async view(item, subject, ctx) {
    const more = await attributes.read(ctx, subject);
    return {
      props: {
        vpc: item.VpcId,
        name: item.TargetGroupName,
        protocol: item.Protocol as z.output<typeof protocol>,
        port: item.Port,
        protocolVersion: (item.ProtocolVersion ?? "HTTP1") as "HTTP1",
        targetType: item.TargetType as "instance",
        ipAddressType: item.IpAddressType ?? "ipv4",
        healthCheck: readHealthCheck(item),
        ...more.props,
      },
      outputs: { name: item.TargetGroupName, port: item.Port, ...more.outputs },
    };
  },
  async create(ctx, intent) {
    const { name = generatedName(intent), ...p } = intent.props;
    const { TargetGroups } = await elb(ctx, "CreateTargetGroup", {
      Name: name,
      VpcId: p.vpc,
      Protocol: p.protocol,
      Port: p.port,
      ProtocolVersion: isHttp(p.protocol) ? p.protocolVersion : undefined,
      TargetType: p.targetType,
      IpAddressType: p.ipAddressType,
      ...healthCheckInput(p),
      Tags: markedTags(ctx, intent),
    }, { retry: whileNew(ctx, [p.vpc], /^ValidationError: The VPC ID/i) });
    // No outputs, so that the engine waits until it is visible. An auto scaling group would reject it before then.
    return { id: TargetGroups![0].TargetGroupArn! };
  },
  sets: ["healthCheck"],
  handlers: {
    healthCheck: {
      keys: ["healthCheck"],
      run: async (ctx, { id, props }) =>
        void await elb(ctx, "ModifyTargetGroup", { TargetGroupArn: id, ...healthCheckInput(props) }),
    },
    attributes: attributes.handler,
  },
  delete: (ctx, { id }) =>
    onceFree(
      ctx,
      (options) => elb.remove(ctx, "DeleteTargetGroup", { TargetGroupArn: id }, options),
      async () => ((await targetGroups.get(ctx, id))?.LoadBalancerArns ?? []).map((arn) => `a listener of ${arn}`),
    ),
});
