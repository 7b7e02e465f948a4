import type { ModifyVpnConnectionRequest, TunnelOption, VpnConnection } from "@aws-sdk/client-ec2";
import {
  difference,
  equal,
  type Handler,
  hasUnknown,
  ipv4Cidr,
  sensitive,
  set,
  slot,
  sorted,
  type StepContext,
  type Subject,
  z,
} from "davit/provider";
import { uses } from "../../core/links.ts";
import type { Aws } from "../../core/service.ts";
import { withLateArrivals } from "../../core/sets.ts";
import { tags } from "../../core/tags.ts";
import { defineEc2, tagged } from "../define.ts";
import { Listing } from "../listing.ts";
import { ec2 } from "../service.ts";
import { ownId } from "./lookalike.ts";
import { lacking, preSharedKey, readSettings, requestFor, type Settings, tunnelOptions, tunnelsOf } from "./tunnels.ts";
import { BUSY, progressOf, VPN_TYPE } from "./vpn.ts";

export const connections: Listing<VpnConnection> = new Listing({
  resourceType: "vpn-connection",
  idFilter: "vpn-connection-id",
  id: (connection) => connection.VpnConnectionId,
  isGone: ({ State }) => State === "deleted",
  page: (ctx, Filters) =>
    ec2(ctx, "DescribeVpnConnections", { Filters }).then((page) => ({ items: page.VpnConnections })),
});

const toCustomer = connections.finder("customer-gateway-id", (item) => [item.CustomerGatewayId]);

const ANYWHERE = "0.0.0.0/0";
const TUNNELS = ["tunnel1", "tunnel2"] as const;

const props = z.strictObject({
  customerGateway: uses("customerGateway"),
  vpnGateway: uses("vpnGateway").optional(),
  transitGateway: z.string().regex(/^tgw-\w+$/, "Takes the id of a transit gateway").optional(),
  staticRoutesOnly: z.boolean().default(false).describe("For a device that does not speak BGP."),
  staticRoutes: set(ipv4Cidr).default([]).describe("The networks behind the customer gateway."),
  localIpv4NetworkCidr: ipv4Cidr.default(ANYWHERE).describe("What may use the tunnels on your side."),
  remoteIpv4NetworkCidr: ipv4Cidr.default(ANYWHERE).describe("What may use the tunnels on AWS's side."),
  tunnel1: tunnelOptions.describe("A change takes this tunnel down for some minutes, and never both at once."),
  tunnel2: tunnelOptions,
  tunnel1PreSharedKey: preSharedKey,
  tunnel2PreSharedKey: preSharedKey,
  tags,
}).refine((p) => (p.vpnGateway === undefined) !== (p.transitGateway === undefined), {
  message: "Takes exactly one of vpnGateway and transitGateway",
}).refine((p) => p.staticRoutes.length === 0 || (p.staticRoutesOnly && p.vpnGateway !== undefined), {
  path: ["staticRoutes"],
  message: "Needs staticRoutesOnly: true and a vpnGateway",
});

const outputs = z.object({
  tunnel1Address: z.string().describe("AWS's outside address."),
  tunnel2Address: z.string(),
  tunnel1InsideCidr: z.string(),
  tunnel2InsideCidr: z.string(),
  tunnel1PreSharedKey: sensitive(z.string()),
  tunnel2PreSharedKey: sensitive(z.string()),
  customerGatewayConfiguration: sensitive(z.string()).describe("AWS's XML for setting up your device, with the keys."),
});

type Props = z.output<typeof props>;
type Outputs = z.output<typeof outputs>;
type Step = StepContext<Props, Outputs, Aws>;
type Tunnel = typeof TUNNELS[number];

export const vpnConnection = defineEc2({
  type: "aws.vpnConnection",
  description: "Two IPsec tunnels between a customer gateway and AWS. It is ready before they are up.",
  listing: connections,
  props,
  outputs,
  patience: 40 * 60_000,
  loses: "its tunnels' addresses and the keys that AWS chose",
  claims: (p) => [slot("pair of gateways", p.customerGateway, p.vpnGateway ?? p.transitGateway)],
  view(item, subject) {
    const live = {
      props: {
        customerGateway: item.CustomerGatewayId,
        vpnGateway: item.VpnGatewayId || undefined,
        transitGateway: item.TransitGatewayId || undefined,
        staticRoutesOnly: Boolean(item.Options?.StaticRoutesOnly),
        staticRoutes: routesOf(item),
        localIpv4NetworkCidr: item.Options?.LocalIpv4NetworkCidr ?? ANYWHERE,
        remoteIpv4NetworkCidr: item.Options?.RemoteIpv4NetworkCidr ?? ANYWHERE,
      } as Partial<Props>,
      outputs: {} as Partial<Outputs>,
      ...progressOf(item.Routes?.some(({ State }) => State === "pending") ? "pending" : item.State),
    };
    // While a connection is changing, the rest of its description may be incomplete.
    if (item.State !== "available") return live;
    live.outputs.customerGatewayConfiguration = item.CustomerGatewayConfiguration;
    for (const [i, tunnel] of tunnelsIn(item, subject).entries()) {
      const name = TUNNELS[i];
      const key = `${name}PreSharedKey` as const;
      live.props[name] = readSettings(tunnel, subject.props[name] ?? {});
      // The key is read as a prop only if it is declared. Otherwise it would not be stored as a secret.
      if (subject.isSecret(key)) live.props[key] = tunnel.PreSharedKey;
      live.outputs[key] = tunnel.PreSharedKey;
      live.outputs[`${name}Address`] = tunnel.OutsideIpAddress;
      live.outputs[`${name}InsideCidr`] = tunnel.TunnelInsideCidr;
    }
    return live;
  },
  async locate(ctx, { customerGateway, vpnGateway, transitGateway }) {
    const found = hasUnknown(customerGateway) ? [] : await toCustomer(ctx, customerGateway);
    return found.find((each) => (each.VpnGatewayId || each.TransitGatewayId) === (vpnGateway ?? transitGateway))
      ?.VpnConnectionId;
  },
  async create(ctx, intent) {
    const { props: p } = intent;
    const { VpnConnection } = await ec2(ctx, "CreateVpnConnection", {
      Type: VPN_TYPE,
      CustomerGatewayId: p.customerGateway,
      VpnGatewayId: p.vpnGateway,
      TransitGatewayId: p.transitGateway,
      Options: {
        StaticRoutesOnly: p.staticRoutesOnly,
        LocalIpv4NetworkCidr: p.localIpv4NetworkCidr,
        RemoteIpv4NetworkCidr: p.remoteIpv4NetworkCidr,
        // Empty options are dropped from the request, so AWS may apply the other tunnel's to either.
        TunnelOptions: TUNNELS.map((name) => requestFor(settingsOf(p, name))).filter((each) => !equal(each, {})),
      },
      TagSpecifications: tagged(connections, ctx, intent),
    }, { retry: BUSY });
    return { id: await ownId(connections, ctx, intent, VpnConnection!) };
  },
  sets: [
    "customerGateway",
    "vpnGateway",
    "transitGateway",
    "localIpv4NetworkCidr",
    "remoteIpv4NetworkCidr",
    "tunnel1",
    "tunnel2",
    "tunnel1PreSharedKey",
    "tunnel2PreSharedKey",
  ],
  handlers: {
    customerGateway: {
      keys: ["customerGateway"],
      affects: ["customerGatewayConfiguration"],
      run: (ctx, { id, props }) => move(ctx, id, { CustomerGatewayId: props.customerGateway }),
    },
    gateway: {
      keys: ["vpnGateway", "transitGateway"],
      affects: ["customerGatewayConfiguration"],
      async run(ctx, { id, props: { vpnGateway, transitGateway } }) {
        if (transitGateway) await setRoutes(ctx, id, []);
        await move(ctx, id, transitGateway ? { TransitGatewayId: transitGateway } : { VpnGatewayId: vpnGateway });
      },
    },
    routes: {
      keys: ["staticRoutes"],
      after: ["gateway"],
      run: (ctx, { id, planned, props }) => setRoutes(ctx, id, props.staticRoutes, planned.staticRoutes ?? []),
    },
    networks: {
      keys: ["localIpv4NetworkCidr", "remoteIpv4NetworkCidr"],
      async run(ctx, { id, props }) {
        const networks = {
          LocalIpv4NetworkCidr: props.localIpv4NetworkCidr,
          RemoteIpv4NetworkCidr: props.remoteIpv4NetworkCidr,
        };
        await settled(ctx, id);
        await ec2(ctx, "ModifyVpnConnectionOptions", { VpnConnectionId: id, ...networks });
        await settled(ctx, id, ({ Options }) => has(Options, networks));
      },
    },
    tunnel1: tunnelHandler("tunnel1"),
    tunnel2: tunnelHandler("tunnel2"),
  },
  async delete(ctx, { id }) {
    const retry = { on: /^IncorrectState/, minutes: 40, why: "the connection's last change to end" };
    await ec2.remove(ctx, "DeleteVpnConnection", { VpnConnectionId: id }, { retry });
    await ctx.untilGone();
  },
});

function settingsOf(p: Partial<Props>, name: Tunnel): Settings {
  return { ...p[name], preSharedKey: p[`${name}PreSharedKey`] };
}

function tunnelsIn(item: VpnConnection, { props, outputs }: Subject<Props, Outputs>): TunnelOption[] {
  return tunnelsOf(item, outputs.tunnel1Address, TUNNELS.map((name) => settingsOf(props, name)));
}

function routesOf({ Routes = [] }: VpnConnection): string[] {
  const current = Routes.filter(({ State }) => State === "available" || State === "pending");
  return sorted(current.map(({ DestinationCidrBlock }) => DestinationCidrBlock!));
}

function has(item: object | undefined, fields: object): boolean {
  return equal({ ...item, ...fields }, item);
}

/** AWS takes one change at a time, and an interrupted run may have left one under way. */
function settled(ctx: Step, id: string, shows: (item: VpnConnection) => boolean = () => true): Promise<VpnConnection> {
  return ctx.poll(`${id} to finish changing`, async () => {
    const item = await connections.get(ctx, id);
    if (item?.State === "available") return shows(item) && item;
    await ctx.until(`${id} to finish changing`);
  }, 30 * 60_000);
}

async function move(ctx: Step, id: string, to: Partial<ModifyVpnConnectionRequest>): Promise<void> {
  if (has(await settled(ctx, id), to)) return;
  await ec2(ctx, "ModifyVpnConnection", { ...to, VpnConnectionId: id });
  await settled(ctx, id, (item) => has(item, to));
}

/** @param planned The routes that the plan saw. Without it, every undeclared route is removed. */
async function setRoutes(ctx: Step, VpnConnectionId: string, declared: string[], planned?: string[]): Promise<void> {
  const now = routesOf(await settled(ctx, VpnConnectionId));
  const wanted = withLateArrivals(now, planned ?? now, declared);
  const { added, removed } = difference(now, wanted);
  for (const DestinationCidrBlock of added) {
    await ec2(ctx, "CreateVpnConnectionRoute", { VpnConnectionId, DestinationCidrBlock });
  }
  for (const DestinationCidrBlock of removed) {
    await ec2.remove(ctx, "DeleteVpnConnectionRoute", { VpnConnectionId, DestinationCidrBlock });
  }
  await ctx.until("the routes to take effect", ({ props }) => equal(props.staticRoutes, wanted));
}

function tunnelHandler(name: Tunnel): Handler<Props, Outputs, Aws> {
  return {
    keys: [name, `${name}PreSharedKey`],
    affects: [`${name}InsideCidr`, `${name}PreSharedKey`, "customerGatewayConfiguration"],
    async run(ctx, update) {
      const { id, before, props } = update;
      const tunnelIn = (item: VpnConnection): TunnelOption => tunnelsIn(item, update)[TUNNELS.indexOf(name)];
      const owed = (item: VpnConnection): Settings =>
        lacking(tunnelIn(item), settingsOf(before, name), settingsOf(props, name));
      const item = await settled(ctx, id);
      // Even a call that changes nothing would take the tunnel down.
      if (equal(owed(item), {})) return;
      await ec2(ctx, "ModifyVpnTunnelOptions", {
        VpnConnectionId: id,
        VpnTunnelOutsideIpAddress: tunnelIn(item).OutsideIpAddress,
        TunnelOptions: requestFor(owed(item)),
      });
      await settled(ctx, id, (now) => equal(owed(now), {}));
    },
  };
}
