import type { DnsOptionsSpecification, ModifyVpcEndpointRequest, VpcEndpoint } from "@aws-sdk/client-ec2";
import {
  chosen,
  type Claim,
  DavitError,
  difference,
  equal,
  set,
  slot,
  sorted,
  type StepContext,
  z,
} from "davit/provider";
import { batchedByClient } from "../../core/batch.ts";
import { inside, uses } from "../../core/links.ts";
import { policy, readPolicy } from "../../core/policy.ts";
import { report } from "../../core/schemas.ts";
import { arnOf, type Aws } from "../../core/service.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { defaultGroupsOf } from "./security_group.ts";

export const endpoints: Listing<VpcEndpoint> = new Listing({
  resourceType: "vpc-endpoint",
  idFilter: "vpc-endpoint-id",
  id: (endpoint) => endpoint.VpcEndpointId,
  isGone: (endpoint) => stateOf(endpoint) === "deleted",
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeVpcEndpoints", { Filters, NextToken })
      .then((page) => ({ items: page.VpcEndpoints, next: page.NextToken })),
});

/** The props that only some types of endpoint take. */
const TYPES_FOR = {
  routeTables: ["Gateway"],
  subnets: ["Interface", "GatewayLoadBalancer"],
  securityGroups: ["Interface"],
  privateDnsEnabled: ["Interface"],
  policy: ["Gateway", "Interface"],
};

const props = z.strictObject({
  vpc: inside("vpc"),
  serviceName: z.string().regex(/^[\w.-]+$/, 'Takes a name such as "s3"')
    .describe('In full, or for one of AWS\'s own what follows the region: "s3", "ecr.dkr".'),
  type: z.enum(["Gateway", "Interface", "GatewayLoadBalancer"]).default("Gateway"),
  routeTables: set(uses("routeTable", { fills: true })).default([]).describe("Each gets a route to the service."),
  subnets: set(uses("subnet")).default([]).describe("At most one in a zone."),
  securityGroups: set(uses("securityGroup")).min(1, "Takes at least one. Leave it out for the VPC's default group")
    .optional().describe("Left out, the VPC's default group."),
  privateDnsEnabled: z.boolean().default(false)
    .describe("The service's usual name leads to the endpoint. The VPC needs `enableDnsHostnames`."),
  privateDnsOnlyForInboundResolverEndpoint: z.boolean().default(false)
    .describe("For S3: the VPC itself goes on using its gateway endpoint."),
  ipAddressType: chosen(z.enum(["ipv4", "ipv6", "dualstack"])).optional(),
  policy: policy.optional().describe("An object or JSON text. Left out, everything is allowed."),
  tags,
}).superRefine((p, ctx) => {
  for (const key of Object.keys(TYPES_FOR) as (keyof typeof TYPES_FOR)[]) {
    const types = TYPES_FOR[key];
    const isSet = [p[key] || []].flat().length > 0;
    report(ctx, [[
      isSet && !types.includes(p.type),
      key,
      `An endpoint of type ${p.type} has none. Set type: "${types[0]}"`,
    ]]);
  }
  const key = "privateDnsOnlyForInboundResolverEndpoint";
  report(ctx, [[p[key] && !p.privateDnsEnabled, key, "Needs privateDnsEnabled"]]);
});

const outputs = z.object({
  arn: z.string(),
  dnsNames: z.array(z.string()).describe("Of an interface endpoint. The first serves all zones."),
  networkInterfaces: z.array(z.string()),
  prefixList: z.string().optional().describe("Of a gateway endpoint: the service's addresses, for a group's rule."),
});

type Props = z.output<typeof props>;
type Step = StepContext<Props, z.output<typeof outputs>, Aws>;

export const vpcEndpoint = defineEc2({
  type: "aws.vpcEndpoint",
  description: "A private way from a VPC to a service.",
  listing: endpoints,
  props,
  outputs,
  normalize: {
    serviceName: (name, { client }) => /^(com|cn|aws)\./.test(name) ? name : `com.amazonaws.${client.region}.${name}`,
  },
  claims: (p) => [
    ...p.routeTables.map((table) => slot("route to the service", table, p.serviceName)),
    p.privateDnsEnabled === true && slot("private DNS name", p.vpc, p.serviceName),
  ],
  provides: (p) => p.type === "Gateway" ? [gatewayTo(p)] : [],
  needs: {
    privateDnsOnlyForInboundResolverEndpoint: (p) => p.privateDnsOnlyForInboundResolverEndpoint ? [gatewayTo(p)] : [],
  },
  async view(item, { id, outputs }, ctx) {
    const state = stateOf(item);
    const type = item.VpcEndpointType as Props["type"];
    const groups = groupsOf(item);
    const reason = item.FailureReason ?? item.LastError?.Message;
    return {
      props: {
        vpc: item.VpcId,
        serviceName: item.ServiceName,
        type,
        routeTables: sorted(item.RouteTableIds ?? []),
        subnets: sorted(item.SubnetIds ?? []),
        securityGroups: groups.length > 0 ? groups : undefined,
        privateDnsEnabled: Boolean(item.PrivateDnsEnabled),
        privateDnsOnlyForInboundResolverEndpoint: Boolean(
          item.PrivateDnsEnabled && item.DnsOptions?.PrivateDnsOnlyForInboundResolverEndpoint,
        ),
        ipAddressType: item.IpAddressType,
        policy: item.PolicyDocument ? readPolicy(item.PolicyDocument) : undefined,
      },
      outputs: {
        arn: arnOf(ctx, "ec2", `vpc-endpoint/${id}`),
        dnsNames: item.DnsEntries?.map(({ DnsName }) => DnsName!) ?? [],
        networkInterfaces: sorted(item.NetworkInterfaceIds ?? []),
        prefixList: type === "Gateway" ? outputs.prefixList ?? await prefixListOf(ctx, item.ServiceName!) : undefined,
      },
      // "pendingAcceptance" counts as ready, since only the service's owner can change that.
      pending: state === "pending" ? state : undefined,
      broken: /^(failed|rejected|expired|deleting)$/.test(state)
        ? `AWS reports the endpoint as ${state}${reason ? `: ${reason}` : "."}`
        : undefined,
    };
  },
  async create(ctx, intent) {
    const { props: p } = intent;
    const { VpcEndpoint } = await ec2(ctx, "CreateVpcEndpoint", {
      VpcId: p.vpc,
      ServiceName: p.serviceName,
      VpcEndpointType: p.type,
      RouteTableIds: p.routeTables,
      SubnetIds: p.subnets,
      SecurityGroupIds: p.securityGroups,
      IpAddressType: p.ipAddressType,
      PolicyDocument: p.policy && JSON.stringify(p.policy),
      ...p.type === "Interface" && dnsRequest(p),
      ClientToken: intent.token,
      TagSpecifications: tagged(endpoints, ctx, intent),
    });
    return { id: VpcEndpoint!.VpcEndpointId! };
  },
  sets: [
    "routeTables",
    "subnets",
    "securityGroups",
    "privateDnsEnabled",
    "privateDnsOnlyForInboundResolverEndpoint",
    "ipAddressType",
    "policy",
  ],
  handlers: {
    policy: {
      keys: ["policy"],
      run: (ctx, { id, props: { policy } }) =>
        modify(ctx, id, policy ? { PolicyDocument: JSON.stringify(policy) } : { ResetPolicy: true }),
    },
    routeTables: {
      keys: ["routeTables"],
      run(ctx, { id, before, props }) {
        const { added, removed } = difference(before.routeTables, props.routeTables);
        return modify(ctx, id, { AddRouteTableIds: added, RemoveRouteTableIds: removed });
      },
    },
    securityGroups: {
      keys: ["securityGroups"],
      async run(ctx, { id, before, props }) {
        const wanted = props.securityGroups ?? await defaultGroupsOf(ctx, props.vpc);
        const { added, removed } = difference(before.securityGroups, wanted);
        await modify(ctx, id, { AddSecurityGroupIds: added, RemoveSecurityGroupIds: removed });
      },
    },
    subnets: {
      keys: ["subnets", "ipAddressType"],
      affects: ["dnsNames", "networkInterfaces"],
      accepts: (before, after) =>
        after.type === "GatewayLoadBalancer" && !equal(before.subnets, after.subnets) ? "replace" : "update",
      run(ctx, { id, before, props, changed }) {
        const { added, removed } = difference(before.subnets, props.subnets);
        const IpAddressType = changed("ipAddressType") ? props.ipAddressType : undefined;
        return modify(ctx, id, { AddSubnetIds: added, RemoveSubnetIds: removed, IpAddressType });
      },
    },
    dns: {
      keys: ["privateDnsEnabled", "privateDnsOnlyForInboundResolverEndpoint"],
      after: ["securityGroups", "subnets"],
      affects: ["dnsNames"],
      run: (ctx, { id, props }) => modify(ctx, id, dnsRequest(props)),
    },
  },
  release: {
    routeTables: (ctx, { id }, RemoveRouteTableIds) => modify(ctx, id, { RemoveRouteTableIds }),
    subnets: (ctx, { id }, RemoveSubnetIds) => modify(ctx, id, { RemoveSubnetIds }),
  },
  async delete(ctx, { id }) {
    // AWS reports a refusal inside a successful reply.
    const refusal = (await ec2.remove(ctx, "DeleteVpcEndpoints", { VpcEndpointIds: [id] }))?.Unsuccessful?.at(0)?.Error;
    if (refusal && !/^InvalidVpcEndpoint(Id)?\.NotFound/.test(refusal.Code!)) {
      throw new DavitError(`AWS did not delete ${id}. ${refusal.Code}: ${refusal.Message}`);
    }
    await ctx.untilGone();
  },
});

/** The API's reference and its replies disagree about capitals. */
function stateOf({ State = "Pending" }: VpcEndpoint): string {
  return State.toLowerCase();
}

function groupsOf({ Groups = [] }: VpcEndpoint): string[] {
  return sorted(Groups.map(({ GroupId }) => GroupId!));
}

function gatewayTo({ vpc, serviceName }: Props): Claim {
  return slot("gateway endpoint", vpc, serviceName.split(".").at(-1));
}

/** For S3 AWS assumes "only for inbound", and then refuses a VPC without a gateway endpoint. Others refuse the option. */
function dnsRequest(p: Props): { PrivateDnsEnabled: boolean; DnsOptions?: DnsOptionsSpecification } {
  const only = p.privateDnsOnlyForInboundResolverEndpoint;
  const applies = only || (p.privateDnsEnabled && p.serviceName.endsWith(".s3"));
  return {
    PrivateDnsEnabled: p.privateDnsEnabled,
    DnsOptions: applies ? { PrivateDnsOnlyForInboundResolverEndpoint: only } : undefined,
  };
}

async function modify(ctx: Step, id: string, change: Partial<ModifyVpcEndpointRequest>): Promise<void> {
  if (Object.values(change).flat().every((value) => value === undefined)) return;
  const retry = { on: /^(InvalidState|IncorrectState)\b/, minutes: 10, why: "the endpoint's last change to end" };
  await ec2(ctx, "ModifyVpcEndpoint", { ...change, VpcEndpointId: id }, { retry });
  await ctx.until(`${id} to finish changing`);
}

const prefixListOf = batchedByClient(async (ctx, services: string[]) => {
  const Filters = [{ Name: "prefix-list-name", Values: sorted(services) }];
  const { PrefixLists = [] } = await ec2(ctx, "DescribePrefixLists", { Filters });
  return services.map((name) => PrefixLists.find(({ PrefixListName }) => PrefixListName === name)?.PrefixListId);
});
