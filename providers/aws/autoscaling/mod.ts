export { autoScalingGroup } from "./auto_scaling_group.ts";
export { scalingPolicy } from "./scaling_policy.ts";
