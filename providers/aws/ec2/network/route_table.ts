import type { Route, RouteTable } from "@aws-sdk/client-ec2";
import { z } from "davit/provider";
import { inside } from "../../core/links.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";

export const routeTables: Listing<RouteTable> = new Listing({
  resourceType: "route-table",
  idFilter: "route-table-id",
  id: (table) => table.RouteTableId,
  page: (ctx, Filters, NextToken) =>
    ec2(ctx, "DescribeRouteTables", { Filters, NextToken }).then((page) => ({
      items: page.RouteTables,
      next: page.NextToken,
    })),
});

export const routeTable = defineEc2({
  type: "aws.routeTable",
  description: "A table of routes. Its routes and its subnets are resources of their own.",
  listing: routeTables,
  props: z.strictObject({ vpc: inside("vpc"), tags }),
  view: (item) => ({ props: { vpc: item.VpcId } }),
  async create(ctx, intent) {
    const { RouteTable } = await ec2(ctx, "CreateRouteTable", {
      VpcId: intent.props.vpc,
      ClientToken: intent.token,
      TagSpecifications: tagged(routeTables, ctx, intent),
    });
    return { id: RouteTable!.RouteTableId!, outputs: {} };
  },
  delete: async (ctx, { id }) => void await ec2.remove(ctx, "DeleteRouteTable", { RouteTableId: id }),
});

/** Local and propagated routes belong to AWS, and a gateway endpoint's routes to the endpoint. */
export function ownRoutes({ Routes = [] }: RouteTable = {}): Route[] {
  return Routes.filter(({ Origin, DestinationPrefixListId, GatewayId }) =>
    Origin === "CreateRoute" && !(DestinationPrefixListId && GatewayId?.startsWith("vpce-"))
  );
}

export function destinationOf(route: Route): string {
  return route.DestinationCidrBlock ?? route.DestinationIpv6CidrBlock ?? route.DestinationPrefixListId!;
}
