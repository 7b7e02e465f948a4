/**
 * AWS networks, servers and load balancers.
 *
 * @module
 */
import { provider } from "./core/provider.ts";

export * from "./acm/mod.ts";
export * from "./autoscaling/mod.ts";
export * from "./core/mod.ts";
export * from "./ec2/mod.ts";
export * from "./elb/mod.ts";
export * from "./iam/mod.ts";
export * from "./logs/mod.ts";
export * as lookup from "./lookup.ts";
export * from "./rds/mod.ts";
export * from "./route53/mod.ts";
export * from "./s3/mod.ts";
export * from "./secrets_manager/mod.ts";
export * from "./ssm/mod.ts";

/** Settings for the `provider` option, or for a deployment's `providers`. */
export const config: typeof provider.config = provider.config;
