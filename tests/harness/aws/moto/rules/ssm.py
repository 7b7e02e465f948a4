"""Parameter Store."""

from typing import Any, Iterator

from services import Service


def inventory(backend: Any) -> Iterator[str]:
    return (f"parameter {name}" for name, versions in backend._parameters.items() if versions)


ssm = Service("ssm", inventory=inventory)
