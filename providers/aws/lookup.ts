/** `aws.lookup`: finds what exists, and never changes it. */
export { account } from "./core/lookups.ts";
export { availabilityZones, securityGroup, subnet, subnets, vpc } from "./ec2/lookups.ts";
export { role } from "./iam/lookups.ts";
export { hostedZone } from "./route53/lookups.ts";
export { secret } from "./secrets_manager/lookups.ts";
export { parameter } from "./ssm/lookups.ts";
