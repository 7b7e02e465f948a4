import type * as Sdk from "@aws-sdk/client-acm";
import { defineService, type Service } from "../core/service.ts";

export const acm: Service<typeof Sdk> = defineService({
  name: "acm",
  id: "ACM",
  load: () => import("@aws-sdk/client-acm"),
  client: "ACMClient",
  repeatable: /Tags(To|From)Certificate$/,
  absent: /^ResourceNotFoundException/,
});
