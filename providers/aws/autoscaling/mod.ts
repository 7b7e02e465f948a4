export { autoScalingGroup } from "./auto_scaling_group.ts";
