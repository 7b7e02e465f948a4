"""Scaling policies. moto keeps them by name alone, for all groups, and drops some of their fields."""

from typing import Any

import lookup
from call import Call, answers, refuse
from services import Service


def policies(group: Any) -> dict[str, dict]:
    return vars(group).setdefault("tracking_policies", {})


def everywhere(backend: Any) -> list[dict]:
    return [policy for group in backend.autoscaling_groups.values() for policy in policies(group).values()]


def policies_of(call: Call) -> dict[str, dict]:
    group = call.backend("autoscaling").autoscaling_groups.get(call["AutoScalingGroupName"])
    refuse(not group, "ValidationError", f"Group {call['AutoScalingGroupName']} not found")
    return policies(group)


def metric_of(policy: dict) -> dict:
    return {key: value for key, value in policy["TargetTrackingConfiguration"].items() if "Metric" in key}


Service("autoscaling", inventory=lambda backend: (f"scaling-policy {each['PolicyARN']}" for each in everywhere(backend)))


@answers("PutScalingPolicy")
def one_for_each_metric(call: Call) -> dict:
    present, name = policies_of(call), call["PolicyName"]
    is_taken = any(metric_of(each) == metric_of(call.params) for other, each in present.items() if other != name)
    refuse(is_taken, "ValidationError", "Only one TargetTrackingScaling policy for a given metric specification is allowed")
    arn = f"arn:aws:autoscaling:{call.region}:{call.account}:scalingPolicy:{call['AutoScalingGroupName']}/{name}"
    present[name] = {**call.params, "PolicyARN": arn}
    return {"PolicyARN": arn}


@answers("DescribePolicies")
def list_policies(call: Call) -> dict:
    found = list(policies_of(call).values()) if call.get("AutoScalingGroupName") else everywhere(call.backend("autoscaling"))
    items, token = lookup.page(call, found, 50, call.get("NextToken"))
    return {"ScalingPolicies": items, "NextToken": token}


@answers("DeletePolicy")
def delete_policy(call: Call) -> None:
    refuse(not policies_of(call).pop(call["PolicyName"], None), "ValidationError", "Policy not found")
