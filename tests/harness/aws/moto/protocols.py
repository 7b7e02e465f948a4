"""The way to moto for any service: botocore's models, and moto's own dispatcher. wire.py has a faster one for a few.

A request or a reply is a dict of `headers` and `body`, with `method` and `url` or `status`. Its body is bytes.
"""

import json
import re
from datetime import timezone
from email.utils import format_datetime
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import botocore.session
from botocore import awsrequest, parsers, serialize
from botocore.model import OperationModel, ServiceModel, Shape
from botocore.utils import parse_timestamp
from moto.core.botocore_stubber import BotocoreStubber
from moto.core.exceptions import ServiceException
from moto.core.parsers import QueryParser
from moto.core.utils import get_service_model


def refusal(code: str, message: str, status: int | None = None) -> ServiceException:
    error = ServiceException(code, message)
    error.status = status
    return error


@cache
def model(service: str) -> ServiceModel:
    found = botocore.session.get_session().get_service_model(service)
    # Where a service speaks several protocols, the JavaScript SDK picks JSON.
    if "json" in found.metadata.get("protocols", []):
        found.metadata["protocol"] = "json"
    return found


def parse(protocol: str, message: dict, shape: Shape | None) -> dict:
    """Times become strings, as in the rest of the stand-in."""
    parser = parsers.PROTOCOL_PARSERS[protocol](
        timestamp_parser=lambda value: parse_timestamp(value).astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    )
    headers = awsrequest.HeadersDict({name: str(value) for name, value in dict(message["headers"]).items()})
    status, payload = message.get("status", 200), shape and shape.serialization.get("payload")
    # The parser would read bytes as text.
    is_bytes = status < 300 and payload and shape.members[payload].type_name == "blob"
    parsed = parser.parse({"status_code": status, "headers": headers, "body": b"" if is_bytes else message["body"]}, shape)
    parsed.pop("ResponseMetadata", None)
    return {**parsed, payload: message["body"]} if is_bytes else parsed


def route(operation: OperationModel, request: dict) -> tuple[int, dict] | None:
    """How closely a REST request fits an operation, and the params in its URL."""
    url = urlsplit(request["url"])
    query = dict(parse_qsl(url.query, keep_blank_values=True))
    template, _, fixed = operation.http["requestUri"].partition("?")
    pattern = re.sub(r"{(\w+)(\+?)}", lambda m: f"(?P<{m[1]}>{'.+' if m[2] else '[^/]+'})", template.rstrip("/"))
    path = re.fullmatch(f"{pattern}/?", url.path)
    if not path or operation.http["method"] != request["method"] or query.get("x-id", operation.name) != operation.name:
        return None
    needed = [key in query for key, _ in parse_qsl(fixed, keep_blank_values=True)]
    params = {}
    shape = operation.input_shape
    for name, member in shape.members.items() if shape else []:
        location, key = member.serialization.get("location"), member.serialization.get("name", name)
        if location in ("querystring", "header") and name in shape.required_members:
            needed.append(key in query or key.lower() in request["headers"])
        if location == "uri":
            params[name] = unquote(path[key])
        elif location == "querystring" and key in query:
            params[name] = json.loads(query[key]) if member.type_name in ("integer", "boolean") else query[key]
    return (len(needed) - operation.deprecated / 2, params) if all(needed) else None


def identify(service: str, request: dict) -> tuple[str, dict]:
    """The action of a REST request, and the params in its URL."""
    fits = [(route(model(service).operation_model(name), request), name) for name in model(service).operation_names]
    (_, params), action = max((each for each in fits if each[0]), key=lambda each: each[0][0])
    return action, params


def decode(service: str, action: str, request: dict) -> dict:
    operation = model(service).operation_model(action)
    match model(service).protocol:
        case "json":
            return json.loads(request["body"] or "{}")
        case "query":
            query = dict(parse_qsl(request["body"].decode(), keep_blank_values=True))
            return QueryParser().parse({"query_params": query}, get_service_model(service).operation_model(action))
        case protocol:
            if "aws-chunked" in request["headers"].get("content-encoding", ""):
                raise NotImplementedError("a body that is sent as a stream")
            return {**parse(protocol, request, operation.input_shape), **route(operation, request)[1]}


def ask_moto(service: str, action: str, params: dict, account: str, region: str, key: str) -> dict:
    protocol, operation = model(service).protocol, model(service).operation_model(action)
    is_json = protocol == "json"
    request = serialize.create_serializer(protocol, False).serialize_to_request({} if is_json else params, operation)
    if is_json:
        request["body"] = json.dumps(params).encode()
    request["headers"] |= {
        "Authorization": f"AWS4-HMAC-SHA256 Credential={key}/20000101/{region}/{service}/aws4_request",
        "x-moto-account-id": account,
    }
    awsrequest.prepare_request_dict(request, f"https://{model(service).endpoint_prefix}.{region}.amazonaws.com")
    status, headers, body = BotocoreStubber().process_request(awsrequest.create_request_object(request).prepare())
    reply = {"status": status, "headers": headers, "body": body.encode() if isinstance(body, str) else body or b""}
    output = json.loads(reply["body"] or "{}") or {} if is_json else parse(protocol, reply, operation.output_shape)
    if status < 300:
        return output
    error = output.get("Error") or {"Code": output["__type"].rpartition("#")[2], "Message": output.get("message")}
    raise refusal(error["Code"], error.get("Message") or output.get("Message") or "", status)


def encode(service: str, action: str, output: dict) -> dict:
    shape = model(service).operation_model(action).output_shape
    if model(service).protocol == "json":
        return {"body": json.dumps(output).encode()}
    if model(service).protocol == "query":
        return {"body": query_reply(action, shape, output).encode()}

    headers, members = {}, {}
    for name, value in output.items():
        member = shape.members[name]
        location, key = member.serialization.get("location"), member.serialization.get("name", name)
        if location == "headers":
            headers |= {key + each: text for each, text in value.items()}
        elif location and member.type_name == "timestamp":
            headers[key] = format_datetime(parse_timestamp(value).astimezone(timezone.utc), usegmt=True)
        elif location:
            headers[key] = value if isinstance(value, str) else json.dumps(value)
        else:
            members[name] = value
    if shape and (payload := shape.serialization.get("payload")):
        shape, members = shape.members[payload], members.get(payload)
    is_xml = shape and shape.type_name == "structure"
    body = element(shape, shape.name, members or {}) if is_xml else members or ""
    return {"headers": headers, "body": body.encode() if isinstance(body, str) else body}


def query_reply(action: str, shape: Shape | None, output: dict) -> str:
    return f"<{action}Response><{action}Result>{to_xml(shape, output) if shape else ''}</{action}Result></{action}Response>"


def to_xml(shape: Shape, value: Any) -> str:
    match shape.type_name:
        case "structure":
            # A member that the installed botocore does not know is a mistake in a rule, and raises.
            return "".join(element(shape.members[name], name, item) for name, item in value.items() if item is not None)
        case "list":
            return "".join(element(shape.member, "member", item) for item in value)
        case "map":
            pairs = (element(shape.key, "key", key) + element(shape.value, "value", item) for key, item in value.items())
            return "".join(f"<entry>{pair}</entry>" for pair in pairs)
        case "boolean":
            return "true" if value else "false"
    return escape(str(value))


def element(shape: Shape, default_name: str, value: Any) -> str:
    name = shape.serialization.get("name", default_name)
    if shape.serialization.get("flattened"):
        return "".join(f"<{name}>{to_xml(shape.member, item)}</{name}>" for item in value)
    return f"<{name}>{to_xml(shape, value)}</{name}>"
