/** The props of a load balancer that AWS keeps as attributes. */
import { z } from "davit/provider";
import { SECOND, seconds } from "../core/schemas.ts";
import { type Attribute, Attributes, flag, otherAttributes, period } from "./attributes.ts";
import { elb } from "./service.ts";

export const IDLE_TIME = 60 * SECOND;

const accessLogs = z.strictObject({ bucket: z.string().min(1), prefix: z.string().default("") });

export const attributeShape = {
  deletionProtection: z.boolean().default(false)
    .describe("AWS then refuses to delete it, and Davit refuses any plan that would."),
  accessLogs: accessLogs.optional().describe("An S3 bucket whose policy lets the balancer write to it."),
  crossZone: z.boolean().optional().describe("For a network balancer, where it is off by default."),
  idleTimeout: seconds(1, 4000).default(IDLE_TIME).describe("For an application balancer."),
  http2: z.boolean().default(true).describe("For an application balancer."),
  dropInvalidHeaders: z.boolean().default(false).describe("For an application balancer."),
  preserveHostHeader: z.boolean().default(false).describe("For an application balancer."),
  attributes: otherAttributes,
};

const [LOGS, BUCKET, PREFIX] = ["enabled", "bucket", "prefix"].map((key) => `access_logs.s3.${key}`);

const logging: Attribute<z.output<typeof accessLogs> | undefined, unknown> = {
  keys: [LOGS, BUCKET, PREFIX],
  write: (logs) => ({ [LOGS]: String(Boolean(logs)), ...logs && { [BUCKET]: logs.bucket, [PREFIX]: logs.prefix } }),
  read: (all) => all[LOGS] === "true" ? { bucket: all[BUCKET], prefix: all[PREFIX] ?? "" } : undefined,
};

export const attributes = new Attributes<
  z.output<z.ZodObject<typeof attributeShape>> & { type: "application" | "network" }
>({
  describe: (ctx, LoadBalancerArn) => elb(ctx, "DescribeLoadBalancerAttributes", { LoadBalancerArn }),
  modify: (ctx, LoadBalancerArn, Attributes) =>
    elb(ctx, "ModifyLoadBalancerAttributes", { LoadBalancerArn, Attributes }),
}, {
  deletionProtection: flag("deletion_protection.enabled"),
  accessLogs: logging,
  crossZone: flag("load_balancing.cross_zone.enabled", ({ type }) => type === "application"),
  idleTimeout: period("idle_timeout.timeout_seconds", IDLE_TIME),
  http2: flag("routing.http2.enabled", () => true),
  dropInvalidHeaders: flag("routing.http.drop_invalid_header_fields.enabled"),
  preserveHostHeader: flag("routing.http.preserve_host_header.enabled"),
});
