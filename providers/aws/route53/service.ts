import type * as Sdk from "@aws-sdk/client-route-53";
import { defineService, type Service } from "../core/service.ts";

export const route53: Service<typeof Sdk> = defineService({
  name: "route53",
  id: "Route 53",
  load: () => import("@aws-sdk/client-route-53"),
  client: "Route53Client",
  repeatable: /^(ChangeTagsForResource|UpdateHostedZoneComment)$/,
  absent: /^NoSuchHostedZone/,
  throttled: /^PriorRequestNotComplete/,
  rateLimit: "service",
});
