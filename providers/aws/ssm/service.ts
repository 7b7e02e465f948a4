import type * as Sdk from "@aws-sdk/client-ssm";
import { defineService, type Service } from "../core/service.ts";

export const ssm: Service<typeof Sdk> = defineService({
  name: "ssm",
  id: "SSM",
  load: () => import("@aws-sdk/client-ssm"),
  client: "SSMClient",
  repeatable: /Tags(To|From)Resource$/,
  absent: /^(ParameterNotFound|InvalidResourceId)/,
  throttled: /^TooManyUpdates/,
  rateLimit: "action",
});
