import type * as Sdk from "@aws-sdk/client-auto-scaling";
import { defineService, type Service } from "../core/service.ts";

export const autoScaling: Service<typeof Sdk> = defineService({
  name: "autoscaling",
  id: "Auto Scaling",
  load: () => import("@aws-sdk/client-auto-scaling"),
  client: "AutoScalingClient",
  repeatable: /Tags$|^UpdateAutoScalingGroup$/,
  // Auto Scaling has one code for every mistake, so the message has to be matched.
  absent: /^ValidationError.*not found/i,
});
