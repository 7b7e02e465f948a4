"""AWS stores what a policy means, and spells it its own way."""

import json
import re
from typing import Any


def rewritten(text: str) -> str:
    policy = json.loads(text)
    statements = policy["Statement"] if isinstance(policy["Statement"], list) else [policy["Statement"]]
    statements = [{"Sid": "", **respelt(each)} for each in reversed(statements)]
    return json.dumps({"Version": "2008-10-17", **policy, "Statement": statements}, indent=1)


def respelt(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: respelt(item, name) for name, item in reversed(value.items())}
    if isinstance(value, list):
        items = [respelt(item, key) for item in reversed(value)]
        return items[0] if len(items) == 1 else items
    text = value if isinstance(value, str) else json.dumps(value)
    return f"arn:aws:iam::{text}:root" if key == "AWS" and re.fullmatch(r"\d{12}", text) else text
