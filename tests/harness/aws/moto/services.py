"""How a file in rules/ declares a service. One that has no file is answered by moto alone.

    iam = Service("iam", is_global=True, inventory=lambda backend: (f"role {r.name}" for r in backend.roles.values()))

    @iam.before("DeleteRole")
    def _(call): ...

Its decorators are those of call.py, for this service alone. `call.backend("iam")` is moto's store.
"""

from dataclasses import dataclass
from typing import Any, Callable, Iterable

from call import after, answers, around, before, shown

SERVICES: dict[str, "Service"] = {}


def scoped(declare: Callable) -> Callable:
    return lambda service, *names: declare(*(f"{service.name}:{name}" for name in names))


@dataclass
class Service:
    name: str  # As botocore has it.
    # From moto's backend to a line for each live object: "kind id [detail…]". None if the service holds no objects.
    inventory: Callable[[Any], Iterable[str]] | None
    is_global: bool = False  # moto keeps one backend for all regions.

    def __post_init__(self) -> None:
        SERVICES[self.name] = self

    before, around, answers, after, shown = map(scoped, [before, around, answers, after, shown])
