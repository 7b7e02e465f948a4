export { acm } from "../acm/service.ts";
export { autoScaling } from "../autoscaling/service.ts";
export { ec2 } from "../ec2/service.ts";
export { elb } from "../elb/service.ts";
export { arnOf, type Aws, type CallOptions, type Ctx } from "./service.ts";
