import type * as Sdk from "@aws-sdk/client-auto-scaling";
import { defineService, type Service } from "../core/service.ts";

export const autoScaling: Service<typeof Sdk> = defineService({
  name: "autoscaling",
  id: "Auto Scaling",
  load: () => import("@aws-sdk/client-auto-scaling"),
  client: "AutoScalingClient",
  repeatable: /Tags$|^UpdateAutoScalingGroup$/,
  // It has one code for every mistake.
  absent: /^ValidationError.*not found/i,
});
