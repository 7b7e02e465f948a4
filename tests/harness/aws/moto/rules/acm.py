"""ACM. moto issues on a timer; here a certificate is issued once its records are in a public zone."""

import re
from typing import Any

from call import Call, refuse
from moto import settings
from rules.route53 import records, spelled
from services import Service

settings.ACM_VALIDATION_WAIT = float("inf")


def inventory(backend: Any) -> list[str]:
    """Those from `addCertificate` are part of the ground, like the default VPC."""
    return [f"certificate {arn}" for arn, each in backend._certificates.items() if hasattr(each, "algorithm")]


acm = Service("acm", inventory=inventory)


@acm.before("RequestCertificate")
def token_is_short(call: Call) -> None:
    refuse(not re.fullmatch(r"\w{1,32}", call.get("IdempotencyToken", "none")), "ValidationException", "Bad token")


@acm.after("RequestCertificate")
def algorithm_is_kept(call: Call, output: dict) -> None:
    certificate = call.backend("acm").get_certificate(output["CertificateArn"])
    certificate.algorithm = call.get("KeyAlgorithm", "RSA_2048").replace("_", "-", 1)


@acm.after("DescribeCertificate")
def issued_through_dns(call: Call, output: dict) -> None:
    certificate, detail = call.backend("acm").get_certificate(call["CertificateArn"]), output["Certificate"]
    detail["KeyAlgorithm"] = getattr(certificate, "algorithm", detail["KeyAlgorithm"])
    public = [zone for zone in call.backend("route53").zones.values() if not zone.private_zone]
    served = {(each["Name"], spelled(value["Value"])) for zone in public for each in records(zone).values() for value in each.get("ResourceRecords", [])}
    needed = {(each["ResourceRecord"]["Name"], each["ResourceRecord"]["Value"]) for each in detail.get("DomainValidationOptions", [])}
    if detail["Status"] == "PENDING_VALIDATION" and needed <= served:
        call.begin("acm:certificate", certificate.arn, "validating", lambda: setattr(certificate, "status", "ISSUED"))
        call.polled.add(certificate.arn)


@acm.before("DeleteCertificate")
def certificate_is_unused(call: Call) -> None:
    used = any(call["CertificateArn"] in listener.certificates for listener in call.live("listener"))
    refuse(used, "ResourceInUseException", f"Certificate {call['CertificateArn']} is in use")
