import type { RouteTable, RouteTableAssociation } from "@aws-sdk/client-ec2";
import { defineResource, slot, z } from "davit/provider";
import { inside, uses } from "../../core/links.ts";
import { provider } from "../../core/provider.ts";
import type { Ctx } from "../../core/service.ts";
import { ec2 } from "../service.ts";
import { routeTables } from "./route_table.ts";

const withSubnet = routeTables.finder("association.subnet-id", (table) => current(table).map((each) => each.SubnetId), {
  unique: true,
});

export const routeTableAssociation = defineResource({
  type: "aws.routeTableAssociation",
  description: "Makes a subnet use a route table.",
  provider,
  props: z.strictObject({
    subnet: inside("subnet", { vanishes: true, startsEmpty: true }),
    routeTable: uses("routeTable"),
  }),
  claims: ({ subnet }) => [slot("subnet's route table", subnet)],
  // Looked up by its subnet, since the association's id changes with its table.
  read: (ctx, associations) =>
    Promise.all(associations.map(async ({ props: { subnet } }) => {
      const found = await lookUp(ctx, subnet);
      const { State, StatusMessage } = found?.AssociationState ?? {};
      return found && {
        id: found.RouteTableAssociationId,
        props: { subnet, routeTable: found.RouteTableId },
        pending: State === "associating" ? State : undefined,
        broken: State === "failed" ? `The association failed: ${StatusMessage}` : undefined,
      };
    })),
  locate: async (ctx, { subnet }) => (await lookUp(ctx, subnet))?.RouteTableAssociationId,
  childrenOf: {
    subnet: async (ctx, subnet) => idsOf([await lookUp(ctx, subnet)]),
    routeTable: async (ctx, id) => idsOf(current(await routeTables.get(ctx, id) ?? {})),
  },
  async create(ctx, { props }) {
    const made = await ec2(ctx, "AssociateRouteTable", { SubnetId: props.subnet, RouteTableId: props.routeTable });
    return { id: made.AssociationId!, outputs: made.AssociationState?.State === "associated" ? {} : undefined };
  },
  sets: ["routeTable"],
  handlers: {
    table: {
      keys: ["routeTable"],
      affects: ["id"],
      async run(ctx, { id, props: { routeTable } }) {
        const made = await ec2(ctx, "ReplaceRouteTableAssociation", { AssociationId: id, RouteTableId: routeTable });
        await ctx.until(`the move to ${routeTable}`, ({ props }) => props.routeTable === routeTable);
        return { id: made.NewAssociationId };
      },
    },
  },
  async delete(ctx, { id }) {
    await ec2.remove(ctx, "DisassociateRouteTable", { AssociationId: id });
    await ctx.untilGone();
  },
});

function current({ Associations = [] }: RouteTable): RouteTableAssociation[] {
  return Associations.filter(({ AssociationState }) => AssociationState?.State !== "disassociated");
}

/** That of a main route table, or of a gateway, has no subnet. */
function idsOf(associations: readonly (RouteTableAssociation | undefined)[]): string[] {
  return associations.flatMap((each) => each?.SubnetId ? each.RouteTableAssociationId! : []);
}

async function lookUp(ctx: Ctx, subnet: string): Promise<RouteTableAssociation | undefined> {
  return (await withSubnet(ctx, subnet)).flatMap(current).find(({ SubnetId }) => SubnetId === subnet);
}
