"""Listeners, their rules, and targets."""

from ipaddress import ip_address
from typing import Any

from call import Call, after, answers, around, before, refuse, shown
from kinds import at_path, is_live, structures
from moto.acm.models import acm_backends
from moto.elbv2.models import FakeAction, FakeTargetGroup

SECURE = ("TLS", "HTTPS")
# The protocols of the target groups that a listener of each protocol can use.
FORWARDS_TO = {
    "HTTP": ("HTTP", "HTTPS"),
    "HTTPS": ("HTTP", "HTTPS"),
    "TCP": ("TCP", "TCP_UDP"),
    "TLS": ("TCP", "TLS"),
    "UDP": ("UDP", "TCP_UDP"),
    "TCP_UDP": ("TCP_UDP",),
}


def target_groups(actions: list[dict]) -> set[str]:
    return {each["TargetGroupArn"] for each in structures(actions) if "TargetGroupArn" in each}


def check_actions(call: Call, balancer: Any, protocol: str, actions: list[dict]) -> None:
    for group in map(call.find, target_groups(actions)):
        shared = set(group.load_balancer_arns) - {balancer.arn}
        refuse(shared, "TargetGroupAssociationLimit", f"{group.name} cannot serve more than one load balancer")
        refuse(
            group.vpc_id not in (None, balancer.vpc_id),
            "InvalidConfigurationRequest",
            f"{group.name} is in another VPC",
        )
        refuse(
            group.protocol not in (None, *FORWARDS_TO[protocol]),
            "IncompatibleProtocols",
            f"{protocol} cannot use {group.name}",
        )


def check_certificates(call: Call) -> None:
    acm = acm_backends[call.account][call.region]
    for arn in at_path(call.params, "Certificates.CertificateArn"):
        refuse(not call.elb._certificate_exists(arn), "CertificateNotFound", f"Certificate '{arn}' not found")
        refuse(
            ":acm:" in arn and acm.get_certificate(arn).status != "ISSUED",
            "UnsupportedCertificate",
            f"'{arn}' is not issued",
        )


def check_listener(
    call: Call, balancer: Any, port: int, protocol: str, certificates: list, actions: list[dict]
) -> None:
    call.elb._validate_port_and_protocol(balancer.type, port, protocol)
    if protocol in SECURE:
        refuse(len(certificates) != 1, "ValidationError", f"One certificate must be specified for {protocol} listeners")
    else:
        misplaced = call.get("Certificates") or call.get("SslPolicy")
        refuse(misplaced, "ValidationError", f"A certificate or policy cannot be specified for {protocol} listeners")
    check_certificates(call)
    check_actions(call, balancer, protocol, actions)


def described(call: Call, listener: Any) -> dict:
    return call.moto("DescribeListeners", {"ListenerArns": [listener.arn]})


@around("CreateListener")
def same_listener_is_returned(call: Call) -> dict:
    balancer, port, protocol, actions = (
        call.the("LoadBalancerArn"),
        call["Port"],
        call["Protocol"],
        call["DefaultActions"],
    )
    check_listener(call, balancer, port, protocol, call.get("Certificates", []), actions)
    for each in balancer.listeners.values():
        if each.port == port:
            same = each.protocol == protocol and [a.data for a in each.default_actions] == [
                FakeAction(a).data for a in actions
            ]
            refuse(not same, "DuplicateListener", "A listener already exists on this port for this load balancer")
            return described(call, each)
    return call.moto()


@answers("ModifyListener")
def modify_listener(call: Call) -> dict:
    listener = call.the("ListenerArn")
    balancer = call.find(listener.load_balancer_arn)
    port, protocol = call.get("Port", listener.port), call.get("Protocol", listener.protocol)
    certificates = at_path(call.params, "Certificates.CertificateArn") or listener.certificates[:1]
    actions = call.get("DefaultActions") or [each.data for each in listener.default_actions]
    check_listener(call, balancer, port, protocol, certificates, actions)
    taken = any(each.port == port and each is not listener for each in balancer.listeners.values())
    refuse(taken, "DuplicateListener", "A listener already exists on this port for this load balancer")
    unprotected = protocol in SECURE and listener.protocol not in SECURE and "SslPolicy" not in call.params
    refuse(unprotected, "ValidationError", f"A security policy must be specified to change to {protocol}")
    listener.port, listener.protocol = port, protocol
    listener.certificates = certificates + listener.certificates[1:] if protocol in SECURE else []
    listener.ssl_policy = call.get("SslPolicy", listener.ssl_policy)
    listener.alpn_policy = call.get("AlpnPolicy", listener.alpn_policy) if protocol == "TLS" else []
    listener.default_actions = listener._default_rule[0].actions = [FakeAction(each) for each in actions]
    return described(call, listener)


@before("AddListenerCertificates")
def extra_certificates_are_issued(call: Call) -> None:
    listener = call.the("ListenerArn")
    refuse(listener.protocol not in SECURE, "ValidationError", f"{listener.protocol} listeners take no certificates")
    check_certificates(call)
    call.params["Certificates"] = [
        each for each in call["Certificates"] if each["CertificateArn"] not in listener.certificates[1:]
    ]


@answers("RemoveListenerCertificates")
def default_certificate_stays(call: Call) -> None:
    listener, arns = call.the("ListenerArn"), at_path(call.params, "Certificates.CertificateArn")
    refuse(
        (set(arns) & set(listener.certificates[:1])) - set(listener.certificates[1:]),
        "OperationNotPermitted",
        "It is the default",
    )
    listener.certificates[1:] = [each for each in listener.certificates[1:] if each not in arns]


@shown("Listener")
def listener_fields(call: Call, item: dict) -> None:
    secure = item["Protocol"] in SECURE
    item.update(
        SslPolicy=item.get("SslPolicy") if secure else None, Certificates=item["Certificates"][:1] if secure else None
    )


@shown("Action")
def forward_reads_back_both_ways(call: Call, item: dict) -> None:
    if item["Type"] == "forward":
        short = {
            "TargetGroups": [{"TargetGroupArn": item.get("TargetGroupArn"), "Weight": 1}],
            "TargetGroupStickinessConfig": {"Enabled": False},
        }
        groups = item.setdefault("ForwardConfig", short)["TargetGroups"]
        if len(groups) == 1:
            item["TargetGroupArn"] = groups[0]["TargetGroupArn"]


@shown("RuleCondition")
def condition_reads_back_both_ways(call: Call, item: dict) -> None:
    if name := {"host-header": "HostHeaderConfig", "path-pattern": "PathPatternConfig"}.get(item.get("Field")):
        item["Values"] = item.setdefault(name, {"Values": item.get("Values")})["Values"]


@before("CreateRule", "ModifyRule", "DeleteRule")
def rule_is_sound(call: Call) -> None:
    rule = call.the("RuleArn") if "RuleArn" in call.params else None
    refuse(rule and rule.is_default, "OperationNotPermitted", "The default rule belongs to its listener")
    listener = call.find(rule.listener_arn) if rule else call.the("ListenerArn")
    balancer = call.find(listener.load_balancer_arn)
    refuse(balancer.type != "application", "InvalidConfigurationRequest", "Only application load balancers have rules")
    check_actions(call, balancer, listener.protocol, call.get("Actions", []))


@answers("SetRulePriorities")
def priorities_can_swap(call: Call) -> dict:
    wanted = {each["RuleArn"]: each["Priority"] for each in call["RulePriorities"]}
    slots = [(each.listener_arn, wanted.get(arn, each.priority)) for arn, each in call.store("listener-rule").items()]
    refuse(len(set(slots)) < len(slots), "PriorityInUse", "One or more priorities are in use")
    for arn, priority in wanted.items():
        call.find(arn).priority = priority
    return call.moto("DescribeRules", {"RuleArns": list(wanted)})


@after(
    "CreateListener", "ModifyListener", "DeleteListener", "CreateRule", "ModifyRule", "DeleteRule", "DeleteLoadBalancer"
)
def groups_know_their_balancer(call: Call, output: dict) -> None:
    users = [
        (
            listener.load_balancer_arn,
            target_groups([action.data for rule in listener.rules.values() for action in rule.actions]),
        )
        for listener in call.live("listener")
    ]
    for group in call.live("target-group"):
        group.load_balancer_arns = sorted({balancer for balancer, groups in users if group.arn in groups})


def key_of(group: Any, target: dict) -> tuple[str, int]:
    return target["Id"], target.get("Port") or group.port


def register(group: Any, targets: list[dict]) -> None:
    group.targets.update({key_of(group, each): each for each in targets})


def deregister(group: Any, targets: list[dict]) -> None:
    for each in targets:
        group.targets.pop(key_of(group, each), None)


def registered(call: Call, group: Any) -> list[tuple[str, int]]:
    return [(id, port) for id, port in group.targets if is_live(call.find(id))]


# A target is an id and a port. On the model, because auto scaling groups register their instances there.
FakeTargetGroup.register, FakeTargetGroup.deregister = register, deregister


@answers("RegisterTargets")
def register_targets(call: Call) -> None:
    group = call.the("TargetGroupArn")
    for id in at_path(call.params, "Targets.Id"):
        refuse(
            not is_valid_target(call, group, id),
            "InvalidTarget",
            f"'{id}' is not a running target of this group's type and VPC",
        )
    for each in call["Targets"]:
        name = str((group.arn, *key_of(group, each)))
        if key_of(group, each) not in group.targets or call.passing(name) == "draining":
            call.memory.finish(name)
            register(group, [each])
            call.begin("target", name, "initial")


def is_valid_target(call: Call, group: Any, id: str) -> bool:
    if group.target_type == "instance":
        instance = call.find(id) if id.startswith("i-") else None
        return bool(instance) and (call.passing(id) or instance.state, instance.vpc_id) == ("running", group.vpc_id)
    if group.target_type == "alb":
        balancer = call.find(id) if ":loadbalancer/app/" in id else None
        return bool(balancer) and any(each.port == group.port for each in balancer.listeners.values())
    try:
        return group.target_type != "ip" or ip_address(id).is_private
    except ValueError:
        return False


@answers("DeregisterTargets")
def targets_drain(call: Call) -> None:
    """For one poll at least, unless the group has no delay or no load balancer."""
    group = call.the("TargetGroupArn")
    drains = group.load_balancer_arns and int(group.attributes["deregistration_delay.timeout_seconds"]) > 0
    for each in call["Targets"]:
        if key_of(group, each) in group.targets:
            name = str((group.arn, *key_of(group, each)))
            call.begin("target", name, "draining", lambda each=each: deregister(group, [each]), least=int(bool(drains)))


@answers("DescribeTargetHealth")
def target_health(call: Call) -> dict:
    group = call.the("TargetGroupArn")
    keys = [key_of(group, each) for each in call.get("Targets", [])] or registered(call, group)
    items = []
    for id, port in keys:
        call.polled.add(str((group.arn, id, port)))
        state, reason = health(call, group, id, port)
        check_port = port if group.health_check_port == "traffic-port" else group.health_check_port
        target = {**group.targets.get((id, port), {}), "Id": id, "Port": port}
        items.append(
            {"Target": target, "HealthCheckPort": check_port, "TargetHealth": {"State": state, "Reason": reason}}
        )
    return {"TargetHealthDescriptions": items}


def health(call: Call, group: Any, id: str, port: int) -> tuple[str, str | None]:
    passing = call.passing(str((group.arn, id, port)))
    cases = [
        ((id, port) not in registered(call, group), "unused", "Target.NotRegistered"),
        (passing == "draining", "draining", "Target.DeregistrationInProgress"),
        (not group.load_balancer_arns or is_out_of_reach(call, group, id), "unused", "Target.NotInUse"),
        (getattr(call.find(id), "state", None) == "stopped", "unused", "Target.InvalidState"),
        (passing == "initial", "initial", "Elb.InitialHealthChecking"),
        (id in call.memory.unhealthy, "unhealthy", "Target.FailedHealthChecks"),
    ]
    return next(((state, reason) for holds, state, reason in cases if holds), ("healthy", None))


def is_out_of_reach(call: Call, group: Any, id: str) -> bool:
    """Whether an instance is in a zone that the group's balancer does not serve."""
    balancers = filter(None, map(call.find, group.load_balancer_arns))
    zones = {subnet.availability_zone for each in balancers for subnet in each.subnets}
    return id.startswith("i-") and call.find(id).placement.zone not in zones
