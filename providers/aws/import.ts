/** AWS for `davit import`. Each service has its own table. */
import type { Importer } from "davit/provider";
import { rules as acm } from "./acm/import.ts";
import { rules as autoScaling } from "./autoscaling/import.ts";
import { provider } from "./core/provider.ts";
import type { Aws } from "./core/service.ts";
import { rules as compute } from "./ec2/compute/import.ts";
import { rules as network } from "./ec2/network/import.ts";
import { rules as elb } from "./elb/import.ts";
import { rules as iam } from "./iam/import.ts";
import { rules as logs } from "./logs/import.ts";
import { rules as rds } from "./rds/import.ts";
import { rules as route53 } from "./route53/import.ts";
import { rules as s3 } from "./s3/import.ts";
import { rules as secretsManager } from "./secrets_manager/import.ts";
import { rules as ssm } from "./ssm/import.ts";

const NAMES = ["name", "groupName", "keyName", "launchTemplateName", "autoScalingGroupName", "policyName", "domain"];

export const importer: Importer<Aws> = {
  provider,
  module: "davit/aws",
  types: [network, s3, logs, secretsManager, ssm, iam, rds, compute, acm, elb, autoScaling, route53].flat(),
  settingsFor: ({ region }) => ({ region }),
  pin: ({ account, region }) => ({ account, region }),
  citedBy: "arn",
  placeOfId: placeOfArn,
  placeOfTerraform(object) {
    const { account, region } = placeOfArn(object.text("arn"));
    return { account, region: object.text("region") ?? region };
  },
  nameOf: ({ props }) =>
    [(props.tags as Record<string, string> | undefined)?.Name, ...NAMES.map((key) => props[key])]
      .find((name): name is string => typeof name === "string" && name !== ""),
};

function placeOfArn(id = ""): { account?: string; region?: string } {
  const [, region, account] = /^arn:[\w-]+:[\w-]+:([\w-]*):(\d{12})?:/.exec(id) ?? [];
  return { account, region };
}
