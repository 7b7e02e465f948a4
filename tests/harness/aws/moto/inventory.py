"""Every live object, read straight from moto so that no fault can hide one."""

from typing import Any, Iterator

from call import Call, Memory
from kinds import KINDS, is_live
from rules.listeners import registered
from services import SERVICES

defaults: dict[tuple[str, str], set[str]] = {}


def note_defaults(account: str, region: str) -> None:
    """Remembers what a region holds before its first call, so that merely using it changes no inventory."""
    if (account, region) not in defaults:
        defaults[account, region] = set(lines(Memory(), account, region))


def take(memory: Memory) -> list[str]:
    found = [line for place, initial in defaults.items() for line in lines(memory, *place) if line not in initial]
    return sorted(found + list(set(of_services(memory))))


def of_services(memory: Memory) -> Iterator[str]:
    for name, account, region in memory.called:
        if (service := SERVICES.get(name)) and service.inventory:
            backend = Call(memory, name, "", {}, account, region, "", {}, True).backend(name)
            place = f"{account}/{'global' if service.is_global else region}"
            yield from (f"{line} {place}" for line in service.inventory(backend))


def lines(memory: Memory, account: str, region: str) -> Iterator[str]:
    call = Call(memory, "ec2", "", {}, account, region, "", {}, True)
    for kind in KINDS:
        for id, thing in call.store(kind).items():
            if is_live(thing):
                for name, *details in [(kind,), *parts(call, kind, thing)]:
                    yield " ".join(map(str, [name, id, *details, f"{account}/{region}"]))


def parts(call: Call, kind: str, thing: Any) -> list[tuple]:
    """What an object holds that has no id of its own, or none that lasts."""
    match kind:
        case "vpc":
            blocks = thing._cidr_block_association_set.values()
            held = [each["cidr_block"] for each in blocks if each["cidr_block_state"]["state"] == "associated"]
            options = [("dhcp-association", thing.dhcp_options.id)] if thing.dhcp_options else []
            return [("cidr-block", block) for block in held if block != thing.cidr_block] + options
        case "internet-gateway" if thing.vpc:
            return [("gateway-attachment", thing.vpc.id)]
        case "route-table":
            routes = [("route", id.partition("~")[2]) for id, route in thing.routes.items() if not route.local]
            gateways = call.memory.extra.get(thing.id, {}).get("PropagatingVgws", [])
            propagations = [("route-propagation", each["GatewayId"]) for each in gateways]
            return routes + propagations + [("route-table-association", id) for id in thing.associations.values()]
        case "network-acl":
            entries = [each for each in thing.network_acl_entries if each.rule_number < 32767]
            return [
                *(("network-acl-entry", "egress" if each.egress else "ingress", each.rule_number) for each in entries),
                *(("network-acl-association", each.subnet_id) for each in thing.associations.values()),
            ]
        case "elastic-ip" if thing.eni:
            return [("elastic-ip-association", thing.eni.id)]
        case "network-interface" if thing.instance:
            return [("network-interface-attachment", thing.instance.id)]
        case "volume" if thing.attachment:
            return [("volume-attachment", thing.attachment.instance.id)]
        case "vpn-gateway":
            return [("gateway-attachment", id) for id, each in thing.attachments.items() if each.state != "detached"]
        case "vpn-connection":
            routes = call.memory.extra.get(thing.id, {}).get("Routes", [])
            return [("vpn-route", each["DestinationCidrBlock"]) for each in routes if each["State"] != "deleted"]
        case "listener":
            return [("listener-certificate", arn) for arn in thing.certificates[1:]]
        case "target-group":
            return [("target", *key) for key in registered(call, thing)]
    return []
