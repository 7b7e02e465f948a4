import { echo, equal, set, slot, sorted, z } from "davit/provider";
import { whileNew } from "../core/calls.ts";
import { internetFor, uses } from "../core/links.ts";
import { report } from "../core/schemas.ts";
import { withLateArrivals } from "../core/sets.ts";
import { tags } from "../core/tags.ts";
import { defaultGroupsOf } from "../ec2/network/security_group.ts";
import { earlierAttributes } from "./attributes.ts";
import { attributes, attributeShape, IDLE_TIME } from "./balancer_attributes.ts";
import { balancers } from "./catalog.ts";
import { defineElb, markedTags } from "./define.ts";
import {
  addressClaims,
  canMove,
  declaredDestination,
  findDestination,
  mappingsInput,
  mappingsOf,
  move,
  moveShape,
  places,
  readPlaces,
  untilReleased,
} from "./placement.ts";
import { elb } from "./service.ts";
import { generatedName, name } from "./values.ts";

const props = z.strictObject({
  name,
  type: z.enum(["application", "network"]).default("application"),
  scheme: z.enum(["internal", "internet-facing"]).default("internal"),
  subnets: places.describe("One in each zone. A network balancer also takes `{ subnet, elasticIp, privateIp }`."),
  securityGroups: set(uses("securityGroup")).default([]).describe(
    "With none, an application balancer has the VPC's default group, and a network balancer can never get one.",
  ),
  ipAddressType: z.enum(["ipv4", "dualstack", "dualstack-without-public-ipv4"]).default("ipv4"),
  ...attributeShape,
  ...moveShape,
  tags,
}).superRefine((p, ctx) => {
  const isNetwork = p.type === "network";
  const mappings = mappingsOf(p.subnets);
  const onlyApplication = "Only an application balancer takes this";
  const has = (key: "elasticIp" | "privateIp"): boolean => mappings.some((each) => each[key]);
  report(ctx, [
    [!isNetwork && mappings.length < 2, "subnets", "An application balancer needs subnets in at least two zones"],
    [has("elasticIp") && !(isNetwork && p.scheme === "internet-facing"), "subnets", ONLY_PUBLIC],
    [has("privateIp") && !(isNetwork && p.scheme === "internal"), "subnets", ONLY_PRIVATE],
    [!isNetwork && p.crossZone === false, "crossZone", "An application balancer always crosses zones"],
    [isNetwork && p.idleTimeout !== IDLE_TIME, "idleTimeout", onlyApplication],
    [isNetwork && !p.http2, "http2", onlyApplication],
    [isNetwork && p.dropInvalidHeaders, "dropInvalidHeaders", onlyApplication],
    [isNetwork && p.preserveHostHeader, "preserveHostHeader", onlyApplication],
  ]);
});

const ONLY_PUBLIC = "Only an internet-facing network balancer takes an elasticIp";
const ONLY_PRIVATE = "Only an internal network balancer takes a privateIp";
const BAD_GROUP = /^(InvalidSecurityGroup|InvalidConfigurationRequest: .*security group)/;

export const loadBalancer = defineElb({
  type: "aws.loadBalancer",
  description: "An application or network load balancer. Its id is its ARN.",
  catalog: balancers,
  props,
  outputs: z.object({
    arn: z.string(),
    name: echo(z.string()),
    dnsName: z.string(),
    hostedZoneId: z.string().describe("For an alias record in Route 53."),
    vpc: z.string(),
    earlierAttributes,
  }),
  loses: "its DNS name",
  protection: {
    off: { deletionProtection: false },
    reason: (_, { props }) => props.deletionProtection && "It has deletion protection",
  },
  patience: 20 * 60_000,
  expand: ({ subnets }) => declaredDestination(subnets),
  resolve: { destination: { from: ["subnets"], once: true, run: findDestination } },
  normalize: { attributes: attributes.refuseOverlap },
  claims: (p) => [p.name !== undefined && slot("load balancer name", p.name), ...addressClaims(p.subnets)],
  needs: {
    subnets: (p, lookup) =>
      p.scheme === "internet-facing" ? internetFor(mappingsOf(p.subnets).map(({ subnet }) => subnet), lookup) : [],
  },
  locate: (ctx, { name }) => name && balancers.locate(ctx, (balancer) => balancer.LoadBalancerName === name),
  async view({ State, SecurityGroups = [], VpcId: vpc = "", ...item }, subject, ctx) {
    const hasDefault = item.Type === "application" && subject.wants("securityGroups") &&
      subject.props.securityGroups.length === 0 && equal(SecurityGroups, await defaultGroupsOf(ctx, vpc));
    const more = await attributes.read(ctx, subject);
    return {
      props: {
        name: item.LoadBalancerName,
        type: item.Type as "network",
        scheme: item.Scheme,
        subnets: readPlaces(item.AvailabilityZones, subject.props.subnets),
        securityGroups: hasDefault ? [] : sorted(SecurityGroups),
        ipAddressType: item.IpAddressType ?? "ipv4",
        origin: { vpc, zones: sorted(item.AvailabilityZones?.map(({ ZoneName }) => ZoneName!) ?? []) },
        ...more.props,
      },
      outputs: {
        name: item.LoadBalancerName,
        dnsName: item.DNSName,
        hostedZoneId: item.CanonicalHostedZoneId,
        vpc,
        ...more.outputs,
      },
      pending: State?.Code === "provisioning" ? State.Code : undefined,
      broken: State?.Code === "failed" ? `The load balancer failed: ${State.Reason}` : undefined,
    };
  },
  async create(ctx, intent) {
    const { name = generatedName(intent), subnets, securityGroups, ...p } = intent.props;
    const retry = [
      ...whileNew(ctx, securityGroups, BAD_GROUP),
      ...whileNew(ctx, mappingsOf(subnets).map(({ subnet }) => subnet), /^InvalidSubnet: .*internet gateway/),
    ];
    const { LoadBalancers } = await elb(ctx, "CreateLoadBalancer", {
      Name: name,
      Type: p.type,
      Scheme: p.scheme,
      SubnetMappings: mappingsInput(subnets),
      SecurityGroups: securityGroups.length > 0 ? securityGroups : undefined,
      IpAddressType: p.ipAddressType,
      Tags: markedTags(ctx, intent),
    }, { retry });
    return { id: LoadBalancers![0].LoadBalancerArn! };
  },
  sets: ["subnets", "securityGroups", "ipAddressType"],
  handlers: {
    subnets: {
      keys: ["subnets"],
      accepts: (before, after) => canMove(before, after) ? "update" : "replace",
      run: (ctx, { id, planned, props: { type, subnets } }) =>
        move(ctx, id, { isNetwork: type === "network", before: planned.subnets ?? [], after: subnets }),
    },
    securityGroups: {
      keys: ["securityGroups"],
      accepts: (before, { type, securityGroups }) =>
        type === "network" && !(before.securityGroups?.length && securityGroups.length) ? "replace" : "update",
      async run(ctx, { id, outputs, planned, props: { securityGroups } }) {
        const orDefault = async (ids: string[] = []): Promise<string[]> =>
          ids.length > 0 ? ids : await defaultGroupsOf(ctx, outputs.vpc!);
        const now = (await balancers.get(ctx, id))?.SecurityGroups ?? [];
        const SecurityGroups = withLateArrivals(
          now,
          await orDefault(planned.securityGroups),
          await orDefault(securityGroups),
        );
        const retry = whileNew(ctx, securityGroups, BAD_GROUP);
        await elb(ctx, "SetSecurityGroups", { LoadBalancerArn: id, SecurityGroups }, { retry });
      },
    },
    ipAddressType: {
      keys: ["ipAddressType"],
      after: ["subnets"],
      run: async (ctx, { id, props }) =>
        void await elb(ctx, "SetIpAddressType", { LoadBalancerArn: id, IpAddressType: props.ipAddressType }),
    },
    attributes: attributes.handler,
  },
  async delete(ctx, { id, props }) {
    await elb.remove(ctx, "DeleteLoadBalancer", { LoadBalancerArn: id });
    await ctx.poll("the balancer to be deleted", async () => !await balancers.get(ctx, id));
    await untilReleased(ctx, props.subnets);
  },
});
