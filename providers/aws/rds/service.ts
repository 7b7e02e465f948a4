import type * as Sdk from "@aws-sdk/client-rds";
import { defineService, type Service } from "../core/service.ts";

export const rds: Service<typeof Sdk> = defineService({
  name: "rds",
  id: "RDS",
  load: () => import("@aws-sdk/client-rds"),
  client: "RDSClient",
  repeatable: /^(Modify|Reset|AddTags|RemoveTags)/,
  absent: /^DB\w+NotFound/,
  gone: (action) => new RegExp(`^${action.match(/DB(Instance|SubnetGroup|ParameterGroup)/)?.[0] ?? "DB\\w+"}NotFound`),
});
