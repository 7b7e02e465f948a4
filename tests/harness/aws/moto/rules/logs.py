"""CloudWatch Logs."""

from call import Call, refuse
from services import Service

logs = Service("logs", inventory=lambda backend: (f"log-group {name}" for name in backend.groups))


@logs.before("ListTagsForResource")
def group_exists(call: Call) -> None:
    name = call["resourceArn"].partition(":log-group:")[2]
    refuse(name not in call.backend("logs").groups, "ResourceNotFoundException", "The log group does not exist.")


@logs.before("DeleteLogGroup")
def tags_go_too(call: Call) -> None:
    backend = call.backend("logs")
    if group := backend.groups.get(call["logGroupName"]):
        backend.tagger.delete_all_tags_for_resource(group.arn)


@logs.answers("ListLogGroups")
def list_groups(call: Call) -> dict:
    backend, keys = call.backend("logs"), {each["key"] for each in call.get("logGroupTags", [])}
    found = [each for each in backend.groups.values() if keys <= backend.list_tags_for_resource(each.arn).keys()]
    return {"logGroups": [{"logGroupName": each.name} for each in found]}


@logs.answers("AssociateKmsKey", "DisassociateKmsKey")
def set_key(call: Call) -> None:
    call.backend("logs").groups[call["logGroupName"]].kms_key_id = call.get("kmsKeyId")
