/** EC2's network for `davit import`. */
import type { TerraformObject } from "davit/provider";
import { candidates, ec2Id, type Rules, unlessUsual } from "../../core/import.ts";
import { contentsOfSubnet, contentsOfVpc, routesOf } from "../contents.ts";
import * as types from "./mod.ts";
import { acls } from "./network_acl.ts";
import { routeTables } from "./route_table.ts";
import { groups } from "./security_group.ts";
import { ownOptions, tunnelsOf } from "./tunnels.ts";
import { connections } from "./vpn_connection.ts";

const withAssociation = routeTables.finder(
  "association.route-table-association-id",
  ({ Associations = [] }) => Associations.map((each) => each.RouteTableAssociationId),
);

/** An `aws_route` has the prefix `destination_`, and a table's `route` block has none. */
function routeId(table: string | undefined, route: TerraformObject): string | undefined {
  const destination = ["cidr_block", "ipv6_cidr_block", "prefix_list_id"]
    .map((name) => route.text(name) ?? route.text(`destination_${name}`)).find(Boolean);
  return table && destination && `${table}_${destination}`;
}

const tableWithRoutes: NonNullable<Rules["terraform"]>[string] = (table) => [
  { id: table.text("id") },
  ...candidates("route", table.blocks("route").map((route) => routeId(table.text("id"), route))),
];

/** Terraform notes no id for a rule with several sources. Its group's lists cover it. */
const ruleOrGroup: NonNullable<Rules["terraform"]>[string] = (rule) => {
  const id = rule.text("security_group_rule_id");
  return id ? { id } : { type: "aws.securityGroup", id: rule.text("security_group_id"), isWhole: true };
};

type Rule = { readonly fromPort?: number; readonly toPort?: number; readonly protocol: string };

function withPort(rule: Rule): object {
  const { protocol, fromPort, toPort } = rule;
  const isSingle = /^(tcp|udp)$/.test(protocol) && fromPort === toPort;
  return isSingle ? { ...rule, port: fromPort, fromPort: undefined, toPort: undefined } : rule;
}

const withPorts: Rules["tidy"] = ({ props }) => ({
  ingress: (props.ingress as Rule[]).map(withPort),
  egress: (props.egress as Rule[]).map(withPort),
});

export const rules: readonly Rules[] = [
  {
    type: types.vpc,
    id: ec2Id("vpc"),
    terraform: { aws_vpc: "id", aws_default_vpc: "id" },
    folds: { aws_vpc_ipv4_cidr_block_association: "vpc_id", aws_vpc_ipv6_cidr_block_association: "vpc_id" },
    contents: (ctx, { id }) => contentsOfVpc(ctx, id),
  },
  {
    type: types.dhcpOptions,
    id: ec2Id("dopt"),
    terraform: { aws_vpc_dhcp_options: "id" },
    folds: { aws_vpc_dhcp_options_association: "dhcp_options_id" },
  },
  {
    type: types.internetGateway,
    id: ec2Id("igw"),
    terraform: { aws_internet_gateway: "id" },
    folds: { aws_internet_gateway_attachment: "internet_gateway_id" },
  },
  { type: types.egressOnlyInternetGateway, id: ec2Id("eigw"), terraform: { aws_egress_only_internet_gateway: "id" } },
  {
    type: types.subnet,
    id: ec2Id("subnet"),
    terraform: { aws_subnet: "id", aws_default_subnet: "id" },
    contents: (ctx, { id }) => contentsOfSubnet(ctx, id),
    label: ({ props }) => `${props.availabilityZone}`.at(-1),
  },
  {
    type: types.elasticIp,
    id: ec2Id("eipalloc"),
    terraform: {
      aws_eip: (eip) => [
        { id: eip.text("id") },
        // It is noted for a NAT gateway's address too, where it is no object of its own.
        ...candidates("elasticIpAssociation", [eip.text("instance") && eip.text("association_id")]),
      ],
    },
    isNamedAfterUser: true,
    tidy: (ip) => unlessUsual(ip, { publicIpv4Pool: "amazon", networkBorderGroup: ip.location.region }),
  },
  {
    type: types.natGateway,
    id: ec2Id("nat"),
    terraform: { aws_nat_gateway: "id" },
    contents: (_, { props }) => candidates("elasticIp", [props.elasticIp as string]),
    tidy: ({ props }) => props.connectivityType === "public" ? { privateIp: undefined } : {},
  },
  {
    type: types.routeTable,
    id: ec2Id("rtb"),
    terraform: { aws_route_table: tableWithRoutes, aws_default_route_table: tableWithRoutes },
    inspect: async (ctx, { id }) => ({
      retain: (await routeTables.get(ctx, id))?.Associations?.some(({ Main }) => Main),
    }),
    contents: async (ctx, { id }) => routesOf((await routeTables.get(ctx, id))!),
  },
  {
    type: types.route,
    id: /^rtb-[0-9a-f]+_\S+$/,
    terraform: { aws_route: (route) => ({ id: routeId(route.text("route_table_id"), route) }) },
    label: ({ props: { destination } }) => ({ "0.0.0.0/0": "default", "::/0": "default-ipv6" })[`${destination}`],
  },
  {
    type: types.routeTableAssociation,
    id: ec2Id("rtbassoc"),
    terraform: {
      aws_route_table_association: (each) => ({ id: each.text("id"), props: { subnet: each.text("subnet_id") } }),
    },
    async inspect(ctx, { id, props }) {
      const subnet = props?.subnet ?? (await withAssociation(ctx, id)).at(0)?.Associations
        ?.find((each) => each.RouteTableAssociationId === id)?.SubnetId;
      return subnet ? { props: { subnet } } : "It associates no subnet with a route table.";
    },
  },
  {
    type: types.networkAcl,
    id: ec2Id("acl"),
    terraform: { aws_network_acl: "id", aws_default_network_acl: "id" },
    folds: { aws_network_acl_rule: "network_acl_id", aws_network_acl_association: "network_acl_id" },
    inspect: async (ctx, { id }) => ({ retain: (await acls.get(ctx, id))?.IsDefault }),
    // The default ACL holds whichever subnets no other does.
    tidy: (acl, imported) => ({ ...withPorts(acl, imported), ...acl.retain && { subnets: undefined } }),
  },
  {
    type: types.securityGroup,
    id: ec2Id("sg"),
    terraform: { aws_security_group: "id", aws_default_security_group: "id" },
    inspect: async (ctx, { id }) => ({ retain: (await groups.get(ctx, id))?.GroupName === "default" }),
    tidy: withPorts,
  },
  {
    type: types.securityGroupRule,
    id: ec2Id("sgr"),
    terraform: {
      aws_security_group_rule: ruleOrGroup,
      aws_vpc_security_group_ingress_rule: ruleOrGroup,
      aws_vpc_security_group_egress_rule: ruleOrGroup,
    },
    partOf: "securityGroup",
    tidy: ({ props }) => ({ ...withPort(props as Rule) }),
  },
  {
    type: types.vpcEndpoint,
    id: ec2Id("vpce"),
    terraform: { aws_vpc_endpoint: "id" },
    folds: {
      aws_vpc_endpoint_policy: "vpc_endpoint_id",
      aws_vpc_endpoint_private_dns: "vpc_endpoint_id",
      aws_vpc_endpoint_route_table_association: "vpc_endpoint_id",
      aws_vpc_endpoint_security_group_association: "vpc_endpoint_id",
      aws_vpc_endpoint_subnet_association: "vpc_endpoint_id",
    },
    tidy: (endpoint) => unlessUsual(endpoint, { ipAddressType: "ipv4" }),
  },
  {
    type: types.vpcPeering,
    id: ec2Id("pcx"),
    terraform: { aws_vpc_peering_connection: "id" },
    folds: {
      aws_vpc_peering_connection_accepter: "vpc_peering_connection_id",
      aws_vpc_peering_connection_options: "vpc_peering_connection_id",
    },
    tidy: (peering) =>
      unlessUsual(peering, { peerRegion: peering.location.region, peerOwnerId: peering.location.account }),
  },
  { type: types.customerGateway, id: ec2Id("cgw"), terraform: { aws_customer_gateway: "id" } },
  {
    type: types.vpnGateway,
    id: ec2Id("vgw"),
    terraform: { aws_vpn_gateway: "id" },
    folds: { aws_vpn_gateway_attachment: "vpn_gateway_id", aws_vpn_gateway_route_propagation: "vpn_gateway_id" },
    async contents(ctx, { id }) {
      const own = (await connections.where(ctx, {})).filter(({ VpnGatewayId }) => VpnGatewayId === id);
      return candidates("vpnConnection", own.map(({ VpnConnectionId }) => VpnConnectionId));
    },
  },
  {
    type: types.vpnConnection,
    id: ec2Id("vpn"),
    terraform: { aws_vpn_connection: "id" },
    folds: { aws_vpn_connection_route: "vpn_connection_id" },
    async inspect(ctx, { id }) {
      const connection = await connections.get(ctx, id);
      const [tunnel1 = {}, tunnel2 = {}] = connection ? tunnelsOf(connection, undefined, [{}, {}]).map(ownOptions) : [];
      return { props: { tunnel1, tunnel2 } };
    },
    contents: (_, { props }) => candidates("customerGateway", [props.customerGateway as string]),
  },
];
