/** A target group's health check. It is always sent whole, so that a setting that is removed goes back to its default. */
import type { ModifyTargetGroupInput, TargetGroup } from "@aws-sdk/client-elastic-load-balancing-v2";
import { z } from "davit/provider";
import { report, SECOND, seconds } from "../core/schemas.ts";
import { isHttp, port } from "./values.ts";

const threshold = z.int().min(2).max(10);

export const healthCheck = z.strictObject({
  protocol: z.enum(["HTTP", "HTTPS", "TCP"]).optional()
    .describe("Default: the group's for HTTP and HTTPS. Otherwise TCP, or HTTP once there is a path or a matcher."),
  port: port.optional().describe("Default: the port on which each target gets traffic."),
  path: z.string().startsWith("/").max(1024).optional(),
  matcher: z.string().regex(/^\d+(-\d+|(,\d+)*)$/, 'Takes codes such as "200", "200,204" or "200-299"').optional(),
  interval: seconds(5, 300).optional(),
  timeout: seconds(2, 120).optional(),
  healthyThreshold: threshold.optional(),
  unhealthyThreshold: threshold.optional(),
}).superRefine(({ protocol, path, matcher, interval = 30 * SECOND, timeout = 0 }, ctx) =>
  report(ctx, [
    [protocol === "TCP" && Boolean(path ?? matcher), "protocol", "A TCP check takes no path or matcher"],
    [timeout >= interval, "timeout", "Must be shorter than the interval, which is 30s unless set"],
  ])
);

type HealthCheck = z.output<typeof healthCheck>;

interface Group {
  readonly protocol: string;
  readonly protocolVersion?: string;
  readonly targetType: string;
  readonly healthCheck?: HealthCheck;
}

export function withDefaults({ healthCheck: check = {}, ...group }: Group): HealthCheck {
  const isApplication = isHttp(group.protocol);
  const isGrpc = group.protocolVersion === "GRPC";
  const plainest = check.path || check.matcher || group.targetType === "alb" ? "HTTP" : "TCP";
  const {
    protocol = isApplication ? group.protocol as "HTTP" | "HTTPS" : plainest,
    path = isGrpc ? "/AWS.ALB/healthcheck" : "/",
    matcher = isGrpc ? "12" : isApplication ? "200" : "200-399",
    interval = 30 * SECOND,
    timeout = Math.min((isApplication ? 5 : 10) * SECOND, interval - SECOND),
    healthyThreshold = 5,
    unhealthyThreshold = 2,
  } = check;
  const request = isHttp(protocol) && { path, matcher };
  return { protocol, port: check.port, ...request, interval, timeout, healthyThreshold, unhealthyThreshold };
}

export function healthCheckInput(group: Group): Omit<ModifyTargetGroupInput, "TargetGroupArn"> {
  const { matcher, ...check } = withDefaults(group);
  return {
    HealthCheckProtocol: check.protocol,
    HealthCheckPort: String(check.port ?? "traffic-port"),
    HealthCheckPath: check.path,
    Matcher: matcher ? { [group.protocolVersion === "GRPC" ? "GrpcCode" : "HttpCode"]: matcher } : undefined,
    HealthCheckIntervalSeconds: check.interval! / SECOND,
    HealthCheckTimeoutSeconds: check.timeout! / SECOND,
    HealthyThresholdCount: check.healthyThreshold,
    UnhealthyThresholdCount: check.unhealthyThreshold,
  };
}

export function readHealthCheck({ HealthCheckProtocol, Matcher, ...group }: TargetGroup): HealthCheck {
  return {
    protocol: HealthCheckProtocol as HealthCheck["protocol"],
    port: Number(group.HealthCheckPort) || undefined,
    ...isHttp(HealthCheckProtocol) && { path: group.HealthCheckPath, matcher: Matcher?.GrpcCode ?? Matcher?.HttpCode },
    interval: group.HealthCheckIntervalSeconds! * SECOND,
    timeout: group.HealthCheckTimeoutSeconds! * SECOND,
    healthyThreshold: group.HealthyThresholdCount,
    unhealthyThreshold: group.UnhealthyThresholdCount,
  };
}
