/** CloudWatch Logs for `davit import`. */
import { arn, type Rules } from "../core/import.ts";
import { logGroup } from "./log_group.ts";

export const rules: readonly Rules[] = [
  {
    type: logGroup,
    id: arn("logs", "log-group:(?<id>[^:]+)(?::\\*)?"),
    terraform: { aws_cloudwatch_log_group: "name" },
  },
];
