"""IAM: new objects lag, names ignore case, policies are rewritten, and what is attached cannot go."""

import re
from typing import Any, Iterator
from urllib.parse import quote, unquote

import lookup
from call import Call, before, refuse
from policies import rewritten
from services import Service

NAMING = {"RoleName": "role", "InstanceProfileName": "instance-profile", "PolicyArn": "policy"}


def inventory(backend: Any) -> Iterator[str]:
    for role in backend.roles.values():
        yield f"role {role.name}"
        yield from (f"role-policy {role.name} {name}" for name in [*role.policies, *role.managed_policies])
    yield from (f"instance-profile {name}" for name in backend.instance_profiles)
    yield from (f"policy {arn}" for arn in backend.managed_policies)
    yield from (f"oidc-provider {arn}" for arn in backend.open_id_providers)


iam = Service("iam", is_global=True, inventory=inventory)


@iam.before("*")
def new_objects_lag(call: Call) -> None:
    for id in filter(None, map(call.get, NAMING)) if not call.action.startswith("Create") else []:
        refuse(lookup.lags(call, id, "calls"), "NoSuchEntity", f"The entity {id} cannot be found.", 404)


@iam.after("CreateRole", "CreateInstanceProfile", "CreatePolicy")
def start_lag(call: Call, output: dict) -> None:
    (made,) = output.values()
    param = next(name for name in NAMING if name.startswith(call.action.removeprefix("Create")))
    call.made(f"iam:{NAMING[param]}", call.get(param, made["Arn"]))
    call.made("iam:principal", f"principal {made['Arn']}")


@iam.after("AddRoleToInstanceProfile")
def ec2_hears_late(call: Call, _: dict) -> None:
    call.made("iam:profile-role", f"profile {call['InstanceProfileName']}")


@before("CreateAutoScalingGroup")
def template_has_a_known_profile(call: Call) -> None:
    template = call.ec2.launch_templates.get(call.get("LaunchTemplate", {}).get("LaunchTemplateId"))
    name = template and template.default_version().data.get("IamInstanceProfile", {}).get("Name")
    unknown = lookup.lags(call, f"profile {name}", "calls")
    refuse(unknown, "ValidationError", f"Value ({name}) is invalid. Invalid IAM Instance Profile name")


@iam.before("CreateRole", "UpdateAssumeRolePolicy")
def principals_exist(call: Call) -> None:
    roles = [role.arn for role in call.backend("iam").roles.values()]
    document = call.get("AssumeRolePolicyDocument") or call["PolicyDocument"]
    for arn in re.findall(rf'arn:aws:iam::{call.account}:role/[^"]+', document):
        unknown = arn not in roles or lookup.lags(call, f"principal {arn}", "calls")
        refuse(unknown, "MalformedPolicyDocument", f'Invalid principal in policy: "AWS":"{arn}"')


@iam.before("CreateRole", "GetRole")
def names_ignore_case(call: Call) -> None:
    for role in call.backend("iam").roles.values():
        if role.name.lower() == call["RoleName"].lower():
            call.params["RoleName"] = role.name


@iam.before("DeletePolicy")
def policy_is_unused(call: Call) -> None:
    arn, backend = call["PolicyArn"], call.backend("iam")
    used = any(arn in (*role.managed_policies, role.permissions_boundary_arn) for role in backend.roles.values())
    refuse(used, "DeleteConflict", "Cannot delete a policy attached to entities.", 409)
    refuse(len(backend.get_policy(arn).versions) > 1, "DeleteConflict", "This policy has more than one version.", 409)


@iam.after("*")
def documents_are_rewritten(call: Call, output: Any) -> None:
    for key, value in output.items() if isinstance(output, dict) else enumerate(output):
        if isinstance(value, (dict, list)):
            documents_are_rewritten(call, value)
        elif str(key).endswith("Document"):
            output[key] = quote(rewritten(unquote(value) if value.startswith("%") else value))


@iam.answers("AddClientIDToOpenIDConnectProvider", "RemoveClientIDFromOpenIDConnectProvider")
def change_client_ids(call: Call) -> None:
    provider = call.backend("iam").get_open_id_connect_provider(call["OpenIDConnectProviderArn"])
    others = [each for each in provider.client_id_list if each != call["ClientID"]]
    provider.client_id_list = others + [call["ClientID"]] * call.action.startswith("Add")
