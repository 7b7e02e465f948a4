import type * as Sdk from "@aws-sdk/client-cloudwatch-logs";
import { defineService, type Service } from "../core/service.ts";

export const logs: Service<typeof Sdk> = defineService({
  name: "logs",
  id: "CloudWatch Logs",
  load: () => import("@aws-sdk/client-cloudwatch-logs"),
  client: "CloudWatchLogsClient",
  repeatable: /^(Tag|Untag)Resource$|RetentionPolicy$|KmsKey$/,
  absent: /^ResourceNotFoundException/,
  throttled: /^OperationAbortedException/,
  rateLimit: "action",
});
