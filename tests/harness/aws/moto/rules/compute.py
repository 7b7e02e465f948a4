"""Instances, volumes and key pairs."""

import base64
from typing import Any

import lookup
from call import Call, after, answers, around, before, refuse, shown
from kinds import at_path, is_live
from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.ec2.models.instances import Instance
from moto.iam.models import iam_backends
from rules.addresses import check_free, free_address, unmap
from rules.security import groups_in
from rules.tags import specified_tags

ONLY_WHEN_STOPPED = {"InstanceType", "UserData", "EbsOptimized"}
moto_prep_nics, moto_terminate = Instance.prep_nics, Instance.terminate


def prep_nics(instance: Any, specs: list[dict], **options: Any) -> None:
    """Interfaces made at launch go with the instance, unless it says otherwise."""
    moto_prep_nics(instance, specs, **options)
    for spec in specs or [{"DeviceIndex": 0}]:
        own = "NetworkInterfaceId" not in spec
        instance.nics[spec["DeviceIndex"]].delete_on_termination = spec.get("DeleteOnTermination", own)
    instance.security_groups = instance.nics[0].group_set


def terminate(instance: Any) -> Any:
    if not is_live(instance):
        return instance._state
    for eni in instance.nics.values():
        if eni.delete_on_termination:
            unmap(eni)
    previous = moto_terminate(instance)
    for eni in instance.nics.values():
        eni.instance, eni.attachment_id, eni.status = None, None, "available"
    return previous


# On the model, so that the instances of auto scaling groups follow too.
Instance.prep_nics, Instance.terminate = prep_nics, terminate


def check_type(name: str) -> None:
    refuse(name not in INSTANCE_TYPES, "InvalidParameterValue", f"Invalid value '{name}' for InstanceType.")


@before("RunInstances", "AssociateIamInstanceProfile", "ReplaceIamInstanceProfileAssociation")
def profile_exists(call: Call) -> None:
    profiles = iam_backends[call.account]["aws"].instance_profiles.values()
    for name in call.get("IamInstanceProfile", {}).values():
        known = any(name in (each.name, each.arn) for each in profiles)
        refuse(not known, "InvalidParameterValue", f"Value ({name}) is invalid. Invalid IAM Instance Profile name")
        empty = lookup.lags(call, f"profile {name}", "calls")
        refuse(empty, "InvalidParameterValue", f"Instance profile {name} has no associated IAM Roles")


@before("RunInstances")
def launch_is_sound(call: Call) -> None:
    if "LaunchTemplate" not in call.params:
        image = call["ImageId"]
        refuse(image not in call.ec2.amis, "InvalidAMIID.NotFound", f"The image id '[{image}]' does not exist")
    check_type(call.get("InstanceType", "m1.small"))
    if key := call.get("KeyName"):
        refuse(key not in call.ec2.key_pairs, "InvalidKeyPair.NotFound", f"The key pair '{key}' does not exist")
    mixed = "NetworkInterfaces" in call.params and call.params.keys() & {
        "SecurityGroupIds",
        "PrivateIpAddress",
        "SubnetId",
    }
    refuse(mixed, "InvalidParameterCombination", f"Network interfaces may not be specified with instance-level {mixed}")
    for spec in call.get("NetworkInterfaces", [call.params]):
        if eni := call.find(spec.get("NetworkInterfaceId", "")):
            refuse(eni.status == "in-use", "InvalidNetworkInterface.InUse", f"Interface {eni.id} is in use.")
        elif subnet := call.find(spec.get("SubnetId", "")):
            groups_in(call, spec.get("Groups", spec.get("SecurityGroupIds", [])), subnet.vpc_id)
            check_free(call, subnet, at_path(spec, "PrivateIpAddress"))
            if call["MaxCount"] == 1 and "PrivateIpAddresses" not in spec:
                # moto's own choice overlooks the addresses of other interfaces, and its list keeps freed ones.
                subnet.del_subnet_ip(spec.setdefault("PrivateIpAddress", free_address(call, subnet)))


@around("RunInstances")
def launch(call: Call) -> dict:
    """Makes the volumes here: moto encrypts every one that has a size, and drops the root when others are given."""
    image = call.ec2.amis.get(call.get("ImageId"))
    mappings = {each["DeviceName"]: each["Ebs"] for each in call.get("BlockDeviceMappings", []) if "Ebs" in each}
    output = call.moto(params={**call.params, "BlockDeviceMappings": []})
    for instance in [call.find(each["InstanceId"]) for each in output["Instances"]]:
        if image:
            instance.teardown_defaults()
            mappings = {image.root_device_name: {}, **mappings}
        for device, ebs in mappings.items():
            request = {**ebs, "Size": ebs.get("VolumeSize", 8), "AvailabilityZone": instance.placement.zone}
            id = call.moto("CreateVolume", request)["VolumeId"]
            call.ec2.attach_volume(id, instance.id, device, ebs.get("DeleteOnTermination", True))
            call.ec2.create_tags([id], specified_tags(call, "volume"))
        own = [each.id for each in instance.nics.values() if each.delete_on_termination]
        call.ec2.create_tags(own, specified_tags(call, "network-interface"))
        instance.disable_api_termination = call.get("DisableApiTermination", False)
        instance.tenancy = call.get("Placement", {}).get("Tenancy", "default")
        call.begin("instance", instance.id, "pending")
    ids = [each["InstanceId"] for each in output["Instances"]]
    (reservation,) = call.moto("DescribeInstances", {"InstanceIds": ids})["Reservations"]
    for item in reservation["Instances"]:
        item.update(State={"Code": 0, "Name": "pending"}, PublicIpAddress=None, PublicDnsName="")
    return reservation


@shown("Instance")
def instance_fields(call: Call, item: dict) -> None:
    if call.service == "ec2":
        item["Placement"]["Tenancy"] = getattr(call.find(item["InstanceId"]), "tenancy", "default")
    if call.service == "ec2" and item["State"]["Name"] == "terminated":
        item.update(NetworkInterfaces=[], SecurityGroups=[], SubnetId=None, VpcId=None, PrivateIpAddress=None)


def state_of(call: Call, instance: Any) -> str:
    return call.passing(instance.id) or instance.state


@around("StartInstances", "StopInstances", "RebootInstances")
def power(call: Call) -> dict:
    allowed, passing, final = {
        "StartInstances": (("stopped", "pending", "running"), "pending", "running"),
        "StopInstances": (("running", "stopping", "stopped"), "stopping", "stopped"),
        "RebootInstances": (("running",), None, "running"),
    }[call.action]
    instances = [call.ec2.get_instance(id) for id in call["InstanceIds"]]
    for each in instances:
        state = state_of(call, each)
        refuse(state not in allowed, "IncorrectInstanceState", f"The instance '{each.id}' is {state}.")
    changing = [each.id for each in instances if each.state != final]
    output = call.moto()
    for id in changing:
        call.begin("instance", id, passing)
    return output


@around("TerminateInstances")
def instance_holds_on_until_terminated(call: Call) -> dict:
    instances = [call.ec2.get_instance(id) for id in call["InstanceIds"]]
    for each in instances:
        refuse(
            each.disable_api_termination, "OperationNotPermitted", f"The instance '{each.id}' may not be terminated."
        )
    changes = []
    for each in instances:
        previous = {"Code": each.state_code, "Name": each.state}
        current = {"Code": 32, "Name": "shutting-down"} if is_live(each) else previous
        changes.append({"InstanceId": each.id, "PreviousState": previous, "CurrentState": current})
        if is_live(each):
            call.begin("instance", each.id, "shutting-down", lambda id=each.id: call.moto(params={"InstanceIds": [id]}))
    return {"TerminatingInstances": changes}


@before("ModifyInstanceAttribute")
def one_instance_attribute(call: Call) -> None:
    call.one_of("InstanceId", "Value")
    instance = call.the("InstanceId")
    attribute = call.get("Attribute", "")
    early = {*call.params, attribute[:1].upper() + attribute[1:]} & ONLY_WHEN_STOPPED and state_of(
        call, instance
    ) != "stopped"
    refuse(early, "IncorrectInstanceState", f"The instance '{instance.id}' is not in the 'stopped' state.")
    if "InstanceType" in call.params:
        check_type(call["InstanceType"]["Value"])
    if "UserData" in call.params:
        # moto decodes it twice.
        call.params["UserData"] = {"Value": base64.b64encode(call["UserData"].get("Value", b""))}
        instance.user_data = None
    if "Groups" in call.params:
        instance.nics[0]._group_set = groups_in(call, call["Groups"], instance.vpc_id)
    if "SourceDestCheck" in call.params:
        instance.nics[0].source_dest_check = call["SourceDestCheck"]["Value"]
    if behavior := call.get("InstanceInitiatedShutdownBehavior"):
        call.params.update(Attribute="instanceInitiatedShutdownBehavior", Value=behavior["Value"])


@after("ModifyInstanceAttribute")
def user_data_can_be_cleared(call: Call, output: dict) -> None:
    instance = call.the("InstanceId")
    instance.user_data = instance.user_data or None


@before("ReplaceIamInstanceProfileAssociation")
def profile_is_swapped_only_while_running(call: Call) -> None:
    for each in call.ec2.iam_instance_profile_associations.values():
        stopped = each.association_id == call["AssociationId"] and state_of(call, each.instance) != "running"
        refuse(stopped, "IncorrectState", f"The instance '{each.instance_id}' is not in the 'running' state.")


@after("ReplaceIamInstanceProfileAssociation")
def instance_shows_its_new_profile(call: Call, output: dict) -> None:
    item = output["IamInstanceProfileAssociation"]
    call.find(item["InstanceId"]).iam_instance_profile = item["IamInstanceProfile"]


@before("ModifyInstanceMetadataOptions")
def omitted_options_stay(call: Call) -> None:
    now = call.the("InstanceId").metadata_options
    call.params = {
        "HttpTokens": now.http_tokens,
        "HttpPutResponseHopLimit": now.http_put_response_hop_limit,
        "HttpEndpoint": now.http_endpoint,
        "HttpProtocolIpv6": now.http_protocol_ipv6,
        "InstanceMetadataTags": now.instance_metadata_tags,
        **call.params,
    }


@answers("MonitorInstances", "UnmonitorInstances")
def monitoring(call: Call) -> dict:
    state = "enabled" if call.action == "MonitorInstances" else "disabled"
    for id in call["InstanceIds"]:
        call.ec2.get_instance(id).monitoring_state = state
    return {"InstanceMonitorings": [{"InstanceId": id, "Monitoring": {"State": state}} for id in call["InstanceIds"]]}


@around("CreateVolume")
def volume_is_creating(call: Call) -> dict:
    zone = call["AvailabilityZone"]
    refuse(not call.ec2.get_zone_by_name(zone), "InvalidZone.NotFound", f"The zone '{zone}' does not exist.")
    output = call.moto()
    call.begin("volume", output["VolumeId"], "creating")
    return output


@shown("Volume")
def volume_fields(call: Call, item: dict) -> None:
    if item["VolumeType"] == "gp2":
        item["Iops"] = min(16000, max(100, 3 * item["Size"]))
    elif item["VolumeType"] == "gp3":
        item.update(Iops=item.get("Iops") or 3000, Throughput=item.get("Throughput") or 125)
    key = f"{item['VolumeId']} attachment"
    for each in item.get("Attachments", []):
        device = call.find(each["InstanceId"]).block_device_mapping[each["Device"]]
        each.update(State=call.passing(key) or each["State"], DeleteOnTermination=device.delete_on_termination)
        call.polled.add(key)


@after("ModifyVolume")
def changed_volume_is_optimized(call: Call, output: dict) -> None:
    call.begin("volume", f"{call['VolumeId']} change", "optimizing")


@after("DescribeVolumesModifications")
def optimizing_takes_time(call: Call, output: dict) -> None:
    for item in output.get("VolumesModifications", []):
        key = f"{item['VolumeId']} change"
        item["ModificationState"] = call.passing(key) or "completed"
        call.polled.add(key)


@before("ModifyVolume")
def volume_only_grows(call: Call) -> None:
    volume = call.the("VolumeId")
    refuse(call.passing(f"{volume.id} change"), "IncorrectModificationState", "The volume is still being optimized")
    refuse(
        call.get("Size", volume.size) < volume.size,
        "InvalidParameterValue",
        "New size cannot be smaller than existing size",
    )
    kind = call.get("VolumeType", volume.volume_type)
    for name, field, types in [("Iops", "iops", ("gp3", "io1", "io2")), ("Throughput", "throughput", ("gp3",))]:
        if kind not in types:
            refuse(name in call.params, "InvalidParameterCombination", f"{name} is not supported for {kind} volumes.")
            setattr(volume, field, None)


@around("AttachVolume")
def attach_volume(call: Call) -> dict:
    volume, instance, device = call.the("VolumeId"), call.the("InstanceId"), call["Device"]
    refuse(volume.attachment, "VolumeInUse", f"{volume.id} is already attached to an instance")
    refuse(
        call.passing(volume.id) or call.passing(instance.id), "IncorrectState", "The volume or instance is not ready"
    )
    refuse(volume.zone.name != instance.placement.zone, "InvalidVolume.ZoneMismatch", "The zones differ")
    refuse(
        device in instance.block_device_mapping, "InvalidParameterValue", f"Attachment point {device} is already in use"
    )
    output = call.moto()
    call.begin("volume", f"{volume.id} attachment", "attaching")
    return output


@around("DetachVolume")
def detach_volume(call: Call) -> dict:
    volume = call.the("VolumeId")
    refuse(not volume.attachment, "IncorrectState", f"Volume '{volume.id}' is in the 'available' state.")
    item = {"VolumeId": volume.id, "InstanceId": volume.attachment.instance.id, "Device": volume.attachment.device}
    refuse(
        any(call.get(name, item[name]) != item[name] for name in item),
        "InvalidAttachment.NotFound",
        "No such attachment",
    )
    call.begin("volume", f"{volume.id} attachment", "detaching", lambda: volume.attachment and call.moto(params=item))
    return {**item, "State": "detaching"}


@before("DeleteKeyPair")
def key_pair_goes_by_id_too(call: Call) -> None:
    if key := call.find(call.get("KeyPairId", "")):
        call.params["KeyName"] = key.key_name


@shown("KeyPairInfo")
def public_key_on_request(call: Call, item: dict) -> None:
    """AWS puts the pair's name in place of the comment."""
    words = call.find(item["KeyPairId"]).public_key.split()[:2]
    item["PublicKey"] = " ".join([*words, item["KeyName"]]) + "\n" if call.get("IncludePublicKey") else None
