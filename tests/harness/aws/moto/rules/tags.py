"""Tags, for every kind."""

import re

from call import Call, after, before, refuse
from kinds import CREATED_BY, at_path, structures


@before("*")
def tags_are_well_formed(call: Call) -> None:
    code = "InvalidParameterValue" if call.service == "ec2" else "ValidationError"
    for tag in at_path(call.params, "Tags") + at_path(call.params, "TagSpecifications.Tags"):
        key, value = tag.get("Key", ""), tag.get("Value", "")
        refuse(key.lower().startswith("aws:"), code, "Tag keys starting with 'aws:' are reserved for internal use")
        refuse(not 0 < len(key) <= 128 or len(value) > 256, code, f"The tag '{key}' is empty or too long")
        odd = call.service == "elbv2" and re.search(r"[^\w\s.:/=+@-]", key + value)
        refuse(odd, code, f"The tag '{key}' failed to satisfy constraint: Member must satisfy regular expression")
    if kind := CREATED_BY.get((call.service, call.action)):
        allowed = [kind.name, "volume", "network-interface"] if kind.name == "instance" else [kind.name]
        for each in call.get("TagSpecifications", []):
            name = each.get("ResourceType")
            refuse(name not in allowed, code, f"'{name}' is not a valid taggable resource type for this operation.")
            refuse(not each.get("Tags"), code, "Tag specification must have at least one tag")


def specified_tags(call: Call, kind: str) -> dict[str, str]:
    wanted = [each for each in call.get("TagSpecifications", []) if each["ResourceType"] == kind]
    return {tag["Key"]: tag.get("Value", "") for each in wanted for tag in each["Tags"]}


@after("CreateDhcpOptions", "CreateEgressOnlyInternetGateway")
def creates_keep_their_tags(call: Call, output: dict) -> None:
    kind = CREATED_BY["ec2", call.action]
    call.ec2.create_tags(
        [each[kind.id] for each in structures(output) if kind.id in each], specified_tags(call, kind.name)
    )


@before("DescribeTags")
def twenty_arns_at_most(call: Call) -> None:
    refuse(len(call.get("ResourceArns", [])) > 20, "ValidationError", "A call takes at most 20 resource ARNs")
