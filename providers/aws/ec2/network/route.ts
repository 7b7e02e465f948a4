import type { CreateRouteRequest, Route } from "@aws-sdk/client-ec2";
import { cidr, defineResource, identifying, slot, z } from "davit/provider";
import type { Patience } from "../../core/errors.ts";
import { inside, uses } from "../../core/links.ts";
import { provider } from "../../core/provider.ts";
import type { Ctx } from "../../core/service.ts";
import { ec2 } from "../service.ts";
import { destinationOf, ownRoutes, routeTables } from "./route_table.ts";

/** The parameter that takes each kind of target, by the prefix of its id. */
const TARGETS = {
  igw: "GatewayId",
  vgw: "GatewayId",
  nat: "NatGatewayId",
  eigw: "EgressOnlyInternetGatewayId",
  i: "InstanceId",
  eni: "NetworkInterfaceId",
  pcx: "VpcPeeringConnectionId",
  vpce: "VpcEndpointId",
  tgw: "TransitGatewayId",
  cagw: "CarrierGatewayId",
  lgw: "LocalGatewayId",
} as const;

const prefixList = z.string().regex(/^pl-\w+$/);

const props = z.strictObject({
  routeTable: inside("routeTable", { fills: true, vanishes: true, startsEmpty: true }),
  destination: identifying(
    z.union(
      [cidr, prefixList],
      'Takes a CIDR block without host bits, such as "0.0.0.0/0", or the id of a prefix list',
    ),
  ),
  target: uses(
    [
      "internetGateway",
      "natGateway",
      "egressOnlyInternetGateway",
      "instance",
      "networkInterface",
      "vpcPeering",
      "vpcEndpoint",
      "vpnGateway",
    ],
    // A peering connection is reached from both of its regions.
    {
      blocks: false,
      anywhere: true,
      foreign: false,
      pattern: new RegExp(`^(${Object.keys(TARGETS).join("|")})-\\w+$`),
    },
  ).describe(
    "Also the plain id of a transit, carrier or local gateway. An endpoint must be of type GatewayLoadBalancer: " +
      "a gateway endpoint makes its own routes.",
  ),
});

type Props = z.output<typeof props>;

const SETTLING: Patience = { on: /^InvalidParameterException/, minutes: 2, why: "the route's target to settle" };

export const route = defineResource({
  type: "aws.route",
  description: "A route in a table. Its id is `TABLE_DESTINATION`.",
  provider,
  props,
  claims: (p) => [slot("destination", p.routeTable, p.destination)],
  read: (ctx, routes) =>
    Promise.all(routes.map(async ({ id, props }) => {
      const [routeTable, destination] = id.split("_");
      const found = await lookUp(ctx, { routeTable, destination });
      return found && { props: { routeTable, destination, target: targetOf(found, props.target) } };
    })),
  locate: async (ctx, props) => await lookUp(ctx, props) && idOf(props),
  childrenOf: {
    routeTable: async (ctx, routeTable) =>
      (await routesIn(ctx, routeTable)).map((each) => idOf({ routeTable, destination: destinationOf(each) })),
  },
  async create(ctx, { props }) {
    await ec2(ctx, "CreateRoute", requestFor(props), { retry: SETTLING });
    return { id: idOf(props), outputs: {} };
  },
  sets: ["target"],
  handlers: {
    target: {
      keys: ["target"],
      run: async (ctx, { props }) => void await ec2(ctx, "ReplaceRoute", requestFor(props), { retry: SETTLING }),
    },
  },
  async delete(ctx, { props }) {
    await ec2.remove(ctx, "DeleteRoute", slotOf(props), { retry: SETTLING });
    await ctx.untilGone();
  },
});

function idOf({ routeTable, destination }: Omit<Props, "target">): string {
  return `${routeTable}_${destination}`;
}

function slotOf({ routeTable, destination }: Props): CreateRouteRequest {
  const kind = destination.startsWith("pl-")
    ? "PrefixListId"
    : destination.includes(":")
    ? "Ipv6CidrBlock"
    : "CidrBlock";
  return { RouteTableId: routeTable, [`Destination${kind}`]: destination };
}

function requestFor(props: Props): CreateRouteRequest {
  return { ...slotOf(props), [TARGETS[props.target.split("-")[0] as keyof typeof TARGETS]]: props.target };
}

async function lookUp(ctx: Ctx, { routeTable, destination }: Omit<Props, "target">): Promise<Route | undefined> {
  return (await routesIn(ctx, routeTable)).find((each) => destinationOf(each) === destination);
}

async function routesIn(ctx: Ctx, routeTable: string): Promise<Route[]> {
  return ownRoutes(await routeTables.get(ctx, routeTable));
}

/** A route to an instance also names its interface, and the other way round. */
function targetOf(found: Route, declared: string | undefined): string | undefined {
  const ids = Object.values(TARGETS).flatMap((name) => found[name as keyof Route] as string | undefined ?? []);
  return ids.find((id) => id.split("-")[0] === declared?.split("-")[0]) ?? ids[0];
}
