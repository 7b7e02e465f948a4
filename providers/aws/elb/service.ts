import type * as Sdk from "@aws-sdk/client-elastic-load-balancing-v2";
import { defineService, type Service } from "../core/service.ts";

export const NOT_FOUND: RegExp = /^\w+NotFound/;

export const elb: Service<typeof Sdk> = defineService({
  name: "elasticloadbalancing",
  id: "Elastic Load Balancing v2",
  load: () => import("@aws-sdk/client-elastic-load-balancing-v2"),
  client: "ElasticLoadBalancingV2Client",
  repeatable: /Tags$|^Modify\w+Attributes$/,
  absent: NOT_FOUND,
  gone(action): RegExp {
    if (action.includes("Target")) return /^TargetGroupNotFound/;
    if (action.includes("Rule")) return /^(Rule|Listener|LoadBalancer)NotFound/;
    return action.includes("Listener") ? /^(Listener|LoadBalancer)NotFound/ : /^LoadBalancerNotFound/;
  },
});
