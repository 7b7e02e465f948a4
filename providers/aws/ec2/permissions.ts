import type { Permissions } from "../core/permissions.ts";

export const permissions: Permissions = {
  prefix: "ec2",
  types: {
    "aws.lookup.availabilityZones": { plan: "DescribeAvailabilityZones", apply: "" },
    "aws.lookup.securityGroup": { plan: "DescribeSecurityGroups", apply: "" },
    "aws.lookup.subnet": { plan: "DescribeSubnets", apply: "" },
    "aws.lookup.subnets": { plan: "DescribeSubnets", apply: "" },
    "aws.lookup.vpc": { plan: "DescribeVpcs", apply: "" },
    "aws.customerGateway": {
      plan: "DescribeCustomerGateways",
      apply: "CreateCustomerGateway CreateTags DeleteCustomerGateway DeleteTags",
    },
    "aws.dhcpOptions": {
      plan: "DescribeDhcpOptions DescribeVpcs",
      apply: "AssociateDhcpOptions CreateDhcpOptions CreateTags DeleteDhcpOptions DeleteTags",
    },
    "aws.egressOnlyInternetGateway": {
      plan: "DescribeEgressOnlyInternetGateways",
      apply: "CreateEgressOnlyInternetGateway CreateTags DeleteEgressOnlyInternetGateway DeleteTags",
    },
    "aws.elasticIp": {
      plan: "DescribeAddresses",
      apply: "AllocateAddress CreateTags DeleteTags DisassociateAddress ReleaseAddress",
    },
    "aws.elasticIpAssociation": {
      plan: "DescribeAddresses",
      apply: "AssociateAddress DescribeInstances DescribeNetworkInterfaces DisassociateAddress",
    },
    "aws.instance": {
      plan: "DescribeImages DescribeInstanceAttribute DescribeInstances DescribeKeyPairs DescribeTags DescribeVolumes",
      apply: `AssociateIamInstanceProfile CreateTags DeleteTags DescribeIamInstanceProfileAssociations
        DescribeNetworkInterfaces DescribeSecurityGroups DescribeVolumesModifications
        DisassociateIamInstanceProfile ModifyInstanceAttribute ModifyInstanceMetadataOptions
        ModifyNetworkInterfaceAttribute ModifyVolume MonitorInstances ReplaceIamInstanceProfileAssociation
        RunInstances StartInstances StopInstances TerminateInstances UnmonitorInstances iam:PassRole`,
    },
    "aws.internetGateway": {
      plan: "DescribeInternetGateways",
      apply: `AttachInternetGateway CreateInternetGateway CreateTags DeleteInternetGateway DeleteTags
        DescribeNetworkInterfaces DetachInternetGateway`,
    },
    "aws.keyPair": {
      plan: "DescribeKeyPairs",
      apply: "CreateTags DeleteKeyPair DeleteTags ImportKeyPair",
    },
    "aws.launchTemplate": {
      plan: "DescribeImages DescribeKeyPairs DescribeLaunchTemplateVersions DescribeLaunchTemplates",
      apply: `CreateLaunchTemplate CreateLaunchTemplateVersion CreateTags DeleteLaunchTemplate DeleteTags
        ModifyLaunchTemplate`,
    },
    "aws.natGateway": {
      plan: "DescribeNatGateways",
      apply: "CreateNatGateway CreateTags DeleteNatGateway DeleteTags",
    },
    "aws.networkAcl": {
      plan: "DescribeNetworkAcls",
      apply: `CreateNetworkAcl CreateNetworkAclEntry CreateTags DeleteNetworkAcl DeleteNetworkAclEntry DeleteTags
        ReplaceNetworkAclAssociation ReplaceNetworkAclEntry`,
    },
    "aws.networkInterface": {
      plan: "DescribeNetworkInterfaces",
      apply: `AssignPrivateIpAddresses CreateNetworkInterface CreateTags DeleteNetworkInterface DeleteTags
        DescribeSecurityGroups ModifyNetworkInterfaceAttribute UnassignPrivateIpAddresses`,
    },
    "aws.networkInterfaceAttachment": {
      plan: "DescribeNetworkInterfaces",
      apply: "AttachNetworkInterface DescribeInstances DetachNetworkInterface",
    },
    "aws.route": {
      plan: "DescribeRouteTables",
      apply: "CreateRoute DeleteRoute ReplaceRoute",
    },
    "aws.routeTable": {
      plan: "DescribeRouteTables",
      apply: "CreateRouteTable CreateTags DeleteRouteTable DeleteTags",
    },
    "aws.routeTableAssociation": {
      plan: "DescribeRouteTables",
      apply: "AssociateRouteTable DisassociateRouteTable ReplaceRouteTableAssociation",
    },
    "aws.securityGroup": {
      plan: "DescribeSecurityGroupRules DescribeSecurityGroups",
      apply: `AuthorizeSecurityGroupEgress AuthorizeSecurityGroupIngress CreateSecurityGroup CreateTags
        DeleteSecurityGroup DeleteTags DescribeNetworkInterfaces DescribeVpcs ModifySecurityGroupRules
        RevokeSecurityGroupEgress RevokeSecurityGroupIngress`,
    },
    "aws.securityGroupRule": {
      plan: "DescribeSecurityGroupRules",
      apply: `AuthorizeSecurityGroupEgress AuthorizeSecurityGroupIngress CreateTags DeleteTags
        ModifySecurityGroupRules RevokeSecurityGroupEgress RevokeSecurityGroupIngress`,
    },
    "aws.subnet": {
      plan: "DescribeSubnets",
      apply: `AssociateSubnetCidrBlock CreateSubnet CreateTags DeleteSubnet DeleteTags DeleteVpcEndpoints
        DescribeNetworkInterfaces DescribeVpcEndpoints DisassociateSubnetCidrBlock ModifySubnetAttribute
        ModifyVpcEndpoint`,
    },
    "aws.volume": {
      plan: "DescribeVolumes",
      apply: "CreateTags CreateVolume DeleteTags DeleteVolume DescribeVolumesModifications ModifyVolume",
    },
    "aws.volumeAttachment": {
      plan: "DescribeVolumes",
      apply: "AttachVolume DescribeInstances DetachVolume StopInstances",
    },
    "aws.vpc": {
      plan: "DescribeVpcAttribute DescribeVpcs",
      apply: `AssociateVpcCidrBlock CreateTags CreateVpc DeleteSecurityGroup DeleteTags DeleteVpc DeleteVpcEndpoints
        DescribeInternetGateways DescribeNetworkAcls DescribeNetworkInterfaces DescribeRouteTables
        DescribeSecurityGroups DescribeSubnets DescribeVpcEndpoints DisassociateVpcCidrBlock ModifyVpcAttribute
        ModifyVpcTenancy`,
    },
    "aws.vpcEndpoint": {
      plan: "DescribePrefixLists DescribeVpcEndpoints",
      apply: "CreateTags CreateVpcEndpoint DeleteTags DeleteVpcEndpoints DescribeSecurityGroups ModifyVpcEndpoint",
    },
    "aws.vpcPeering": {
      plan: "DescribeVpcPeeringConnections",
      apply: `AcceptVpcPeeringConnection CreateTags CreateVpcPeeringConnection DeleteTags DeleteVpcPeeringConnection
        ModifyVpcPeeringConnectionOptions`,
    },
    "aws.vpnConnection": {
      plan: "DescribeVpnConnections",
      apply: `CreateTags CreateVpnConnection CreateVpnConnectionRoute DeleteTags DeleteVpnConnection
        DeleteVpnConnectionRoute ModifyVpnConnection ModifyVpnConnectionOptions ModifyVpnTunnelOptions`,
    },
    "aws.vpnGateway": {
      plan: "DescribeRouteTables DescribeVpnGateways",
      apply: `AttachVpnGateway CreateTags CreateVpnGateway DeleteTags DeleteVpnGateway DetachVpnGateway
        DisableVgwRoutePropagation EnableVgwRoutePropagation`,
    },
  },
};
