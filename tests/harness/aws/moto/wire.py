"""Between AWS's protocols, moto's handlers, and the SDK-shaped dicts that the rules work on.

The services in HANDLERS, which most tests call, take a short cut. The others go through protocols.py.
"""

import base64
import json
from datetime import datetime, timezone
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

import protocols
from botocore import parsers, xform_name
from moto.acm.responses import AWSCertificateManagerResponse
from moto.autoscaling.responses import AutoScalingResponse
from moto.core.exceptions import ServiceException
from moto.core.model import OperationModel, Shape
from moto.core.parsers import EC2QueryParser, parse_timestamp
from moto.core.responses import ActionResult
from moto.core.serialize import AttributePickerContext, XFormedAttributePicker
from moto.core.utils import get_service_model, get_value
from moto.ec2.responses import EC2Response
from moto.elbv2.responses import ELBV2Response
from moto.sts.responses import TokenResponse

HANDLERS = {
    "ec2": EC2Response,
    "elbv2": ELBV2Response,
    "autoscaling": AutoScalingResponse,
    "acm": AWSCertificateManagerResponse,
    "sts": TokenResponse,
}
ABSENT = object()
TEMPLATE_PARSER = parsers.EC2QueryParser(timestamp_parser=str, blob_parser=str)


@cache
def operation(service: str, action: str) -> OperationModel:
    return (get_service_model if service in HANDLERS else protocols.model)(service).operation_model(action)


def decode(service: str, action: str, request: dict) -> dict:
    if service != "ec2":
        return protocols.decode(service, action, request)
    query = dict(parse_qsl(request["body"].decode(), keep_blank_values=True))
    return EC2QueryParser().parse({"query_params": query}, operation(service, action))


def ask_moto(service: str, action: str, params: dict, account: str, region: str, key: str) -> dict:
    """Runs moto's handler without its web server and dispatcher, which cost more than most calls do."""
    if service not in HANDLERS:
        return protocols.ask_moto(service, action, params, account, region, key)
    handler = HANDLERS[service]()
    vars(handler).update(
        params=params,
        current_account=account,
        region=region,
        partition="aws",
        access_key=key,
        uri_match=None,
        data={},
        querystring={},
        headers={},
        body=json.dumps(params) if service == "acm" else "",
    )
    handler.get_access_key = lambda: key
    method = getattr(handler, xform_name(action), None)
    if method is None:
        raise NotImplementedError("moto does not have this call")
    result = method()
    shape = operation(service, action).output_shape
    if isinstance(result, tuple):  # Some of ACM's handlers return their errors.
        error = json.loads(result[0])
        raise ServiceException(error["__type"], error["message"])
    if shape is None:
        return {}
    if isinstance(result, ActionResult):
        return pick(service, f"{action}.{shape.name}", shape, result.result or {})
    if service == "acm":
        return json.loads(result or "{}")
    output = TEMPLATE_PARSER.parse({"body": result.strip().encode(), "headers": {}, "status_code": 200}, shape)
    del output["ResponseMetadata"]
    return output


def pick(service: str, path: str, shape: Shape, value: Any) -> Any:
    """Reads moto's objects as its serializer does, but works out the attribute names once for each class."""
    match shape.type_name:
        case "structure":
            picked = {}
            for name, member, member_path, keys, transform in members(service, path, shape, value):
                found = first(value, keys)
                found = transform(found) if transform else found
                if found is not None:
                    picked[name] = pick(service, member_path, member, found)
            return picked
        case "list":
            return [pick(service, f"{path}.{shape.member.name}", shape.member, item) for item in value]
        case "map":
            return {key: pick(service, path, shape.value, item) for key, item in value.items()}
        case "boolean":
            return str(value).lower() == "true"
        case "integer" | "long":
            return int(value)
        case "float" | "double":
            return float(value)
        case "blob":
            return base64.b64encode(value.encode() if isinstance(value, str) else value).decode()
        case "timestamp":
            moment = (value if isinstance(value, datetime) else parse_timestamp(value)).replace(tzinfo=timezone.utc)
            return moment.timestamp() if service == "acm" else moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return str(value)


def first(value: Any, keys: list[str]) -> Any:
    for key in keys:
        if isinstance(value, dict):
            found = value.get(key, ABSENT)
        else:
            found = get_value(value, key, ABSENT) if "." in key else getattr(value, key, ABSENT)
        if found is not ABSENT:
            return found
    return None


known_members: dict[tuple[str, type], list[tuple]] = {}


def members(service: str, path: str, shape: Shape, value: Any) -> list[tuple]:
    if (path, type(value)) not in known_members:
        model = operation(service, path.partition(".")[0])
        transforms = HANDLERS[service].RESPONSE_KEY_PATH_TO_TRANSFORMER.items()
        rows = known_members[path, type(value)] = []
        for name, member in shape.members.items():
            member.parent = shape
            context = AttributePickerContext(
                obj=value,
                key=name,
                shape=member,
                operation_model=model,
                service_model=model.service_model,
                key_path=path,
            )
            keys = list(dict.fromkeys(XFormedAttributePicker().get_possible_keys(context)))
            transform = next((each for end, each in transforms if f"{path}.{name}".endswith(end)), None)
            rows.append((name, member, f"{path}.{name}", keys, transform))
    return known_members[path, type(value)]


def encode(service: str, action: str, output: dict) -> dict:
    if service != "ec2":
        return protocols.encode(service, action, output)
    shape = operation(service, action).output_shape
    content = protocols.to_xml(shape, output) if shape else ""
    return {"body": f"<{action}Response><requestId>0</requestId>{content}</{action}Response>".encode()}
