"""What a rule is given, and how it is declared. Params and outputs are dicts in the SDK's shape.

    @before("DeleteVpc")      def _(call): ...          refuse the call, or adjust its params
    @around("CreateRoute")    def _(call): ...          return the output; call.moto() gives moto's
    @answers("ModifyListener")                          the same, where moto's handler is not used; the docs list these
    @after("CreateSubnet")    def _(call, output): ...  follow up on a success
    @shown("RouteTable")      def _(call, item): ...    mend that structure of the API in every reply

These serve EC2, ELBv2, Auto Scaling, ACM and STS. Any other service has its own, from services.py.
Ids in the params are known to exist by the time a rule runs. Fields put in call.extra(id) appear in every reply.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from math import inf
from typing import Any, Callable

import wire
from kinds import BACKENDS, KINDS, is_live, kind_of
from moto.backends import get_backend
from protocols import refusal

RULES: dict[str, dict[str, list[Callable]]] = defaultdict(lambda: defaultdict(list))


def table(phase: str) -> Callable:
    def declare(*names: str) -> Callable:
        def add(rule: Callable) -> Callable:
            for name in names:
                if phase in ("around", "answers") and (RULES["around"][name] or RULES["answers"][name]):
                    raise ValueError(f"Two rules produce the output of {name}")
                RULES[phase][name].append(rule)
            return rule

        return add

    return declare


before, around, answers, after, shown = map(table, ["before", "around", "answers", "after", "shown"])


def refuse(condition: Any, code: str, message: str, status: int | None = None) -> None:
    if condition:
        raise refusal(code, message, status)


@dataclass
class Transition:
    state: str
    polls: float
    finish: Callable[[], Any]
    due: float = inf  # On the test's clock.


@dataclass
class Memory:
    """What one stand-in knows beyond moto's objects."""

    strict: bool = True
    large: bool = True
    extra: dict[str, dict] = field(default_factory=lambda: defaultdict(dict))
    transitions: dict[str, Transition] = field(default_factory=dict)
    lag: dict[str, dict[str, int]] = field(default_factory=dict)
    tokens: dict[tuple, tuple[dict, dict]] = field(default_factory=dict)
    called: set[tuple[str, str, str]] = field(default_factory=set)  # Service, account and region.
    changes: list[tuple[str, str, str]] = field(default_factory=list)  # Account, region and params.
    pages: list[list] = field(default_factory=list)
    unhealthy: set[str] = field(default_factory=set)

    def finish(self, id: str) -> None:
        if id in self.transitions:
            self.transitions.pop(id).finish()

    def finish_due(self, now: float) -> None:
        for id in [id for id, each in self.transitions.items() if each.due <= now]:
            self.finish(id)

    def tick(self, id: str) -> None:
        if id in self.transitions:
            self.transitions[id].polls -= 1
            if self.transitions[id].polls <= 0:
                self.finish(id)


@dataclass
class Call:
    memory: Memory
    service: str
    action: str
    params: dict
    account: str
    region: str
    key: str
    conditions: dict  # The test's faults: Conditions in faults.ts.
    meddling: bool  # The test's own call, which neither starts a pending state nor counts as a poll.
    polled: set[str] = field(default_factory=set)

    def __getitem__(self, name: str) -> Any:
        refuse(name not in self.params, "MissingParameter", f"The request must contain the parameter {name}")
        return self.params[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self.params.get(name, default)

    def backend(self, service: str) -> Any:
        regions = (BACKENDS.get(service) or get_backend(service))[self.account]
        return regions["aws" if "aws" in regions.regions and service not in BACKENDS else self.region]

    @property
    def ec2(self) -> Any:
        return self.backend("ec2")

    @property
    def elb(self) -> Any:
        return self.backend("elbv2")

    def moto(self, action: str = "", params: dict | None = None) -> dict:
        """moto's own output for this call, or for another of the same service."""
        params = self.params if params is None else params
        return wire.ask_moto(self.service, action or self.action, params, self.account, self.region, self.key)

    def store(self, kind: str) -> dict[str, Any]:
        return KINDS[kind].store(self.backend(KINDS[kind].service))

    def live(self, kind: str) -> list[Any]:
        return [each for each in self.store(kind).values() if is_live(each)]

    def find(self, id: str) -> Any:
        """moto's object or tombstone for an id or ARN, or None."""
        kind = kind_of(id)
        return self.store(kind.name).get(id) if kind else None

    def the(self, name: str) -> Any:
        """The live object that a param names."""
        id = self[name]
        refuse(not kind_of(id), "InvalidParameterValue", f"Invalid id for {name}: '{id}'")
        found = self.find(id)
        refuse(not found or not is_live(found), kind_of(id).not_found, f"The ID '{id}' does not exist")
        return found

    def extra(self, id: str) -> dict:
        return self.memory.extra[id]

    def made(self, kind: str, id: str) -> None:
        """Lets a new object lag, if the test asked for that. `lookup.lags` then says whether a call sees it."""
        lag = self.conditions.get("lag")
        if lag and kind in lag.get("kinds", [kind]):
            self.memory.lag[id] = {"calls": lag["calls"], "lists": lag["lists"]}

    def passing(self, id: str) -> str | None:
        """The pending state that an object is in, if any."""
        return self.memory.transitions[id].state if id in self.memory.transitions else None

    def begin(self, kind: str, id: str, state: str, finish: Callable[[], Any] = lambda: None, least: int = 0) -> None:
        """Shows `state` for the time or the polls that the test asked for, which may be none, and then runs `finish`."""
        if self.passing(id) == state:
            return
        self.memory.finish(id)
        pending = self.conditions.get("pending", {"polls": 0})
        polls = max(pending["polls"] if kind in pending.get("kinds", [kind]) else 0, 0 if self.meddling else least)
        timed = self.conditions.get("timed")
        if timed and kind in timed["durations"]:
            self.memory.transitions[id] = Transition(state, inf, finish, timed["now"] + timed["durations"][kind])
        elif polls:
            self.memory.transitions[id] = Transition(state, polls, finish)
        else:
            finish()

    def one_of(self, *ignored: str) -> None:
        """Refuses a call that sets more than one attribute."""
        given = [name for name in self.params if name not in (*ignored, "DryRun")]
        refuse(len(given) > 1, "InvalidParameterCombination", f"Fields for multiple attribute types specified: {given}")
        refuse(not given, "InvalidParameterCombination", "No attributes specified.")
