"""One private AWS. Its methods are what moto.ts can ask for."""

import os
import traceback

import inventory
import pipeline
import protocols
import wire
from call import RULES, Call, Memory
from moto.acm.models import acm_backends
from moto.core.exceptions import RESTError, ServiceException
from moto.iam.models import get_account_id_from, iam_backends


class Cloud:
    def __init__(self) -> None:
        self.memory = Memory()

    def configure(self, strict: bool, large: bool) -> None:
        self.memory.strict, self.memory.large = strict, large

    def call(
        self,
        service: str,
        action: str,
        region: str,
        key: str,
        request: dict,
        conditions: dict | None = None,
        decoded: bool = False,
    ) -> dict:
        polled = ()
        try:
            account = key.removeprefix("DUMMY") if key.startswith("DUMMY") else get_account_id_from(key)
            inventory.note_defaults(account, region)
            self.memory.called.add((service, account, region))
            if conditions and "timed" in conditions:
                self.memory.finish_due(conditions["timed"]["now"])
            params = wire.decode(service, action, {**request, "body": request["body"].encode("latin-1")})
            call = Call(
                self.memory, service, action, params, account, region, key, conditions or {}, conditions is None
            )
            output = pipeline.answer(call)
            polled = call.polled
            result = {"output": output} if decoded else self.encode(service, action, output)
        except (ServiceException, RESTError) as error:
            polled = list(self.memory.transitions)
            code = error.error_type if isinstance(error, RESTError) else error.code
            result = {"error": {"code": code, "message": str(error.message), "status": getattr(error, "status", None)}}
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{os.path.basename(frame.filename)}:{frame.lineno}"
            message = f"The AWS stand-in cannot answer {service} {action}: {error!r} at {where}"
            result = {"error": {"code": "StandInFailure", "message": message}}
        if conditions is not None:
            for id in polled:
                self.memory.tick(id)
        return result

    def encode(self, service: str, action: str, output: dict) -> dict:
        reply = wire.encode(service, action, output)
        return {**reply, "body": reply["body"].decode("latin-1")}

    def identify(self, service: str, request: dict) -> dict:
        action, params = protocols.identify(service, request)
        return {"action": action, "params": {name: str(value) for name, value in params.items()}}

    def inventory(self) -> list[str]:
        return inventory.take(self.memory)

    def settle(self) -> None:
        self.memory.lag.clear()
        while self.memory.transitions:
            self.memory.finish(next(iter(self.memory.transitions)))

    def set_healthy(self, target: str, healthy: bool) -> None:
        (self.memory.unhealthy.discard if healthy else self.memory.unhealthy.add)(target)

    def add_certificate(self, account: str, region: str, domain: str) -> str:
        acm = acm_backends[account][region]
        arn = wire.ask_moto("acm", "RequestCertificate", {"DomainName": domain}, account, region, "")["CertificateArn"]
        acm.get_certificate(arn).status = "ISSUED"
        return arn

    def add_instance_profile(self, account: str, name: str) -> str:
        self.memory.called.add(("iam", account, "us-east-1"))
        return iam_backends[account]["aws"].create_instance_profile(name, "/", []).arn

    def stand_in_calls(self) -> list[str]:
        return sorted(action for action, rules in RULES["answers"].items() if rules)
