"""Spares moto work that it would repeat or never use. The one visible change: ECS's stock images are left out."""

from typing import Any

import moto.utilities.utils as utilities

load_resource = utilities.load_resource


def load_unless_bulky(package: str, resource: str) -> Any:
    bulky = "instance_type_offerings" in resource or "ecs/optimized_amis" in resource
    return [] if bulky else load_resource(package, resource)


utilities.load_resource = load_unless_bulky

from moto.ec2.models import instance_types
from moto.ec2.models.core import TaggedEC2Resource
from moto.ec2.models.security_groups import SecurityGroupBackend
from moto.ec2.responses import EC2Response, dhcp_options, elastic_block_store, elastic_ip_addresses, internet_gateways
from moto.ec2.responses import nat_gateways, network_acls, route_tables, virtual_private_gateways
from moto.ec2.responses import vpc_peering_connections, vpn_connections
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, get_prefix


class Offerings(dict):
    """Loads a region's instance types when they are first asked for, instead of every region's at start-up."""

    def __init__(self, location_type: str):
        self.location_type = location_type

    def __missing__(self, region: str) -> list[dict]:
        path = f"../resources/instance_type_offerings/{self.location_type}/{region}.json"
        offers = load_resource(instance_types.__name__, path)
        self[region] = [{**offer, "LocationType": self.location_type} for offer in offers]
        return self[region]

    def get(self, region: str, default: Any = None) -> list[dict]:
        return self[region]


for location_type in instance_types.INSTANCE_TYPE_OFFERINGS:
    instance_types.INSTANCE_TYPE_OFFERINGS[location_type] = Offerings(location_type)


def get_tags(self: TaggedEC2Resource) -> list[dict[str, str]]:
    """moto's own matches a pattern against every tag of the region, for each object that it lists."""
    tags = self.ec2_backend.tags.get(self.id)
    if not tags:
        return []
    owner = {"resource_id": self.id, "resource_type": EC2_PREFIX_TO_RESOURCE.get(get_prefix(self.id), "")}
    return [{**owner, "key": key, "value": value} for key, value in tags.items()]


TaggedEC2Resource.get_tags = get_tags

describe_rules = SecurityGroupBackend.describe_security_group_rules


def describe_rules_by_id(self: SecurityGroupBackend, sg_rule_ids: list[str], filters: dict[str, list[str]]) -> list:
    """moto's own matches each rule of the region against each id, as a pattern."""
    exact = {"id": sg_rule_ids, "group_id": filters.get("group-id")}
    wanted = [(field, set(ids)) for field, ids in exact.items() if ids]
    rules = describe_rules(self, [], {name: values for name, values in filters.items() if name != "group-id"})
    return [rule for rule in rules if all(getattr(rule, field) in ids for field, ids in wanted)]


SecurityGroupBackend.describe_security_group_rules = describe_rules_by_id

TEMPLATED = [
    dhcp_options,
    elastic_block_store,
    elastic_ip_addresses,
    internet_gateways,
    nat_gateways,
    network_acls,
    route_tables,
    virtual_private_gateways,
    vpc_peering_connections,
    vpn_connections,
]


def warm_up(cloud: Any) -> None:
    """Does once, before the forks, what each of them would do on its first calls."""
    for module in TEMPLATED:
        for name, source in vars(module).items():
            if name.isupper() and "SNAPSHOT" not in name and isinstance(source, str):
                EC2Response().response_template(source)
    instance_types.INSTANCE_TYPE_OFFERINGS["region"].get("us-east-1")
    for service, action in [
        *(("ec2", f"Describe{things}") for things in ["Vpcs", "Subnets", "RouteTables", "SecurityGroups"]),
        ("elbv2", "DescribeLoadBalancers"),
        ("autoscaling", "DescribeAutoScalingGroups"),
        ("acm", "ListCertificates"),
        ("sts", "GetCallerIdentity"),
    ]:
        cloud.call(service, action, "us-east-1", "DUMMY123456789012", {"body": ""})
