"""Finding objects as AWS does, for every kind: missing ids, lag, filters and pages."""

import re
from typing import Any, Iterator

from call import Call, refuse
from kinds import Kind, at_path, kind_of

ID_MEMBER = re.compile(r"(Ids?|Arns?|ARNs|Resources|Groups|Subnets)$")
# Their ids belong to another region, or AWS does not check them.
UNCHECKED = {"Filter", "Filters", "LaunchTemplateData", "PeerVpcId"}

# Codes that differ from the kind's own, by action or service.
OTHER_CODES = {
    ("CreateNatGateway", "elastic-ip"): "InvalidElasticIpID.NotFound",
    ("CreateRoute", "natgateway"): "InvalidNatGatewayID.NotFound",
    ("CreateRoute", "internet-gateway"): "InvalidGatewayID.NotFound",
    ("CreateRoute", "vpn-gateway"): "InvalidGatewayID.NotFound",
    ("CreateTags", "natgateway"): "InvalidNatGatewayID.NotFound",
    ("DeleteTags", "natgateway"): "InvalidNatGatewayID.NotFound",
    ("elbv2", "elastic-ip"): "AllocationIdNotFound",
    ("elbv2", "instance"): "InvalidTarget",
    ("elbv2", "security-group"): "InvalidSecurityGroup",
    ("elbv2", "subnet"): "SubnetNotFound",
    ("elbv2", "vpc"): "ValidationError",
}
# These succeed, or report in their output, when an id is missing.
FORGIVING = {
    "DeleteKeyPair",
    "DeleteVpcEndpoints",
    "DeleteLoadBalancer",
    "DeleteTargetGroup",
    "DetachLoadBalancerTargetGroups",
    "RevokeSecurityGroupIngress",
    "RevokeSecurityGroupEgress",
}
PAGE_LIMITS = {"egress-only-internet-gateway": 255, "launch-template": 200, "route-table": 100, "volume": 500}


def named_ids(value: Any, member: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name in [name for name in value if name not in UNCHECKED]:
            yield from named_ids(value[name], name)
    elif isinstance(value, list):
        for each in value:
            yield from named_ids(each, member)
    elif member == "VPCZoneIdentifier":
        yield from filter(kind_of, value.split(","))
    elif isinstance(value, str) and ID_MEMBER.search(member) and kind_of(value):
        yield value


def lags(call: Call, id: str, counter: str) -> bool:
    """Whether a new id is still hidden from this call, which uses up one of its "calls" or "lists"."""
    left = call.memory.lag.get(id)
    if "lag" not in call.conditions or not left or left[counter] <= 0:
        return False
    if counter == "calls" and call.action not in call.conditions["lag"].get("actions", [call.action]):
        return False
    left[counter] -= 1
    return True


def check_ids(call: Call, listed: Kind | None) -> set[str]:
    """Refuses ids that are missing or lagging, except those to be left out of a list, which it returns."""
    ids = dict.fromkeys(named_ids(call.params))
    stores = {name: call.store(name) for name in {kind_of(id).name for id in ids}}
    absent = [] if call.action in FORGIVING else [id for id in ids if id not in stores[kind_of(id).name]]
    missing = absent + [id for id in ids if lags(call, id, "calls")]
    if listed and call.conditions.get("emptyForNotFound"):
        return set(missing)
    for id in missing:
        kind = kind_of(id)
        action = call.action.replace("ReplaceRoute", "CreateRoute")
        code = OTHER_CODES.get((action, kind.name)) or OTHER_CODES.get((call.service, kind.name), kind.not_found)
        code = "ValidationError" if call.service == "autoscaling" else code
        refuse(True, code, f"The {kind.name} ID '{id}' does not exist")
    return set()


def fits(values: list[Any], patterns: list[str]) -> bool:
    """Filter values take `*` and `?` as wildcards, unless a backslash comes first."""
    wildcards = {"*": ".*", "?": "."}
    for pattern in patterns:
        if not re.search(r"[*?\\]", pattern):
            if pattern in map(str, values):
                return True
            continue
        regex = "".join(wildcards.get(part) or re.escape(part[-1]) for part in re.findall(r"\\?.", pattern, re.S))
        if any(re.fullmatch(regex, str(value), re.S) for value in values):
            return True
    return False


def page(call: Call, things: list, limit: int | None, token: str | None) -> tuple[list, str | None]:
    """A token stands for the rest of the first call's list, so that changes between pages skip nothing."""
    paging = call.conditions.get("paging", {})
    if token:
        known = token.isdigit() and int(token) < len(call.memory.pages)
        refuse(not known, "InvalidPaginationToken", f"The token '{token}' is not valid")
        things = call.memory.pages[int(token)]
    size = min(limit or len(things), paging.get("size", len(things)))
    if paging.get("emptyPage") and not token:
        size = 0
    if size >= len(things):
        return things, None
    call.memory.pages.append(things[size:])
    return things[:size], str(len(call.memory.pages) - 1)


def list_ec2(call: Call, kind: Kind, hidden: set[str]) -> tuple[dict, dict[str, list[str]]]:
    """Chooses the ids here and has moto describe them. Also returns the filters that need the finished items."""
    params, store = dict(call.params), call.store(kind.name)
    named, limit, token = params.pop(kind.ids, None), params.pop("MaxResults", None), params.pop("NextToken", None)
    filters = params.pop("Filters", []) + params.pop("Filter", [])
    values = sum(len(each.get("Values", [])) for each in filters)
    refuse(values > 200, "FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200")
    refuse(named and limit, "InvalidParameterCombination", f"{kind.ids} cannot be used with MaxResults")
    refuse(limit and limit < 5 and kind.name != "launch-template", "InvalidParameterValue", "MaxResults is at least 5")
    most = PAGE_LIMITS.get(kind.name, 1000)
    refuse(limit and limit > most, "InvalidParameterValue", f"MaxResults is at most {most}")
    is_unbounded = kind.paged and not (named or limit or call.meddling) and kind.name == "network-interface"
    refuse(is_unbounded and call.memory.large, "OperationNotPermitted", "This operation requires pagination for your account")
    for id in named or []:
        refuse(kind_of(id) is not kind, kind.not_found.replace("NotFound", "Malformed"), f'Invalid id: "{id}"')

    ids = [id for id in dict.fromkeys(named or store) if id not in hidden]
    for_moto, for_items = [], {}
    for each in filters:
        name, patterns, tags = each["Name"], each.get("Values", []), call.ec2.tags
        if name == kind.id_filter:
            exact, wild = set(patterns), [pattern for pattern in patterns if "*" in pattern or "?" in pattern]
            ids = [id for id in ids if id in exact or fits([id], wild)]
        elif name == "tag-key":
            ids = [id for id in ids if fits(list(tags.get(id, ())), patterns)]
        elif name.startswith("tag:"):
            ids = [id for id in ids if name[4:] in tags.get(id, ()) and fits([tags[id][name[4:]]], patterns)]
        elif name in kind.filters:
            for_items[kind.filters[name]] = patterns
        else:
            refuse(name in ("launch-template-id", f"{kind.name}-id"), "InvalidParameterValue", f"Invalid filter {name}")
            for_moto.append(each)

    # Names, such as KeyNames, do not mix with ids in moto.
    by_name = any(name.endswith("Names") for name in params)
    if not named:
        ids = [id for id in ids if not lags(call, id, "lists")]
    if kind.paged and not named and not by_name:
        ids, token = page(call, ids, limit, token)
        ids = [id for id in ids if id in store]
    output = {kind.items: []}
    if ids or by_name:
        output = call.moto(
            params={**params, kind.ids: [] if by_name else ids, "Filters": for_moto, "MaxResults": 10**6}
        )
        chosen = set(ids)
        keep(kind, output, lambda item: item[kind.id] in chosen)
    return {**output, "NextToken": token} if token else output, for_items


def keep(kind: Kind, output: dict, wanted: Any) -> None:
    items = output.get(kind.items, [])
    if kind.name == "instance":
        items = [{**each, "Instances": list(filter(wanted, each["Instances"]))} for each in items]
    output[kind.items] = list(filter((lambda each: each["Instances"]) if kind.name == "instance" else wanted, items))


def apply_filters(kind: Kind, output: dict, filters: dict[str, list[str]]) -> None:
    keep(kind, output, lambda item: all(fits(at_path(item, path), patterns) for path, patterns in filters.items()))


def list_other(call: Call, kind: Kind, hidden: set[str]) -> dict:
    """Lists for ELBv2 and Auto Scaling, where moto describes everything and the page is cut from that."""
    elb = call.service == "elbv2"
    size_name, token_name, next_name = (
        ("PageSize", "Marker", "NextMarker") if elb else ("MaxRecords", *["NextToken"] * 2)
    )
    params = dict(call.params)
    limit, token = params.pop(size_name, 400 if elb else 50), params.pop(token_name, None)
    named = params.get(kind.ids, [])
    refuse(len(named) > (20 if elb else limit), "ValidationError", f"Too many {kind.ids} in one call: {len(named)}")
    if named:
        params[kind.ids] = [id for id in named if id not in hidden]
    if hidden and not params.get(kind.ids):
        return {kind.items: []}
    if elb and "Names" in params:
        known = {each.name: arn for arn, each in call.store(kind.name).items()}
        params["Names"] = [name for name in params["Names"] if name in known and not lags(call, known[name], "lists")]
        missing = params["Names"] != call["Names"]
        refuse(missing and not call.conditions.get("emptyForNotFound"), kind.not_found, "One or more were not found")
        if not params["Names"]:
            return {kind.items: []}
    items = everything(call, kind, params)
    if not (elb and (named or "Names" in params)):
        items, token = page(call, [each for each in items if not lags(call, each[kind.id], "lists")], limit, token)
    return {kind.items: [each for each in items if each[kind.id] in call.store(kind.name)], next_name: token}


def everything(call: Call, kind: Kind, params: dict) -> list[dict]:
    if call.service == "elbv2":
        return call.moto(params={**params, "PageSize": 10**6})[kind.items]
    output = call.moto(params={**params, "MaxRecords": 100})
    token = output.get("NextToken")
    return output[kind.items] + (everything(call, kind, {**params, "NextToken": token}) if token else [])


def list_certificates(call: Call) -> dict:
    params = {name: value for name, value in call.params.items() if name not in ("MaxItems", "NextToken")}
    items = call.moto(params=params)["CertificateSummaryList"]
    items, token = page(call, items, call.get("MaxItems"), call.get("NextToken"))
    return {"CertificateSummaryList": items, "NextToken": token}
