"""Launch templates and auto scaling groups."""

from typing import Any
from uuid import uuid4

from call import Call, after, answers, around, before, refuse, shown
from kinds import at_path
from moto.ec2.models.instances import Instance
from moto.ec2.models.launch_templates import LaunchTemplateVersion
from moto.ec2.utils import parse_user_data

moto_add_block_device = Instance.add_block_device


def add_block_device(instance: Any, size: int, device: str, *settings: Any, **named: Any) -> None:
    """A template's root volume takes the place of the default one, which moto would leave behind."""
    if default := instance.block_device_mapping.get(device):
        instance.ec2_backend.detach_volume(default.volume_id, instance.id, device)
        instance.ec2_backend.delete_volume(default.volume_id)
    moto_add_block_device(instance, size or 8, device, *settings, **named)


def template_groups(version: Any) -> list[str]:
    """moto launches with only the groups that are given by name."""
    paths = ["SecurityGroups", "SecurityGroupIds", "NetworkInterfaces.Groups"]
    return [group for path in paths for group in at_path(version.data, path)]


Instance.add_block_device, LaunchTemplateVersion.security_groups = add_block_device, property(template_groups)


def template_of(call: Call) -> Any:
    if "LaunchTemplateName" in call.params:
        return call.ec2.get_launch_template_by_name(call["LaunchTemplateName"])
    return call.the("LaunchTemplateId")


@after("CreateLaunchTemplate")
def own_tags_stay_out_of_the_data(call: Call, output: dict) -> None:
    data = call.find(output["LaunchTemplate"]["LaunchTemplateId"]).latest_version().data
    if kept := [each for each in data.pop("TagSpecifications", []) if each["ResourceType"] != "launch-template"]:
        data["TagSpecifications"] = kept


@before("CreateLaunchTemplateVersion")
def version_builds_on_its_source(call: Call) -> None:
    data = call.get("LaunchTemplateData", {})
    if "UserData" in data:
        data["UserData"] = parse_user_data(data["UserData"])
    source = template_of(call).get_version(call["SourceVersion"]).data if "SourceVersion" in call.params else {}
    call.params["LaunchTemplateData"] = {**source, **data}


@answers("DeleteLaunchTemplateVersions")
def delete_versions(call: Call) -> dict:
    """moto finds a version by its position, so a deleted one is only marked."""
    template, done, failed = template_of(call), [], []
    for version in map(template.get_version, call["Versions"]):
        item = {"LaunchTemplateId": template.id, "LaunchTemplateName": template.name, "VersionNumber": version.number}
        if template.is_default(version):
            failed.append(
                {**item, "ResponseError": {"Code": "unexpectedError", "Message": "It is the default version"}}
            )
        else:
            version.deleted = True
            done.append(item)
    return {"SuccessfullyDeletedLaunchTemplateVersions": done, "UnsuccessfullyDeletedLaunchTemplateVersions": failed}


@around("DescribeLaunchTemplateVersions")
def deleted_versions_are_gone(call: Call) -> dict:
    items = call.moto(params={**call.params, "MaxResults": 10**6})["LaunchTemplateVersions"]
    kept = [
        each
        for each in items
        if not hasattr(call.find(each["LaunchTemplateId"]).get_version(each["VersionNumber"]), "deleted")
    ]
    refuse(
        kept != items and "Versions" in call.params, "InvalidLaunchTemplateId.VersionNotFound", "A version was deleted"
    )
    return {"LaunchTemplateVersions": kept}


def group_of(call: Call) -> Any:
    return call.store("auto-scaling-group").get(call["AutoScalingGroupName"])


@before("*")
def group_exists(call: Call) -> None:
    if call.service != "autoscaling":
        return
    for name in at_path(call.params, "AutoScalingGroupName") + at_path(call.params, "Tags.ResourceId"):
        if call.action == "CreateAutoScalingGroup":
            refuse(name in call.store("auto-scaling-group"), "AlreadyExists", f"A group named {name} already exists")
        else:
            refuse(
                name not in call.store("auto-scaling-group"),
                "ValidationError",
                f"AutoScalingGroup name not found - {name}",
            )


@before("CreateAutoScalingGroup", "UpdateAutoScalingGroup")
def sizes_are_in_order(call: Call) -> None:
    group = group_of(call)
    low, high = call.get("MinSize", group and group.min_size), call.get("MaxSize", group and group.max_size)
    refuse(
        not low <= call.get("DesiredCapacity", low) <= high, "ValidationError", "The capacity must be within the sizes"
    )


@after("CreateAutoScalingGroup", "UpdateAutoScalingGroup")
def settings_that_moto_drops(call: Call, output: dict) -> None:
    """Those that can be cleared have a value for it."""
    group = group_of(call)
    clearing = {"DefaultInstanceWarmup": -1, "MaxInstanceLifetime": 0}
    for name in call.params.keys() & {*clearing, "CapacityRebalance", "TerminationPolicies"}:
        value = None if name in clearing and call[name] == clearing[name] else call[name]
        group.settings = {**getattr(group, "settings", {}), name: value}


@shown("AutoScalingGroup")
def group_fields(call: Call, item: dict) -> None:
    item.update(getattr(call.store("auto-scaling-group").get(item["AutoScalingGroupName"]), "settings", {}))


@around("DeleteAutoScalingGroup")
def delete_only_an_empty_group(call: Call) -> None:
    group = group_of(call)
    refuse(
        group.instance_states and not call.get("ForceDelete"),
        "ResourceInUse",
        "There are instances still in the group.",
    )
    for each in group.instance_states:
        each.protected_from_scale_in = False
    call.begin("auto-scaling-group", group.name, "Delete in progress", call.moto)


@before("AttachLoadBalancerTargetGroups", "DetachLoadBalancerTargetGroups")
def ten_target_groups_a_call(call: Call) -> None:
    refuse(len(call["TargetGroupARNs"]) > 10, "ValidationError", "A call takes at most 10 target groups")


@around("AttachLoadBalancerTargetGroups", "DetachLoadBalancerTargetGroups")
def instances_join_and_leave_in_time(call: Call) -> None:
    group = group_of(call)
    for arn in call["TargetGroupARNs"]:
        key, params = f"{group.name} {arn}", {**call.params, "TargetGroupARNs": [arn]}
        if call.action.startswith("Attach"):
            call.memory.finish(key)
            call.moto(params=params)
            call.begin("target", key, "Adding")
        elif arn in group.target_group_arns:
            call.begin("target", key, "Removing", lambda params=params: call.moto(params=params))


@shown("LoadBalancerTargetGroupState")
def target_group_state(call: Call, item: dict) -> None:
    key = f"{call['AutoScalingGroupName']} {item['LoadBalancerTargetGroupARN']}"
    item["State"] = call.passing(key) or item["State"]
    call.polled.add(key)


@answers("AttachTrafficSources", "DetachTrafficSources")
def traffic_sources_are_target_groups(call: Call) -> None:
    arns = at_path(call.params, "TrafficSources.Identifier")
    call.moto(
        call.action.replace("TrafficSources", "LoadBalancerTargetGroups"), {**call.params, "TargetGroupARNs": arns}
    )


@answers("StartInstanceRefresh")
def refresh_replaces_instances(call: Call) -> dict:
    """Skip matching compares the template and not the subnet. By default, a protected instance fails the refresh."""
    group, id, preferences = group_of(call), str(uuid4()), call.get("Preferences", {})
    refreshes = getattr(group, "refreshes", [])
    refuse(
        any(call.passing(each["InstanceRefreshId"]) for each in refreshes),
        "InstanceRefreshInProgress",
        "An Instance Refresh is already in progress",
    )
    refresh = {"InstanceRefreshId": id, "AutoScalingGroupName": group.name, "Status": "InProgress"}
    group.refreshes = [refresh, *refreshes]
    protection = preferences.get("ScaleInProtectedInstances", "Wait")

    def finish() -> None:
        due = [each for each in group.instance_states if not (preferences.get("SkipMatching") and matches(group, each))]
        if protection == "Wait" and any(each.protected_from_scale_in for each in due):
            return refresh.update(Status="Failed", StatusReason="Instances are protected from scale in.")
        for each in due:
            if protection == "Refresh" or not each.protected_from_scale_in:
                group.instance_states.remove(each)
                call.ec2.terminate_instances([each.instance.id])
        call.backend("autoscaling").set_desired_capacity(group.name, group.desired_capacity)
        refresh.update(Status="Successful", PercentageComplete=100)

    call.begin("auto-scaling-group", id, "InProgress", finish)
    return {"InstanceRefreshId": id}


def matches(group: Any, member: Any) -> bool:
    """moto does not keep the version that an instance came from."""
    return (member.instance.image_id, member.instance.instance_type) == (group.image_id, group.instance_type)


@answers("DescribeInstanceRefreshes")
def refreshes(call: Call) -> dict:
    items, ids = getattr(group_of(call), "refreshes", []), call.get("InstanceRefreshIds")
    found = [dict(each) for each in items if not ids or each["InstanceRefreshId"] in ids]
    call.polled.update(each["InstanceRefreshId"] for each in found)
    return {"InstanceRefreshes": found}
