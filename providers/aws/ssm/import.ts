/** Parameter Store for `davit import`. */
import { arn, type Rules } from "../core/import.ts";
import { parameter } from "./parameter.ts";

export const rules: readonly Rules[] = [{
  type: parameter,
  // The ARN of a path swallows its first slash.
  id: arn("ssm", "parameter(?:/(?=[^/]+$))?(?<id>.+)"),
  terraform: { aws_ssm_parameter: "name" },
  neverSecret: ["plainValue"],
}];
