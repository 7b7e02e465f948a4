/** What an alias record points at. */
import { DavitError, declared, use, z } from "davit/provider";
import type { Ctx } from "../core/service.ts";
import { elb } from "../elb/service.ts";
import { dnsName, plainName } from "./names.ts";

const FORMS = "Takes a load balancer, its ARN, or { dnsName, hostedZoneId }";

const target = z.strictObject({ dnsName, hostedZoneId: z.string().min(1) });

export const alias = z.union([
  use("aws.loadBalancer", { pattern: /^arn:.*:loadbalancer\//, by: ["id", "arn"], blocks: false, anywhere: true }),
  target,
], FORMS);

export type Target = z.output<typeof target>;

/** A declared balancer has both values among its outputs, so no call is needed, even across accounts. */
export function declaredTarget(given: unknown): unknown {
  if (!declared(given)) return given;
  const { dnsName, hostedZoneId } = given as Target;
  return { dnsName, hostedZoneId };
}

export async function findTarget(ctx: Ctx, given: string | Target): Promise<Target> {
  if (typeof given !== "string") return given;
  const found = await ctx.shared(
    given,
    () => elb.get(ctx, "DescribeLoadBalancers", { LoadBalancerArns: [given] }, { region: given.split(":")[3] }),
  );
  const [balancer] = found?.LoadBalancers ?? [];
  if (!balancer) throw new DavitError(`There is no load balancer ${given}. ${FORMS}.`);
  return { dnsName: plainName(balancer.DNSName!), hostedZoneId: balancer.CanonicalHostedZoneId! };
}
