"""The way of one call through the rules."""

import copy
import importlib
import pkgutil
from pathlib import Path
from typing import Any

import lookup
import wire
from call import RULES, Call, refuse
from kinds import BY_SHAPE, CREATED_BY, DESCRIBED_BY, Kind, is_live, structures
from moto.core.model import Shape
from rules import tag_index

# Importing a file of rules registers them.
for module in pkgutil.iter_modules([str(Path(__file__).with_name("rules"))]):
    importlib.import_module(f"rules.{module.name}")

INSTANCE_CODES = {"pending": 0, "shutting-down": 32, "stopping": 64}


def rules(call: Call, phase: str, name: str) -> list:
    names = [name] * (call.service in wire.HANDLERS) + [f"{call.service}:{name}"]
    return [rule for each in names for rule in RULES[phase].get(each, [])] if call.memory.strict else []


def answer(call: Call) -> dict:
    listed = DESCRIBED_BY.get((call.service, call.action))
    filters = {}
    if listed and call.service == "ec2":
        output, filters = lookup.list_ec2(call, listed, lookup.check_ids(call, listed))
    elif listed:
        output = lookup.list_other(call, listed, lookup.check_ids(call, listed))
    elif (call.service, call.action) == ("acm", "ListCertificates"):
        output = lookup.list_certificates(call)
    else:
        output = once_per_token(call) if call.get("ClientToken") and call.memory.strict else perform(call)
    if shape := wire.operation(call.service, call.action).output_shape:
        mend(call, shape, output)
    if filters:
        lookup.apply_filters(listed, output, filters)
    return output


def perform(call: Call) -> dict:
    if call.service in wire.HANDLERS:
        lookup.check_ids(call, None)
    for rule in rules(call, "before", "*") + rules(call, "before", call.action):
        rule(call)
    kind = CREATED_BY.get((call.service, call.action))
    existing = set(call.store(kind.name)) if kind and "lag" in call.conditions else set()
    produce, *_ = rules(call, "answers", call.action) + rules(call, "around", call.action) + [Call.moto]
    output = produce(call) or {}
    for rule in rules(call, "after", call.action) + rules(call, "after", "*"):
        rule(call, output)
    tag_index.note(call)
    if kind and "lag" in call.conditions:
        for id in call.store(kind.name).keys() - existing:
            call.made(kind.name, id)
    return output


def once_per_token(call: Call) -> dict:
    token = call["ClientToken"]
    limit = 128 if "LaunchTemplate" in call.action else 64
    refuse(
        len(token) > limit or not token.isascii(),
        "InvalidParameterValue",
        f"A token has up to {limit} ASCII characters",
    )
    key = (call.account, call.region, call.action, token)
    if key not in call.memory.tokens:
        params = copy.deepcopy(call.params)
        call.memory.tokens[key] = params, perform(call)
        return copy.deepcopy(call.memory.tokens[key][1])

    params, output = copy.deepcopy(call.memory.tokens[key])
    refuse(params != call.params, "IdempotentParameterMismatch", f"The token '{token}' was used with other parameters")
    if kind := CREATED_BY.get((call.service, call.action)):
        refresh(call, kind, output)
    return output


def refresh(call: Call, kind: Kind, output: dict) -> None:
    """A repeated create shows its object as it is now."""
    item = next(each for each in structures(output) if kind.id in each)
    if thing := call.find(item[kind.id]):
        gone = kind.name == "instance" and not is_live(thing)
        refuse(gone, "IdempotentInstanceTerminated", "The token belongs to an instance that was terminated")
        described = call.moto(kind.describe, {kind.ids: [thing.id]})
        item.update(next(each for each in structures(described) if kind.id in each))


def mend(call: Call, shape: Shape, value: Any) -> None:
    if shape.type_name == "list":
        for item in value:
            mend(call, shape.member, item)
    elif shape.type_name == "structure":
        for name, member in value.items():
            if isinstance(member, (dict, list)) and name in shape.members:
                mend(call, shape.members[name], member)
        kind = BY_SHAPE.get((call.service, shape.name))
        if kind and call.memory.strict:
            complete(call, kind, value)
        for rule in rules(call, "shown", shape.name):
            rule(call, value)


def complete(call: Call, kind: Kind, item: dict) -> None:
    """Adds what moto does not know of an object: its extra fields, its current tags and its pending state."""
    id = item[kind.id]
    item.update(copy.deepcopy(call.memory.extra.get(id, {})))
    if kind.service == "ec2":
        pairs = [{"Key": key, "Value": value} for key, value in call.ec2.tags.get(id, {}).items()]
        item["TagSet" if kind.name == "network-interface" else "Tags"] = pairs
    if state := call.passing(id):
        outer, _, inner = kind.state.partition(".")
        item[outer] = {inner: state} if inner else state
        if kind.name == "instance":
            item["State"]["Code"] = INSTANCE_CODES[state]
        if call.action == kind.describe:
            call.polled.add(id)
