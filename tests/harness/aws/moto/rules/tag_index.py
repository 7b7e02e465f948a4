"""The index of tags across services. Like AWS's, it lacks roles and scaling groups, and is slow to drop deleted objects."""

from call import Call
from services import Service

index = Service("resourcegroupstaggingapi", inventory=None)

HOMES = {"iam": "us-east-1", "route53": "us-east-1"}


def note(call: Call) -> None:
    """Remembers a change that may have set tags. Services spell them in many ways, so its params are kept as text."""
    is_read = call.action.startswith(("Describe", "Get", "List"))
    if not is_read and call.service != "autoscaling" and "Role" not in call.action:
        call.memory.changes.append((call.account, HOMES.get(call.service, call.region), repr(call.params)))


@index.answers("GetResources")
def get_resources(call: Call) -> dict:
    ((key, (value,)),) = [(each["Key"], each["Values"]) for each in call["TagFilters"]]
    texts = [text for *place, text in call.memory.changes if place == [call.account, call.region]]
    found = [text for text in texts if repr(key) in text and repr(value) in text]
    return {"ResourceTagMappingList": [{"Tags": [{"Key": key, "Value": value}]} for _ in found], "PaginationToken": ""}
